//! `report`'s results as terminal text, Markdown, HTML and CSV.

pub mod csv;
mod ranking;
mod runs;

pub use ranking::document as ranking;
pub use runs::document as runs;

use crate::output::or_unknown;

fn duration(value: Option<f64>) -> String {
    or_unknown(value, crate::output::seconds)
}

fn factor(value: Option<f64>) -> String {
    or_unknown(value, |value| format!("{value:.2}x"))
}

fn cores(value: Option<f64>) -> String {
    or_unknown(value, |value| ((value * 100.0).round() / 100.0).to_string())
}
