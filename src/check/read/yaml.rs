//! YAML and JSON as trees that remember their lines. Scalars stay text, so quoting changes nothing.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError};

use super::Result;
use crate::check::types::{BadInput, InputPlace};

const MAX_DEPTH: usize = 100;
const MAX_NODES: usize = 1_000_000;
/// What all the aliases of a file may stand for, so that a few lines cannot expand into gigabytes.
const MAX_ALIASED_NODES: usize = 100_000;
/// Long text counts as one node for each of this many bytes.
const BYTES_PER_NODE: usize = 64;

pub struct YamlNode {
    pub line: usize,
    pub value: YamlValue,
    /// The size and depth that it would have with its aliases written out.
    nodes: usize,
    depth: usize,
}

pub enum YamlValue {
    Null,
    Scalar(String),
    List(Vec<Rc<YamlNode>>),
    Map(Vec<MapEntry>),
}

#[derive(Clone)]
pub struct MapEntry {
    pub key: String,
    pub line: usize,
    pub value: Rc<YamlNode>,
}

/// Returns the root of each document.
pub fn parse(text: &str, file: &InputPlace) -> Result<Vec<Rc<YamlNode>>> {
    let mut builder = TreeBuilder::default();
    let mut lines_before = 0;
    for part in json_values(text).unwrap_or_else(|| vec![text]) {
        for event in Parser::new_from_str(part) {
            let (event, span) = event.map_err(|error| syntax_error(&error, text, lines_before, file))?;
            let line = lines_before + span.start.line();
            builder.accept(event, line).map_err(|message| file.at(line).error(message))?;
        }
        lines_before += part.matches('\n').count();
    }
    Ok(builder.documents)
}

fn syntax_error(error: &ScanError, text: &str, lines_before: usize, file: &InputPlace) -> BadInput {
    let (line, cause) = (lines_before + error.marker().line(), error.info());
    // The parser notices these only at a line nearby, and words them obscurely.
    let culprit = |text: &str| match text.trim_start_matches(' ') {
        text if text.starts_with('\t') && cause.contains("tab") => Some("indent with spaces, not tabs"),
        text if text.starts_with("```") => Some("remove the Markdown fence"),
        text if text.starts_with("//") => Some("comments start with #"),
        text if text.contains('\u{a0}') => Some("replace the no-break space with a plain one"),
        text if text.contains("{{") || text.contains("{%") => Some("if this is a template, render it first"),
        _ => None,
    };
    let mut nearby = text.lines().zip(1..).skip(line.saturating_sub(2)).take(3);
    let (line, cause) = nearby.find_map(|(text, line)| Some((line, culprit(text)?))).unwrap_or((line, &cause));
    file.at(line).error(format!("not valid YAML or JSON: {cause}"))
}

/// Splits JSON values that follow one another, as `jq` writes and `kubectl` reads them. YAML has no such form.
fn json_values(text: &str) -> Option<Vec<&str>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let (mut parts, mut start) = (Vec::new(), 0);
    while let Some(value) = stream.next().filter(|_| parts.len() <= MAX_NODES) {
        value.ok()?;
        parts.push(&text[start..stream.byte_offset()]);
        start = stream.byte_offset();
    }
    Some(parts)
}

#[derive(Default)]
struct TreeBuilder {
    documents: Vec<Rc<YamlNode>>,
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, Rc<YamlNode>>,
    nodes: usize,
    aliased_nodes: usize,
}

struct OpenCollection {
    line: usize,
    anchor: usize,
    children: Vec<Rc<YamlNode>>,
}

impl TreeBuilder {
    fn accept(&mut self, event: Event, line: usize) -> std::result::Result<(), String> {
        let too_deep = || format!("nested more than {MAX_DEPTH} levels deep");
        let (tree, anchor) = match event {
            Event::Scalar(text, style, anchor, _) => {
                let null = style == ScalarStyle::Plain && matches!(&*text, "" | "~" | "null" | "Null" | "NULL");
                let nodes = 1 + text.len() / BYTES_PER_NODE;
                let value = if null { YamlValue::Null } else { YamlValue::Scalar(text.into_owned()) };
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
                let value = if is_map { YamlValue::Map(entries(&children)) } else { YamlValue::List(children) };
                (Rc::new(YamlNode { line, value, nodes, depth }), anchor)
            }
            Event::Alias(anchor) => {
                let tree = self.anchors.get(&anchor).ok_or("an alias refers to the value that contains it")?;
                self.aliased_nodes += tree.nodes;
                if self.aliased_nodes > MAX_ALIASED_NODES {
                    return Err(format!("aliases stand for more than {MAX_ALIASED_NODES} values"));
                }
                if self.open.len() + tree.depth > MAX_DEPTH {
                    return Err(too_deep());
                }
                (tree.clone(), 0)
            }
            _ => return Ok(()),
        };
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(format!("more than {MAX_NODES} values; split the file"));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, tree.clone());
        }
        self.open.last_mut().map_or(&mut self.documents, |parent| &mut parent.children).push(tree);
        Ok(())
    }
}

/// Pairs keys with values and resolves `<<`, whose entries yield to those written out.
fn entries(children: &[Rc<YamlNode>]) -> Vec<MapEntry> {
    let (mut own, mut merged) = (Vec::new(), Vec::new());
    for [key, value] in children.as_chunks().0 {
        match (&key.value, &value.value) {
            (YamlValue::Scalar(name), YamlValue::List(maps)) if name == "<<" => merged.extend(maps),
            (YamlValue::Scalar(name), _) if name == "<<" => merged.push(value),
            (YamlValue::Scalar(name), _) => {
                own.push(MapEntry { key: name.clone(), line: key.line, value: value.clone() })
            }
            _ => {}
        }
    }
    if !merged.is_empty() {
        let mut seen: HashSet<_> = own.iter().map(|entry| entry.key.clone()).collect();
        for tree in merged {
            if let YamlValue::Map(entries) = &tree.value {
                own.extend(entries.iter().filter(|entry| seen.insert(entry.key.clone())).cloned());
            }
        }
    }
    own
}
