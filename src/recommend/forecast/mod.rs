//! `recommend` from event logs alone: what a limit would cost each job, and the settings to start with.
//!
//! `run` reduces each log: `activity` finds what its executors did when, and `demand` adds the `allowance` for what no
//! log shows. `grouping` sorts the runs into jobs, and `job` has each judged.

mod activity;
mod allowance;
mod demand;
mod grouping;
mod job;
mod notes;
mod run;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use job::ForecastOptions;
use run::{PastJob, PastRun};

use super::options::{LogOptions, Options};
use super::policies;
use super::summary::{DataSpan, LogsRead, Recommendations, SECONDS_PER_DAY};
use crate::check::RunShape;
use crate::eventlog::{Folder, SkippedLogs};
use crate::history::QueryWindow;
use crate::math::{known_max, known_min};
use crate::model::Role;
use crate::spark::{is_called, name_words};

pub fn recommendations(logs: &LogOptions, options: &Options) -> Result<Recommendations> {
    let namespace = match &options.selection.namespaces[..] {
        [] => "",
        [namespace] => namespace,
        _ => bail!("with event logs, --namespace says where the jobs will run; give only one"),
    };
    let has_policies = options.cluster.is_some() || !options.policy_files.is_empty();
    ensure!(!has_policies || !namespace.is_empty(), "policies belong to a namespace; give the jobs' with --namespace");
    let mut warnings = Vec::new();
    let policies = policies::read(options, [("", namespace)], &mut warnings)?;

    // They may be another namespace's, given by mistake.
    let any_run = RunShape { driver: None, executor: None, executors: 1, spark_cores: None };
    if let Some(policies) = &policies
        && policies.bounds(namespace, &any_run, Role::Executor)?.is_empty()
    {
        warnings.push(format!("The policies set no bound on CPU in the namespace {namespace}."));
    }

    let is_in_window = |start_ms| options.selection.holds_log_from(start_ms, logs.since);
    let mut folder = Folder::find(&logs.paths, &logs.access, |log| is_in_window(log.start_ms))?;
    let mut runs = folder.read(|_, _, log| PastRun::from_log(&log))?;
    let logs_read = runs.len();
    runs.retain(|run| is_in_window(run.start_ms));
    let mut span =
        whole_days_around(&runs).context("no log starts between --since and --until; widen or drop those")?;
    if let Some((from, until)) = hole_among(&runs, span.window) {
        span.has_a_hole = true;
        let days = |seconds: f64| (seconds / SECONDS_PER_DAY).ceil();
        warnings.push(format!(
            "No log covers the {} days before the last {}, so there are no figures for 30 days. Choose the logs \
             on one side of that pause with --since or --until.",
            days(until - from),
            days(span.window.end_unix_seconds - until),
        ));
    }
    let jobs = grouping::by_job(runs, &options.selection.job_labels.clone().unwrap_or_default());
    let asked = ForecastOptions {
        limit_cores: logs.limit_cores,
        min_runs: options.min_runs,
        namespace,
        policies: policies.as_ref(),
    };
    let jobs = chosen(&jobs, &options.selection.names_or_ids)?.into_iter().map(|past| job::describe(past, &asked));
    let result = Recommendations::new(jobs.collect::<Result<_>>()?, span, options)?;
    let mut jobs_by_outlook = BTreeMap::new();
    for forecast in result.jobs.iter().filter_map(|job| job.forecast.as_ref()) {
        *jobs_by_outlook.entry(forecast.outlook).or_default() += 1;
    }
    let mut skipped_logs = SkippedLogs::default();
    skipped_logs.add(&folder.skipped);
    let gaps = skipped_logs.gaps();
    let read = LogsRead { logs_read, jobs_by_outlook, skipped_logs };
    Ok(Recommendations { logs: Some(read), warnings, gaps, ..result })
}

/// A job's own name goes first, since it may also be the name of a sibling's runs.
fn chosen<'a>(jobs: &'a [PastJob], wanted: &[String]) -> Result<Vec<&'a PastJob>> {
    let is_its_name = |job: &PastJob, text: &str| is_called(&job.identity.name, text);
    let is_a_runs = |job: &PastJob, text: &str| {
        let is_its = |run: &PastRun| {
            run.application_id.as_deref() == Some(text) || is_called(&name_words(&run.application_name).join("-"), text)
        };
        !jobs.iter().any(|job| is_its_name(job, text)) && job.runs.iter().any(is_its)
    };
    let is_meant = |job: &PastJob, text: &String| is_its_name(job, text) || is_a_runs(job, text);
    if let Some(text) = wanted.iter().find(|text| !jobs.iter().any(|job| is_meant(job, text))) {
        bail!("no log is of a job or run called {text:?}; check the name, or drop --application to list them");
    }
    Ok(jobs.iter().filter(|job| wanted.is_empty() || wanted.iter().any(|text| is_meant(job, text))).collect())
}

/// A job that ran on each of seven days ran for a week, though its first and last starts are six days apart.
fn whole_days_around(runs: &[PastRun]) -> Option<DataSpan> {
    let since = known_min(runs.iter().map(|run| Some(run.start_unix_seconds())))?;
    let until = known_max(runs.iter().map(|run| Some(run.start_unix_seconds() + run.seconds)))?;
    let days = ((until - since) / SECONDS_PER_DAY).ceil().max(1.0);
    let window = QueryWindow { end_unix_seconds: until, seconds: (days * SECONDS_PER_DAY) as u64 };
    Some(DataSpan { window, since_unix_seconds: Some(since), until_unix_seconds: Some(until), has_a_hole: false })
}

/// The last pause between runs that outlasts a weekly schedule and a quarter of the window. A stray old log makes one.
fn hole_among(runs: &[PastRun], window: QueryWindow) -> Option<(f64, f64)> {
    let least_seconds = (8.0 * SECONDS_PER_DAY).max(window.seconds as f64 / 4.0);
    let mut lives = Vec::from_iter(runs.iter().map(|run| (run.start_unix_seconds(), run.seconds)));
    lives.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let (mut hole, mut covered_until) = (None, lives.first()?.0);
    for (start, seconds) in lives {
        if start - covered_until > least_seconds {
            hole = Some((covered_until, start));
        }
        covered_until = covered_until.max(start + seconds);
    }
    hole
}
