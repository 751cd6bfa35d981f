//! Which stages of two runs are the same, and whether the runs did the same work.

use std::collections::{HashMap, VecDeque};

use serde::Serialize;

use super::breakdown::{RUN_NAMES, RunBreakdown, StageBreakdown};
use super::work::WorkTotals;
use crate::advice::{Work, did_similar_work};
use crate::math::ratio;
use crate::output::figure::percent;

/// A stage, and its counterpart in the other run if it has one.
#[derive(Debug, Serialize)]
pub struct StageRow {
    pub runs: Vec<Option<StageBreakdown>>,
}

impl StageRow {
    /// The stage of each run that has it, with that run's name.
    pub fn present(&self) -> impl Iterator<Item = (&'static str, &StageBreakdown)> {
        RUN_NAMES.into_iter().zip(&self.runs).filter_map(|(name, stage)| Some((name, stage.as_ref()?)))
    }

    /// Zero when that run lacks the stage.
    pub fn seconds_in(&self, run_index: usize) -> f64 {
        self.runs[run_index].as_ref().map_or(0.0, |stage| stage.duration_seconds)
    }
}

/// Pairs the nth stage of a name with the nth of that name. Ids would not do: one extra stage shifts them all.
pub fn pair(stages_by_run: Vec<Vec<StageBreakdown>>) -> Vec<StageRow> {
    let mut stages_by_run = stages_by_run.into_iter();
    let stages_of_a = stages_by_run.next().unwrap_or_default();
    let Some(stages_of_b) = stages_by_run.next() else {
        return stages_of_a.into_iter().map(|stage| StageRow { runs: vec![Some(stage)] }).collect();
    };
    let mut rows = Vec::new();
    let mut unpaired_rows = HashMap::<String, VecDeque<usize>>::new();
    for stage in stages_of_a {
        unpaired_rows.entry(operation(&stage.name).to_owned()).or_default().push_back(rows.len());
        rows.push(StageRow { runs: vec![Some(stage), None] });
    }
    for stage in stages_of_b {
        match unpaired_rows.get_mut(operation(&stage.name)).and_then(VecDeque::pop_front) {
            Some(row) => rows[row].runs[1] = Some(stage),
            None => rows.push(StageRow { runs: vec![None, Some(stage)] }),
        }
    }
    rows
}

/// A stage is named `count at Job.scala:21`. The place changes with the code, and for Python with the script's path.
fn operation(name: &str) -> &str {
    name.split(" at ").next().unwrap_or(name)
}

pub fn sign_of_different_work(a: &RunBreakdown, b: &RunBreakdown, stages: &[StageRow]) -> Option<String> {
    let by_records = different_records(&a.work, &b.work).filter(|_| !a.lacks_tasks() && !b.lacks_tasks());
    by_records.or_else(|| different_stages(stages))
}

fn different_records(a: &WorkTotals, b: &WorkTotals) -> Option<String> {
    let mut counts = vec![("read", a.input_records, b.input_records), ("wrote", a.output_records, b.output_records)];
    // Map-side combining makes shuffle records depend on the number of tasks.
    if a.tasks - a.failed_tasks == b.tasks - b.failed_tasks {
        counts.push(("shuffled", a.shuffle_records, b.shuffle_records));
    }
    for (verb, in_a, in_b) in counts {
        if !did_similar_work(Work::Exact, in_a as f64, in_b as f64) {
            return Some(format!("A {verb} {in_a} records and B {in_b}"));
        }
    }
    None
}

fn different_stages(stages: &[StageRow]) -> Option<String> {
    for (run_index, name) in RUN_NAMES.into_iter().enumerate() {
        let unpaired = stages.iter().filter(|row| row.runs.iter().any(Option::is_none));
        let unpaired_seconds = unpaired.map(|row| row.seconds_in(run_index)).sum();
        let all_seconds = stages.iter().map(|row| row.seconds_in(run_index)).sum();
        if let Some(share) = ratio(unpaired_seconds, all_seconds)
            && !did_similar_work(Work::Exact, 1.0, 1.0 - share)
        {
            return Some(format!(
                "{name} spent {} of its stages' time in stages that the other did not run",
                percent(share)
            ));
        }
    }
    None
}
