//! Java properties, the syntax of `spark-defaults.conf`.
//!
//! The `java-properties` crate is not used because it refuses the surrogate pairs that Java itself writes.

use super::Result;
use crate::check::types::InputPlace;

const BLANK: [char; 3] = [' ', '\t', '\x0c'];

pub struct Property {
    pub key: String,
    pub value: String,
    pub place: InputPlace,
}

pub fn parse(text: &str, file: &InputPlace, mut each: impl FnMut(Property)) -> Result<()> {
    let mut lines = text.lines().map(|line| line.trim_start_matches(BLANK)).zip(1..);
    while let Some((mut line, number)) = lines.next() {
        if line.is_empty() || line.starts_with(['#', '!']) {
            continue;
        }
        let mut joined = String::new();
        while (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
            joined.push_str(&line[..line.len() - 1]);
            line = lines.next().map_or("", |(next, _)| next);
        }
        joined.push_str(line);
        let place = file.at(number);
        let (key, value) = split(&joined);
        let Some((key, value)) = unescape(key).zip(unescape(value)) else {
            return Err(place.error("`\\u` must be followed by four hex digits; write a backslash as `\\\\`"));
        };
        each(Property { key, value, place });
    }
    Ok(())
}

/// The key ends at the first unescaped `=`, `:` or blank.
fn split(line: &str) -> (&str, &str) {
    let mut escaped = false;
    let end = line.char_indices().find(|(_, c)| {
        let ends = !escaped && (BLANK.contains(c) || matches!(c, '=' | ':'));
        escaped = !escaped && *c == '\\';
        ends
    });
    let (key, rest) = line.split_at(end.map_or(line.len(), |(index, _)| index));
    let rest = rest.trim_start_matches(BLANK);
    (key, rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANK))
}

fn unescape(text: &str) -> Option<String> {
    let mut units = Vec::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let c = match c {
            '\\' => match chars.next()? {
                't' => '\t',
                'n' => '\n',
                'r' => '\r',
                'f' => '\x0c',
                'u' => {
                    units.push((0..4).try_fold(0, |unit, _| Some(unit * 16 + chars.next()?.to_digit(16)? as u16))?);
                    continue;
                }
                other => other,
            },
            other => other,
        };
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
    Some(String::from_utf16_lossy(&units))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str) -> Vec<String> {
        let mut pairs = Vec::new();
        parse(text, &InputPlace::named("f"), |p| pairs.push(format!("{} {}|{}", p.place, p.key, p.value))).unwrap();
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
