//! What the targets in tests/fuzz run. Each takes any bytes, and panics only on a bug.
//! None lets its input open a file or a socket.

mod config;
mod eventlog;
mod history;
mod host;
mod manifest;
mod recording;
mod replies;
#[cfg(test)]
mod tests;

pub use config::config;
pub use eventlog::eventlog;
pub use history::history;
pub use host::host;
pub use manifest::manifest;
pub use recording::recording;
pub use replies::replies;

use crate::output::document::Document;

/// Stands between the files of an input that holds several.
const SEPARATOR: &[u8] = b"\n====\n";

fn files(mut data: &[u8]) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    while let Some(at) = memchr::memmem::find(data, SEPARATOR) {
        parts.push(&data[..at]);
        data = &data[at + SEPARATOR.len()..];
    }
    parts.push(data);
    parts
}

fn check_terminal_text(text: &str) {
    assert!(!text.contains('\x1b'), "the input can send commands to a terminal: {text:?}");
}

fn check_json(value: &impl serde::Serialize) {
    serde_json::to_vec(value).expect("every result can be written as JSON");
}

fn check_document(document: &Document) {
    check_terminal_text(&document.text());
    _ = document.markdown();
    _ = document.html();
}
