//! Java properties, the syntax of `spark-defaults.conf`.
//!
//! The `java-properties` crate is not used because it refuses the surrogate pairs that Java itself writes.

use super::Result;
use crate::check::source::InputPlace;

const BLANK: [char; 3] = [' ', '\t', '\x0c'];
const SEPARATORS: [char; 2] = ['=', ':'];

pub struct Property {
    pub key: String,
    pub value: String,
    pub place: InputPlace,
}

pub fn parse(text: &str, file: &InputPlace, mut on_property: impl FnMut(Property)) -> Result<()> {
    let mut numbered_lines = lines(text).zip(1..);
    while let Some((mut line, line_number)) = numbered_lines.next() {
        if line.is_empty() || line.starts_with(['#', '!']) {
            continue;
        }
        let mut joined = String::new();
        while let Some(start) = strip_continuation(line) {
            joined.push_str(start);
            line = numbered_lines.next().map_or("", |(next, _)| next);
        }
        joined.push_str(line);
        on_property(parse_property(&joined, file.at_line(line_number))?);
    }
    Ok(())
}

/// In Java a line ends at LF, CRLF or a lone CR.
pub fn raw_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// The lines without their indentation.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    // Joining files leaves the byte-order mark of each at the start of a line, where it is no part of the key.
    raw_lines(text).map(|line| line.trim_start_matches('\u{feff}').trim_start_matches(BLANK))
}

pub fn uncommented_lines(text: &str) -> impl Iterator<Item = &str> {
    lines(text).filter(|line| !line.starts_with('#'))
}

/// The line without its last backslash, if that continues it. Two backslashes stand for a literal one.
fn strip_continuation(line: &str) -> Option<&str> {
    let backslashes = line.len() - line.trim_end_matches('\\').len();
    if backslashes % 2 == 1 { line.strip_suffix('\\') } else { None }
}

fn parse_property(line: &str, place: InputPlace) -> Result<Property> {
    // A key with a NUL in it would pass for a setting that does not bear on resources.
    if line.contains('\0') {
        return Err(place.error("a property cannot hold a NUL character; save the file as UTF-8"));
    }
    let (key, value) = split_key_and_value(line);
    match (unescape(key), unescape(value)) {
        (Some(key), Some(value)) => Ok(Property { key, value, place }),
        _ => Err(place.error("`\\u` must be followed by four hex digits; write a backslash as `\\\\`")),
    }
}

/// The key ends at the first unescaped `=`, `:` or blank.
fn split_key_and_value(line: &str) -> (&str, &str) {
    let mut is_escaped = false;
    for (index, character) in line.char_indices() {
        if !is_escaped && (BLANK.contains(&character) || SEPARATORS.contains(&character)) {
            let rest = line[index..].trim_start_matches(BLANK);
            let value = rest.strip_prefix(SEPARATORS).unwrap_or(rest).trim_start_matches(BLANK);
            return (&line[..index], value);
        }
        is_escaped = !is_escaped && character == '\\';
    }
    (line, "")
}

/// Works in UTF-16, because Java escapes a character such as an emoji as two `\u` code units.
fn unescape(text: &str) -> Option<String> {
    let mut code_units = Vec::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        let unescaped = match character {
            '\\' => match characters.next()? {
                't' => '\t',
                'n' => '\n',
                'r' => '\r',
                'f' => '\x0c',
                'u' => {
                    code_units.push(take_hex_code_unit(&mut characters)?);
                    continue;
                }
                other => other,
            },
            other => other,
        };
        code_units.extend_from_slice(unescaped.encode_utf16(&mut [0; 2]));
    }
    Some(String::from_utf16_lossy(&code_units))
}

fn take_hex_code_unit(characters: &mut std::str::Chars) -> Option<u16> {
    let mut code_unit = 0;
    for _ in 0..4 {
        code_unit = code_unit * 16 + characters.next()?.to_digit(16)? as u16;
    }
    Some(code_unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str) -> Vec<String> {
        let mut pairs = Vec::new();
        parse(text, &InputPlace::named("f"), |property| {
            pairs.push(format!("{} {}|{}", property.place, property.key, property.value))
        })
        .unwrap();
        pairs
    }

    #[test]
    fn every_separator_splits_the_same() {
        for line in ["a=b", "a:b", "a b", "a\tb", "a\x0cb", "  a  =  b", "a\t:\tb"] {
            assert_eq!(pairs(line), ["f:1 a|b"], "{line:?}");
        }
        assert_eq!(pairs("a==b\nc\nd\\=e\\ f=g"), ["f:1 a|=b", "f:2 c|", "f:3 d=e f|g"]);
    }

    #[test]
    fn an_odd_backslash_continues_a_line_but_not_a_comment() {
        assert_eq!(pairs("# x \\\na=1\\\n   #2\n! y\nb=\\\\\nc=3\\"), ["f:2 a|1#2", "f:5 b|\\", "f:6 c|3"]);
    }

    #[test]
    fn escapes_are_utf16() {
        assert_eq!(pairs("a=\\u00e9\\uD83D\\uDE00\\t\\q"), ["f:1 a|é😀\tq"]);
        let error = parse("\na=C:\\users", &InputPlace::named("f"), drop).unwrap_err();
        assert!(error.to_string().starts_with("f:2: `\\u` must"));
    }
}
