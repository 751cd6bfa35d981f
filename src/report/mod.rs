//! `report`: says where Spark applications' time went, and what to change.
//!
//! With Prometheus alone, [`crate::history`] reads the agents' figures and [`ranking`] orders runs by time lost. With
//! event logs, [`runs`] breaks one run down or compares two, and [`listing`] sums many up. [`render`] presents each result.

mod agent_figures;
mod listing;
mod logs;

// The fuzz targets call these.
pub mod ranking;
pub mod render;
pub mod runs;

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use listing::ListedRun;
pub use logs::LogOptions;
use logs::Logs;
use runs::{RunComparison, RunInput};

use crate::eventlog::SkippedLogs;
use crate::history::{RunSelection, SelectedRuns, await_present_minute};
use crate::http::runtime;
use crate::math::ratio;
use crate::model::ObservedState;
use crate::output::{NamedSlowdown, ReportFormat, fail_above};
use crate::prometheus::access::PrometheusAccess;
use crate::prometheus::query::Prometheus;

pub struct Options {
    /// Without any, applications are ranked from Prometheus.
    pub logs: Option<LogOptions>,
    pub prometheus: Option<PrometheusAccess>,
    pub selection: RunSelection,
    /// How many runs, or queries and stages, to show.
    pub top: Option<usize>,
    pub fail_above: Option<f64>,
    pub format: ReportFormat,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let mut prometheus = options.prometheus.as_ref().map(PrometheusAccess::connect).transpose()?;
    // A gate often follows its job at once, and must not pass for want of the last minute.
    if let (Some(prometheus), Some(_), None) = (&mut prometheus, options.fail_above, options.selection.until) {
        runtime()?.block_on(await_present_minute(prometheus))?;
    }
    let Some(log_options) = &options.logs else {
        return report_ranking(options, prometheus.context("give event logs, or --prometheus URL")?);
    };
    let mut skipped = SkippedLogs::default();
    match logs::read(log_options, &options.selection, &mut skipped)? {
        Logs::Whole(logs) => {
            let inputs = logs.into_iter().map(|(_, log)| RunInput { log, agent: None, delays: None });
            report_runs(options, inputs.collect(), skipped.gaps(), prometheus)
        }
        Logs::Listed(runs) => report_listing(options, runs, skipped, prometheus),
    }
}

fn report_ranking(options: &Options, mut prometheus: Prometheus) -> Result<ExitCode> {
    let selected = runtime()?.block_on(options.selection.load(&mut prometheus))?;
    selected.warnings_on_flags(&options.selection).iter().for_each(|warning| tracing::warn!("{warning}"));
    let SelectedRuns { window, mut history, is_selected, unknown_names } = selected;
    history.warnings.extend(unknown_names);
    let mut ranking = ranking::rank(history, window, |index| is_selected[index]);
    let shown = options.top.unwrap_or(usize::MAX).min(ranking.applications.len());
    let hidden = ranking.applications.split_off(shown);
    options.format.print(&ranking, &ranking.warnings, render::csv::ranking, render::ranking)?;
    // A run that no agent saw is one that has yet to get a node.
    let findings = ranking.applications.iter().chain(&hidden).filter(|each| each.state != ObservedState::Unobserved);
    let slowdowns = findings.map(|each| NamedSlowdown {
        name: &each.application_name,
        ratio: each.estimated_slowdown.filter(|_| !each.lacks_executors),
        is_upper_bound: each.limit_delay_is_upper_bound,
    });
    fail_above(options.fail_above, slowdowns, &ranking.warnings)
}

fn report_listing(
    options: &Options,
    runs: Vec<ListedRun>,
    skipped: SkippedLogs,
    prometheus: Option<Prometheus>,
) -> Result<ExitCode> {
    ensure!(
        options.fail_above.is_none() || prometheus.is_some(),
        "--fail-above has no slowdown to judge in a list of logs; add --prometheus, or give the logs of two runs"
    );
    let (mut agents, mut warnings) = (Vec::new(), Vec::new());
    if let Some(mut prometheus) = prometheus {
        let ids = Vec::from_iter(runs.iter().map(|run| &run.id));
        agents = runtime()?.block_on(agent_figures::for_each(&ids, &mut prometheus, &mut warnings))?;
    }
    let gaps = [warnings.clone(), skipped.gaps()].concat();
    let mut listing = listing::list(runs, agents, skipped, warnings);
    let hidden = listing.logs.split_off(options.top.unwrap_or(usize::MAX).min(listing.logs.len()));
    options.format.print(&listing, &gaps, render::csv::listing, render::listing)?;
    let slowdowns = listing.logs.iter().chain(&hidden).map(|run| NamedSlowdown {
        name: &run.application_name,
        ratio: run.agent.as_ref().and_then(|agent| agent.estimated_slowdown),
        is_upper_bound: run.limit_delay_is_upper_bound(),
    });
    fail_above(options.fail_above, slowdowns, &gaps)
}

fn report_runs(
    options: &Options,
    mut inputs: Vec<RunInput>,
    skipped: Vec<String>,
    prometheus: Option<Prometheus>,
) -> Result<ExitCode> {
    let mut warnings = skipped;
    if let Some(mut prometheus) = prometheus {
        let runtime = runtime()?;
        for input in &mut inputs {
            runtime.block_on(agent_figures::add_to(input, &mut prometheus, &mut warnings))?;
        }
    }
    let mut comparison = runs::compare(&inputs);
    comparison.notes.extend(warnings.clone());
    // Two logs are judged by their own lengths, whatever Prometheus lacks.
    warnings.retain(|_| inputs.len() == 1);
    let slowdown = slowdown_of(&comparison);
    ensure!(
        options.fail_above.is_none() || slowdown.is_some(),
        "--fail-above has no slowdown to judge; give the logs of two finished runs, the baseline first, or one log \
         and a --prometheus that saw its run"
    );
    let document = |comparison: &RunComparison| render::runs(comparison, options.top);
    options.format.print(&comparison, &comparison.notes, render::csv::runs, document)?;
    let judged = comparison.runs.last().map(|run| NamedSlowdown {
        name: &run.application_name,
        ratio: slowdown,
        is_upper_bound: inputs.len() == 1 && run.limit_delay_is_upper_bound(),
    });
    fail_above(options.fail_above, judged, &warnings)
}

/// Of the second run, or of its batches, against the first, or the agent's estimate for a single one.
fn slowdown_of(comparison: &RunComparison) -> Option<f64> {
    match &comparison.runs[..] {
        [a, b] if let Some((a, b)) = a.worst_query().zip(b.worst_query()) => {
            ratio(b.median_batch_seconds, a.median_batch_seconds)
        }
        [a, b] if a.is_whole() && b.is_whole() => ratio(b.duration_seconds, a.duration_seconds),
        [only] => only.agent.as_ref()?.estimated_slowdown,
        _ => None,
    }
}
