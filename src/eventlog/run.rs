//! What is kept of a log. Moments are Unix milliseconds on the driver's clock.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use super::events::{Event, StageInfo, TaskEnd, TaskInfo};
use super::settings;

const MAX_STAGE_NAME_CHARS: usize = 120;
/// Bounds an executor's record, whatever number of cores the log claims.
const MAX_SLOTS: u32 = 1024;

#[derive(Debug, Default, PartialEq)]
pub struct Run {
    pub application_id: Option<String>,
    pub application_name: String,
    pub spark_version: Option<String>,
    pub start_ms: Option<u64>,
    pub end_ms: Option<u64>,
    pub exit_code: Option<i64>,
    /// Cancelled ones too.
    pub failed_jobs: u64,
    /// The latest moment that any event names.
    pub latest_ms: u64,
    pub settings: BTreeMap<String, String>,
    pub executors: BTreeMap<String, Executor>,
    /// By id and attempt.
    pub stages: BTreeMap<(i64, i64), Stage>,
    /// A file ends within an event or a compressed block.
    pub truncated: bool,
    /// The history server has dropped the events of finished jobs.
    pub compacted: bool,
    pub marked_complete: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Executor {
    pub added_ms: u64,
    pub removed_ms: Option<u64>,
    pub slots: u32,
    /// The first task of each slot: these meet a cold JVM.
    first_tasks: Vec<i64>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Stage {
    pub name: String,
    pub submitted_ms: Option<u64>,
    pub completed_ms: Option<u64>,
    pub python: bool,
    pub tasks: Tasks,
    /// Those of `tasks` that were the first in their slot.
    pub first_tasks: Tasks,
}

/// Sums over task attempts. The six parts from `cpu` to `unmeasured` add up to `seconds`.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Tasks {
    pub count: u64,
    pub failed: u64,
    pub seconds: f64,
    pub cpu: f64,
    pub gc: f64,
    pub shuffle_wait: f64,
    pub off_cpu: f64,
    pub scheduling: f64,
    /// Of tasks that reported no CPU time, such as those of a lost executor.
    pub unmeasured: f64,
    /// Records are counted for successful attempts only.
    pub input_records: f64,
    pub shuffle_records: f64,
    pub output_records: f64,
}

pub(super) struct SecondApplication;

impl Run {
    pub(super) fn record(&mut self, event: Event<'_>) -> Result<(), SecondApplication> {
        let moment = match event {
            Event::ApplicationStart(_) if self.start_ms.is_some() => return Err(SecondApplication),
            Event::ApplicationStart(start) => {
                (self.application_id, self.application_name) = (start.id, start.name);
                *self.start_ms.insert(start.at)
            }
            Event::ApplicationEnd(end) => {
                self.exit_code = end.exit_code;
                *self.end_ms.insert(end.at)
            }
            Event::JobEnd(end) => {
                self.failed_jobs += u64::from(end.outcome.result != "JobSucceeded");
                0
            }
            Event::LogStart(log) => {
                self.spark_version = Some(log.spark_version);
                0
            }
            Event::Environment(environment) => {
                self.settings = settings::keep(environment.properties);
                0
            }
            Event::ExecutorAdded(added) => {
                let slots = self.slots(added.info.map_or(1, |info| info.cores));
                self.executors.insert(added.id, Executor { added_ms: added.at, slots, ..Executor::default() });
                added.at
            }
            Event::ExecutorRemoved(removed) => {
                self.executors.entry(removed.id).and_modify(|executor| executor.removed_ms = Some(removed.at));
                removed.at
            }
            Event::Stage { info, python } => self.stage(info, python),
            Event::TaskStart(start) => self.task_start(&start.info),
            Event::TaskEnd(end) => self.task_end(&end),
            Event::Other => 0,
        };
        self.latest_ms = self.latest_ms.max(moment);
        Ok(())
    }

