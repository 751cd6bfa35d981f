//! A report's content apart from its format. All text in it is plain; each format escapes it.

mod bars;
mod charts;
mod html;
mod html_table;
mod markdown;
mod notes;
mod scale;
mod terminal;
mod time_axis;
mod timelines;

pub use charts::{Chart, Colour, Lane, Level, StackedBar, TimeAxis, Timeline, TimelineBar};
pub use notes::Note;

/// A row whose first cell begins with this belongs to the row above, and stays with it when a table is sorted.
pub const SUB_ROW: &str = "  ";

/// A chart of what lost most shows this many.
pub const MAX_BARS: usize = 15;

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
    Notes(Vec<Note>),
    Table(Table),
    /// The rest are drawn in HTML only, so the text or a table must hold the same figures.
    Totals(Vec<Total>),
    /// Each is an address and its text.
    Links(Vec<(String, &'static str)>),
    Chart(Chart),
    TimeAxis(TimeAxis),
    /// These have a heading of their own.
    Timelines(Vec<Timeline>),
}

pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// It stays at the foot, however the rows are sorted.
    pub total: Option<Vec<String>>,
}

/// A figure that is shown large, with what it is.
pub struct Total {
    pub figure: String,
    pub label: String,
    pub colour: Option<Colour>,
}

impl Block {
    pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self::table_with_total(header, rows, None)
    }

    pub fn table_with_total(
        header: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
        total: Option<Vec<String>>,
    ) -> Self {
        let header = header.iter().map(|&name| name.to_owned()).collect();
        Self::Table(Table { header, rows: rows.into_iter().collect(), total })
    }

    /// A list under a heading, or nothing if it has no items.
    pub fn section(heading: &'static str, items: Vec<String>) -> Vec<Self> {
        if items.is_empty() { Vec::new() } else { vec![Self::Heading(heading), Self::List(items)] }
    }

    pub fn notes_section(heading: &'static str, notes: Vec<Note>) -> Vec<Self> {
        if notes.is_empty() { Vec::new() } else { vec![Self::Heading(heading), Self::Notes(notes)] }
    }
}

impl Table {
    fn all_rows(&self) -> impl Iterator<Item = &Vec<String>> {
        self.rows.iter().chain(&self.total)
    }
}

impl Total {
    pub fn new(figure: String, label: &str, colour: impl Into<Option<Colour>>) -> Self {
        Self { figure, label: label.to_owned(), colour: colour.into() }
    }
}
