//! What a limit would do to a job whose runs are forecast from their logs.

use super::evidence::{Range, RunEvidence};
use super::loss::{Losses, slowdown};
use super::thresholds::THRESHOLDS;
use crate::math::known_max;
use crate::model::{TOLERATED_SLOWDOWN, label_enum};

label_enum!(
    /// In the order in which jobs are listed.
    Outlook { Slower = "slower", Unsure = "unsure", Safe = "safe", Unknown = "unknown" }
);

/// The high end is that of the worst run, and the others are those of the typical one.
pub fn forecast_slowdown(runs: &[&RunEvidence]) -> Option<Range<f64>> {
    let under = |end: fn(Range<f64>) -> f64| -> Vec<Losses> {
        let losses = |run: &&RunEvidence| {
            let delay_seconds = run.forecast?.delay_seconds;
            let seconds = run.losses.seconds - delay_seconds.likely + end(delay_seconds);
            Some(Losses { seconds, limit: Some(end(delay_seconds)), ..Losses::default() })
        };
        runs.iter().filter_map(losses).collect()
    };
    let likely = slowdown(&under(|range| range.likely))?;
    // A larger allowance also warms the JVM up sooner, so in rare runs it costs a little less.
    let high = known_max(under(|range| range.high).chunks(1).map(slowdown))?.max(likely);
    Some(Range { low: slowdown(&under(|range| range.low))?.min(likely), likely, high })
}

pub fn outlook(runs: &[&RunEvidence], slowdown: Option<Range<f64>>) -> Outlook {
    let may_lose_time_already = runs.iter().filter_map(|run| run.forecast).any(|each| each.may_have_had_a_limit);
    match slowdown {
        None => Outlook::Unknown,
        Some(range) if range.high <= THRESHOLDS.safe_slowdown && !may_lose_time_already => Outlook::Safe,
        Some(range) if range.likely > THRESHOLDS.safe_slowdown && range.low > TOLERATED_SLOWDOWN => Outlook::Slower,
        Some(_) => Outlook::Unsure,
    }
}
