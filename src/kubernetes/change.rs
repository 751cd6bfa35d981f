//! One line of a watch.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::failure::Failure;
use super::request::{Status, parse};

pub enum Change<O> {
    Put(O),
    Deleted(O),
    Bookmark,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Position {
    pub resource_version: String,
    pub r#continue: Option<String>,
}

#[derive(Deserialize)]
struct Line<O> {
    r#type: String,
    object: O,
}

#[derive(Deserialize)]
struct Versioned {
    #[serde(default)]
    metadata: Position,
}

impl<O: DeserializeOwned> Change<O> {
    /// Also gives the version to resume from.
    pub fn parse(line: &[u8]) -> Result<(Self, String), Failure> {
        let Line { r#type, object: Versioned { metadata } } = parse(line)?;
        let change = match r#type.as_str() {
            "ADDED" | "MODIFIED" => Self::Put(parse::<Line<O>>(line)?.object),
            "DELETED" => Self::Deleted(parse::<Line<O>>(line)?.object),
            "BOOKMARK" => Self::Bookmark,
            "ERROR" => return Err(parse::<Line<Status>>(line)?.object.into_failure(None)),
            _ => return Err(Failure::Unreadable),
        };
        Ok((change, metadata.resource_version))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn an_error_within_a_watch_says_how_long_to_wait() {
        let line = br#"{"type": "ERROR", "object": {"code": 429, "details": {"retryAfterSeconds": 20}}}"#;
        assert_eq!(Change::<()>::parse(line).err().unwrap().retry_after(), Duration::from_secs(20));
    }
}
