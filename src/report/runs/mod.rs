//! Where the time of one run went, or the difference between two, from their event logs.

mod breakdown;
mod cause;
mod chronology;
mod curve;
mod explanation;
mod loss;
mod matching;
mod notes;
mod queries;
mod stages;
mod suspicion;
mod timeline;
mod verdict;
mod work;

use std::collections::BTreeSet;

pub use breakdown::{RUN_NAMES, RunBreakdown};
pub use cause::RunVerdict;
pub use loss::AgentDelays;
pub use matching::{QueryPair, StageRow};
pub use queries::{PartTime, QueryBreakdown};
use serde::Serialize;
pub use stages::StageBreakdown;
pub use work::{SecondsByPart, TimePart, WorkTotals};

use super::ranking::ApplicationFinding;
use crate::eventlog::LoggedRun;
pub use crate::eventlog::streaming::{Pace, QueryPace};

#[derive(Debug, Serialize)]
pub struct RunComparison<'a> {
    pub verdict: RunVerdict,
    /// One or two. Every other list with an entry for each run is in this order.
    pub runs: Vec<RunBreakdown>,
    /// Empty for a single run.
    pub query_pairs: Vec<QueryPair>,
    pub stages: Vec<StageRow<'a>>,
    /// Those that differ, or all of a single run's.
    pub settings: Vec<ComparedSetting>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ComparedSetting {
    pub name: String,
    pub values: Vec<Option<String>>,
}

pub struct RunInput {
    pub log: LoggedRun,
    /// What the agents saw of the same run.
    pub agent: Option<ApplicationFinding>,
    pub delays: Option<AgentDelays>,
}

/// Takes one run or two.
pub fn compare(inputs: &[RunInput]) -> RunComparison<'_> {
    let (mut runs, mut stages_by_run) = (Vec::new(), Vec::new());
    for (index, input) in inputs.iter().enumerate() {
        let other = inputs.get(1 - index).map(|other| &other.log);
        let (run, stages) = breakdown::break_down(&input.log, other, input.delays.as_ref());
        runs.push(run.with_agent(input.agent.clone()));
        stages_by_run.push(stages);
    }
    let query_pairs = if let [a, b] = inputs { matching::pair_queries(&a.log, &b.log) } else { Vec::new() };
    let stages = matching::pair_stages(stages_by_run, &query_pairs);
    let verdict = match &runs[..] {
        [a, b] if a.worst_query().and(b.worst_query()).is_some() => verdict::of_streams(&runs),
        [a, b] => verdict::of_two(a, b, &query_pairs),
        runs => verdict_on_one(&runs[0]),
    };
    let (notes, settings) = (notes::for_runs(&runs), settings_to_show(inputs));
    RunComparison { verdict, runs, query_pairs, stages, settings, notes }
}

pub fn break_down_alone(log: &LoggedRun) -> RunBreakdown {
    breakdown::break_down(log, None, None).0
}

pub fn verdict_on_one(run: &RunBreakdown) -> RunVerdict {
    match run.worst_query() {
        Some(_) => verdict::of_streams(std::slice::from_ref(run)),
        None => verdict::of_one(run, verdict::THE_RUN),
    }
}

fn settings_to_show(inputs: &[RunInput]) -> Vec<ComparedSetting> {
    let names: BTreeSet<&String> = inputs.iter().flat_map(|input| input.log.settings.keys()).collect();
    let settings = names.into_iter().map(|name| ComparedSetting {
        name: name.clone(),
        values: inputs.iter().map(|input| input.log.settings.get(name).cloned()).collect(),
    });
    settings.filter(|setting| !matches!(&setting.values[..], [a, b] if a == b)).collect()
}
