//! The one place where the bytes of a user's file become text.

use std::borrow::Cow;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("it has bytes that are not UTF-8 text; save it as UTF-8")]
pub struct NotText {
    /// The line of the first such byte, counted from 1.
    pub line: usize,
}

/// Reads UTF-8, or the encoding that a byte-order mark names. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _encoding, had_errors) = encoding_rs::UTF_8.decode(bytes);
    if had_errors {
        let before_error = text.chars().take_while(|&c| c != char::REPLACEMENT_CHARACTER);
        return Err(NotText { line: 1 + before_error.filter(|&c| c == '\n').count() });
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_is_obeyed_and_dropped() {
        for bytes in ["é".as_bytes(), "\u{feff}é".as_bytes(), b"\xff\xfe\xe9\0", b"\xfe\xff\0\xe9"] {
            assert_eq!(decode(bytes).as_deref(), Ok("é"));
        }
    }

    #[test]
    fn invalid_bytes_are_refused_with_their_line() {
        assert_eq!(decode(b"one\ntwo\ncaf\xe9\n"), Err(NotText { line: 3 }));
    }
}
