//! Many runs, each from its event log, in a few figures.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::agent_figures::LoggedId;
use super::ranking::ApplicationFinding;
use super::runs::{self, QueryBreakdown, RunBreakdown, RunVerdict, SecondsByPart};
use crate::eventlog::{LoggedRun, SkippedLogs};
use crate::math::known_sum;

#[derive(Debug, Serialize)]
pub struct RunListing {
    /// Those that lost most come first, and then the longest.
    pub logs: Vec<RunSummary>,
    pub skipped_logs: SkippedLogs,
    pub warnings: Vec<String>,
    /// These count the runs that `--top` leaves out too.
    pub logs_read: usize,
    pub duration_seconds: f64,
    pub limit_delay_seconds: Option<f64>,
    pub limit_delay_is_upper_bound: bool,
}

#[derive(Debug, Serialize)]
pub struct RunSummary {
    /// What to give to `report` for the details.
    pub path: String,
    pub application_name: String,
    pub application_id: Option<String>,
    pub start_time_seconds: f64,
    pub finished: bool,
    pub duration_seconds: f64,
    pub wall_seconds: SecondsByPart,
    pub longest_query: Option<QueryBreakdown>,
    pub verdict: RunVerdict,
    pub agent: Option<ApplicationFinding>,
}

/// A run that awaits the agent's figures, which its verdict rests on.
pub struct ListedRun {
    path: PathBuf,
    pub id: LoggedId,
    start_ms: u64,
    is_an_attempt: bool,
    longest_query: Option<QueryBreakdown>,
    breakdown: RunBreakdown,
}

impl ListedRun {
    pub fn new(path: &Path, log: &LoggedRun) -> Self {
        let mut breakdown = runs::break_down_alone(log);
        let queries = std::mem::take(&mut breakdown.queries);
        breakdown.chronology = Default::default();
        Self {
            path: path.to_owned(),
            id: LoggedId::of_log(log),
            start_ms: log.span_ms().0,
            is_an_attempt: log.is_an_attempt,
            longest_query: queries.into_iter().max_by(|a, b| a.time.seconds.total_cmp(&b.time.seconds)),
            breakdown,
        }
    }

    fn summary(self, agent: Option<ApplicationFinding>) -> RunSummary {
        let run = self.breakdown.with_agent(agent);
        RunSummary {
            path: self.path.to_string_lossy().into_owned(),
            verdict: runs::verdict_on_one(&run),
            finished: run.is_whole(),
            application_name: run.application_name,
            application_id: run.application_id,
            start_time_seconds: self.start_ms as f64 / 1e3,
            duration_seconds: run.duration_seconds,
            wall_seconds: run.work.wall_seconds,
            longest_query: self.longest_query,
            agent: run.agent,
        }
    }
}

impl RunSummary {
    pub fn limit_delay_seconds(&self) -> Option<f64> {
        self.agent.as_ref()?.limit_delay_seconds
    }

    pub fn limit_delay_is_upper_bound(&self) -> bool {
        self.agent.as_ref().is_some_and(|agent| agent.limit_delay_is_upper_bound)
    }
}

/// Keeps one log of each run: its last attempt, and of that the longest copy.
pub fn distinct<T>(mut logs: Vec<T>, run_of: impl Fn(&T) -> &ListedRun) -> Vec<T> {
    let identity = |log: &T| {
        let run = run_of(log);
        let start = (!run.is_an_attempt).then_some(run.start_ms);
        (run.breakdown.application_id.clone(), run.breakdown.application_name.clone(), start)
    };
    let standing = |run: &ListedRun| Reverse((run.start_ms, (run.breakdown.duration_seconds * 1e3) as u64));
    logs.sort_by_cached_key(|log| (identity(log), standing(run_of(log)), run_of(log).path.clone()));
    logs.dedup_by(|a, b| identity(a) == identity(b));
    logs
}

pub fn list(
    runs: Vec<ListedRun>,
    agents: Vec<Option<ApplicationFinding>>,
    skipped_logs: SkippedLogs,
    warnings: Vec<String>,
) -> RunListing {
    let agents = agents.into_iter().chain(std::iter::repeat(None));
    let mut logs: Vec<_> = runs.into_iter().zip(agents).map(|(run, agent)| run.summary(agent)).collect();
    let longest_first = |a: &RunSummary, b: &RunSummary| b.duration_seconds.total_cmp(&a.duration_seconds);
    let lost = |run: &RunSummary| run.limit_delay_seconds().unwrap_or(f64::NEG_INFINITY);
    logs.sort_by(|a, b| lost(b).total_cmp(&lost(a)).then(longest_first(a, b)).then(a.path.cmp(&b.path)));
    RunListing {
        logs_read: logs.len(),
        duration_seconds: logs.iter().map(|run| run.duration_seconds).sum(),
        limit_delay_seconds: known_sum(logs.iter().map(RunSummary::limit_delay_seconds)),
        limit_delay_is_upper_bound: logs.iter().any(RunSummary::limit_delay_is_upper_bound),
        logs,
        skipped_logs,
        warnings,
    }
}
