//! Everything that began or ended in a run, in order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{LoggedRun, StageAttempt};

/// Changes at the same moment are in this order, so that nothing ends before it begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub at_ms: u64,
    pub edge: Edge,
    pub subject: Subject,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edge {
    Begins,
    Ends,
}

/// A stage is known by its place in [`LoggedRun::attempts`], and a slice by its place in that stage's load.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Run,
    Executor { has_custom_profile: bool },
    Query { query: usize },
    Stage { stage: usize },
    Tasks { stage: usize, slice: usize },
}

type SpanMs = (u64, u64);

#[derive(Default)]
struct Agenda(BinaryHeap<Reverse<Change>>);

impl Agenda {
    fn add(&mut self, subject: Subject, (from_ms, to_ms): SpanMs) {
        self.0.push(Reverse(Change { at_ms: from_ms, edge: Edge::Begins, subject }));
        self.0.push(Reverse(Change { at_ms: to_ms, edge: Edge::Ends, subject }));
    }

    fn add_stage(&mut self, stage: usize, attempt: &StageAttempt, life: SpanMs) {
        self.add(Subject::Stage { stage }, life);
        for (slice, load) in attempt.load.slices().iter().enumerate() {
            // Nothing waits for a speculative task that outlives its stage.
            self.add(Subject::Tasks { stage, slice }, within(life, load.from_ms, Some(load.to_ms)));
        }
    }
}

/// A log's moments may disagree, so each span is moved to lie within the one around it.
fn within((least_ms, most_ms): SpanMs, from_ms: u64, to_ms: Option<u64>) -> SpanMs {
    let from_ms = from_ms.clamp(least_ms, most_ms);
    (from_ms, to_ms.unwrap_or(most_ms).clamp(from_ms, most_ms))
}

/// A stage's changes are made only when it begins, because a run may have millions.
pub fn changes(run: &LoggedRun) -> impl Iterator<Item = Change> {
    let (whole, mut agenda) = (run.span_ms(), Agenda::default());
    agenda.add(Subject::Run, whole);
    for executor in run.executors.values() {
        let subject = Subject::Executor { has_custom_profile: executor.has_custom_profile };
        agenda.add(subject, within(whole, executor.added_ms, executor.removed_ms));
    }
    for span in &run.queries.spans {
        agenda.add(Subject::Query { query: span.query }, within(whole, span.from_ms, span.to_ms));
    }
    // A stage with nothing to compute is never given a submission time.
    let life_of = |attempt: &StageAttempt| Some(within(whole, attempt.submitted_ms?, attempt.completed_ms));
    let stages = run.attempts().enumerate();
    let mut later: Vec<_> = stages.filter_map(|(stage, attempt)| Some((life_of(attempt)?, stage, attempt))).collect();
    later.sort_by_key(|(life, ..)| Reverse(*life));
    std::iter::from_fn(move || {
        while let Some(&(life, stage, attempt)) = later.last()
            && agenda.0.peek().is_none_or(|Reverse(next)| life.0 <= next.at_ms)
        {
            agenda.add_stage(stage, attempt, life);
            later.pop();
        }
        agenda.0.pop().map(|Reverse(change)| change)
    })
}
