//! A scale of time, which the charts are drawn on.

use maud::{Markup, html};

const MOST_TICKS: f64 = 7.0;
const STEPS_SECONDS: [f64; 16] =
    [0.01, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0];
const HOUR_SECONDS: f64 = 3600.0;
/// A label further right than this would run off the chart.
const LAST_LABEL_PERCENT: f64 = 90.0;

pub struct Scale {
    from_seconds: f64,
    seconds: f64,
    step_seconds: f64,
}

impl Scale {
    /// `None` if it would have no length.
    pub fn new(from_seconds: f64, to_seconds: f64) -> Option<Self> {
        let seconds = Some(to_seconds - from_seconds).filter(|seconds| seconds.is_normal() && *seconds > 0.0)?;
        let hours = (0..20).flat_map(|power| [1.0, 2.0, 5.0].map(|hours| hours * 10_f64.powi(power) * HOUR_SECONDS));
        let step_seconds = STEPS_SECONDS.into_iter().chain(hours).find(|step| seconds / step <= MOST_TICKS)?;
        Some(Self { from_seconds, seconds, step_seconds })
    }

    pub fn percent_of(&self, seconds: f64) -> f64 {
        100.0 * seconds / self.seconds
    }

    pub fn percent_at(&self, seconds: f64) -> f64 {
        self.percent_of(seconds - self.from_seconds)
    }

    /// The style sheet draws a line at each tick from these.
    pub fn grid_style(&self) -> String {
        let first_percent = self.ticks().next().map_or(0.0, |seconds| self.percent_at(seconds));
        format!("--first:{first_percent:.3}%;--step:{:.3}%", self.percent_of(self.step_seconds))
    }

    /// One row of a chart, with nothing to its left and right.
    pub fn labels(&self) -> Markup {
        html! {
            span {}
            div.scale {
                @for seconds in self.ticks().take_while(|&seconds| self.percent_at(seconds) <= LAST_LABEL_PERCENT) {
                    small style={ "left:" (format!("{:.3}", self.percent_at(seconds))) "%" } { (self.label(seconds)) }
                }
            }
            b {}
        }
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        let first = (self.from_seconds / self.step_seconds).ceil() as i64;
        (first..).map(|number| number as f64 * self.step_seconds)
    }

    fn label(&self, seconds: f64) -> String {
        match self.step_seconds {
            _ if seconds == 0.0 => "0".to_owned(),
            ..60.0 => format!("{} s", (seconds * 100.0).round() / 100.0),
            ..HOUR_SECONDS => format!("{} min", seconds / 60.0),
            _ => format!("{} h", seconds / HOUR_SECONDS),
        }
    }
}
