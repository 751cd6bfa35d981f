//! GitHub-flavoured Markdown.

use super::{Block, Document, Note};
use crate::output::printable;

impl Document {
    pub fn markdown(&self) -> String {
        let mut blocks = vec![format!("# {}\n", escape(&self.title))];
        blocks.extend(self.blocks.iter().filter_map(block_markdown));
        blocks.join("\n")
    }
}

fn block_markdown(block: &Block) -> Option<String> {
    match block {
        Block::Heading(heading) => Some(format!("## {heading}\n")),
        Block::Lead(words) | Block::Paragraph(words) => Some(escape(words) + "\n"),
        Block::List(items) => Some(items.iter().map(|item| format!("- {}\n", escape_item(item))).collect()),
        Block::Notes(notes) => block_markdown(&Block::List(notes.iter().map(Note::line).collect())),
        Block::Table(table) => {
            let rule = "|---".repeat(table.header.len());
            let body: String = table.all_rows().map(|cells| row(cells)).collect();
            Some(format!("{}{rule}|\n{body}", row(&table.header)))
        }
        Block::Totals(_) | Block::Links(_) | Block::Chart(_) | Block::TimeAxis(_) | Block::Timelines(_) => None,
    }
}

fn row(cells: &[String]) -> String {
    format!("| {} |\n", cells.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | "))
}

/// An item may begin with an application's name, which must not open a nested list.
fn escape_item(item: &str) -> String {
    let item = escape(item.trim_start());
    if item.starts_with(['-', '+']) { format!("\\{item}") } else { item }
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        if r"\`*_[]<>|&~#$@".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
