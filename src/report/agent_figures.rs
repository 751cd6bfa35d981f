//! Finds in Prometheus the run of an event log.

use anyhow::Result;
use jiff::Timestamp;

use super::ranking::{self, ApplicationFinding};
use crate::eventlog::LoggedRun;
use crate::history::{self, HistoryFilter, QueryWindow};
use crate::prometheus::query::Prometheus;

/// A driver's container starts before its log does, and its last counters are scraped after the log ends.
const LOG_MARGIN_SECONDS: u64 = 900;

/// What the agents saw of a logged run. When they saw nothing, a warning says why.
pub async fn for_run(
    prometheus: &mut Prometheus,
    log: &LoggedRun,
    warnings: &mut Vec<String>,
) -> Result<Option<ApplicationFinding>> {
    let Some(id) = &log.application_id else {
        warnings.push(format!("The log of {} has no application id to find in Prometheus.", log.application_name));
        return Ok(None);
    };
    let window = window_around(log);
    let filter = HistoryFilter { ids: vec![id.clone()], ..HistoryFilter::default() };
    let history = history::load(prometheus, window, &filter).await?;
    let has_the_id: Vec<_> = history.applications.iter().map(|each| each.id == *id).collect();
    let ranking = ranking::rank(history, window, |index| has_the_id[index]);
    warnings.extend(ranking.warnings);
    // Some operators give every run the same id, so the one that began nearest to the log is taken.
    let log_start_seconds = log.start_ms.unwrap_or(log.latest_ms) as f64 / 1000.0;
    let seconds_apart = |finding: &ApplicationFinding| {
        finding.start_time_seconds.map_or(f64::INFINITY, |start| (start - log_start_seconds).abs())
    };
    let nearest = ranking.applications.into_iter().min_by(|a, b| seconds_apart(a).total_cmp(&seconds_apart(b)));
    if nearest.is_none() {
        warnings.push(format!("Prometheus has nothing on {id}: no agent saw it, or it is past the retention time."));
    }
    Ok(nearest)
}

fn window_around(log: &LoggedRun) -> QueryWindow {
    let now_seconds = Timestamp::now().as_second().unsigned_abs();
    let end_seconds = (log.latest_ms / 1000 + LOG_MARGIN_SECONDS).min(now_seconds);
    let start_seconds = (log.start_ms.unwrap_or(0) / 1000).saturating_sub(LOG_MARGIN_SECONDS);
    QueryWindow { end_unix_seconds: end_seconds as f64, seconds: end_seconds.saturating_sub(start_seconds).max(1) }
}
