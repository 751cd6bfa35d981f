//! The label matchers that a user gives with `--match`. They are parsed, so that nothing but a matcher reaches a query.

use std::fmt;

use super::promql::escape;

/// The longer ones come first, because `=` begins `=~`.
const OPERATORS: [&str; 4] = ["=~", "!~", "!=", "="];
const EXAMPLE: &str = r#"write it as in PromQL, such as --match 'cluster="eu"'"#;
/// All matchers together stay under this, so that a query stays under [`super::promql::MAX_QUERY_BYTES`].
pub const MAX_MATCHER_BYTES: usize = 2048;

#[derive(Debug, Clone, PartialEq)]
pub struct LabelMatcher {
    pub label: String,
    operator: &'static str,
    /// A PromQL string, with its quotes.
    literal: String,
}

impl fmt::Display for LabelMatcher {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}{}", self.label, self.operator, self.literal)
    }
}

/// Reads `a="x", b=~"y.*"`, with or without braces.
pub fn parse(text: &str) -> Result<Vec<LabelMatcher>, String> {
    let text = text.trim();
    let mut rest = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text);
    let mut matchers = Vec::new();
    loop {
        let (matcher, after) = first_matcher(rest.trim_start())?;
        matchers.push(matcher);
        rest = match after.trim() {
            "" | "," => return Ok(matchers),
            more => more.strip_prefix(',').ok_or(format!("a comma is missing before {more:?}; {EXAMPLE}"))?,
        };
    }
}

/// Also returns the text after it.
fn first_matcher(text: &str) -> Result<(LabelMatcher, &str), String> {
    let label_length = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    let (label, rest) = text.split_at(label_length);
    if label.is_empty() || label.starts_with(|c: char| c.is_ascii_digit()) || label.starts_with("__") {
        return Err(format!("{text:?} does not begin with a label's name; {EXAMPLE}"));
    }
    let rest = rest.trim_start();
    let Some(operator) = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)) else {
        return Err(format!("{label} is not followed by =, !=, =~ or !~; {EXAMPLE}"));
    };
    let value = rest[operator.len()..].trim_start();
    let (operator, literal, after) = match value.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => {
            let length =
                quoted_length(value, quote).ok_or(format!("the value of {label} lacks its closing {quote}"))?;
            (operator, value[..length].to_owned(), &value[length..])
        }
        // The shell has eaten the quotes of a plain value, which is no reason to refuse it.
        Some(_) if !operator.ends_with('~') => {
            let (word, after) = value.split_at(value.find(',').unwrap_or(value.len()));
            (if operator == "=" { "=~" } else { "!~" }, format!("\"{}\"", escape(word.trim_end())), after)
        }
        _ => return Err(format!("the value of {label} needs quotes; {EXAMPLE}")),
    };
    Ok((LabelMatcher { label: label.to_owned(), operator, literal }, after))
}

/// The bytes of the string that `text` begins with, both quotes included. Between backticks a backslash is text.
fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    while let Some((index, character)) = characters.next() {
        if character == quote {
            return Some(index + 1);
        }
        if character == '\\' && quote != '`' {
            characters.next();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(text: &str) -> Vec<String> {
        parse(text).unwrap().iter().map(ToString::to_string).collect()
    }

    #[test]
    fn matchers_pass_as_they_are_written() {
        assert_eq!(
            written(r#"{ cluster = "eu", a=~'x,}', b!~`\`, c!="\"" , }"#),
            [r#"cluster="eu""#, "a=~'x,}'", r"b!~`\`", r#"c!="\"""#]
        );
    }

    #[test]
    fn a_value_without_quotes_is_text() {
        assert_eq!(written("cluster=eu-1,a!=x.y"), [r#"cluster=~"eu-1""#, r#"a!~"x\\x{2e}y""#]);
    }

    #[test]
    fn anything_but_matchers_is_refused() {
        for (text, words) in [
            ("", "label's name"),
            (r#"__name__="up""#, "label's name"),
            ("cluster", "not followed by"),
            ("cluster=", "needs quotes"),
            ("cluster=~eu.*", "needs quotes"),
            (r#"cluster="eu"#, "closing"),
            (r#"cluster="eu"} or up{a="b""#, "comma"),
        ] {
            assert!(parse(text).is_err_and(|message| message.contains(words)), "{text}: {:?}", parse(text));
        }
    }
}
