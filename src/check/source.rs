//! Where a value was written.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::model::QuantityError;

const MAX_QUOTED_CHARACTERS: usize = 40;

/// A line of a file, or something with no lines, such as the command line or the cluster.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InputPlace {
    pub file: Arc<str>,
    pub line: Option<usize>,
    /// How many lines of the file come before the text that is being read. `None` if that text's lines are not the
    /// file's, as in a quoted string or in what the API server sent.
    lines_before: Option<usize>,
}

impl InputPlace {
    pub fn named(name: &str) -> Self {
        Self { file: name.into(), line: None, lines_before: Some(0) }
    }

    /// The same place, for every line of the text that is read there.
    pub fn without_lines(&self) -> Self {
        Self { lines_before: None, ..self.clone() }
    }

    /// The place of a text within this one, such as a script in a manifest, that starts on `first_line`.
    pub fn text_from(&self, first_line: usize) -> Self {
        let lines_before = self.lines_before.map(|before| before + first_line.saturating_sub(1));
        Self { lines_before, ..self.at_line(first_line) }
    }

    pub fn at_line(&self, line: usize) -> Self {
        Self { line: self.lines_before.map(|before| before + line).or(self.line), ..self.clone() }
    }

    pub fn path(&self) -> &Path {
        Path::new(&*self.file)
    }

    pub fn error(&self, message: impl Into<String>) -> BadInput {
        BadInput { place: self.clone(), message: message.into(), is_placeholder: false }
    }
}

/// Whether the text has a part that a shell, Helm, Jinja or Argo has yet to fill in.
pub fn has_placeholder(text: &str) -> bool {
    text.contains("{{") || text.contains('$')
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
        let error = place.error(format!("{} cannot be `{}`: {reason}", self.name, quoted.escape_debug()));
        BadInput { is_placeholder: has_placeholder(value), ..error }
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
    } else if has_placeholder(value) {
        "it looks like a placeholder; render it first, or give the setting with --conf"
    } else if value.starts_with(['"', '\'', '“', '‘']) {
        "the quotes are part of the value here; remove them"
    } else if value.contains('#') {
        "a comment must be on a line of its own here"
    } else if has_comma_in_number(value) {
        return Some(QuantityError::Comma.to_string());
    } else {
        return None;
    };
    Some(slip.to_owned())
}

/// A comma elsewhere, as in `local[2,3]` or a list of options, is no decimal point.
fn has_comma_in_number(value: &str) -> bool {
    value.contains(',') && value.starts_with(|first: char| first.is_ascii_digit() || "+-.,".contains(first))
}

impl fmt::Display for ValueSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{} ({place})", self.name),
            None => write!(f, "{}", self.name),
        }
    }
}

/// Input that cannot be judged. The command then exits with 2.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {message}")]
pub struct BadInput {
    pub place: InputPlace,
    pub message: String,
    /// The value may be a good one once it has been filled in.
    pub is_placeholder: bool,
}
