//! Plain terminal text.

use comfy_table::{Table, presets};

/// Stands for a value that is not known.
pub const UNKNOWN: &str = "-";

/// Escapes what would move the cursor, recolour a terminal or reorder a line.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Drops what may be a URL's user name and password, wherever the URL was given by mistake.
pub fn without_credentials(line: &str) -> String {
    let cleaned = line.split(' ').map(|word| {
        let parts = word.split_once("://").and_then(|(before, rest)| Some((before, rest.rsplit_once('@')?.1)));
        parts.map_or_else(|| word.to_owned(), |(before, after)| format!("{before}://{after}"))
    });
    cleaned.collect::<Vec<_>>().join(" ")
}

pub fn or_unknown<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| UNKNOWN.to_owned(), show)
}

/// A duration at the precision that a person wants: `4.2 s`, `3m 07s`, `2h 05m`.
pub fn seconds(value: f64) -> String {
    let sign = if value <= -0.05 { "-" } else { "" };
    let whole = value.abs().round() as u64;
    match whole {
        0..120 => format!("{sign}{:.1} s", value.abs()),
        120..3600 => format!("{sign}{}m {:02}s", whole / 60, whole % 60),
        _ => format!("{sign}{}h {:02}m", whole / 3600, whole / 60 % 60),
    }
}

/// Aligned columns with no borders and a newline after each row. Cells are made [`printable`].
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    for row in rows {
        table.add_row(row.iter().map(|cell| printable(cell)));
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_stay_text() {
        assert_eq!(printable("a\u{1b}[2J\nб\u{202e}"), "a\\u{1b}[2J\\nб\\u{202e}");
    }

    #[test]
    fn durations_change_unit_as_they_grow() {
        let shown = [-0.01, 4.24, -187.0, 7500.0].map(seconds);
        assert_eq!(shown, ["0.0 s", "4.2 s", "-3m 07s", "2h 05m"]);
    }

    #[test]
    fn columns_line_up() {
        let rows = [vec!["wide cell".to_owned(), "1".to_owned()]];
        assert_eq!(table(&["A", "B"], rows), "A          B\nwide cell  1\n");
    }
}
