//! Application names.

pub const MAX_LABEL_LENGTH: usize = 63;
/// Some programs put a whole query into their name.
pub const MAX_NAME_CHARS: usize = 300;

/// The name's words in lower case, in any script. Chinese and Japanese put no space before a number, so a change of
/// script ends a word too.
pub fn name_words(name: &str) -> Vec<String> {
    // The signs that Indian scripts and Thai put on their letters are not letters themselves.
    let is_in_word = |c: &char| c.is_alphanumeric() || ('\u{900}'..='\u{e7f}').contains(c);
    let is_unspaced = |c: &char| *c >= '\u{2e80}';
    let chars: Vec<char> = name.to_lowercase().chars().take(MAX_NAME_CHARS).collect();
    let chunks = chars.chunk_by(|a, b| {
        let is_number_after_letter = |a: &char, b: &char| !a.is_ascii() && b.is_ascii_digit();
        is_in_word(a) && is_in_word(b) && is_unspaced(a) == is_unspaced(b) && !is_number_after_letter(a, b)
    });
    chunks.filter(|chunk| is_in_word(&chunk[0])).map(String::from_iter).collect()
}

/// Whether the user's text means this name, as it is or as it was before it was normalised.
pub fn is_called(name: &str, text: &str) -> bool {
    !name.is_empty() && (name == text || name == name_words(text).join("-") || name == normalise_name(text))
}

/// Its words, or nothing if its normal form has them all.
pub fn full_name(name: &str) -> String {
    Some(name_words(name).join("-")).filter(|words| *words != normalise_name(name)).unwrap_or_default()
}

/// The name as Spark writes it in the `spark-app-name` label. It is empty if nothing of it is left.
pub fn normalise_name(name: &str) -> String {
    let mut label = String::new();
    // Java's `trim` removes control characters and spaces, and no other white space.
    for c in name.trim_matches(|c| c <= ' ').to_lowercase().chars() {
        if c.is_ascii_lowercase() || c.is_ascii_digit() {
            label.push(c);
        } else if !label.ends_with('-') {
            label.push('-');
        }
    }
    label.truncate(MAX_LABEL_LENGTH);
    label.trim_matches('-').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_what_spark_puts_in_its_label() {
        assert_eq!(normalise_name("  Nightly ETL: sales_v2.py "), "nightly-etl-sales-v2-py");
        assert_eq!(normalise_name("--a--b--"), "a-b");
        assert_eq!(normalise_name("отчёт"), "");
    }

    #[test]
    fn the_cut_comes_before_edge_dashes_go() {
        assert_eq!(normalise_name(&format!("#{}", "a".repeat(70))), "a".repeat(62));
        assert_eq!(normalise_name(&format!("{} b", "a".repeat(62))), "a".repeat(62));
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn normalising_twice_changes_nothing(name in "\\PC{0,100}") {
            let once = normalise_name(&name);
            proptest::prop_assert_eq!(normalise_name(&once), once);
        }
    }
}
