//! Turns finished results into text for people.

pub mod check;
mod comparison;
pub mod report;
mod text;
pub mod top;

pub use comparison::{comparison, totals};
use text::or_unknown;
pub use text::{printable, seconds, table, without_credentials};
