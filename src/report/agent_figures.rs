//! Finds in Prometheus the runs of event logs.

use anyhow::Result;
use jiff::Timestamp;

use super::ranking::{self, ApplicationFinding};
use super::runs::{AgentDelays, RunInput};
use crate::eventlog::LoggedRun;
use crate::history::{self, ApplicationHistory, FleetHistory, HistoryFilter, QueryWindow};
use crate::prometheus::query::{Prometheus, QuerySource};

/// A driver's container starts before its log does, and its last counters are scraped after the log ends.
const LOG_MARGIN_SECONDS: f64 = 900.0;

/// What a log's run is known by.
pub struct LoggedId {
    application_id: Option<String>,
    start_unix_seconds: f64,
    end_unix_seconds: f64,
}

impl LoggedId {
    pub fn of_log(log: &LoggedRun) -> Self {
        let (start_ms, end_ms) = log.span_ms();
        Self {
            application_id: log.application_id.clone(),
            start_unix_seconds: start_ms as f64 / 1e3,
            end_unix_seconds: end_ms as f64 / 1e3,
        }
    }

    /// Some operators give every run the same id, so the one that began nearest to the log is taken.
    fn index_in(&self, history: &FleetHistory) -> Option<usize> {
        let is_at_its_time = |each: &ApplicationHistory| {
            let overlaps = |since: f64, until: f64| {
                since <= self.end_unix_seconds + LOG_MARGIN_SECONDS
                    && until >= self.start_unix_seconds - LOG_MARGIN_SECONDS
            };
            each.parts.is_empty()
                || each.parts.iter().any(|part| overlaps(part.since_unix_seconds(), part.until_unix_seconds))
        };
        let seconds_apart = |each: &ApplicationHistory| {
            each.start_unix_seconds().map_or(f64::INFINITY, |start| (start - self.start_unix_seconds).abs())
        };
        let all = history.applications.iter().enumerate();
        let with_its_id =
            all.filter(|(_, each)| Some(&each.id) == self.application_id.as_ref() && is_at_its_time(each));
        with_its_id.min_by(|(_, a), (_, b)| seconds_apart(a).total_cmp(&seconds_apart(b))).map(|(index, _)| index)
    }
}

/// Adds what the agents saw of a logged run, and when it lost its time. When they saw nothing, a warning says why.
pub async fn add_to(input: &mut RunInput, prometheus: &mut Prometheus, warnings: &mut Vec<String>) -> Result<()> {
    let log = LoggedId::of_log(&input.log);
    let Some(id) = &log.application_id else {
        let name = &input.log.application_name;
        warnings.push(format!("The log of {name} has no application id to find in Prometheus."));
        return Ok(());
    };
    let (mut history, window) = load_around(&[&log], prometheus).await?;
    let index = log.index_in(&history);
    match index.map(|index| &history.applications[index]) {
        Some(application) => {
            let containers = history::container_delays(prometheus, application).await?;
            input.delays = Some(AgentDelays { loss: application.loss, containers });
            history.warnings.extend(prometheus.take_warnings());
        }
        None => {
            warnings
                .push(format!("Prometheus has nothing on {id}: no agent saw it, or it is past the retention time."));
        }
    }
    input.agent = findings(history, window, &[index], warnings).pop().flatten();
    Ok(())
}

/// What the agents saw of each of many runs.
pub async fn for_each(
    logs: &[&LoggedId],
    prometheus: &mut Prometheus,
    warnings: &mut Vec<String>,
) -> Result<Vec<Option<ApplicationFinding>>> {
    let (history, window) = load_around(logs, prometheus).await?;
    let indexes: Vec<_> = logs.iter().map(|log| log.index_in(&history)).collect();
    if let unseen @ 1.. = indexes.iter().filter(|index| index.is_none()).count() {
        warnings.push(format!(
            "Prometheus has nothing on {unseen} of the runs: no agent saw them, or they are past the retention time."
        ));
    }
    Ok(findings(history, window, &indexes, warnings))
}

async fn load_around(logs: &[&LoggedId], prometheus: &mut Prometheus) -> Result<(FleetHistory, QueryWindow)> {
    let since = logs.iter().map(|log| log.start_unix_seconds).fold(f64::INFINITY, f64::min) - LOG_MARGIN_SECONDS;
    let until = logs.iter().map(|log| log.end_unix_seconds).fold(0.0, f64::max) + LOG_MARGIN_SECONDS;
    let end_unix_seconds = until.floor().min(Timestamp::now().as_second() as f64);
    let window = QueryWindow { end_unix_seconds, seconds: (end_unix_seconds - since.max(0.0).floor()).max(1.0) as u64 };
    let ids = logs.iter().filter_map(|log| log.application_id.clone()).collect();
    Ok((history::load(prometheus, window, &HistoryFilter { ids, ..HistoryFilter::default() }).await?, window))
}

fn findings(
    history: FleetHistory,
    window: QueryWindow,
    indexes: &[Option<usize>],
    warnings: &mut Vec<String>,
) -> Vec<Option<ApplicationFinding>> {
    let mut is_selected = vec![false; history.applications.len()];
    indexes.iter().flatten().for_each(|&index| is_selected[index] = true);
    let (findings, more_warnings) = ranking::describe(history, window, |index| is_selected[index]);
    warnings.extend(more_warnings);
    indexes.iter().map(|index| findings.get(index.as_ref()?).cloned()).collect()
}
