//! Stacked bars on a scale of time.

use maud::{Markup, html};

use super::charts::{Chart, Colour, StackedBar};
use super::scale::Scale;
use crate::output::figure::duration;
use crate::output::printable;

pub fn markup(chart: &Chart) -> Markup {
    let longest_seconds = chart.bars.iter().map(StackedBar::total_seconds).fold(0.0, f64::max);
    let is_drawn = |index: usize| chart.bars.iter().any(|bar| bar.segment_seconds(index).is_some());
    let drawn = chart.series.iter().enumerate().filter(|(index, _)| is_drawn(*index)).map(|(_, series)| *series);
    html! {
        @if let Some(scale) = Scale::new(0.0, longest_seconds) {
            figure.bars style=(scale.grid_style()) {
                (caption(chart.title, drawn))
                @for bar in &chart.bars { (bar_markup(bar, chart, &scale)) }
                (scale.labels())
            }
        }
    }
}

/// A chart's title, and what its colours mean.
pub fn caption<'a>(title: &str, series: impl Iterator<Item = (&'a str, Colour)>) -> Markup {
    html! {
        figcaption {
            strong { (printable(title)) }
            @for (name, colour) in series { span { i class=(colour.as_str()) {} (name) } }
        }
    }
}

fn bar_markup(bar: &StackedBar, chart: &Chart, scale: &Scale) -> Markup {
    let label = printable(&bar.label);
    let figure = bar.figure.clone().unwrap_or_else(|| duration(bar.total_seconds()));
    html! {
        span { (label) }
        div.bar role="img" aria-label={ (label) ": " (figure) } {
            @for (index, (name, colour)) in chart.series.iter().enumerate() {
                @if let Some(seconds) = bar.segment_seconds(index) {
                    @let width = format!("width:{:.2}%", scale.percent_of(seconds));
                    i class=(colour.as_str()) style=(width) title={ (name) ": " (duration(seconds)) } {}
                }
            }
        }
        b { (figure) }
    }
}

impl StackedBar {
    fn total_seconds(&self) -> f64 {
        self.seconds.iter().flatten().sum()
    }

    /// `None` when there is nothing to draw.
    fn segment_seconds(&self, series_index: usize) -> Option<f64> {
        self.seconds[series_index].filter(|&seconds| seconds > 0.0)
    }
}
