//! `report`'s results as terminal text, Markdown, HTML and CSV.

pub mod csv;
mod queries;
mod ranking;
mod runs;
mod stages;
mod task_time;

pub use ranking::document as ranking;
pub use runs::document as runs;
