//! Makes users' text safe to show.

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
    let cleaned = line.split(' ').map(|word| match word.split_once("://") {
        Some((scheme, rest)) => {
            let address = rest.rsplit_once('@').map_or(rest, |(_credentials, address)| address);
            format!("{scheme}://{address}")
        }
        None => word.to_owned(),
    });
    cleaned.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_part_text() {
        assert_eq!(printable("a\u{1b}[2J\nб\u{202e}"), "a\\u{1b}[2J\\nб\\u{202e}");
    }
}
