//! Where the time of one run went, or the difference between two, from their event logs.

mod breakdown;
mod cause;
mod explanation;
mod matching;
mod notes;
mod suspicion;
mod timeline;
mod verdict;
mod work;

use std::collections::BTreeSet;

pub use breakdown::{RUN_NAMES, RunBreakdown, StageBreakdown};
use cause::RunVerdict;
pub use matching::StageRow;
use serde::Serialize;
pub use work::{SecondsByPart, TimePart, WorkTotals};

use super::ranking::ApplicationFinding;
use crate::eventlog::LoggedRun;
pub use crate::eventlog::streaming::{Pace, QueryPace};

#[derive(Debug, Serialize)]
pub struct RunComparison {
    pub verdict: RunVerdict,
    /// One or two. Every other list with an entry for each run is in this order.
    pub runs: Vec<RunBreakdown>,
    pub stages: Vec<StageRow>,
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
}

/// Takes one run or two.
pub fn compare(inputs: &[RunInput]) -> RunComparison {
    let break_down = |(index, input): (usize, &RunInput)| {
        let other = inputs.get(1 - index).map(|other| &other.log);
        breakdown::break_down(&input.log, other, input.agent.clone())
    };
    let (runs, stages): (Vec<_>, Vec<_>) = inputs.iter().enumerate().map(break_down).unzip();
    let stages = matching::pair(stages);
    let verdict = match &runs[..] {
        runs if runs.iter().all(|run| run.worst_query().is_some()) => verdict::of_streams(runs),
        [a, b] => verdict::of_two(a, b, &stages),
        runs => verdict::of_one(&runs[0], verdict::THE_RUN),
    };
    RunComparison { verdict, notes: notes::for_runs(&runs), settings: settings_to_show(inputs), runs, stages }
}

fn settings_to_show(inputs: &[RunInput]) -> Vec<ComparedSetting> {
    let names: BTreeSet<&String> = inputs.iter().flat_map(|input| input.log.settings.keys()).collect();
    let settings = names.into_iter().map(|name| ComparedSetting {
        name: name.clone(),
        values: inputs.iter().map(|input| input.log.settings.get(name).cloned()).collect(),
    });
    settings.filter(|setting| !matches!(&setting.values[..], [a, b] if a == b)).collect()
}
