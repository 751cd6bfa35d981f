//! Compares today's product with the public names of the first release.

use std::collections::BTreeSet;

use serde_json::Value;

pub const SURFACE: &str = include_str!("../fixtures/released/surface.txt");

/// The names under `[section]` in the fixture.
pub fn names(section: &str) -> Vec<&'static str> {
    let heading = format!("[{section}]");
    let after_heading = SURFACE.lines().skip_while(|line| *line != heading).skip(1);
    let names: Vec<_> = after_heading.take_while(|line| !line.is_empty()).collect();
    assert!(!names.is_empty(), "the fixture has no section {heading}");
    names
}

/// Fails if a name of the section is not among `today`. More names are welcome.
#[track_caller]
pub fn assert_kept(section: &str, today: impl IntoIterator<Item = String>) {
    let today: BTreeSet<String> = today.into_iter().collect();
    let gone: Vec<_> = names(section).into_iter().filter(|name| !today.contains(*name)).collect();
    assert!(gone.is_empty(), "these were released under [{section}] and must keep working: {gone:#?}");
}

/// The path of every field in the documents, such as `.containers[].pod`. A field that is null counts too.
pub fn field_paths<'a>(documents: impl IntoIterator<Item = &'a Value>) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    for document in documents {
        add_paths("", document, &mut paths);
    }
    paths
}

fn add_paths(parent: &str, value: &Value, paths: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => {
            for (name, field) in fields {
                let path = format!("{parent}.{name}");
                add_paths(&path, field, paths);
                paths.insert(path);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| add_paths(&format!("{parent}[]"), item, paths)),
        _ => {}
    }
}
