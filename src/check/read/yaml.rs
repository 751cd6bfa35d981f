//! YAML and JSON as trees that remember their lines. Scalars stay text, and know their type beside it.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError};

use super::Result;
use crate::check::source::{BadInput, InputPlace};

const MAX_DEPTH: usize = 100;
const MAX_NODES: usize = 1_000_000;
/// What all the aliases of a file may stand for, so that a few lines cannot expand into gigabytes.
const MAX_ALIASED_NODES: usize = 100_000;
/// Long text counts as one node for each of this many bytes.
const BYTES_PER_NODE: usize = 64;
/// The parser's anchor ID for a value that has no anchor.
const NO_ANCHOR: usize = 0;

pub struct YamlNode {
    pub line: usize,
    pub value: YamlValue,
    /// The size and depth that it would have with its aliases written out.
    nodes: usize,
    depth: usize,
}

pub enum YamlValue {
    Null,
    Scalar(String, ScalarType),
    /// Text after a `|`, whose lines are those of the file from `first_line` on.
    Block {
        text: String,
        first_line: usize,
    },
    List(Vec<Rc<YamlNode>>),
    Map(Vec<MapEntry>),
}

/// What a scalar has become by the time that it reaches the API server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScalarType {
    Text,
    Integer,
    Fraction,
    Boolean(bool),
}

impl ScalarType {
    /// `kubectl` reads YAML 1.1, which has more words for true and false, and sends `2.0` on as `2`.
    pub fn of_unquoted(text: &str) -> Self {
        let digits = text.replace('_', "");
        let is_numeric = text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first));
        match (text, digits.parse::<f64>()) {
            ("true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "y" | "Y", _) => {
                Self::Boolean(true)
            }
            ("false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "n" | "N", _) => {
                Self::Boolean(false)
            }
            (_, Ok(number)) if is_numeric && number.is_finite() && number.fract() == 0.0 => Self::Integer,
            (_, Ok(number)) if is_numeric && number.is_finite() => Self::Fraction,
            _ => Self::Text,
        }
    }
}

#[derive(Clone)]
pub struct MapEntry {
    pub key: String,
    pub line: usize,
    pub value: Rc<YamlNode>,
}

/// Returns the root of each document.
pub fn parse(text: &str, file: &InputPlace) -> Result<Vec<Rc<YamlNode>>> {
    reject_nul(text, file)?;
    let text = &quote_placeholders(&normalize_line_starts(text));
    let mut builder = TreeBuilder::default();
    let mut lines_before = 0;
    for part in split_json_values(text).unwrap_or_else(|| vec![text]) {
        for event in Parser::new_from_str(part) {
            let (event, span) = event.map_err(|error| syntax_error(&error, text, lines_before, file))?;
            let line = lines_before + span.start.line();
            builder.accept(event, line).map_err(|message| file.at_line(line).error(message))?;
        }
        lines_before += part.matches('\n').count();
    }
    Ok(builder.documents)
}

/// Neither syntax allows a NUL, but the parser may take one for the end of the input and drop the rest.
fn reject_nul(text: &str, file: &InputPlace) -> Result<()> {
    match text.lines().zip(1..).find(|(line, _)| line.contains('\0')) {
        Some((_, number)) => {
            Err(file.error(format!("is not text: line {number} has a NUL character; save it as UTF-8")))
        }
        None => Ok(()),
    }
}

/// YAML ends a line at LF, CRLF or a lone CR, and lets each of several joined files keep its byte-order mark.
/// With plain LF alone, the parser, the JSON splitter and the error messages all count the same lines.
fn normalize_line_starts(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n")
}

/// Airflow and Argo fill in `{{ … }}` before the YAML is parsed. Where a value starts with one, quoting it keeps the
/// rest of the file readable. A value that matters is still refused, as a placeholder.
fn quote_placeholders(text: &str) -> String {
    let quoted_line = |line: &str| {
        let (before, after) = line.trim_end().split_once("{{")?;
        let key = before.trim_start_matches([' ', '-']);
        let is_item = key.is_empty() && before.ends_with("- ");
        let is_value = key.trim_end().strip_suffix(':').is_some_and(|key| !key.contains([':', '{', '[', '#', ',']));
        (is_item || is_value && before.ends_with(' ')).then(|| format!("{before}'{{{{{}'\n", after.replace('\'', "''")))
    };
    text.split_inclusive('\n').map(|line| quoted_line(line).unwrap_or_else(|| line.to_owned())).collect()
}

fn syntax_error(error: &ScanError, text: &str, lines_before: usize, file: &InputPlace) -> BadInput {
    let reported_line = lines_before + error.marker().line();
    let reported_cause = error.info();
    // The parser may notice a common slip one line early or late, and words it obscurely.
    let mut nearby = text.lines().zip(1..).skip(reported_line.saturating_sub(2)).take(3);
    let slip = nearby.find_map(|(line, number)| Some((number, remedy_for_slip(line, &reported_cause)?)));
    let (line, cause) = slip.unwrap_or((reported_line, &reported_cause));
    let error = file.at_line(line).error(format!("not valid YAML or JSON: {cause}"));
    BadInput { is_placeholder: super::syntax::has_template_statement(text), ..error }
}

