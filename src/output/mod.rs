//! How results reach people: figures as text, tables, whole documents, and the terminal's two streams.

pub mod csv;
pub mod document;
pub mod figure;
mod gate;
mod progress;
mod report_format;
mod safe_text;
mod streams;
mod table;

pub use gate::{NamedSlowdown, fail_above, refuse_gaps};
pub use progress::Progress;
pub use report_format::ReportFormat;
pub use safe_text::{printable, without_credentials};
pub use streams::{Format, note, print, print_json};
pub use table::table;
