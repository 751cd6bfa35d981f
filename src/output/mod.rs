//! Turns finished results into text for people.

pub mod document;
mod text;

pub use text::{UNKNOWN, or_unknown, printable, seconds, table, without_credentials};
