//! A report's content apart from its format. All text in it is plain; each format escapes it.

mod html;
mod markdown;

use super::{printable, table};

pub struct Document {
    pub title: String,
    pub blocks: Vec<Block>,
}

pub enum Block {
    /// The answer, before the evidence.
    Lead(String),
    Heading(&'static str),
    Paragraph(String),
    List(Vec<String>),
    Table {
        header: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    /// Drawn in HTML only, so a table must hold the same figures.
    Chart(Chart),
}

/// Stacked bars on one scale.
pub struct Chart {
    pub series: Vec<&'static str>,
    /// A label, and seconds for each series.
    pub bars: Vec<(String, Vec<Option<f64>>)>,
}

impl Block {
    pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self::Table { header: header.iter().map(|&name| name.to_owned()).collect(), rows: rows.into_iter().collect() }
    }
}

const TEXT_WIDTH: usize = 110;

impl Document {
    pub fn text(&self) -> String {
        let mut text = printable(&self.title) + "\n";
        let mut after_heading = false;
        for block in &self.blocks {
            let shown = match block {
                Block::Heading(heading) => format!("{heading}\n"),
                Block::Lead(words) | Block::Paragraph(words) => wrap(words, "", ""),
                Block::List(items) => items.iter().map(|item| wrap(item, "- ", "  ")).collect(),
                Block::Table { header, rows } => {
                    let header: Vec<String> = header.iter().map(|name| name.to_uppercase()).collect();
                    table(&header.iter().map(String::as_str).collect::<Vec<_>>(), rows.iter().cloned())
                }
                Block::Chart(_) => continue,
            };
            text += if after_heading { "" } else { "\n" };
            text += &shown;
            after_heading = matches!(block, Block::Heading(_));
        }
        text
    }
}

fn wrap(words: &str, first_indent: &str, indent: &str) -> String {
    let (mut text, mut width) = (first_indent.to_owned(), 0);
    for word in printable(words).split(' ') {
        if width > 0 && width + word.chars().count() >= TEXT_WIDTH {
            text.extend(["\n", indent]);
            width = 0;
        }
        text.extend([if width > 0 { " " } else { "" }, word]);
        width += word.chars().count() + 1;
    }
    text + "\n"
}
