//! Whether a run has ended and was seen whole, or will never end.

use super::{ApplicationHistory, QueryWindow, RunPartHistory, covered_seconds};
use crate::math::known_max;
use crate::model::label_enum;

/// A part with no end time whose counters have stood still for this long has lost its agent.
const SILENCE_SECONDS: f64 = 210.0;
/// A part counts as seen from its start within this time, because scrapes and the window do not line up exactly.
const START_SLACK_SECONDS: f64 = 15.0;
/// A run that has lasted this long is not one of a batch job.
const STREAMING_SECONDS: f64 = 24.0 * 3600.0;
/// Nor is one that has run through the whole window, if that is at least this long.
pub const LEAST_STREAMING_SECONDS: f64 = 3600.0;

label_enum!(ObservedState {
    Running = "running",
    Finished = "finished",
    /// Seen in part: it began before the window or the agent did, or its agent went away.
    Partial = "partial",
    /// Only `cluster` saw it.
    Unobserved = "unobserved",
});

impl ObservedState {
    pub fn of(parts: &[RunPartHistory], window: QueryWindow) -> Self {
        let is_running =
            |part: &RunPartHistory| !part.ended && part.until_unix_seconds > window.end_unix_seconds - SILENCE_SECONDS;
        if parts.is_empty() {
            Self::Unobserved
        } else if parts.iter().any(is_running) {
            Self::Running
        } else if parts.iter().all(was_seen_whole) {
            Self::Finished
        } else {
            Self::Partial
        }
    }
}

fn was_seen_whole(part: &RunPartHistory) -> bool {
    let Some(started) = part.started_unix_seconds else { return false };
    part.ended && part.since_unix_seconds() < started + START_SLACK_SECONDS
}

/// Prometheus does not say what a run computes, so its length must.
pub fn seems_endless(application: &ApplicationHistory, window: QueryWindow) -> bool {
    let parts = &application.parts;
    let until = known_max(parts.iter().map(|part| Some(part.until_unix_seconds)));
    let Some((start, until)) = application.start_unix_seconds().zip(until) else { return false };
    let fills_window =
        ObservedState::of(parts, window) == ObservedState::Running && start <= window.start_unix_seconds();
    until - start >= STREAMING_SECONDS || (fills_window && covered_seconds(parts) >= Some(LEAST_STREAMING_SECONDS))
}

/// A run that calls itself a stream is believed sooner: once it has run for an hour, or half of a shorter window.
pub fn is_named_as_a_stream(application: &ApplicationHistory, window: QueryWindow) -> bool {
    let least_seconds = LEAST_STREAMING_SECONDS.min(window.seconds as f64 / 2.0);
    application.job_name.split('-').any(|word| matches!(word, "stream" | "streaming"))
        && ObservedState::of(&application.parts, window) == ObservedState::Running
        && covered_seconds(&application.parts) >= Some(least_seconds)
}
