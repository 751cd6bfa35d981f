//! The time of each of a run's queries, and of what lies outside them. Together they make up the run.

use std::sync::Arc;

use serde::Serialize;

use super::loss::PlacedLoss;
use super::timeline::{Shares, seconds_between};
use crate::eventlog::LoggedRun;
use crate::eventlog::streaming::QueryPace;
use crate::math::{known_min, known_sum};

/// Wall time, and the part of it that the limit cost.
#[derive(Debug, Default, Clone, Copy, Serialize)]
pub struct PartTime {
    pub seconds: f64,
    /// Only an agent can tell.
    pub limit_delay_seconds: Option<f64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct QueryBreakdown {
    pub description: Arc<str>,
    /// From the start of the log.
    pub start_seconds: Option<f64>,
    #[serde(flatten)]
    pub time: PartTime,
    /// The part of that in which none of its stages ran, as when the driver plans or broadcasts.
    pub between_stages: PartTime,
    #[serde(flatten)]
    pub stream: Option<Box<QueryPace>>,
}

#[derive(Debug, Serialize)]
pub struct OutsideQueries {
    /// All the time in which the run waited for executors.
    pub start_up: PartTime,
    pub driver_time: PartTime,
    /// What the agents saw before the log's start and after its end.
    pub outside_the_log: Option<PartTime>,
}

impl PartTime {
    pub fn plus(self, other: Self) -> Self {
        let limit_delay_seconds = known_sum([self.limit_delay_seconds, other.limit_delay_seconds]);
        Self { seconds: self.seconds + other.seconds, limit_delay_seconds }
    }
}

/// A run's time and its loss, each shared out among its parts.
#[derive(Clone, Copy)]
pub struct SharedOut<'a> {
    pub time: &'a Shares,
    pub loss: Option<&'a PlacedLoss>,
}

impl SharedOut<'_> {
    pub fn part(self, share_of: impl Fn(&Shares) -> f64) -> PartTime {
        PartTime { seconds: share_of(self.time), limit_delay_seconds: self.loss.map(|loss| share_of(&loss.shares)) }
    }

    pub fn queries(self, run: &LoggedRun) -> Vec<QueryBreakdown> {
        let described = run.queries.all.iter().enumerate().map(|(index, query)| {
            let between_stages = self.part(|shares| shares.between_stages[index]);
            let description = Arc::clone(&query.description);
            QueryBreakdown { description, start_seconds: None, time: between_stages, between_stages, stream: None }
        });
        let mut queries: Vec<_> = described.collect();
        for (index, stage) in run.attempts().enumerate() {
            queries[stage.query].time = queries[stage.query].time.plus(self.part(|shares| shares.stages[index]));
        }
        let stage_starts = run.attempts().filter_map(|stage| Some((stage.query, stage.submitted_ms?)));
        for (query, at_ms) in run.queries.spans.iter().map(|span| (span.query, span.from_ms)).chain(stage_starts) {
            let start_seconds = &mut queries[query].start_seconds;
            *start_seconds = known_min([*start_seconds, Some(seconds_between(run.span_ms().0, at_ms))]);
        }
        queries
    }

    pub fn outside_queries(self, log_seconds: f64) -> OutsideQueries {
        let outside = |loss: &PlacedLoss| PartTime {
            seconds: (loss.span_seconds.1 - loss.span_seconds.0 - log_seconds).max(0.0),
            limit_delay_seconds: Some(loss.outside_the_log_seconds),
        };
        OutsideQueries {
            start_up: self.part(|shares| shares.waiting),
            driver_time: self.part(|shares| shares.driver),
            outside_the_log: self.loss.map(outside),
        }
    }
}
