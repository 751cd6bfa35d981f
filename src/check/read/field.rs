//! A position in a document, which knows its path and line and so can say what is wrong there.

use std::collections::HashMap;

use super::Result;
use super::yaml::{MapEntry, YamlNode, YamlValue};
use crate::check::pod::{Amount, AmountsByResource};
use crate::check::source::{BadInput, InputPlace, ValueSource};

const MAX_RESOURCES: usize = 64;

/// A field that is missing or null is still a `Field`, with nothing in it.
#[derive(Clone)]
pub struct Field<'a> {
    value: &'a YamlValue,
    pub path: String,
    pub place: InputPlace,
    line_numbers: LineNumbers,
}

/// Whether places name a line. Lines mean nothing to the user in what the API server sent.
#[derive(Clone, Copy)]
pub enum LineNumbers {
    Shown,
    Hidden,
}

impl LineNumbers {
    fn place(self, file: &InputPlace, line: usize) -> InputPlace {
        match self {
            Self::Shown => file.at_line(line),
            Self::Hidden => file.clone(),
        }
    }
}

impl<'a> Field<'a> {
    pub fn root(document: &'a YamlNode, file: &InputPlace, line_numbers: LineNumbers) -> Self {
        Self {
            value: &document.value,
            path: String::new(),
            place: line_numbers.place(file, document.line),
            line_numbers,
        }
    }

    /// Starts paths afresh, for an object in a list.
    pub fn into_root(self) -> Self {
        Self { path: String::new(), ..self }
    }

    pub fn is_set(&self) -> bool {
        !matches!(self.value, YamlValue::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, YamlValue::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, YamlValue::List(_))
    }

    pub fn source(&self) -> ValueSource {
        ValueSource::new(&self.path, &self.place)
    }

    /// Follows keys separated by dots.
    pub fn get(&self, keys: &str) -> Result<Self> {
        keys.split('.').try_fold(self.clone(), |parent, key| {
            let mut matches = parent.map()?.iter().filter(|entry| entry.key == key);
            match (matches.next(), matches.next()) {
                (Some(first), Some(second)) => Err(parent.repeated_key_error(first, second)),
                (Some(entry), None) => Ok(parent.child(entry)),
                (None, _) => Ok(Self { value: &YamlValue::Null, path: parent.path_to(key), ..parent }),
            }
        })
    }

    /// An object's `spec`. One of its `fields` that is indented too little would otherwise pass for absent.
    pub fn spec(&self, fields: &[&str]) -> Result<Self> {
        for name in fields {
            let stray = self.get(name)?;
            if stray.is_set() {
                return Err(stray.error("must be under spec; check the indentation"));
            }
        }
        self.get("spec")
    }

    /// The text at `keys`, if there is any. It never fails, because an unrelated object may have any shape.
    pub fn text_at(&self, keys: &str) -> Option<&'a str> {
        self.get(keys).ok()?.text().ok()?
    }

    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>> {
        let mut seen = HashMap::new();
        let mut entries = Vec::new();
        for entry in self.map()? {
            if let Some(first) = seen.insert(&entry.key, entry) {
                return Err(self.repeated_key_error(first, entry));
            }
            entries.push((entry.key.as_str(), self.child(entry)));
        }
        Ok(entries)
    }

    pub fn items(&self) -> Result<Vec<Self>> {
        let nodes = match self.value {
            YamlValue::Null => return Ok(Vec::new()),
            YamlValue::List(nodes) => nodes,
            _ => return Err(self.error("must be a list")),
        };
        let items = nodes
            .iter()
            .enumerate()
            .map(|(index, node)| self.descend(&node.value, format!("{}[{index}]", self.path), node.line));
        Ok(items.collect())
    }

    pub fn text(&self) -> Result<Option<&'a str>> {
        match self.value {
            YamlValue::Null => Ok(None),
            YamlValue::Scalar(text) => Ok(Some(text.trim())),
            _ => Err(self.error("must be a single value; if this is a template, render it first")),
        }
    }

    pub fn non_empty_text(&self) -> Result<Option<String>> {
        Ok(self.text()?.filter(|text| !text.is_empty()).map(str::to_owned))
    }

    pub fn amount(&self) -> Result<Amount> {
        let text = self.text()?.unwrap_or_default();
        let quantity = text.parse().map_err(|error| self.source().invalid(text, error))?;
        Ok(Amount { quantity, source: self.source() })
    }

    pub fn amounts(&self) -> Result<AmountsByResource> {
        if self.map()?.len() > MAX_RESOURCES {
            return Err(self.error(&format!("names more than {MAX_RESOURCES} resources")));
        }
        self.entries()?.into_iter().map(|(name, field)| Ok((name.to_owned(), field.amount()?))).collect()
    }

    pub fn error(&self, problem: &str) -> BadInput {
        self.place.error(format!("{} {problem}", if self.path.is_empty() { "the document" } else { &self.path }))
    }

    fn map(&self) -> Result<&'a [MapEntry]> {
        match self.value {
            YamlValue::Null => Ok(&[]),
            YamlValue::Map(entries) => Ok(entries),
            _ => Err(self.error("must be a map; check the indentation, and the space after each colon")),
        }
    }

    fn child(&self, entry: &'a MapEntry) -> Self {
        self.descend(&entry.value.value, self.path_to(&entry.key), entry.line)
    }

    fn descend(&self, value: &'a YamlValue, path: String, line: usize) -> Self {
        Self { value, path, place: self.line_numbers.place(&self.place, line), line_numbers: self.line_numbers }
    }

    fn path_to(&self, key: &str) -> String {
        match self.path.as_str() {
            "" => key.to_owned(),
            path if key.contains('.') => format!("{path}[\"{key}\"]"),
            path => format!("{path}.{key}"),
        }
    }

    fn repeated_key_error(&self, first: &MapEntry, second: &'a MapEntry) -> BadInput {
        let remedy = if self.path.is_empty() { "separate objects with a line of `---`" } else { "keep one" };
        self.child(second).error(&format!("is also set on line {}; {remedy}", first.line))
    }
}
