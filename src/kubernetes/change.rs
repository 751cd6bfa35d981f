//! One line of a watch.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::failure::WatchFailure;
use super::list::ResumePoint;
use super::request::{ErrorStatus, parse};

pub enum Change<O> {
    /// The object was added or modified.
    Put(O),
    Deleted(O),
    /// Nothing changed, but there is a newer version to resume from.
    Bookmark,
}

#[derive(Deserialize)]
struct WatchLine<O> {
    r#type: String,
    object: O,
}

#[derive(Deserialize)]
struct VersionedObject {
    #[serde(default)]
    metadata: ResumePoint,
}

impl<O: DeserializeOwned> Change<O> {
    /// Returns the change and the resource version to resume from.
    pub fn parse(line: &[u8]) -> Result<(Self, String), WatchFailure> {
        // The type decides what the object is, so the line is parsed once for the type and again for the object.
        let header: WatchLine<VersionedObject> = parse(line)?;
        let change = match header.r#type.as_str() {
            "ADDED" | "MODIFIED" => Self::Put(parse::<WatchLine<O>>(line)?.object),
            "DELETED" => Self::Deleted(parse::<WatchLine<O>>(line)?.object),
            "BOOKMARK" => Self::Bookmark,
            "ERROR" => return Err(parse::<WatchLine<ErrorStatus>>(line)?.object.into_failure(None)),
            _ => return Err(WatchFailure::Unreadable),
        };
        Ok((change, header.object.metadata.resource_version))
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
