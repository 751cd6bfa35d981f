//! Chooses what to load from Prometheus: the applications that the user selected, or the run of an event log.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::history::{HistoryFilter, QueryWindow};
use super::ranking::{ApplicationFinding, Ranking};
use super::{history, ranking};
use crate::eventlog::LoggedRun;
use crate::prometheus::query::Prometheus;
use crate::{http, spark};

const MAX_REPLY_BYTES: usize = 256 << 20;
/// A driver's container starts before its log does, and its last counters are scraped after the log ends.
const LOG_MARGIN_SECONDS: u64 = 900;

pub struct PrometheusAccess {
    pub url: String,
    pub bearer_token_file: Option<PathBuf>,
    pub ca_file: Option<PathBuf>,
    pub query_timeout: Duration,
}

/// An empty list selects everything.
pub struct RankingSelection {
    pub since: Duration,
    /// Now, when absent.
    pub until: Option<Timestamp>,
    pub namespaces: Vec<String>,
    pub names_or_ids: Vec<String>,
}

impl PrometheusAccess {
    pub(super) fn client(&self) -> Result<Prometheus> {
        let client = http::Client::new(http::Options {
            ca_file: self.ca_file.clone(),
            bearer_token_file: self.bearer_token_file.clone(),
            timeout: self.query_timeout,
            max_reply_bytes: MAX_REPLY_BYTES,
            use_proxies: true,
        })?;
        Ok(Prometheus::new(client, &self.url.parse().context("--prometheus")?))
    }
}

pub async fn rank(prometheus: &mut Prometheus, selection: &RankingSelection) -> Result<Ranking> {
    let end_unix_seconds = selection.until.unwrap_or_else(Timestamp::now).as_second() as f64;
    let window = QueryWindow { end_unix_seconds, seconds: selection.since.as_secs() };

    // Each value may be a name or an id, so it is tried as both.
    let selected_names: Vec<_> = selection.names_or_ids.iter().map(|name| spark::normalise_name(name)).collect();
    let mut selected_ids = history::ids_of(prometheus, window, &selected_names).await?;
    selected_ids.extend_from_slice(&selection.names_or_ids);

    // A measured slowdown needs the job's other runs, so those are loaded too and dropped after the ranking.
    let job_names = history::names_of(prometheus, window, &selected_ids).await?;
    let mut ids = history::ids_of(prometheus, window, &job_names).await?;
    ids.extend_from_slice(&selection.names_or_ids);
    let mut namespaces = selection.namespaces.clone();
    if !namespaces.is_empty() {
        // Runs off Kubernetes have no namespace.
        namespaces.push(String::new());
    }

    let history = history::load(prometheus, window, &HistoryFilter { namespaces, ids }).await?;
    let mut ranking = ranking::rank(history, window);
    ranking.applications.retain(|finding| {
        let is_selected = if finding.application_id.is_empty() {
            allows(&selected_names, &finding.application_name)
        } else {
            allows(&selected_ids, &finding.application_id)
        };
        is_selected && allows(&selection.namespaces, &finding.namespace)
    });
    Ok(ranking)
}

fn allows(filter: &[String], value: &String) -> bool {
    filter.is_empty() || filter.contains(value)
}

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
    let ranking = ranking::rank(history::load(prometheus, window, &filter).await?, window);
    warnings.extend(ranking.warnings);
    if ranking.applications.is_empty() {
        warnings.push(format!("Prometheus has nothing on {id}: no agent saw it, or it is past the retention time."));
    }
    Ok(ranking.applications.into_iter().next())
}

fn window_around(log: &LoggedRun) -> QueryWindow {
    let now_seconds = Timestamp::now().as_second().unsigned_abs();
    let end_seconds = (log.latest_ms / 1000 + LOG_MARGIN_SECONDS).min(now_seconds);
    let start_seconds = (log.start_ms.unwrap_or(0) / 1000).saturating_sub(LOG_MARGIN_SECONDS);
    QueryWindow { end_unix_seconds: end_seconds as f64, seconds: end_seconds.saturating_sub(start_seconds).max(1) }
}
