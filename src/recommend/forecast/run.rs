//! One event log, reduced to what a forecast rests on.

use std::collections::BTreeSet;

use super::activity::{self, Period};
use super::allowance::{ALLOWANCES, START_UP_CPU_SECONDS};
use super::demand::{Demand, Executor};
use crate::advice::{
    Losses, Range, RoleEvidence, RoleKind, RunEvidence, RunForecast, THRESHOLDS, Work, did_similar_work,
};
use crate::eventlog::streaming::{self, QueryPace};
use crate::eventlog::{LoggedRun, LostEvents, Platform, TaskTotals};
use crate::math::{known_max, median, ratio};
use crate::model::{
    CpuBounds, CpuLimit, CpuSettings, DelaySeconds, LimitSource, Manager, ObservedState, Role, TOLERATED_SLOWDOWN,
};
use crate::recommend::price::Usage;
use crate::spark::{JobIdentity, MAX_NAME_CHARS};

/// The search for a limit goes up in tenths of a core, to more than any node has.
const MOST_TENTHS: u32 = 20_000;
/// With more of its tasks' time unmeasured than this, what a run used is unknown.
const MOST_UNMEASURED_SHARE: f64 = 0.5;

/// Why no forecast can be made from a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    Unfinished,
    Failed,
    LacksEvents,
    NoTasks,
    Limited,
}

/// A job's runs, oldest first.
pub struct PastJob {
    pub identity: JobIdentity,
    pub runs: Vec<PastRun>,
    /// The attempts that YARN followed with another. They took capacity, and are no runs of their own.
    pub earlier_attempts: Vec<PastRun>,
}

pub struct PastRun {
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
    /// What its executors' pods ask for, or would on Kubernetes, and its driver's.
    pub request_cores: Option<f64>,
    pub limit_cores: Option<f64>,
    pub driver: CpuSettings,
    pub python: bool,
    /// The share of its tasks' time that the log does not account for, in which something else may have used CPU.
    pub unexplained_share: f64,
    /// The query that does worst, if it is a streaming job.
    pub stream: Option<QueryPace>,
    /// Of all its executors. What they used includes the likely allowance.
    pub usage: Usage,
    /// As logged.
    pub task_cpu_seconds: Option<f64>,
    state: ObservedState,
    /// The time that a delay adds to: all of it, or a streaming job's batches.
    stretched_seconds: f64,
    demand: Range<Demand>,
    /// Absent unless they ran tasks.
    executors: Option<RoleEvidence>,
}

/// Sums over the time in which a run had executors.
#[derive(Default)]
struct ExecutorPresence {
    seconds: f64,
    executor_seconds: f64,
    most_executors: usize,
    has_tasks: bool,
}

impl ExecutorPresence {
    fn add(&mut self, period: &Period) {
        if period.executors > 0 {
            self.seconds += period.seconds;
            self.executor_seconds += period.seconds * period.executors as f64;
            self.most_executors = self.most_executors.max(period.executors);
            self.has_tasks |= period.tasks.running > 0.0;
        }
    }
}

impl PastJob {
    /// The latest run that shows what settings the job has come to, or else the latest.
    pub fn latest(&self) -> &PastRun {
        let tells = |run: &&PastRun| run.flaw.is_none_or(|flaw| flaw == Flaw::Limited);
        self.runs.iter().rfind(tells).unwrap_or(&self.runs[self.runs.len() - 1])
    }

    /// A run under a limit is judged by the runs before it had one, unless those did other work.
    pub fn has_outgrown_its_unbounded_runs(&self) -> bool {
        let cpu_seconds =
            |flaw| median(self.runs.iter().filter(|run| run.flaw == flaw).filter_map(|run| run.task_cpu_seconds));
        let both = cpu_seconds(None).zip(cpu_seconds(Some(Flaw::Limited))).filter(|_| self.latest().stream.is_none());
        self.latest().limit_cores.is_some() && both.is_some_and(|(a, b)| !did_similar_work(Work::CpuTime, a, b))
    }
}

