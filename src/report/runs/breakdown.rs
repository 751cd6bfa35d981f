//! The facts about one run.

use serde::Serialize;

use super::chronology::Chronology;
use super::loss::{self, AgentDelays};
use super::queries::{OutsideQueries, PartTime, QueryBreakdown, SharedOut};
use super::stages::{self, StageBreakdown};
use super::timeline;
use super::work::{TimePart, WorkTotals};
use crate::advice::least_new_limit_cores;
use crate::eventlog::streaming::{self, QueryPace};
use crate::eventlog::{LoggedRun, LoggedStream, LostEvents, StageAttempt};
use crate::math::ratio;
use crate::model::Role;
use crate::report::ranking::ApplicationFinding;

/// Runs are called A and B, in the order given.
pub const RUN_NAMES: [&str; 2] = ["A", "B"];
/// Tasks that use this share of the limit leave the JIT and GC so little that the limit must have bound.
const AT_LIMIT_SHARE: f64 = 0.75;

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
    /// Of its tasks' time off the CPU, the share in stages whose tasks used most of the limit.
    #[serde(skip)]
    pub off_cpu_share_at_limit: f64,
    /// In the order in which they began.
    pub queries: Vec<QueryBreakdown>,
    #[serde(flatten)]
    pub outside_queries: OutsideQueries,
    /// Those of the queries that are Structured Streaming queries.
    #[serde(skip)]
    pub streams: Vec<QueryPace>,
    #[serde(skip)]
    pub chronology: Chronology,
    /// The agents gave a total, and no container's series to say when it was lost.
    #[serde(skip)]
    pub loss_is_placed_by_the_log: bool,
    pub agent: Option<ApplicationFinding>,
}

impl RunBreakdown {
    pub fn with_agent(self, agent: Option<ApplicationFinding>) -> Self {
        let is_stream = self.worst_query().is_some();
        Self { agent: agent.map(|agent| if is_stream { agent.without_savings() } else { agent }), ..self }
    }

    /// All its parts together. With an agent, that includes the time outside the log.
    pub fn total_time(&self) -> PartTime {
        let outside = &self.outside_queries;
        let parts = self.queries.iter().map(|query| query.time).chain(outside.outside_the_log);
        parts.fold(outside.start_up.plus(outside.driver_time), PartTime::plus)
    }

    pub fn limit_delay_is_upper_bound(&self) -> bool {
        self.agent.as_ref().is_some_and(|agent| agent.limit_delay_is_upper_bound)
    }

    pub fn is_whole(&self) -> bool {
        self.finished || self.end_is_assumed
    }

    pub fn lacks_tasks(&self) -> bool {
        self.lost_events.spoil_task_sums(self.work.tasks)
    }

    /// `None` unless the run is a streaming job.
    pub fn worst_query(&self) -> Option<&QueryPace> {
        streaming::worst(&self.streams, self.duration_seconds - self.work.wall_seconds[&TimePart::Waiting])
    }
}

/// `other` is the run that it is compared with.
pub fn break_down<'a>(
    run: &'a LoggedRun,
    other: Option<&LoggedRun>,
    delays: Option<&AgentDelays>,
) -> (RunBreakdown, Vec<StageBreakdown<'a>>) {
    let loss = delays.and_then(|delays| loss::place(run, delays));
    let mut chronology = Chronology::new(run, loss.as_ref());
    let time = timeline::share_out(run, |moment| {
        chronology.add(moment);
        moment.seconds()
    });
    let shared = SharedOut { time: &time, loss: loss.as_ref() };
    let stages = stages::break_down(run, shared);
    let mut work = WorkTotals::sum(stages.iter().flat_map(|stage| stage.attempts.iter()));
    let driver_seconds = time.between_stages.iter().fold(time.driver, |sum, seconds| sum + seconds);
    work.wall_seconds.extend([(TimePart::Waiting, time.waiting), (TimePart::Driver, driver_seconds)]);
    let (start_ms, end_ms) = run.span_ms();
    let duration_seconds = timeline::seconds_between(start_ms, end_ms);
    let arrival_seconds =
        || run.executors.values().map(|executor| timeline::seconds_between(start_ms, executor.added_ms));
    let lost_events = LostEvents::count_in(run);
    let has_all_tasks = work.tasks > 0 && !lost_events.spoil_task_sums(work.tasks);
    let other_streams: Vec<&LoggedStream> = other.iter().flat_map(|other| other.streams.values()).collect();
    let mut queries = shared.queries(run);
    for stream in run.streams.values() {
        queries[stream.query].stream = streaming::pace(stream, &other_streams).map(Box::new);
    }
    let breakdown = RunBreakdown {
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
        duration_seconds,
        executors: run.executors.len(),
        slots_per_executor: run.executors.values().map(|executor| executor.slots).max(),
        limit_cores: run.limit_cores(Role::Executor),
        least_new_limit_cores: least_new_limit_cores(run.executor_request_cores(), run.executor_cores()),
        driver_limit_cores: run.limit_cores(Role::Driver),
        asked_for_executors_late: !timeline::asks_for_executors_at_start(run) && !run.is_local(),
        first_executor_seconds: arrival_seconds().reduce(f64::min),
        last_executor_seconds: arrival_seconds().reduce(f64::max),
        parallelism: ratio(work.all_task_seconds(), time.stages.iter().sum()).filter(|_| has_all_tasks),
        work,
        off_cpu_share_at_limit: off_cpu_share_at_limit(run).unwrap_or(0.0),
        streams: queries.iter().filter_map(|query| query.stream.as_deref().cloned()).collect(),
        queries,
        outside_queries: shared.outside_queries(duration_seconds),
        chronology,
        loss_is_placed_by_the_log: loss.as_ref().is_some_and(|loss| loss.is_by_the_log_alone),
        agent: None,
    };
    (breakdown, stages)
}

fn off_cpu_share_at_limit(run: &LoggedRun) -> Option<f64> {
    let limit_cores = run.limit_cores(Role::Executor)?;
    let is_at_limit = |stage: &&StageAttempt| {
        let cpu_share = ratio(stage.tasks.cpu_seconds, stage.tasks.seconds).unwrap_or(0.0);
        cpu_share * stage.load.tasks_on_busiest_executor() >= AT_LIMIT_SHARE * limit_cores
    };
    let off_cpu_seconds = |stage: &StageAttempt| stage.tasks.off_cpu_seconds;
    ratio(run.attempts().filter(is_at_limit).map(off_cpu_seconds).sum(), run.attempts().map(off_cpu_seconds).sum())
}
