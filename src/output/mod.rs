//! How results reach people: figures as text, tables, whole documents, and the terminal's two streams.

pub mod document;
pub mod figure;
mod safe_text;
mod streams;
mod table;

pub use safe_text::{printable, without_credentials};
pub use streams::{Format, note, print, print_json};
pub use table::table;
