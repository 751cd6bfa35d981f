//! One job's runs, turned into its forecast and its settings.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::allowance::Range;
use super::notes;
use super::outlook::{self, Outlook};
use super::run::{Flaw, PastRun, Usage};
use super::start::{Destination, Start};
use crate::advice::proposal::SettingsChange;
use crate::history::ObservedState;
use crate::math::{known_sum, median, ratio};
use crate::model::{CpuSettings, Manager};
use crate::recommend::job::{Job, JobStatus, RoleChange, RunPoint};
use crate::recommend::runs::{SECONDS_PER_HOUR, recent};
use crate::recommend::summary::CoreHours;
use crate::spark::yarn_settings::YarnSetting;

/// What only a job that was read from event logs has. The serialised fields are its JSON.
#[derive(Debug, Serialize)]
pub struct Forecast {
    pub outlook: Outlook,
    pub executor_cores: Option<f64>,
    /// Those, if the job leaves them to a default that Kubernetes does not have.
    #[serde(skip)]
    pub executor_cores_to_set: Option<f64>,
    /// The limit that the next three are for.
    pub limit_cores: Option<f64>,
    pub slowdown: Option<Range<f64>>,
    pub run_seconds: Option<f64>,
    pub slowdown_as_proposed: Option<Range<f64>>,
    /// What the logs themselves hold of `used_core_hours`.
    pub task_cpu_core_hours: Option<f64>,
    pub queue: Option<String>,
    pub not_carried_over: BTreeSet<&'static YarnSetting>,
}

/// A job's runs, oldest first.
pub struct PastJob {
    pub runs: Vec<PastRun>,
    /// The attempts that YARN followed with another. They took capacity, and are no runs of their own.
    pub earlier_attempts: Vec<Usage>,
}

pub struct Question<'a> {
    /// In place of each job's executor cores.
    pub limit_cores: Option<f64>,
    pub min_runs: usize,
    pub destination: Destination<'a>,
}

impl PastJob {
    /// The latest run that a forecast can rest on, or else the latest.
    pub fn latest(&self) -> &PastRun {
        self.runs.iter().rfind(|run| run.flaw.is_none()).unwrap_or(&self.runs[self.runs.len() - 1])
    }

    /// Those without a flaw that had the latest's executor cores.
    pub fn current_runs(&self) -> Vec<&PastRun> {
        let settings = |run: &PastRun| (run.executor_cores, run.stream.is_some());
        let current = settings(self.latest());
        self.runs.iter().filter(|run| run.flaw.is_none() && settings(run) == current).collect()
    }

    fn hours(&self, seconds_of: fn(&Usage) -> Option<f64>) -> Option<f64> {
        let usages = self.runs.iter().map(|run| &run.usage).chain(&self.earlier_attempts);
        known_sum(usages.map(seconds_of)).map(|seconds| seconds / SECONDS_PER_HOUR)
    }
}

