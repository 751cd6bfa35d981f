//! Where a value was written.

use std::fmt;
use std::sync::Arc;

use crate::model::QuantityError;

/// A line of a file, or something with no lines, such as the command line or the cluster.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InputPlace {
    pub file: Arc<str>,
    pub line: Option<usize>,
}

impl InputPlace {
    pub fn named(name: &str) -> Self {
        Self { file: name.into(), line: None }
    }

    pub fn at(&self, line: usize) -> Self {
        Self { file: self.file.clone(), line: Some(line) }
    }

    pub fn error(&self, message: impl Into<String>) -> BadInput {
        BadInput { place: self.clone(), message: message.into() }
    }
}

impl fmt::Display for InputPlace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => write!(f, "{}", self.file),
        }
    }
}

impl serde::Serialize for InputPlace {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The setting, field or default that a value came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ValueSource {
    pub name: String,
    /// `None` for a default.
    pub place: Option<InputPlace>,
}

impl ValueSource {
    pub fn new(name: impl Into<String>, place: &InputPlace) -> Self {
        Self { name: name.into(), place: Some(place.clone()) }
    }

    pub fn default_of(owner: &str, name: &str) -> Self {
        Self { name: format!("{owner}'s default for {name}"), place: None }
    }

    /// Refuses the value that was written here.
    pub fn invalid(&self, value: &str, reason: impl fmt::Display) -> BadInput {
        // Another setting that has run into this one may be a secret.
        let another = [value.find("spark."), value.find('=')].into_iter().flatten().min();
        let mut shown: String = value[..another.unwrap_or(value.len())].chars().take(40).collect();
        shown.extend(another.map(|_| '…'));
        let reason = if another.is_some_and(|at| !value[..at].contains(['{', '$', '#'])) {
            "another setting seems to follow it; give each its own line or --conf".to_owned()
        } else if value.contains("{{") || value.contains('$') {
            "it looks like a placeholder; render the file first".to_owned()
        } else if value.starts_with(['"', '\'', '“', '‘']) {
            "the quotes are part of the value here; remove them".to_owned()
        } else if value.contains('#') {
            "a comment must be on a line of its own here".to_owned()
        } else if value.contains(',') {
            QuantityError::Comma.to_string()
        } else {
            reason.to_string()
        };
        let place = self.place.clone().unwrap_or_else(|| InputPlace::named("defaults"));
        place.error(format!("{} cannot be `{}`: {reason}", self.name, shown.escape_debug()))
    }
}

impl fmt::Display for ValueSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{} ({place})", self.name),
            None => write!(f, "{}", self.name),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{place}: {message}")]
pub struct BadInput {
    pub place: InputPlace,
    pub message: String,
}