fn remedy_for_slip(line: &str, reported_cause: &str) -> Option<&'static str> {
    match line.trim_start_matches(' ') {
        line if line.starts_with('\t') && reported_cause.contains("tab") => Some("indent with spaces, not tabs"),
        line if line.starts_with("```") => Some("remove the Markdown fence"),
        line if line.starts_with("//") => Some("comments start with #"),
        line if line.contains('\u{a0}') => Some("replace the no-break space with a plain one"),
        line if line.contains("{{") || line.contains("{%") => Some("if this is a template, render it first"),
        line if line.contains(": {") && line.contains("}/") => Some("if this is a placeholder, fill it in"),
        _ => None,
    }
}

/// Splits JSON values that follow one another, as `jq` writes and `kubectl` reads them. YAML has no such form.
fn split_json_values(text: &str) -> Option<Vec<&str>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let (mut parts, mut start) = (Vec::new(), 0);
    while let Some(value) = stream.next().filter(|_| parts.len() <= MAX_NODES) {
        value.ok()?;
        parts.push(&text[start..stream.byte_offset()]);
        start = stream.byte_offset();
    }
    Some(parts)
}

/// Builds trees from the parser's events, within the limits on size and depth.
#[derive(Default)]
struct TreeBuilder {
    documents: Vec<Rc<YamlNode>>,
    /// The lists and maps that have started and not yet ended, outermost first.
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, Rc<YamlNode>>,
    nodes: usize,
    aliased_nodes: usize,
}

struct OpenCollection {
    line: usize,
    anchor: usize,
    /// In a map, keys and values alternate.
    children: Vec<Rc<YamlNode>>,
}

impl TreeBuilder {
    fn accept(&mut self, event: Event, line: usize) -> std::result::Result<(), String> {
        let too_deep = || format!("nested more than {MAX_DEPTH} levels deep");
        let (node, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let is_null = style == ScalarStyle::Plain && matches!(&*text, "" | "~" | "null" | "Null" | "NULL");
                let nodes = 1 + text.len() / BYTES_PER_NODE;
                let value = match style {
                    _ if is_null => YamlValue::Null,
                    ScalarStyle::Literal => YamlValue::Block { text: text.into_owned(), first_line: line },
                    ScalarStyle::Plain if tag.is_none_or(|tag| !tag.is_yaml_core_schema_tag("str")) => {
                        let scalar_type = ScalarType::of_unquoted(&text);
                        YamlValue::Scalar(text.into_owned(), scalar_type)
                    }
                    _ => YamlValue::Scalar(text.into_owned(), ScalarType::Text),
                };
                (Rc::new(YamlNode { line, value, nodes, depth: 0 }), anchor)
            }
            Event::SequenceStart(_, anchor, _) | Event::MappingStart(_, anchor, _) => {
                self.open.push(OpenCollection { line, anchor, children: Vec::new() });
                return if self.open.len() > MAX_DEPTH { Err(too_deep()) } else { Ok(()) };
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let OpenCollection { line, anchor, children } = self.open.pop().ok_or("unbalanced brackets")?;
                let nodes = 1 + children.iter().map(|child| child.nodes).sum::<usize>();
                let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
                let is_map = matches!(event, Event::MappingEnd);
                let value = match children.first().map(|first| &first.value) {
                    // To YAML, `{{ name }}` is a map whose key is a map. As one, it would pass for empty.
                    Some(YamlValue::Map(_)) if is_map => YamlValue::Scalar("{{…}}".to_owned(), ScalarType::Text),
                    _ if is_map => YamlValue::Map(map_entries(&children)),
                    _ => YamlValue::List(children),
                };
                (Rc::new(YamlNode { line, value, nodes, depth }), anchor)
            }
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).ok_or("an alias refers to the value that contains it")?;
                self.aliased_nodes += node.nodes;
                if self.aliased_nodes > MAX_ALIASED_NODES {
                    return Err(format!("aliases stand for more than {MAX_ALIASED_NODES} values"));
                }
                if self.open.len() + node.depth > MAX_DEPTH {
                    return Err(too_deep());
                }
                (node.clone(), NO_ANCHOR)
            }
            _ => return Ok(()),
        };
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(format!("more than {MAX_NODES} values; split the file"));
        }
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => self.documents.push(node),
        }
        Ok(())
    }
}

/// Pairs keys with values and resolves the merge key `<<`. An entry that is written out wins over a merged one.
fn map_entries(children: &[Rc<YamlNode>]) -> Vec<MapEntry> {
    let (mut own, mut merged) = (Vec::new(), Vec::new());
    let (pairs, _) = children.as_chunks();
    for [key, value] in pairs {
        match (&key.value, &value.value) {
            (YamlValue::Scalar(name, _), YamlValue::List(maps)) if name == "<<" => merged.extend(maps),
            (YamlValue::Scalar(name, _), _) if name == "<<" => merged.push(value),
            (YamlValue::Scalar(name, _), _) => {
                own.push(MapEntry { key: name.clone(), line: key.line, value: value.clone() })
            }
            _ => {}
        }
    }
    if !merged.is_empty() {
        let mut seen: HashSet<_> = own.iter().map(|entry| entry.key.clone()).collect();
        for node in merged {
            if let YamlValue::Map(entries) = &node.value {
                own.extend(entries.iter().filter(|entry| seen.insert(entry.key.clone())).cloned());
            }
        }
    }
    own
}
