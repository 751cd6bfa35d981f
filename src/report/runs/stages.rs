//! The facts about each stage of a run. A run may have hundreds of thousands, so their sums are made only when shown.

use serde::{Serialize, Serializer};

use super::queries::{PartTime, SharedOut};
use super::work::{TimedAttempt, WorkTotals};
use crate::eventlog::LoggedRun;

#[derive(Debug)]
pub struct StageBreakdown<'a> {
    pub id: i64,
    pub time: PartTime,
    /// At least one.
    pub attempts: Box<[TimedAttempt<'a>]>,
    /// Its call site says nothing then, because all the query's stages have the same.
    is_of_sql: bool,
}

impl StageBreakdown<'_> {
    pub fn name(&self) -> &str {
        &self.attempts[0].stage.name
    }

    pub fn operators(&self) -> &str {
        &self.attempts[0].stage.operators
    }

    /// Its query's place among those of the run.
    pub fn query(&self) -> usize {
        self.attempts[0].stage.query
    }

    /// The text that tells it best from its query's other stages.
    pub fn label(&self) -> &str {
        if self.is_of_sql && !self.operators().is_empty() { self.operators() } else { self.name() }
    }

    pub fn work(&self) -> WorkTotals {
        WorkTotals::sum(self.attempts.iter())
    }
}

impl Serialize for StageBreakdown<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Shown<'a> {
            id: i64,
            attempts: usize,
            name: &'a str,
            operators: &'a str,
            query: usize,
            duration_seconds: f64,
            limit_delay_seconds: Option<f64>,
            #[serde(flatten)]
            work: WorkTotals,
        }
        let shown = Shown {
            id: self.id,
            attempts: self.attempts.len(),
            name: self.name(),
            operators: self.operators(),
            query: self.query(),
            duration_seconds: self.time.seconds,
            limit_delay_seconds: self.time.limit_delay_seconds,
            work: self.work(),
        };
        shown.serialize(serializer)
    }
}

/// In order of id.
pub fn break_down<'a>(run: &'a LoggedRun, shared: SharedOut) -> Vec<StageBreakdown<'a>> {
    let attempts =
        Vec::from_iter(run.stages.iter().enumerate().map(|(index, (&(id, _), stage))| (id, index, &**stage)));
    let of_attempts = |attempts: &[(i64, usize, &'a _)]| {
        let timed =
            attempts.iter().map(|&(_, index, stage)| TimedAttempt { stage, wall_seconds: shared.time.stages[index] });
        let timed: Box<[_]> = timed.collect();
        StageBreakdown {
            id: attempts[0].0,
            time: shared.part(|shares| attempts.iter().map(|&(_, index, _)| shares.stages[index]).sum()),
            is_of_sql: run.queries.all[timed[0].stage.query].is_sql,
            attempts: timed,
        }
    };
    attempts.chunk_by(|a, b| a.0 == b.0).map(of_attempts).collect()
}
