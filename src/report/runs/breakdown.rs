//! The facts about one run and about each of its stages.

use std::collections::BTreeMap;

use serde::Serialize;

use super::timeline;
use super::work::{TimePart, TimedAttempt, WorkTotals};
use crate::advice::least_new_limit_cores;
use crate::eventlog::streaming::{self, QueryPace};
use crate::eventlog::{LoggedQuery, LoggedRun, LostEvents};
use crate::math::ratio;
use crate::model::Role;
use crate::report::ranking::ApplicationFinding;

/// Runs are called A and B, in the order given.
pub const RUN_NAMES: [&str; 2] = ["A", "B"];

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
    /// Databricks logs no end, so a log that stops with no stage running is taken as whole.
    pub end_is_assumed: bool,
    pub lost_events: LostEvents,
    pub truncated: bool,
    pub compacted: bool,
    pub python: bool,
    pub duration_seconds: f64,
    pub executors: usize,
    pub slots_per_executor: Option<u32>,
    /// From Spark's settings. A limit from anywhere else is not in the log.
    pub limit_cores: Option<f64>,
    /// The least that a new limit on its executors would be, with nothing measured.
    #[serde(skip)]
    pub least_new_limit_cores: f64,
    #[serde(skip)]
    pub driver_limit_cores: Option<f64>,
    /// Dynamic allocation started from none.
    #[serde(skip)]
    pub asked_for_executors_late: bool,
    pub first_executor_seconds: Option<f64>,
    pub last_executor_seconds: Option<f64>,
    /// The mean number of tasks running while a stage was.
    pub parallelism: Option<f64>,
    #[serde(flatten)]
    pub work: WorkTotals,
    /// Structured Streaming queries.
    pub queries: Vec<QueryPace>,
    pub agent: Option<ApplicationFinding>,
}

impl RunBreakdown {
    pub fn is_whole(&self) -> bool {
        self.finished || self.end_is_assumed
    }

    pub fn lacks_tasks(&self) -> bool {
        self.lost_events.spoil_task_sums(self.work.tasks)
    }

    /// `None` unless the run is a streaming job.
    pub fn worst_query(&self) -> Option<&QueryPace> {
        streaming::worst(&self.queries, self.duration_seconds - self.work.wall_seconds[&TimePart::Waiting])
    }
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

/// `other` is the run that it is compared with.
pub fn break_down(
    run: &LoggedRun,
    other: Option<&LoggedRun>,
    agent: Option<ApplicationFinding>,
) -> (RunBreakdown, Vec<StageBreakdown>) {
    let timeline = timeline::build(run);
    let mut attempts_by_id = BTreeMap::<i64, Vec<TimedAttempt<'_>>>::new();
    for ((&(id, _attempt), stage), &wall_seconds) in run.stages.iter().zip(&timeline.stage_seconds) {
        attempts_by_id.entry(id).or_default().push(TimedAttempt { stage, wall_seconds });
    }
    let mut work = WorkTotals::sum(attempts_by_id.values().flatten());
    work.wall_seconds
        .extend([(TimePart::Waiting, timeline.waiting_seconds), (TimePart::Driver, timeline.driver_seconds)]);
    let start_ms = run.start_ms.unwrap_or(0);
    let arrival_seconds =
        || run.executors.values().map(|executor| timeline::seconds_between(start_ms, executor.added_ms));
    let lost_events = LostEvents::count_in(run);
    let has_all_tasks = work.tasks > 0 && !lost_events.spoil_task_sums(work.tasks);
    let other_queries: Vec<&LoggedQuery> = other.iter().flat_map(|other| other.queries.values()).collect();
    let mut breakdown = RunBreakdown {
        application_name: run.application_name.clone(),
        application_id: run.application_id.clone(),
        spark_version: run.spark_version.clone(),
        master: run.settings.get("spark.master").cloned(),
        finished: run.end_ms.is_some(),
        exit_code: run.exit_code,
        failed_jobs: run.failed_jobs,
        lacks_its_end: run.marked_complete && run.end_ms.is_none(),
        end_is_assumed: run.end_is_assumed(),
        lost_events,
        truncated: run.truncated,
        compacted: run.compacted,
        python: run.stages.values().any(|stage| stage.python),
        duration_seconds: timeline.seconds,
        executors: run.executors.len(),
        slots_per_executor: run.executors.values().map(|executor| executor.slots).max(),
        limit_cores: run.limit_cores(Role::Executor),
        least_new_limit_cores: least_new_limit_cores(run.executor_request_cores(), run.executor_cores()),
        driver_limit_cores: run.limit_cores(Role::Driver),
        asked_for_executors_late: !timeline::asks_for_executors_at_start(run),
        first_executor_seconds: arrival_seconds().reduce(f64::min),
        last_executor_seconds: arrival_seconds().reduce(f64::max),
        parallelism: ratio(work.all_task_seconds(), timeline.stage_seconds.iter().sum()).filter(|_| has_all_tasks),
        work,
        queries: run.queries.values().filter_map(|query| streaming::pace(query, &other_queries)).collect(),
        agent,
    };
    if breakdown.worst_query().is_some() {
        breakdown.agent = breakdown.agent.map(ApplicationFinding::without_savings);
    }
    let stages = attempts_by_id.into_iter().map(|(id, attempts)| StageBreakdown {
        id,
        attempts: attempts.len(),
        name: attempts[0].stage.name.clone(),
        duration_seconds: attempts.iter().map(|attempt| attempt.wall_seconds).sum(),
        work: WorkTotals::sum(&attempts),
    });
    (breakdown, stages.collect())
}