    fn slots(&self, cores: u32) -> u32 {
        let task_cpus = self.settings.get("spark.task.cpus").and_then(|cpus| cpus.parse().ok()).unwrap_or(1.0);
        ((f64::from(cores) / task_cpus) as u32).clamp(1, MAX_SLOTS)
    }

    fn stage(&mut self, info: StageInfo, python: bool) -> u64 {
        let stage = self.stages.entry((info.id, info.attempt)).or_default();
        stage.name = info.name.chars().take(MAX_STAGE_NAME_CHARS).collect();
        stage.submitted_ms = info.submitted.or(stage.submitted_ms);
        stage.completed_ms = info.completed.or(stage.completed_ms);
        stage.python |= python;
        info.completed.or(info.submitted).unwrap_or(0)
    }

    fn task_start(&mut self, task: &TaskInfo<'_>) -> u64 {
        match self.executors.get_mut(&*task.executor) {
            Some(executor) if executor.first_tasks.len() < executor.slots as usize => {
                executor.first_tasks.push(task.id)
            }
            Some(_) => {}
            // Spark drops events when its queue is full. An executor that runs a task exists all the same.
            None => {
                let executor = Executor { added_ms: task.launched, slots: 1, ..Executor::default() };
                self.executors.insert(task.executor.to_string(), executor);
            }
        }
        task.launched
    }

    fn task_end(&mut self, end: &TaskEnd<'_>) -> u64 {
        // When an executor is lost, Spark reports its finished tasks a second time, with this reason.
        if end.outcome.reason == "Resubmitted" {
            return 0;
        }
        let task = Tasks::of(end);
        let stage = self.stages.entry((end.stage, end.attempt)).or_default();
        stage.submitted_ms.get_or_insert(end.info.launched);
        stage.tasks += task;
        if self.executors.get(&*end.info.executor).is_some_and(|executor| executor.first_tasks.contains(&end.info.id)) {
            stage.first_tasks += task;
        }
        end.info.finished
    }
}

impl Tasks {
    fn of(end: &TaskEnd<'_>) -> Self {
        let seconds = end.info.finished.saturating_sub(end.info.launched) as f64 / 1e3;
        let succeeded = end.outcome.reason == "Success";
        let mut task = Self { count: 1, failed: u64::from(!succeeded), seconds, ..Self::default() };
        let Some(metrics) = &end.metrics else { return Self { unmeasured: seconds, ..task } };
        // The figures come from different clocks and overlap a little, so each takes no more than is left.
        let mut left = ((metrics.deserialize + metrics.run) / 1e3).clamp(0.0, seconds);
        task.scheduling = seconds - left;
        let mut take = |wanted: f64| {
            let taken = wanted.clamp(0.0, left);
            left -= taken;
            taken
        };
        // A killed or failed task reports its run time, but often a CPU time of zero.
        let cpu_ns = metrics.cpu_ns.filter(|&cpu_ns| succeeded || cpu_ns > 0.0);
        task.cpu = take(cpu_ns.map_or(0.0, |cpu_ns| (cpu_ns + metrics.deserialize_cpu_ns) / 1e9));
        task.gc = take(metrics.gc / 1e3);
        task.shuffle_wait = take(metrics.shuffle_read.fetch_wait / 1e3);
        *(if cpu_ns.is_some() { &mut task.off_cpu } else { &mut task.unmeasured }) = left;
        if succeeded {
            task.input_records = metrics.input.records;
            task.shuffle_records = metrics.shuffle_write.records;
            task.output_records = metrics.output.records;
        }
        task
    }
}

impl AddAssign for Tasks {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.failed += other.failed;
        self.seconds += other.seconds;
        self.cpu += other.cpu;
        self.gc += other.gc;
        self.shuffle_wait += other.shuffle_wait;
        self.off_cpu += other.off_cpu;
        self.scheduling += other.scheduling;
        self.unmeasured += other.unmeasured;
        self.input_records += other.input_records;
        self.shuffle_records += other.shuffle_records;
        self.output_records += other.output_records;
    }
}