impl PastRun {
    pub fn from_log(log: &LoggedRun) -> Self {
        let (start_ms, end_ms) = log.span_ms();
        let seconds = (end_ms - start_ms) as f64 / 1e3;
        let mut presence = ExecutorPresence::default();
        activity::for_each_period(log, |period| presence.add(period));
        let seconds_with_executors = presence.seconds;
        let queries: Vec<_> = log.streams.values().filter_map(|query| streaming::pace(query, &[])).collect();
        let stream = streaming::worst(&queries, seconds_with_executors).cloned();
        let batches_ms = log.streams.values().flat_map(|query| &query.batches).map(|batch| batch.duration_ms as f64);
        let stretched_seconds = if stream.is_some() { (batches_ms.sum::<f64>() / 1e3).min(seconds) } else { seconds };

        let manager = match log.settings.get("spark.master").map_or("", String::as_str) {
            "k8s" => Some(Manager::Kubernetes),
            "spark" => Some(Manager::Standalone),
            master => master.starts_with("yarn").then_some(Manager::Yarn),
        };
        let executors = || log.executors.values().filter(|executor| !executor.has_custom_profile);
        let executor = Executor {
            slots: median(executors().map(|executor| executor.slots.into())).unwrap_or(1.0),
            cores_per_task: log.cores_set("spark.task.cpus").unwrap_or(1.0),
            // A streaming job's start does not delay its batches, and in local mode the driver runs the tasks.
            is_awaited: stream.is_none() && !log.is_local(),
        };
        let mut demand = ALLOWANCES.map(|allowance| Demand::new(executor, *allowance));
        activity::for_each_period(log, |period| {
            [&mut demand.low, &mut demand.likely, &mut demand.high].into_iter().for_each(|each| each.add(period));
        });
        let mut tasks = TaskTotals::default();
        log.stages.values().for_each(|stage| tasks += stage.tasks);
        let unexplained_share = ratio(tasks.off_cpu_seconds + tasks.unmeasured_seconds, tasks.seconds).unwrap_or(0.0);
        // Executors that run fewer tasks than they have cores for, as in recovery mode, show less than the job needs.
        let shows_all_cpu = !lacks_events(log, &tasks)
            && unexplained_share <= THRESHOLDS.unexplained_task_share
            && log.registered_cores() == log.executor_cores();
        let granted_cores =
            if manager == Some(Manager::Kubernetes) { log.executor_request_cores() } else { log.executor_cores() };
        let used = is_measured(log, &tasks).then(|| {
            let started = if log.is_local() { 0 } else { log.executors.len() };
            let custom_stages = log.stages.values().filter(|stage| stage.has_custom_profile);
            let custom_cpu_seconds: f64 = custom_stages.map(|stage| stage.tasks.cpu_seconds).sum();
            demand.likely.used_core_seconds + started as f64 * START_UP_CPU_SECONDS + custom_cpu_seconds
        });
        let (limit_cores, needed_cores) =
            (log.limit_cores(Role::Executor), needed_limit_cores(&demand, stretched_seconds));
        let source = if limit_cores.is_some() { LimitSource::Spec } else { LimitSource::None };
        let role = RoleEvidence {
            kind: RoleKind::set_by_spark(Role::Executor),
            request_cores: granted_cores,
            spark_cores: log.executor_cores(),
            declared_limit: Some(CpuLimit { source, cores: limit_cores }),
            enforced_limit: None,
            has_exclusive_cpus: false,
            bounds: CpuBounds::default(),
            node_cores: None,
            peak_demand_cores: Some(needed_cores),
            mean_demand_cores: ratio(demand.high.core_seconds(), seconds_with_executors),
            // Such tasks mostly compute, and a request serves threads that keep running much as a limit does.
            least_request_cores: shows_all_cpu.then_some(needed_cores),
            losses: Losses { seconds: seconds_with_executors, ..Losses::default() },
            run_delays: DelaySeconds::default(),
            most_containers: presence.most_executors,
            container_seconds: presence.executor_seconds,
            used_core_seconds: used,
        };
        let has_tasks = presence.has_tasks;
        // A streaming job ends only by being stopped, if at all.
        let is_unfinished = stream.is_none() && log.end_ms.is_none() && !log.end_is_assumed();
        let flaws = [
            (Flaw::Limited, limit_cores.is_some()),
            (Flaw::Unfinished, is_unfinished),
            (Flaw::Failed, stream.is_none() && log.exit_code.map_or(log.last_job_failed, |code| code != 0)),
            (Flaw::LacksEvents, lacks_events(log, &tasks)),
            (Flaw::NoTasks, !has_tasks),
        ];
        let driver_cores =
            log.cores_set("spark.kubernetes.driver.request.cores").or(log.cores_set("spark.driver.cores"));
        let driver_cores = driver_cores.or(Some(1.0));
        Self {
            application_name: log.application_name.chars().take(MAX_NAME_CHARS).collect(),
            application_id: log.application_id.clone(),
            is_an_attempt: log.is_an_attempt,
            manager,
            is_local: log.is_local(),
            platform: log.platform.clone(),
            start_ms,
            seconds,
            flaw: flaws.into_iter().find_map(|(flaw, has_it)| has_it.then_some(flaw)),
            executor_cores: log.executor_cores(),
            has_several_sizes: executors().filter_map(|executor| executor.cores).collect::<BTreeSet<_>>().len() > 1,
            has_custom_profiles: executors().count() < log.executors.len(),
            cores_per_task: executor.cores_per_task,
            sets_executor_cores: log.settings.contains_key("spark.executor.cores"),
            request_cores: log.executor_request_cores(),
            limit_cores,
            driver: CpuSettings {
                request_cores: driver_cores,
                limit_cores: log.limit_cores(Role::Driver).or(driver_cores),
            },
            python: log.stages.values().any(|stage| stage.python),
            unexplained_share,
            stream,
            usage: Usage { requested: requested(log, end_ms, granted_cores), used },
            task_cpu_seconds: used.and(Some(tasks.cpu_seconds)),
            state: if is_unfinished { ObservedState::Partial } else { ObservedState::Finished },
            stretched_seconds,
            demand,
            executors: (has_tasks || lacks_events(log, &tasks)).then_some(role),
        }
    }

