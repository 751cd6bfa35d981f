//! Each job's runs over time, as a row of bars.

use maud::{Markup, html};

use super::charts::{Timeline, TimelineBar};
use crate::output::figure::{at_most, day_and_minute, duration};
use crate::output::printable;

pub fn markup(timelines: &[Timeline]) -> Markup {
    html! {
        @if !timelines.is_empty() {
            h2 { "Runs over time" }
            p { "Each job has a scale of its own, from 0 to the time above its bars." }
            p.legend {
                span { i.run-time {} "Run time" }
                span { i.limit {} "Of that, lost to the CPU limit" }
                span { i.neighbours {} "Lost to neighbours" }
                span { i.mark {} "Settings changed" }
            }
            div.timelines { @for timeline in timelines { (one(timeline)) "\n" } }
        }
    }
}

/// Each job has a scale of its own, since some run for a minute and others for hours.
fn one(timeline: &Timeline) -> Markup {
    let longest_seconds = timeline.bars.iter().map(|bar| bar.seconds).fold(0.0, f64::max);
    let label = printable(&timeline.label);
    let [first, last] =
        [timeline.bars.first(), timeline.bars.last()].map(|bar| day_and_minute(bar.map(|bar| bar.unix_seconds)));
    html! {
        section data-subjects=(label) {
            h3 { (label) }
            small { (duration(longest_seconds)) }
            div.runs role="img" aria-label={ (label) ": " (timeline.bars.len()) " runs" } {
                @for bar in &timeline.bars { (bar_markup(bar, longest_seconds)) }
            }
            small { span { (first) } span { (last) } }
        }
    }
}

fn bar_markup(bar: &TimelineBar, longest_seconds: f64) -> Markup {
    let height = |part: f64, whole: f64| format!("height:{:.1}%", 100.0 * part / whole.max(f64::MIN_POSITIVE));
    let (when, limit, neighbours) =
        (day_and_minute(bar.unix_seconds), bar.limit_delay_seconds, bar.contention_delay_seconds);
    let to_limit = at_most(bar.limit_delay_is_upper_bound, duration(limit));
    let title = format!("{when}: {}; limit {to_limit}, neighbours {}", duration(bar.seconds), duration(neighbours));
    html! {
        @if bar.is_marked { i.mark {} }
        i.run-time style=(height(bar.seconds, longest_seconds)) title=(title) {
            @if let Some(seconds) = limit { i.limit style=(height(seconds, bar.seconds)) {} }
            @if let Some(seconds) = neighbours { i.neighbours style=(height(seconds, bar.seconds)) {} }
        }
    }
}
