//! What happened when in a run, as far as it is drawn. Times are seconds from the log's start.

use super::loss::{COLUMNS, PlacedLoss};
use super::timeline::{Moment, Phase, seconds_between};
use crate::eventlog::LoggedRun;

pub type Span = (f64, f64);

#[derive(Debug, Default)]
pub struct Chronology {
    pub span: Span,
    /// For each of the span's equal columns: the most executors, and the share of the time that was lost.
    pub executors: Vec<u32>,
    pub lost_shares: Option<Vec<f64>>,
    pub waiting: Vec<Span>,
    /// Each with its query's place among those of the run.
    pub queries: Vec<(usize, Span)>,
    start_ms: u64,
}

impl Chronology {
    /// It lacks the executors and the waiting until it has been given each moment.
    pub fn new(run: &LoggedRun, loss: Option<&PlacedLoss>) -> Self {
        let (start_ms, end_ms) = run.span_ms();
        let span = |from_ms: u64, to_ms: Option<u64>| {
            (seconds_between(start_ms, from_ms), seconds_between(start_ms, to_ms.unwrap_or(end_ms).min(end_ms)))
        };
        let mut queries: Vec<_> =
            run.queries.spans.iter().map(|each| (each.query, span(each.from_ms, each.to_ms))).collect();
        let mut has_a_span = vec![false; run.queries.all.len()];
        queries.iter().for_each(|(query, _)| has_a_span[*query] = true);
        let stages = run.attempts().filter(|stage| !has_a_span[stage.query]);
        queries.extend(stages.filter_map(|stage| Some((stage.query, span(stage.submitted_ms?, stage.completed_ms)))));
        Self {
            span: loss.map_or(span(start_ms, None), |loss| loss.span_seconds),
            executors: vec![0; COLUMNS],
            lost_shares: loss.map(|loss| loss.lost_shares.clone()),
            waiting: Vec::new(),
            queries,
            start_ms,
        }
    }

    pub fn add(&mut self, moment: &Moment) {
        let [from, to] = [moment.from_ms, moment.to_ms].map(|ms| seconds_between(self.start_ms, ms));
        let column = |seconds: f64| {
            (((seconds - self.span.0) / (self.span.1 - self.span.0) * COLUMNS as f64) as usize).min(COLUMNS - 1)
        };
        let columns = column(from)..=column(to);
        self.executors[columns].iter_mut().for_each(|most| *most = moment.executors.max(*most));
        if moment.phase == Phase::Waiting {
            self.waiting.push((from, to));
        }
    }
}
