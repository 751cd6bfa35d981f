//! One page that loads nothing. `maud` escapes every value, and the page's policy lets no script run but our own.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use ring::digest::{SHA256, digest};

use super::{Block, Document, Note, Total, bars, html_table, time_axis, timelines};
use crate::output::printable;

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("sort-and-filter.js");

impl Document {
    pub fn html(&self) -> String {
        let title = printable(&self.title);
        let has_script = self.blocks.iter().any(|block| matches!(block, Block::Table(table) if table.is_sortable()));
        let script_hash = BASE64_STANDARD.encode(digest(&SHA256, SCRIPT.as_bytes()));
        let policy = format!("default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'");
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(policy);
                    title { (title) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    main {
                        h1 { (title) }
                        @for block in &self.blocks { (block_markup(block)) "\n" }
                    }
                    @if has_script { script { (PreEscaped(SCRIPT)) } }
                }
            }
        };
        page.into_string() + "\n"
    }
}

fn block_markup(block: &Block) -> Markup {
    match block {
        Block::Lead(words) => html! { p.lead { (printable(words)) } },
        Block::Totals(totals) => html! { div.totals { @for total in totals { (total_markup(total)) } } },
        Block::Heading(heading) => html! { h2 { (heading) } },
        Block::Paragraph(words) => html! { p { (printable(words)) } },
        Block::List(items) => html! { ul { @for item in items { li { (printable(item)) } } } },
        Block::Links(links) => html! { ul { @for (address, text) in links { li { a href=(address) { (text) } } } } },
        Block::Notes(notes) => html! { ul { @for note in notes { (note_markup(note)) "\n" } } },
        Block::Table(table) => html_table::markup(table),
        Block::Chart(chart) => bars::markup(chart),
        Block::TimeAxis(axis) => time_axis::markup(axis),
        Block::Timelines(timelines) => timelines::markup(timelines),
    }
}

fn total_markup(Total { figure, label, colour }: &Total) -> Markup {
    html! {
        p {
            strong { (printable(figure)) }
            span { @if let Some(colour) = colour { i class=(colour.as_str()) {} } (label) }
        }
    }
}

fn note_markup(note: &Note) -> Markup {
    let (named, others) = note.named_and_others();
    html! {
        li data-subjects=(Vec::from_iter(note.subjects.iter().map(|subject| printable(subject))).join("\n")) {
            strong { (printable(&named)) @if !others.is_empty() { " and " (others.len()) " more" } ": " }
            (printable(&note.text))
            @if !others.is_empty() { details { summary { "The others" } (printable(&others.join(", "))) } }
        }
    }
}
