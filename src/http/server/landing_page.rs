//! The page at `/`, which links to the others.

use crate::output::document::{Block, Document};

pub struct PageLink<'a> {
    /// Begins with a slash.
    pub path: &'a str,
    pub text: &'static str,
}

/// A site's state at a glance.
#[derive(Default)]
pub struct Overview {
    /// What the page opens with.
    pub blocks: Vec<Block>,
    /// Each fact's name and value.
    pub facts: Vec<(&'static str, String)>,
    pub has_snapshot: bool,
}

pub fn render(title: &str, health: &str, overview: Overview, links: &[PageLink]) -> String {
    let about = [("Health", health.to_owned()), ("Version", env!("CARGO_PKG_VERSION").to_owned())];
    let facts = about.into_iter().chain(overview.facts).map(|(name, value)| vec![name.to_owned(), value]);
    let mut blocks = overview.blocks;
    blocks.extend([
        Block::Heading("Status"),
        Block::table(&["Fact", "Value"], facts),
        // Relative links keep working behind a proxy that adds a prefix, as `kubectl proxy` does.
        Block::Links(links.iter().map(|link| (format!(".{}", link.path), link.text)).collect()),
        Block::Paragraph(concat!(env!("CARGO_PKG_DESCRIPTION"), ".").to_owned()),
    ]);
    Document { title: title.to_owned(), blocks }.html()
}
