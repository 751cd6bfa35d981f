//! `report`: says where Spark applications' time went, and what to change.
//!
//! With Prometheus alone, [`crate::history`] reads the agents' figures and [`ranking`] orders runs by time lost. With
//! event logs, [`runs`] breaks one run down or compares two. [`render`] presents either result.

mod agent_figures;

// The fuzz targets call these.
pub mod ranking;
pub mod render;
pub mod runs;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use runs::{RunComparison, RunInput};

use crate::eventlog::{self, LoggedRun};
use crate::history::{RunSelection, SelectedRuns, await_present_minute};
use crate::http::runtime;
use crate::math::ratio;
use crate::model::ObservedState;
use crate::output::{NamedSlowdown, Progress, ReportFormat, fail_above};
use crate::prometheus::access::PrometheusAccess;
use crate::prometheus::query::Prometheus;

const DEFAULT_STAGES: usize = 20;
const BYTES_PER_MB: u64 = 1_000_000;

pub struct Options {
    /// Without any, applications are ranked from Prometheus.
    pub event_logs: Vec<PathBuf>,
    pub max_line_mib: u32,
    pub prometheus: Option<PrometheusAccess>,
    pub selection: RunSelection,
    /// How many applications or stages to show.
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
    if options.event_logs.is_empty() {
        report_ranking(options, prometheus.context("give one or two event logs, or --prometheus URL")?)
    } else {
        report_runs(options, prometheus)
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

fn report_runs(options: &Options, prometheus: Option<Prometheus>) -> Result<ExitCode> {
    let paths = &options.event_logs;
    ensure!(paths.len() <= 2, "give one or two event logs, not {}", paths.len());
    let mut inputs = Vec::new();
    for path in paths {
        inputs.push(RunInput { log: read_event_log(path, options.max_line_mib)?, agent: None });
    }
    let mut warnings = Vec::new();
    if let Some(mut prometheus) = prometheus {
        let runtime = runtime()?;
        for input in &mut inputs {
            input.agent = runtime.block_on(agent_figures::for_run(&mut prometheus, &input.log, &mut warnings))?;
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
    let document = |comparison: &_| render::runs(comparison, options.top.unwrap_or(DEFAULT_STAGES));
    options.format.print(&comparison, &comparison.notes, render::csv::runs, document)?;
    let judged = comparison.runs.last().map(|run| NamedSlowdown {
        name: &run.application_name,
        ratio: slowdown,
        is_upper_bound: inputs.len() == 1 && run.agent.as_ref().is_some_and(|agent| agent.limit_delay_is_upper_bound),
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

fn read_event_log(path: &Path, max_line_mib: u32) -> Result<LoggedRun, eventlog::Error> {
    let mut progress = Progress::new(&path.to_string_lossy());
    eventlog::read(path, max_line_mib, |read_bytes, total_bytes| {
        progress.show(|| {
            let of_total = total_bytes.map(|bytes| format!(" of {}", bytes / BYTES_PER_MB)).unwrap_or_default();
            format!("read {}{of_total} MB", read_bytes / BYTES_PER_MB)
        });
    })
}
