//! Where the time of one run went, or the difference between two, from their event logs.

mod breakdown;
mod matching;
mod notes;
mod timeline;
mod verdict;

use std::collections::BTreeSet;

pub use breakdown::{Breakdown, Part, Parts, StageBreakdown, Work};
use serde::Serialize;
pub use verdict::Verdict;

use super::ranking::Finding;
use crate::eventlog::Run;

/// Runs are called A and B, in the order given.
pub const RUN_NAMES: [&str; 2] = ["A", "B"];

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// One or two. Every other list with an entry for each run is in this order.
    pub runs: Vec<Breakdown>,
    pub stages: Vec<StageRow>,
    /// Those that differ, or all of a single run's.
    pub settings: Vec<Setting>,
    pub notes: Vec<String>,
}

/// A stage, and its counterpart in the other run if it has one.
#[derive(Debug, Serialize)]
pub struct StageRow {
    pub runs: Vec<Option<StageBreakdown>>,
}

#[derive(Debug, Serialize)]
pub struct Setting {
    pub name: String,
    pub values: Vec<Option<String>>,
}

/// Takes each run with the agent's finding for it, if there is one.
pub fn compare(first: (&Run, Option<Finding>), second: Option<(&Run, Option<Finding>)>) -> Comparison {
    let (logs, findings): (Vec<&Run>, Vec<_>) = std::iter::once(first).chain(second).unzip();
    let (runs, stages): (Vec<_>, Vec<_>) =
        logs.iter().zip(findings).map(|(log, agent)| breakdown::of(log, agent)).unzip();
    let stages = matching::pair(stages);
    let verdict = match &runs[..] {
        [a, b] => verdict::of_two(a, b, &stages),
        runs => verdict::of_one(&runs[0]),
    };
    Comparison { verdict, notes: notes::about(&runs), settings: settings(&logs), runs, stages }
}

fn settings(logs: &[&Run]) -> Vec<Setting> {
    let names: BTreeSet<&String> = logs.iter().flat_map(|log| log.settings.keys()).collect();
    let settings = names.into_iter().map(|name| Setting {
        name: name.clone(),
        values: logs.iter().map(|log| log.settings.get(name).cloned()).collect(),
    });
    settings.filter(|setting| !matches!(&setting.values[..], [a, b] if a == b)).collect()
}
