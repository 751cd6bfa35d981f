//! Where a value was written.

use std::fmt;
use std::sync::Arc;

use crate::model::QuantityError;

const MAX_QUOTED_CHARACTERS: usize = 40;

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

    pub fn at_line(&self, line: usize) -> Self {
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

    /// Refuses the value that was written here. If it shows a common slip, that is named instead of `reason`.
    pub fn invalid(&self, value: &str, reason: impl fmt::Display) -> BadInput {
        // Another setting that has run into this one may hold a secret, so it is not quoted.
        let before_next = before_next_setting(value);
        let mut quoted: String = before_next.unwrap_or(value).chars().take(MAX_QUOTED_CHARACTERS).collect();
        if before_next.is_some() {
            quoted.push('…');
        }
        let reason = common_slip(value).unwrap_or_else(|| reason.to_string());
        let place = self.place.clone().unwrap_or_else(|| InputPlace::named("defaults"));
        place.error(format!("{} cannot be `{}`: {reason}", self.name, quoted.escape_debug()))
    }
}

/// The start of the value, if the rest of it looks like another setting.
fn before_next_setting(value: &str) -> Option<&str> {
    let next_setting = [value.find("spark."), value.find('=')].into_iter().flatten().min()?;
    Some(&value[..next_setting])
}

fn common_slip(value: &str) -> Option<String> {
    // Inside a placeholder or a comment, a setting's name is not another setting.
    let slip = if before_next_setting(value).is_some_and(|start| !start.contains(['{', '$', '#'])) {
        "another setting seems to follow it; give each its own line or --conf"
    } else if value.contains("{{") || value.contains('$') {
        "it looks like a placeholder; render the file first"
    } else if value.starts_with(['"', '\'', '“', '‘']) {
        "the quotes are part of the value here; remove them"
    } else if value.contains('#') {
        "a comment must be on a line of its own here"
    } else if value.contains(',') {
        return Some(QuantityError::Comma.to_string());
    } else {
        return None;
    };
    Some(slip.to_owned())
}

impl fmt::Display for ValueSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{} ({place})", self.name),
            None => write!(f, "{}", self.name),
        }
    }
}

/// Input that cannot be judged. Unlike a finding, it ends the command.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {message}")]
pub struct BadInput {
    pub place: InputPlace,
    pub message: String,
}