    pub fn start_unix_seconds(&self) -> f64 {
        self.start_ms as f64 / 1e3
    }

    /// A LimitRange or a pod template gives a limit that the log does not show, and whose symptom the tasks have.
    pub fn may_hide_a_limit(&self) -> bool {
        self.manager == Some(Manager::Kubernetes) && self.unexplained_share >= THRESHOLDS.suspect_off_cpu_share
    }

    /// The run as it would have gone under this limit. Without one, or with a flaw, that is unknown. It also stands for
    /// the job's `latest` run, if that had a limit and so cannot speak for itself.
    pub fn evidence(&self, limit_cores: Option<f64>, latest: &Self) -> RunEvidence {
        let delays =
            limit_cores.filter(|_| self.flaw.is_none()).map(|cores| self.demand.map(|each| each.delay_seconds(cores)));
        let likely_seconds = delays.map(|range| range.likely);
        let mut roles = Vec::from_iter(self.executors.clone());
        let limited = latest.executors.as_ref().filter(|_| latest.limit_cores.is_some());
        for (role, limited) in roles.iter_mut().zip(limited) {
            role.peak_demand_cores = known_max([role.peak_demand_cores, limited.peak_demand_cores]);
        }
        let may_have_had_a_limit =
            self.may_hide_a_limit() || limited.is_some_and(|role| role.peak_demand_cores > latest.limit_cores);
        RunEvidence {
            manager: self.manager,
            start_unix_seconds: self.start_unix_seconds(),
            state: self.state,
            unseen_seconds: 0.0,
            losses: Losses {
                seconds: self.stretched_seconds + likely_seconds.unwrap_or(0.0),
                limit: likely_seconds,
                ..Losses::default()
            },
            wait_reason: None,
            was_slow_to_start: false,
            forecast: delays.map(|delay_seconds| RunForecast { delay_seconds, may_have_had_a_limit }),
            roles,
        }
    }
}

/// The lowest limit under which the run is safe, and likely to lose next to nothing.
fn needed_limit_cores(demand: &Range<Demand>, seconds: f64) -> f64 {
    let is_enough = |tenths: u32| {
        let slowdown =
            demand.map(|each| 1.0 + ratio(each.delay_seconds(f64::from(tenths) / 10.0), seconds).unwrap_or(0.0));
        slowdown.high <= THRESHOLDS.safe_slowdown && slowdown.likely <= TOLERATED_SLOWDOWN
    };
    let (mut too_few_tenths, mut enough_tenths) = (0, MOST_TENTHS);
    while enough_tenths - too_few_tenths > 1 {
        let tenths = too_few_tenths.midpoint(enough_tenths);
        if is_enough(tenths) { enough_tenths = tenths } else { too_few_tenths = tenths }
    }
    f64::from(enough_tenths) / 10.0
}

fn lacks_events(log: &LoggedRun, tasks: &TaskTotals) -> bool {
    log.compacted || LostEvents::count_in(log).spoil_task_sums(tasks.count)
}

fn is_measured(log: &LoggedRun, tasks: &TaskTotals) -> bool {
    !lacks_events(log, tasks) && tasks.unmeasured_seconds <= MOST_UNMEASURED_SHARE * tasks.seconds
}

/// Each executor's cores, or its request on Kubernetes, for as long as it was registered.
fn requested(log: &LoggedRun, end_ms: u64, granted_cores: Option<f64>) -> Option<f64> {
    let core_seconds = log.executors.values().map(|executor| {
        let cores = granted_cores.filter(|_| !executor.has_custom_profile).or(executor.cores.map(f64::from))?;
        Some(cores * executor.removed_ms.unwrap_or(end_ms).min(end_ms).saturating_sub(executor.added_ms) as f64 / 1e3)
    });
    core_seconds.sum::<Option<f64>>().map(f64::abs)
}
