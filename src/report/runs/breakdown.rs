//! The facts about one run and about each of its stages.

use std::collections::BTreeMap;

use serde::Serialize;

use super::timeline;
use super::work::{TimePart, TimedAttempt, WorkTotals};
use crate::eventlog::LoggedRun;
use crate::math::ratio;
use crate::model::Quantity;
use crate::report::ranking::ApplicationFinding;

#[derive(Debug, Serialize)]
pub struct RunBreakdown {
    pub application_name: String,
    pub application_id: Option<String>,
    pub spark_version: Option<String>,
    pub master: Option<String>,
    pub finished: bool,
    pub exit_code: Option<i64>,
    pub failed_jobs: u64,
    /// Spark closed the log, and yet its end is not there.
    #[serde(skip)]
    pub lacks_its_end: bool,
    pub truncated: bool,
    pub compacted: bool,
    pub python: bool,
    pub duration_seconds: f64,
    pub executors: usize,
    pub slots_per_executor: Option<u32>,
    /// From Spark's settings. A limit from anywhere else is not in the log.
    pub limit_cores: Option<f64>,
    pub first_executor_seconds: Option<f64>,
    pub last_executor_seconds: Option<f64>,
    /// The mean number of tasks running while a stage was.
    pub parallelism: Option<f64>,
    #[serde(flatten)]
    pub work: WorkTotals,
    pub agent: Option<ApplicationFinding>,
}

#[derive(Debug, Serialize)]
pub struct StageBreakdown {
    pub id: i64,
    pub attempts: usize,
    pub name: String,
    pub duration_seconds: f64,
    #[serde(flatten)]
    pub work: WorkTotals,
}

pub fn of(run: &LoggedRun, agent: Option<ApplicationFinding>) -> (RunBreakdown, Vec<StageBreakdown>) {
    let timeline = timeline::of(run);
    let mut attempts_by_id = BTreeMap::<i64, Vec<TimedAttempt<'_>>>::new();
    for ((&(id, _attempt), stage), &wall_seconds) in run.stages.iter().zip(&timeline.stage_seconds) {
        attempts_by_id.entry(id).or_default().push(TimedAttempt { stage, wall_seconds });
    }
    let mut work = WorkTotals::of(attempts_by_id.values().flatten());
    work.wall_seconds
        .extend([(TimePart::Waiting, timeline.waiting_seconds), (TimePart::Driver, timeline.driver_seconds)]);
    let start_ms = run.start_ms.unwrap_or(0);
    let arrival_seconds =
        || run.executors.values().map(|executor| timeline::seconds_between(start_ms, executor.added_ms));
    let breakdown = RunBreakdown {
        application_name: run.application_name.clone(),
        application_id: run.application_id.clone(),
        spark_version: run.spark_version.clone(),
        master: run.settings.get("spark.master").cloned(),
        finished: run.end_ms.is_some(),
        exit_code: run.exit_code,
        failed_jobs: run.failed_jobs,
        lacks_its_end: run.marked_complete && run.end_ms.is_none(),
        truncated: run.truncated,
        compacted: run.compacted,
        python: run.stages.values().any(|stage| stage.python),
        duration_seconds: timeline.seconds,
        executors: run.executors.len(),
        slots_per_executor: run.executors.values().map(|executor| executor.slots).max(),
        limit_cores: executor_limit_cores(run),
        first_executor_seconds: arrival_seconds().reduce(f64::min),
        last_executor_seconds: arrival_seconds().reduce(f64::max),
        parallelism: ratio(work.all_task_seconds(), timeline.stage_seconds.iter().sum()).filter(|_| work.tasks > 0),
        work,
        agent,
    };
    let stages = attempts_by_id.into_iter().map(|(id, attempts)| StageBreakdown {
        id,
        attempts: attempts.len(),
        name: attempts[0].stage.name.clone(),
        duration_seconds: attempts.iter().map(|attempt| attempt.wall_seconds).sum(),
        work: WorkTotals::of(&attempts),
    });
    (breakdown, stages.collect())
}

/// Jobs in a migration often carry both systems' settings, so the limit counts only on Kubernetes.
fn executor_limit_cores(run: &LoggedRun) -> Option<f64> {
    if run.settings.get("spark.master").is_some_and(|master| master != "k8s") {
        return None;
    }
    let limit: Quantity = run.settings.get("spark.kubernetes.executor.limit.cores")?.parse().ok()?;
    Some(limit.as_f64()).filter(|&cores| cores > 0.0)
}