pub fn examine(past: &PastJob, question: &Question<'_>) -> anyhow::Result<Job> {
    let (latest, current) = (past.latest(), past.current_runs());
    let runs = recent(&current);
    let is_streaming = latest.stream.is_some();
    let has_enough = match is_streaming {
        true => current.iter().map(|run| run.seconds).sum::<f64>() >= SECONDS_PER_HOUR,
        false => current.len() >= question.min_runs,
    };
    let may_lower_request = has_enough && !latest.has_default_name();
    let executor_cores = latest.executor_cores.filter(|_| !runs.is_empty());
    // On YARN a request for Kubernetes has no effect, so nothing shows that it is enough.
    let request_cores = latest.request_cores.filter(|_| latest.manager == Some(Manager::Kubernetes)).or(executor_cores);
    let start = (executor_cores.zip(request_cores))
        .map(|(cores, request_cores)| Start::of(runs, cores, request_cores, may_lower_request, &question.destination))
        .transpose()?;
    let proposed = start.as_ref().filter(|start| start.refusal.is_none()).map(|start| start.proposal.settings);
    let most_cores = start.as_ref().and_then(|start| start.bounds.max_limit_cores).unwrap_or(f64::INFINITY);
    let limit_cores = executor_cores.map(|cores| question.limit_cores.unwrap_or(cores.min(most_cores)));
    let slowdown = limit_cores.map(|cores| outlook::slowdown(runs, cores));
    let slowdown_as_proposed = proposed.and_then(|each| each.limit_cores).map(|cores| outlook::slowdown(runs, cores));
    let outlook = slowdown.map_or(Outlook::Unknown, Outlook::of);
    let run_seconds = median(runs.iter().map(|run| run.seconds)).filter(|_| !is_streaming);
    let seconds_under = |slowdown: Option<Range<f64>>| Some(run_seconds? * slowdown?.likely);

    let as_it_is = CpuSettings { request_cores: latest.request_cores.or(executor_cores), limit_cores: None };
    let change = proposed.map(|proposed| SettingsChange::new(as_it_is, proposed));
    // A batch run that takes longer holds its requests for longer.
    let stretch = slowdown_as_proposed.filter(|_| !is_streaming).map_or(1.0, |range| range.likely);
    let added_cores = proposed.and_then(|proposed| Some(stretch * proposed.request_cores? - request_cores?));
    let current_executor_seconds = current.iter().map(|run| run.usage.executor_seconds).sum::<f64>();
    let executor_hours =
        ratio(current_executor_seconds * past.runs.len() as f64, current.len() as f64 * SECONDS_PER_HOUR);
    let core_hours = CoreHours {
        requested_core_hours: past.hours(|usage| usage.requested_core_seconds),
        used_core_hours: past.hours(|usage| usage.used_core_seconds),
        core_hours_change: added_cores.zip(executor_hours).map(|(cores, hours)| cores * hours),
    };
    let held_core_hours =
        core_hours.requested_core_hours.zip(slowdown).map(|(hours, each)| hours * (each.likely - 1.0));
    let mut job = Job {
        name: latest.job_name.clone(),
        cluster: String::new(),
        namespace: question.destination.namespace.to_owned(),
        manager: latest.manager,
        pod_labels: BTreeMap::new(),
        status: match outlook {
            _ if !has_enough || outlook == Outlook::Unknown => JobStatus::TooLittleData,
            Outlook::Safe if change.is_some_and(|each| each.request_cores.new_value().is_none()) => JobStatus::Fine,
            _ => JobStatus::Change,
        },
        runs: past.runs.len(),
        runs_under_current_settings: current.len(),
        streaming: is_streaming,
        driver: None,
        executor: change.map(|settings| RoleChange {
            settings,
            limit_source: None,
            remove_limit_instead: start.as_ref().is_some_and(|start| start.bounds.allow_no_limit()),
        }),
        run_seconds,
        slowdown: slowdown.map(|range| range.likely),
        seconds_saved_per_run: (seconds_under(slowdown).zip(seconds_under(slowdown_as_proposed)))
            .map(|(assumed, proposed)| (assumed - proposed).max(0.0)),
        saving_is_upper_bound: false,
        core_hours,
        per_30_days: CoreHours::default(),
        cost: None,
        cost_per_30_days: None,
        measured: None,
        forecast: Some(Forecast {
            outlook,
            executor_cores: latest.executor_cores,
            executor_cores_to_set: executor_cores.filter(|&cores| cores > 1.0 && !latest.sets_executor_cores),
            limit_cores,
            slowdown,
            run_seconds: seconds_under(slowdown),
            slowdown_as_proposed,
            task_cpu_core_hours: past.hours(|usage| usage.task_cpu_seconds),
            queue: latest.platform.queue.clone(),
            not_carried_over: latest.platform.yarn_settings.clone(),
        }),
        notes: Vec::new(),
        history: history(&past.runs),
        stake_core_hours: held_core_hours.unwrap_or(0.0) + core_hours.core_hours_change.unwrap_or(0.0).abs(),
        application_name: latest.job_name.clone(),
        operator_object: None,
    };
    job.notes = notes::about(&job, past, start.as_ref());
    Ok(job)
}

fn history(runs: &[PastRun]) -> Vec<RunPoint> {
    let settings = |run: &PastRun| (run.manager, run.executor_cores, run.limit_cores);
    let point = |(index, run): (usize, &PastRun)| RunPoint {
        start_time_seconds: run.start_unix_seconds(),
        state: if run.flaw == Some(Flaw::Unfinished) { ObservedState::Partial } else { ObservedState::Finished },
        run_seconds: run.seconds,
        limit_delay_seconds: None,
        contention_delay_seconds: None,
        settings_changed: index > 0 && settings(run) != settings(&runs[index - 1]),
    };
    runs.iter().enumerate().map(point).collect()
}
