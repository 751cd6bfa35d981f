//! The texts in a log that say what a query or a stage is. Users wrote them, so they may be of any length and hold secrets.

use std::collections::HashSet;
use std::sync::Arc;

use super::MAX_NAME_CHARS;
use crate::output::without_credentials;

/// The first value after one of these is taken for a secret. A value begins with one of the signs.
const NAMES_OF_SECRETS: [&str; 9] =
    ["secret", "passw", "pwd", "token", "credential", "crypt", "apikey", "accesskey", "sig="];
const KINDS_OF_KEY: [&str; 4] = ["access", "account", "api", "private"];
const SIGNS_OF_A_VALUE: [char; 3] = ['\'', '"', '='];
/// A secret may follow these directly.
const LEADS_TO_SECRETS: [&str; 8] =
    ["identified by", "bearer ", "authorization:", "jdbc:", "password ", "-token ", "-secret ", "-key "];
/// These say how Spark ran a stage, which varies between runs, and not what it did.
const PLUMBING: [&str; 4] = ["WholeStageCodegen", "AQEShuffleRead", "CustomShuffleReader", "mapPartitionsInternal"];

/// Keeps each text once, since a long run repeats a few names very often.
#[derive(Debug, Default, PartialEq)]
pub struct Names(HashSet<Arc<str>>);

impl Names {
    pub fn keep(&mut self, text: &str) -> Arc<str> {
        let text = text.char_indices().nth(MAX_NAME_CHARS).map_or(text, |(end, _)| &text[..end]);
        self.0.get(text).cloned().unwrap_or_else(|| {
            let kept = Arc::<str>::from(text);
            self.0.insert(Arc::clone(&kept));
            kept
        })
    }
}

/// A description or a statement on one line, cut before any secret.
pub fn one_line(text: &str) -> String {
    let line = without_credentials(&Vec::from_iter(text.split_whitespace().take(MAX_NAME_CHARS)).join(" "));
    let too_long_from = line.char_indices().nth(MAX_NAME_CHARS - 1).map(|(end, _)| end);
    match too_long_from.into_iter().chain(start_of_secret(&line)).min() {
        Some(end) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn start_of_secret(line: &str) -> Option<usize> {
    let lower = line.to_ascii_lowercase();
    let keys = KINDS_OF_KEY.iter().flat_map(|kind| ['.', '_', '-'].map(|sign| lower.find(&format!("{kind}{sign}key"))));
    let name = NAMES_OF_SECRETS.iter().map(|name| lower.find(name)).chain(keys).flatten().min();
    // A colon further on in a sentence is only punctuation.
    let after_name = |at: usize| lower[at..].split(' ').next()?.find(':');
    let value =
        name.and_then(|at| Some(at + lower[at..].find(SIGNS_OF_A_VALUE).into_iter().chain(after_name(at)).min()?));
    LEADS_TO_SECRETS.iter().filter_map(|lead| Some(lower.find(lead)? + lead.len())).chain(value).min()
}

/// The `count` of `count at Job.scala:21`, or `None` for text that is no call site.
pub fn operation(text: &str) -> Option<&str> {
    let (operation, place) = text.split_once(" at ")?;
    let (file, line) = place.rsplit_once(':')?;
    (!operation.contains(' ') && file.contains(['.', '<']) && line.parse::<u32>().is_ok()).then_some(operation)
}

/// Each operator once, in order. What stands in brackets is a number that varies, or a statement.
pub fn operators<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut seen = HashSet::new();
    let names = names.map(|name| name.split(['(', '[', '\n']).next().unwrap_or(name).trim());
    let telling = names.filter(|name| !name.is_empty() && !PLUMBING.contains(name) && seen.insert(*name));
    one_line(&Vec::from_iter(telling).join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_is_cut_before_its_secret() {
        let statements = [
            "CREATE TABLE t USING jdbc\nOPTIONS (user 'ann', PASSWORD 'hunter2')",
            "CREATE TABLE t USING jdbc OPTIONS ('password' = 'hunter2')",
            "CREATE TABLE t USING jdbc OPTIONS (url 'jdbc:x://h/db?user=ann&password=hunter2')",
            "CREATE TABLE t USING jdbc OPTIONS (url 'jdbc:x://ann:hunter2@h/db')",
            "CREATE TABLE t USING jdbc OPTIONS (url 'jdbc:oracle:thin:ann/hunter2@db')",
            "SELECT * FROM csv.`ftp://ann:hunter2@h/a`",
            "CREATE USER ann IDENTIFIED BY hunter2",
            "load.py --password hunter2 --date 1",
            "Sent with Authorization: Basic hunter2",
            "Calling the service with password: hunter2",
            "/* dbt */ set fs.s3a.secret.key = hunter2",
            "SET fs.azure.account.key.x=hunter2",
            "select aes_encrypt(é, \"hunter2\") from t",
        ];
        for statement in statements {
            let line = one_line(statement);
            assert!(!line.contains("hunter2") && line.starts_with(&statement[..10]), "{line}");
        }
    }

    #[test]
    fn ordinary_text_is_kept_whole() {
        for text in
            ["Refresh the token table: step 1", "SELECT * FROM a JOIN b ON a.key = b.key", "select 1 where x = 'EU'"]
        {
            assert_eq!(one_line(text), text);
        }
        assert_eq!(one_line(&"é".repeat(500)), "é".repeat(MAX_NAME_CHARS - 1) + "…");
    }

    #[test]
    fn only_a_call_site_has_an_operation() {
        let texts = ["count at Job.scala:21", "collect at <unknown>:0", "Load at 10:30", "Look at the map"];
        assert_eq!(texts.map(operation), [Some("count"), Some("collect"), None, None]);
    }
}
