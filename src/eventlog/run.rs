//! What is kept of a log. Moments are Unix milliseconds on the driver's clock.

use std::collections::BTreeMap;

use super::events::{SparkEvent, StageInfo, TaskEnd, TaskInfo};
use super::{TaskTotals, settings};

const MAX_STAGE_NAME_CHARS: usize = 120;
/// Bounds an executor's record, whatever number of cores the log claims.
const MAX_SLOTS: u32 = 1024;

#[derive(Debug, Default, PartialEq)]
pub struct LoggedRun {
    pub application_id: Option<String>,
    pub application_name: String,
    pub spark_version: Option<String>,
    pub start_ms: Option<u64>,
    pub end_ms: Option<u64>,
    pub exit_code: Option<i64>,
    /// Cancelled jobs count as failed.
    pub failed_jobs: u64,
    /// The latest moment that any event names.
    pub latest_ms: u64,
    pub settings: BTreeMap<String, String>,
    pub executors: BTreeMap<String, LoggedExecutor>,
    /// By id and attempt.
    pub stages: BTreeMap<(i64, i64), StageAttempt>,
    /// A file ends within an event or a compressed block.
    pub truncated: bool,
    /// The history server has dropped the events of finished jobs.
    pub compacted: bool,
    /// A rolling log's status file says that Spark closed it.
    pub marked_complete: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct LoggedExecutor {
    pub added_ms: u64,
    pub removed_ms: Option<u64>,
    pub slots: u32,
    /// The first task of each slot, which runs before the JVM has warmed up.
    first_task_ids: Vec<i64>,
}

#[derive(Debug, Default, PartialEq)]
pub struct StageAttempt {
    pub name: String,
    pub submitted_ms: Option<u64>,
    pub completed_ms: Option<u64>,
    pub python: bool,
    pub tasks: TaskTotals,
    /// Those of `tasks` that were the first in their slot.
    pub first_tasks: TaskTotals,
}

pub(super) struct SecondApplication;

impl LoggedRun {
    pub(super) fn record(&mut self, event: SparkEvent<'_>) -> Result<(), SecondApplication> {
        match event {
            SparkEvent::ApplicationStart(_) if self.start_ms.is_some() => return Err(SecondApplication),
            SparkEvent::ApplicationStart(start) => {
                self.application_id = start.id;
                self.application_name = start.name;
                self.start_ms = Some(start.at_ms);
                self.note_moment(start.at_ms);
            }
            SparkEvent::ApplicationEnd(end) => {
                self.exit_code = end.exit_code;
                self.end_ms = Some(end.at_ms);
                self.note_moment(end.at_ms);
            }
            SparkEvent::JobEnd(end) => self.failed_jobs += u64::from(end.outcome.result != "JobSucceeded"),
            SparkEvent::LogStart(log) => self.spark_version = Some(log.spark_version),
            SparkEvent::EnvironmentUpdate(update) => self.settings = settings::about_cpu(update.properties),
            SparkEvent::ExecutorAdded(added) => {
                let slots = self.task_slots(added.info.map_or(1, |info| info.cores));
                self.executors
                    .insert(added.id, LoggedExecutor { added_ms: added.at_ms, slots, ..LoggedExecutor::default() });
                self.note_moment(added.at_ms);
            }
            SparkEvent::ExecutorRemoved(removed) => {
                if let Some(executor) = self.executors.get_mut(&removed.id) {
                    executor.removed_ms = Some(removed.at_ms);
                }
                self.note_moment(removed.at_ms);
            }
            SparkEvent::StageUpdate { info, python } => self.record_stage(info, python),
            SparkEvent::TaskStart(start) => self.record_task_start(&start.info),
            SparkEvent::TaskEnd(end) => self.record_task_end(&end),
            SparkEvent::Other => {}
        }
        Ok(())
    }

    fn note_moment(&mut self, unix_ms: u64) {
        self.latest_ms = self.latest_ms.max(unix_ms);
    }

    fn task_slots(&self, executor_cores: u32) -> u32 {
        let cores_per_task = self.settings.get("spark.task.cpus").and_then(|cpus| cpus.parse().ok()).unwrap_or(1.0);
        ((f64::from(executor_cores) / cores_per_task) as u32).clamp(1, MAX_SLOTS)
    }

    fn record_stage(&mut self, info: StageInfo, python: bool) {
        let stage = self.stages.entry((info.id, info.attempt)).or_default();
        stage.name = info.name.chars().take(MAX_STAGE_NAME_CHARS).collect();
        stage.submitted_ms = info.submitted_ms.or(stage.submitted_ms);
        stage.completed_ms = info.completed_ms.or(stage.completed_ms);
        stage.python |= python;
        if let Some(unix_ms) = info.completed_ms.or(info.submitted_ms) {
            self.note_moment(unix_ms);
        }
    }

    fn record_task_start(&mut self, task: &TaskInfo<'_>) {
        match self.executors.get_mut(&*task.executor) {
            Some(executor) if executor.first_task_ids.len() < executor.slots as usize => {
                executor.first_task_ids.push(task.id)
            }
            Some(_) => {}
            // Spark drops events when its queue is full. An executor that runs a task exists all the same.
            None => {
                let executor = LoggedExecutor { added_ms: task.launched_ms, slots: 1, ..LoggedExecutor::default() };
                self.executors.insert(task.executor.to_string(), executor);
            }
        }
        self.note_moment(task.launched_ms);
    }

    fn record_task_end(&mut self, end: &TaskEnd<'_>) {
        // When an executor is lost, Spark reports its finished tasks a second time, with this reason.
        if end.outcome.reason == "Resubmitted" {
            return;
        }
        let task = TaskTotals::of(end);
        let stage = self.stages.entry((end.stage, end.attempt)).or_default();
        stage.submitted_ms.get_or_insert(end.info.launched_ms);
        stage.tasks += task;
        if self
            .executors
            .get(&*end.info.executor)
            .is_some_and(|executor| executor.first_task_ids.contains(&end.info.id))
        {
            stage.first_tasks += task;
        }
        self.note_moment(end.info.finished_ms);
    }
}
