//! Whether a run has ended and was seen whole, or will never end.

use super::overlap::covered_seconds;
use super::types::{ApplicationHistory, QueryWindow, RunPartHistory};
use crate::advice::THRESHOLDS;
use crate::math::{known_max, known_min};
use crate::model::ObservedState;

/// A part with no end time whose counters have stood still for this long has lost its agent.
const SILENCE_SECONDS: f64 = 210.0;
/// A part counts as seen from its start within this time, because scrapes and the window do not line up exactly.
const START_SLACK_SECONDS: f64 = 15.0;
/// A run that has lasted this long is not one of a batch job.
const STREAMING_SECONDS: f64 = 24.0 * 3600.0;

pub fn observed_state(parts: &[RunPartHistory], window: QueryWindow) -> ObservedState {
    let is_running =
        |part: &RunPartHistory| !part.ended && part.until_unix_seconds > window.end_unix_seconds - SILENCE_SECONDS;
    if parts.is_empty() {
        ObservedState::Unobserved
    } else if parts.iter().any(is_running) {
        ObservedState::Running
    } else if parts.iter().all(was_seen_whole) {
        ObservedState::Finished
    } else {
        ObservedState::Partial
    }
}

fn was_seen_whole(part: &RunPartHistory) -> bool {
    let Some(started) = part.started_unix_seconds else { return false };
    part.ended && part.since_unix_seconds() < started + START_SLACK_SECONDS
}

/// Whether the runs are of a job that never ends. Prometheus does not say what a run computes, so its length must.
pub fn is_stream(runs: &[&ApplicationHistory], window: QueryWindow) -> bool {
    // One batch run that hung for a day does not make its job a streaming one.
    2 * runs.iter().filter(|run| seems_endless(run, window)).count() >= runs.len()
        || runs
            .iter()
            .any(|run| is_named_as_a_stream(run, window) && (seems_endless(run, window) || seldom_rests(runs, window)))
}

/// A stream that is stopped is soon started again, while a batch job over a click stream waits for its next turn.
fn seldom_rests(runs: &[&ApplicationHistory], window: QueryWindow) -> bool {
    let parts = || runs.iter().flat_map(|run| &run.parts);
    let since = known_min(parts().map(|part| Some(part.since_unix_seconds())));
    covered_seconds(parts()) >= since.map(|since| (window.end_unix_seconds - since) / 2.0)
}

fn seems_endless(application: &ApplicationHistory, window: QueryWindow) -> bool {
    let parts = &application.parts;
    let until = known_max(parts.iter().map(|part| Some(part.until_unix_seconds)));
    let Some((start, until)) = application.start_unix_seconds().zip(until) else { return false };
    let fills_window = observed_state(parts, window) == ObservedState::Running && start <= window.start_unix_seconds();
    until - start >= STREAMING_SECONDS
        || (fills_window && covered_seconds(parts) >= Some(THRESHOLDS.least_stream_seconds))
}

/// A run that calls itself a stream is believed sooner: once it has run for an hour, or half of a shorter window.
fn is_named_as_a_stream(application: &ApplicationHistory, window: QueryWindow) -> bool {
    let least_seconds = THRESHOLDS.least_stream_seconds.min(window.seconds as f64 / 2.0);
    let mut words = application.job.name.split('-').chain(application.name.split('-'));
    words.any(|word| matches!(word, "stream" | "streaming"))
        && observed_state(&application.parts, window) == ObservedState::Running
        && covered_seconds(&application.parts) >= Some(least_seconds)
}
