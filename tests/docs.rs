//! Every link between the project's pages leads to a file, and to a heading that the file has.

use std::fs;
use std::path::{Path, PathBuf};

/// These hold other people's pages, or output that only looks like a page.
const SKIPPED: [&str; 5] = ["target", "node_modules", ".git", "golden", "fixtures"];

fn pages() -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(env!("CARGO_MANIFEST_DIR")).into_iter();
    let entries = walk.filter_entry(|entry| !SKIPPED.iter().any(|name| entry.file_name() == *name));
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// As a code host makes them.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let (mut count, mut broken) = (0, Vec::new());
    for page in pages() {
        let text = prose(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).iter().any(|each| each == anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
            count += 1;
        }
    }
    assert!(count > 100 && broken.is_empty(), "of {count} links: {broken:#?}");
}
