//! GitHub-flavoured Markdown.

use super::{Block, Document};
use crate::output::printable;

impl Document {
    pub fn markdown(&self) -> String {
        let blocks = self.blocks.iter().filter_map(|block| {
            Some(match block {
                Block::Heading(heading) => format!("## {heading}\n"),
                Block::Lead(words) | Block::Paragraph(words) => escape(words) + "\n",
                Block::List(items) => items.iter().map(|item| format!("- {}\n", escape_item(item))).collect(),
                Block::Table { header, rows } => {
                    let rule = format!("{}|\n", "|---".repeat(header.len()));
                    [row(header), rule].into_iter().chain(rows.iter().map(|cells| row(cells))).collect()
                }
                Block::Chart(_) => return None,
            })
        });
        [format!("# {}\n", escape(&self.title))].into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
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
