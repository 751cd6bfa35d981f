//! One run on a time axis: what rose and fell, and under that what was under way.

use maud::{Markup, html};

use super::bars::caption;
use super::charts::{Colour, Lane, Level, TimeAxis};
use super::scale::Scale;
use crate::output::printable;

/// Spans closer than this share of the scale are drawn as one, since a stream has a span for each batch.
const LEAST_GAP_PERCENT: f64 = 0.15;
const LEGEND: [(&str, Colour); 3] = [
    ("Waiting for executors", Colour::Waiting),
    ("A query", Colour::RunTime),
    ("Lost to the CPU limit", Colour::Limit),
];

pub fn markup(axis: &TimeAxis) -> Markup {
    let is_drawn = |colour: Colour| {
        axis.lanes.iter().any(|lane| lane.colour == colour) || axis.levels.iter().any(|level| level.colour == colour)
    };
    html! {
        @if let Some(scale) = Scale::new(axis.scale_seconds.0, axis.scale_seconds.1) {
            figure.axis style=(scale.grid_style()) {
                (caption(&axis.title, LEGEND.into_iter().filter(|(_, colour)| is_drawn(*colour))))
                @for level in &axis.levels { (level_markup(level, placed(axis.span_seconds, &scale))) "\n" }
                @for lane in &axis.lanes { (lane_markup(lane, &scale)) "\n" }
                (scale.labels())
            }
        }
    }
}

fn placed((from_seconds, to_seconds): (f64, f64), scale: &Scale) -> String {
    format!("left:{:.2}%;width:{:.2}%", scale.percent_at(from_seconds), scale.percent_of(to_seconds - from_seconds))
}

fn level_markup(level: &Level, place: String) -> Markup {
    let step = |(column, height): (usize, &f64)| format!("V{:.3}H{}", 1.0 - height.clamp(0.0, 1.0), column + 1);
    let outline: String = level.heights.iter().enumerate().map(step).collect();
    html! {
        span { (level.label) small { "0 to " (level.top) } }
        div.level role="img" aria-label={ (level.label) ": " (level.figure) } {
            svg class=(level.colour.as_str()) style=(place) viewBox={ "0 0 " (level.heights.len()) " 1" }
                preserveAspectRatio="none" {
                path d={ "M0 1" (outline) "V1Z" } {}
            }
        }
        b { (level.figure) }
    }
}

fn lane_markup(lane: &Lane, scale: &Scale) -> Markup {
    let mut spans = lane.spans_seconds.clone();
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    spans.dedup_by(|later, earlier| {
        let is_close = scale.percent_of(later.0 - earlier.1) < LEAST_GAP_PERCENT;
        earlier.1 = if is_close { earlier.1.max(later.1) } else { earlier.1 };
        is_close
    });
    let label = printable(&lane.label);
    html! {
        span { (label) }
        div.lane role="img" aria-label={ (label) ": " (lane.figure) } {
            @for span in spans.into_iter().filter(|(from, to)| to > from) {
                i class=(lane.colour.as_str()) style=(placed(span, scale)) {
                    @if let Some(share) = lane.lost_share {
                        i.limit style={ "height:" (format!("{:.0}", 100.0 * share)) "%" } {}
                    }
                }
            }
        }
        b { (lane.figure) }
    }
}
