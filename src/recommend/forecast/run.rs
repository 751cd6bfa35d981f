//! One event log, reduced to what a forecast rests on.

use std::collections::BTreeSet;

use super::activity::{self, Period};
use super::allowance::{ALLOWANCES, Range, START_UP_CPU_SECONDS};
use super::demand::{Demand, Executor};
use crate::eventlog::streaming::{self, QueryPace};
use crate::eventlog::{LoggedRun, LostEvents, Platform, TaskTotals};
use crate::math::median;
use crate::model::{Manager, Role};
use crate::spark::{job_name, normalise_name};

/// With more of its tasks' time unmeasured than this, what a run used is unknown.
const MOST_UNMEASURED_SHARE: f64 = 0.5;

/// What shells and servers call every session, whatever it does.
const DEFAULT_NAMES: [&str; 8] = [
    "spark-shell",
    "pysparkshell",
    "pyspark-shell",
    "sparksql",
    "livy-session",
    "databricks-shell",
    "zeppelin",
    "thrift-jdbc",
];

/// Why no forecast can be made from a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    Unfinished,
    Failed,
    LacksEvents,
    NoTasks,
    Limited,
}

pub struct PastRun {
    pub job_name: String,
    pub application_name: String,
    pub application_id: Option<String>,
    pub is_an_attempt: bool,
    pub manager: Option<Manager>,
    pub is_local: bool,
    pub platform: Platform,
    pub start_ms: u64,
    pub seconds: f64,
    pub flaw: Option<Flaw>,
    /// Of its typical executor.
    pub executor_cores: Option<f64>,
    pub has_several_sizes: bool,
    pub has_custom_profiles: bool,
    pub cores_per_task: f64,
    pub sets_executor_cores: bool,
    /// From Spark's settings for Kubernetes.
    pub request_cores: Option<f64>,
    pub limit_cores: Option<f64>,
    pub most_executors: usize,
    pub seconds_with_executors: f64,
    pub python: bool,
    /// The query that does worst, if it is a streaming job.
    pub stream: Option<QueryPace>,
    /// The time that a delay adds to: all of it, or a streaming job's batches.
    pub stretched_seconds: f64,
    pub demand: Range<Demand>,
    pub usage: Usage,
}

/// Sums over the executors.
#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub executor_seconds: f64,
    pub requested_core_seconds: Option<f64>,
    /// With the likely allowance.
    pub used_core_seconds: Option<f64>,
    /// As logged.
    pub task_cpu_seconds: Option<f64>,
}

impl PastRun {
    pub fn of(log: &LoggedRun) -> Self {
        let start_ms = log.start_ms.unwrap_or(0);
        let end_ms = log.end_ms.unwrap_or(log.latest_ms).max(start_ms);
        let seconds = (end_ms - start_ms) as f64 / 1e3;
        let periods = activity::periods(log, start_ms, end_ms);
        let seconds_with = |has: fn(&&Period) -> bool| periods.iter().filter(has).map(|each| each.seconds).sum::<f64>();
        let seconds_with_executors = seconds_with(|period| period.executors > 0);
        let queries: Vec<_> = log.queries.values().filter_map(|query| streaming::pace(query, &[])).collect();
        let stream = streaming::worst(&queries, seconds_with_executors).cloned();
        let batches_ms = log.queries.values().flat_map(|query| &query.batches).map(|batch| batch.duration_ms as f64);
        let batch_seconds = (batches_ms.sum::<f64>() / 1e3).min(seconds);

        let master = log.settings.get("spark.master").map_or("", String::as_str);
        let is_local = master.starts_with("local") && !master.starts_with("local-cluster");
        let executors = || log.executors.values().filter(|executor| !executor.has_custom_profile);
        let sizes = || executors().filter_map(|executor| executor.cores).filter(|&cores| cores > 0);
        let executor_cores = median(sizes().map(f64::from)).map(f64::ceil).or(log.cores_set("spark.executor.cores"));
        let executor = Executor {
            slots: median(executors().map(|executor| executor.slots.into())).unwrap_or(1.0),
            cores_per_task: log.cores_set("spark.task.cpus").unwrap_or(1.0),
            // A streaming job's start does not delay its batches, and in local mode the driver runs the tasks.
            is_awaited: stream.is_none() && !is_local,
        };
        let demand = ALLOWANCES.map(|allowance| Demand::of(&periods, executor, allowance));
        let request_cores = log.cores_set("spark.kubernetes.executor.request.cores");
        let mut tasks = TaskTotals::default();
        log.stages.values().for_each(|stage| tasks += stage.tasks);
        Self {
            job_name: name_of_job(log),
            application_name: normalise_name(&log.application_name),
            application_id: log.application_id.clone(),
            is_an_attempt: log.is_an_attempt,
            manager: match master {
                "k8s" => Some(Manager::Kubernetes),
                "spark" => Some(Manager::Standalone),
                _ => master.starts_with("yarn").then_some(Manager::Yarn),
            },
            is_local,
            platform: log.platform.clone(),
            start_ms,
            seconds,
            flaw: flaw(log, &tasks, &periods, stream.is_some()),
            executor_cores,
            has_several_sizes: sizes().collect::<BTreeSet<_>>().len() > 1,
            has_custom_profiles: executors().count() < log.executors.len(),
            cores_per_task: executor.cores_per_task,
            sets_executor_cores: log.settings.contains_key("spark.executor.cores"),
            request_cores,
            limit_cores: log.limit_cores(Role::Executor),
            most_executors: periods.iter().map(|period| period.executors).max().unwrap_or(0),
            seconds_with_executors,
            python: log.stages.values().any(|stage| stage.python),
            stretched_seconds: if stream.is_some() { batch_seconds } else { seconds },
            stream,
            usage: Usage {
                executor_seconds: periods.iter().map(|period| period.seconds * period.executors as f64).sum(),
                requested_core_seconds: requested(log, end_ms, request_cores.filter(|_| master == "k8s")),
                used_core_seconds: is_measured(log, &tasks).then(|| {
                    let started = if is_local { 0 } else { log.executors.len() };
                    let custom_stages = log.stages.values().filter(|stage| stage.has_custom_profile);
                    let custom_cpu_seconds: f64 = custom_stages.map(|stage| stage.tasks.cpu_seconds).sum();
                    demand.likely.used_core_seconds + started as f64 * START_UP_CPU_SECONDS + custom_cpu_seconds
                }),
                task_cpu_seconds: is_measured(log, &tasks).then_some(tasks.cpu_seconds),
            },
            demand,
        }
    }

