//! Builds PromQL. Every query takes `max by`, so that a series scraped twice counts once.

use std::fmt::Write;

/// The series to look at, and how far back.
#[derive(Clone)]
pub struct Scope {
    pub matchers: Vec<String>,
    pub seconds: u64,
}

impl Scope {
    pub fn selector(&self, metric: &str) -> String {
        format!("{metric}{{{}}}", self.matchers.join(","))
    }

    /// `function` is one of `max`, `min`, `last` and `count`.
    pub fn over_time(&self, function: &str, metric: &str, by: &str) -> String {
        format!("max by ({by}) ({function}_over_time({}[{}s]))", self.selector(metric), self.seconds)
    }

    /// What a counter that starts from zero gained in the window. `increase()` would lose all before the first scrape.
    pub fn growth(&self, metric: &str, by: &str) -> String {
        let last = self.over_time("max", metric, by);
        format!("{last} - max by ({by}) ({} offset {}s) or {last}", self.selector(metric), self.seconds)
    }

    /// What a counter gained between its first and last scrapes in the window.
    pub fn spread(&self, metric: &str, by: &str) -> String {
        format!("({} - {})", self.over_time("max", metric, by), self.over_time("min", metric, by))
    }
}

/// Matches exactly these values, whatever characters they hold.
pub fn one_of<'a>(label: &str, values: impl IntoIterator<Item = &'a str>) -> String {
    let alternatives: Vec<String> = values.into_iter().map(literal).collect();
    format!("{label}=~\"{}\"", alternatives.join("|"))
}

/// All but letters, digits, `-` and `_` become `\x{…}`, which means nothing else to PromQL or to a regex.
fn literal(value: &str) -> String {
    let mut pattern = String::new();
    for c in value.chars() {
        if c.is_ascii_alphanumeric() || c == '-' || c == '_' {
            pattern.push(c);
        } else {
            let _ = write!(pattern, r"\\x{{{:x}}}", u32::from(c));
        }
    }
    pattern
}
