//! A position in a document, which knows its path and line and so can say what is wrong there.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Result;
use super::yaml::{MapEntry, ScalarType, YamlNode, YamlValue};
use crate::check::finding::{Code, Finding};
use crate::check::pod::{Amount, AmountsByResource};
use crate::check::source::{BadInput, InputPlace, ValueSource};

const MAX_RESOURCES: usize = 64;
const MAX_FINDINGS: usize = 100;

/// A field that is missing or null is still a `Field`, with nothing in it.
#[derive(Clone)]
pub struct Field<'a> {
    value: &'a YamlValue,
    pub path: String,
    pub place: InputPlace,
}

impl<'a> Field<'a> {
    pub fn root(document: &'a YamlNode, file: &InputPlace) -> Self {
        Self { value: &document.value, path: String::new(), place: file.at_line(document.line) }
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

    /// Follows keys separated by dots. Of a repeated key the last value counts, as in `kubectl`. At the top of a
    /// document that would lose a whole object, so there it is an error.
    pub fn get(&self, keys: &str) -> Result<Self> {
        keys.split('.').try_fold(self.clone(), |parent, key| {
            let mut matches = parent.map()?.iter().filter(|entry| entry.key == key);
            match (matches.next(), matches.next_back()) {
                (Some(first), Some(last)) if parent.path.is_empty() => {
                    let problem = format!("{}; separate objects with a line of `---`", parent.also_set(first));
                    Err(parent.child(last).error(&problem))
                }
                (_, Some(entry)) => Ok(parent.child(entry)),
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

    /// The items at `keys`. Like `text_at`, it never fails.
    pub fn items_at(&self, keys: &str) -> Vec<Self> {
        self.get(keys).and_then(|list| list.items()).unwrap_or_default()
    }

    /// The entries at `keys` that hold text. Like `text_at`, it never fails.
    pub fn texts_at(&self, keys: &str) -> BTreeMap<String, String> {
        let entries = self.get(keys).and_then(|map| map.entries()).unwrap_or_default();
        entries.iter().filter_map(|(name, field)| Some((name.to_string(), field.text().ok()??.to_owned()))).collect()
    }

    /// Each key once, with its last value.
    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>> {
        let mut seen = HashSet::new();
        let last_ones = self.map()?.iter().rev().filter(|entry| seen.insert(&entry.key));
        let mut entries: Vec<_> = last_ones.map(|entry| (entry.key.as_str(), self.child(entry))).collect();
        entries.reverse();
        Ok(entries)
    }

    /// Adds a warning for each key, at any depth, that its map already has.
    pub fn warn_of_repeated_keys(&self, findings: &mut Vec<Finding>) {
        let mut seen = HashMap::new();
        for entry in self.map().unwrap_or_default() {
            let child = self.child(entry);
            if let Some(earlier) = seen.insert(&entry.key, entry).filter(|_| findings.len() < MAX_FINDINGS) {
                let message = format!("{} {}, and this later value is taken", child.path, self.also_set(earlier));
                let finding = Finding::warning(Code::RepeatedKey, message).at(child.place.clone());
                findings.push(finding.with_fix("keep one; a strict parser refuses the file".to_owned()));
            }
            child.warn_of_repeated_keys(findings);
        }
        if self.is_list() {
            self.items().iter().flatten().for_each(|item| item.warn_of_repeated_keys(findings));
        }
    }

    /// Text that is a file in its own right, such as a script, with the place that gives its lines their numbers.
    pub fn embedded_text(&self) -> Option<(&'a str, InputPlace)> {
        match self.value {
            YamlValue::Block { text, first_line } => Some((text, self.place.text_from(*first_line))),
            YamlValue::Scalar(text, _) => Some((text, self.place.without_lines())),
            _ => None,
        }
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
            YamlValue::Scalar(text, _) | YamlValue::Block { text, .. } => Ok(Some(text.trim())),
            _ => Err(self.error("must be a single value; if this is a template, render it first")),
        }
    }

    /// `None` if it is missing, a list or a map.
    pub fn scalar_type(&self) -> Option<ScalarType> {
        match self.value {
            YamlValue::Scalar(_, scalar_type) => Some(*scalar_type),
            YamlValue::Block { .. } => Some(ScalarType::Text),
            _ => None,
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
        let name = if self.path.is_empty() { "the document" } else { &self.path };
        let is_placeholder = matches!(self.value, YamlValue::Scalar(text, _) if text.contains("{{"));
        BadInput { is_placeholder, ..self.place.error(format!("{name} {problem}")) }
    }

    fn map(&self) -> Result<&'a [MapEntry]> {
        match self.value {
            YamlValue::Null => Ok(&[]),
            YamlValue::Map(entries) => Ok(entries),
            YamlValue::Scalar(text, _) if text.contains("{{") => Err(self.error("is a placeholder; render it first")),
            _ => Err(self.error("must be a map; check the indentation, and the space after each colon")),
        }
    }

    fn child(&self, entry: &'a MapEntry) -> Self {
        self.descend(&entry.value.value, self.path_to(&entry.key), entry.line)
    }

    fn descend(&self, value: &'a YamlValue, path: String, line: usize) -> Self {
        Self { value, path, place: self.place.at_line(line) }
    }

    fn path_to(&self, key: &str) -> String {
        match self.path.as_str() {
            "" => key.to_owned(),
            path if key.contains('.') => format!("{path}[\"{key}\"]"),
            path => format!("{path}.{key}"),
        }
    }

    fn also_set(&self, earlier: &MapEntry) -> String {
        self.place
            .at_line(earlier.line)
            .line
            .map_or("is set twice".to_owned(), |line| format!("is also set on line {line}"))
    }
}