    pub fn start_unix_seconds(&self) -> f64 {
        self.start_ms as f64 / 1e3
    }

    pub fn has_default_name(&self) -> bool {
        DEFAULT_NAMES.iter().any(|name| self.job_name.starts_with(name))
    }

    /// What the user may call it on the command line.
    pub fn is_called(&self, text: &str) -> bool {
        let name = normalise_name(text);
        self.application_id.as_deref() == Some(text)
            || self.job_name == text
            || (!name.is_empty() && [&self.job_name, &self.application_name].contains(&&name))
    }
}

fn name_of_job(log: &LoggedRun) -> String {
    let cluster = log.platform.databricks_cluster.as_ref().filter(|_| log.application_name == "Databricks Shell");
    let name = normalise_name(cluster.unwrap_or(&log.application_name));
    let other_letters: String = log.application_name.chars().filter(|c| !c.is_ascii() && c.is_alphabetic()).collect();
    match name.split('-').collect::<Vec<_>>()[..] {
        // The number after `job` is what tells Databricks' jobs apart, though it looks like a run's.
        ["job", job, "run", _, ref task @ ..] if cluster.is_some() => [&["job", job], task].concat().join("-"),
        _ if other_letters.is_empty() => job_name(&name, log.application_id.as_deref().unwrap_or_default()),
        // Spark's normal form drops these, though they may be all that tells two jobs apart.
        _ => format!("{}-{other_letters}", job_name(&name, "")).trim_start_matches('-').to_owned(),
    }
}

fn lacks_events(log: &LoggedRun, tasks: &TaskTotals) -> bool {
    log.compacted || LostEvents::count_in(log).spoil_task_sums(tasks.count)
}

fn is_measured(log: &LoggedRun, tasks: &TaskTotals) -> bool {
    !lacks_events(log, tasks) && tasks.unmeasured_seconds <= MOST_UNMEASURED_SHARE * tasks.seconds
}

/// A streaming job ends only by being stopped, if at all.
fn flaw(log: &LoggedRun, tasks: &TaskTotals, periods: &[Period], is_streaming: bool) -> Option<Flaw> {
    let flaws = [
        (Flaw::Limited, log.limit_cores(Role::Executor).is_some()),
        (Flaw::Unfinished, !is_streaming && log.end_ms.is_none() && !log.end_is_assumed()),
        (Flaw::Failed, !is_streaming && log.exit_code.map_or(log.last_job_failed, |code| code != 0)),
        (Flaw::LacksEvents, lacks_events(log, tasks)),
        (Flaw::NoTasks, !periods.iter().any(|period| period.executors > 0 && period.tasks.running > 0.0)),
    ];
    flaws.into_iter().find_map(|(flaw, has_it)| has_it.then_some(flaw))
}

/// Each executor's cores, or its request on Kubernetes, for as long as it was registered.
fn requested(log: &LoggedRun, end_ms: u64, request_cores: Option<f64>) -> Option<f64> {
    let core_seconds = log.executors.values().map(|executor| {
        let cores = request_cores.or(executor.cores.map(f64::from)).or(log.cores_set("spark.executor.cores"))?;
        Some(cores * executor.removed_ms.unwrap_or(end_ms).min(end_ms).saturating_sub(executor.added_ms) as f64 / 1e3)
    });
    core_seconds.sum::<Option<f64>>().map(f64::abs)
}
