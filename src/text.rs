//! The one place where the bytes of a user's file become text.

use std::borrow::Cow;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("it has bytes that are not UTF-8 text; save it as UTF-8")]
pub struct NotText {
    /// The line of the first such byte, counted from 1.
    pub line: usize,
}

pub struct Decoded<'a> {
    /// Each invalid byte has become U+FFFD.
    pub text: Cow<'a, str>,
    /// The caller must report this, as a warning or as an error.
    pub invalid: Option<NotText>,
}

impl<'a> Decoded<'a> {
    /// For passwords, tokens and paths, where one wrong character makes the whole wrong.
    pub fn exact(self) -> Result<Cow<'a, str>, NotText> {
        self.invalid.map_or(Ok(self.text), Err)
    }
}

/// Reads UTF-8, or the encoding that a byte-order mark names. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, _encoding, had_errors) = encoding_rs::UTF_8.decode(bytes);
    let invalid = had_errors.then(|| {
        let before_error = text.chars().take_while(|&c| c != char::REPLACEMENT_CHARACTER);
        NotText { line: 1 + before_error.filter(|&c| c == '\n').count() }
    });
    Decoded { text, invalid }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_is_obeyed_and_dropped() {
        for bytes in ["é".as_bytes(), "\u{feff}é".as_bytes(), b"\xff\xfe\xe9\0", b"\xfe\xff\0\xe9"] {
            assert_eq!(decode(bytes).exact().as_deref(), Ok("é"));
        }
    }

    #[test]
    fn invalid_bytes_are_refused_with_their_line() {
        assert_eq!(decode(b"one\ntwo\ncaf\xe9\n").exact(), Err(NotText { line: 3 }));
    }
}
