//! Plain text for a terminal.

use textwrap::{WordSeparator, WordSplitter, WrapAlgorithm};

use super::{Block, Document, Note};
use crate::output::{printable, table};

/// A list's indent comes on top of this.
const TEXT_COLUMNS: usize = 109;
const LIST_INDENT: &str = "  ";

impl Document {
    pub fn text(&self) -> String {
        self.text_within(TEXT_COLUMNS + LIST_INDENT.len())
    }

    /// Wraps prose to fit. Tables are as wide as their cells.
    pub fn text_within(&self, columns: usize) -> String {
        let mut text = printable(&self.title) + "\n";
        let mut follows_heading = false;
        for block in &self.blocks {
            let Some(shown) = block_text(block, columns - LIST_INDENT.len()) else { continue };
            if !follows_heading {
                text.push('\n');
            }
            text += &shown;
            follows_heading = matches!(block, Block::Heading(_));
        }
        text
    }
}

fn block_text(block: &Block, columns: usize) -> Option<String> {
    match block {
        Block::Heading(heading) => Some(format!("{heading}\n")),
        Block::Lead(words) | Block::Paragraph(words) => Some(wrap(words, columns, "", "")),
        Block::List(items) => Some(items.iter().map(|item| wrap(item, columns, "- ", LIST_INDENT)).collect()),
        Block::Notes(notes) => block_text(&Block::List(notes.iter().map(Note::line).collect()), columns),
        Block::Table(content) => {
            let capitals: Vec<String> = content.header.iter().map(|name| name.to_uppercase()).collect();
            let header: Vec<&str> = capitals.iter().map(String::as_str).collect();
            Some(table(&header, content.all_rows().cloned()))
        }
        Block::Totals(_) | Block::Links(_) | Block::Chart(_) | Block::TimeAxis(_) | Block::Timelines(_) => None,
    }
}

/// Breaks only at spaces, so that a setting can be copied in one piece.
fn wrap(words: &str, columns: usize, first_indent: &str, indent: &str) -> String {
    let options = textwrap::Options::new(columns + indent.len())
        .initial_indent(first_indent)
        .subsequent_indent(indent)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(WrapAlgorithm::FirstFit)
        .break_words(false);
    textwrap::fill(&printable(words), options) + "\n"
}
