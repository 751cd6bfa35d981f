//! `report`'s results as terminal text, Markdown, HTML and CSV.

pub mod csv;
mod document;
mod html;
mod markdown;
mod ranking;
mod runs;

pub use document::Document;
pub use ranking::document as ranking;
pub use runs::document as runs;

use super::text::{UNKNOWN, or_unknown};

fn duration(value: Option<f64>) -> String {
    or_unknown(value, super::seconds)
}

fn factor(value: Option<f64>) -> String {
    or_unknown(value, |value| format!("{value:.2}x"))
}

fn cores(value: Option<f64>) -> String {
    or_unknown(value, |value| ((value * 100.0).round() / 100.0).to_string())
}
