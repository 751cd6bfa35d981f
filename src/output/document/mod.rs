//! A report's content apart from its format. All text in it is plain; each format escapes it.

mod html;
mod markdown;
mod terminal;
mod timelines;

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
    /// Drawn in HTML only, under a heading of their own.
    Timelines(Vec<Timeline>),
}

/// One job's runs, oldest first.
pub struct Timeline {
    pub label: String,
    pub bars: Vec<TimelineBar>,
}

pub struct TimelineBar {
    pub unix_seconds: f64,
    pub seconds: f64,
    /// The parts of `seconds` that the limit and the neighbours cost.
    pub limit_delay_seconds: Option<f64>,
    pub limit_delay_is_upper_bound: bool,
    pub contention_delay_seconds: Option<f64>,
    /// The settings changed before this run.
    pub is_marked: bool,
}

/// Stacked bars on one scale.
pub struct Chart {
    pub series: Vec<&'static str>,
    pub bars: Vec<StackedBar>,
}

pub struct StackedBar {
    pub label: String,
    /// A value for each of the chart's series.
    pub seconds: Vec<Option<f64>>,
}

impl Block {
    pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self::Table { header: header.iter().map(|&name| name.to_owned()).collect(), rows: rows.into_iter().collect() }
    }
}
