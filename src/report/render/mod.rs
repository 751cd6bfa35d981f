//! `report`'s results as terminal text, Markdown, HTML and CSV.

pub mod csv;
mod listing;
mod queries;
mod ranking;
mod runs;
mod stages;
mod streams;
mod task_time;
mod time_axis;

pub use listing::document as listing;
pub use ranking::document as ranking;
pub use runs::document as runs;
