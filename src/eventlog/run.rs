//! What is kept of a log. Moments are Unix milliseconds on the driver's clock.

use std::collections::BTreeMap;

use super::events::{ExecutorInfo, JobEnd, QueryProgress, SparkEvent, StageInfo, TaskEnd, TaskInfo};
use super::settings::{self, Platform};
use super::{Batch, LoggedQuery, StageAttempt, TaskTotals};
use crate::math::{known_max, median};
use crate::model::{Quantity, Role};

/// Bounds an executor's record, whatever number of cores the log claims.
const MAX_SLOTS: u32 = 1024;

#[derive(Debug, Default, PartialEq)]
pub struct LoggedRun {
    pub application_id: Option<String>,
    pub application_name: String,
    /// Other logs with the same id are other attempts at the same run.
    pub is_an_attempt: bool,
    pub spark_version: Option<String>,
    pub start_ms: Option<u64>,
    pub end_ms: Option<u64>,
    pub exit_code: Option<i64>,
    /// Cancelled jobs count as failed.
    pub failed_jobs: u64,
    /// A job that was cancelled because it was no longer needed is not the last for this.
    pub last_job_failed: bool,
    /// The latest moment that any event names.
    pub latest_ms: u64,
    pub settings: BTreeMap<String, String>,
    pub platform: Platform,
    pub executors: BTreeMap<String, LoggedExecutor>,
    /// By id and attempt.
    pub stages: BTreeMap<(i64, i64), StageAttempt>,
    /// By the id of the query's run.
    pub queries: BTreeMap<String, LoggedQuery>,
    /// How many files in Databricks' layout were read.
    pub databricks_parts: u64,
    /// A file ends within an event or a compressed block.
    pub truncated: bool,
    /// The history server has dropped the events of finished jobs.
    pub compacted: bool,
    /// A rolling log's status file says that Spark closed it.
    pub marked_complete: bool,
    pub(super) stages_of_running_jobs: BTreeMap<i64, Vec<i64>>,
    /// The jobs up to this one were already running when another last succeeded.
    pub(super) last_job_begun_before_a_success: Option<i64>,
}

#[derive(Debug, Default, PartialEq)]
pub struct LoggedExecutor {
    pub added_ms: u64,
    pub removed_ms: Option<u64>,
    pub slots: u32,
    pub cores: Option<u32>,
    pub has_custom_profile: bool,
    /// Stands for its id, in less memory.
    number: usize,
    /// The first task of each slot, which runs before the JVM has warmed up.
    first_task_ids: Vec<i64>,
}

/// An event that cannot belong to the run that has been read so far.
pub(super) enum Misplaced {
    SecondApplication,
    DatabricksPart { expected: u64, found: u64 },
}

impl LoggedRun {
    /// Databricks logs no end, so a log that stops with no stage running is taken as whole.
    pub fn end_is_assumed(&self) -> bool {
        self.databricks_parts > 0 && self.end_ms.is_none() && !self.stages.values().any(StageAttempt::is_running)
    }

    /// Jobs in a migration often carry both systems' settings, so the limit counts only on Kubernetes.
    pub fn limit_cores(&self, role: Role) -> Option<f64> {
        let is_elsewhere = self.settings.get("spark.master").is_some_and(|master| master != "k8s");
        self.cores_set(&format!("spark.kubernetes.{}.limit.cores", role.as_str())).filter(|_| !is_elsewhere)
    }

    /// Those of its typical executor of the default profile, as it told the driver.
    pub fn registered_cores(&self) -> Option<f64> {
        let executors = self.executors.values().filter(|executor| !executor.has_custom_profile);
        median(executors.filter_map(|executor| executor.cores).filter(|&cores| cores > 0).map(f64::from)).map(f64::ceil)
    }

    pub fn is_local(&self) -> bool {
        self.settings
            .get("spark.master")
            .is_some_and(|master| master.starts_with("local") && !master.starts_with("local-cluster"))
    }

    /// In recovery mode an executor registers with one core, and its pod still asks for all that are set.
    pub fn executor_cores(&self) -> Option<f64> {
        known_max([self.registered_cores(), self.cores_set("spark.executor.cores").filter(|_| !self.is_local())])
    }

    /// What its executors' pods ask for, or would on Kubernetes.
    pub fn executor_request_cores(&self) -> Option<f64> {
        self.cores_set("spark.kubernetes.executor.request.cores").or(self.executor_cores())
    }

    pub fn cores_set(&self, setting: &str) -> Option<f64> {
        let cores: Quantity = self.settings.get(setting)?.parse().ok()?;
        Some(cores.as_f64()).filter(|&cores| cores > 0.0)
    }

    pub(super) fn record(&mut self, event: SparkEvent<'_>) -> Result<(), Misplaced> {
        match event {
            SparkEvent::ApplicationStart(_) if self.start_ms.is_some() => return Err(Misplaced::SecondApplication),
            SparkEvent::DatabricksPart(part) if part.number != self.databricks_parts => {
                return Err(Misplaced::DatabricksPart { expected: self.databricks_parts, found: part.number });
            }
            SparkEvent::DatabricksPart(part) => {
                self.databricks_parts += 1;
                self.spark_version = part.spark_version;
            }
            SparkEvent::ApplicationStart(start) => {
                self.application_id = start.id;
                self.application_name = start.name;
                self.is_an_attempt = start.attempt.is_some();
                self.start_ms = Some(start.at_ms);
                self.note_moment(start.at_ms);
            }
            SparkEvent::ApplicationEnd(end) => {
                self.exit_code = end.exit_code;
                self.end_ms = Some(end.at_ms);
                self.note_moment(end.at_ms);
            }
            SparkEvent::JobStart(start) => _ = self.stages_of_running_jobs.insert(start.id, start.stage_ids),
            SparkEvent::JobEnd(end) => self.record_job_end(&end),
            SparkEvent::QueryProgress(progress) => self.record_batch(progress),
            SparkEvent::LogStart(log) => self.spark_version = Some(log.spark_version),
            SparkEvent::EnvironmentUpdate(update) => {
                self.platform = Platform::from_properties(&update.properties);
                self.settings = settings::about_cpu(update.properties);
            }
            SparkEvent::ExecutorAdded(added) => {
                self.add_executor(added.id, added.at_ms, added.info);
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

    /// Called once all events are in.
    pub(super) fn close_stages_whose_end_was_lost(&mut self) {
        for stage in self.stages.values_mut() {
            stage.close_if_its_end_was_lost(self.latest_ms);
        }
    }

    fn note_moment(&mut self, unix_ms: u64) {
        self.latest_ms = self.latest_ms.max(unix_ms);
    }

    fn add_executor(&mut self, id: String, added_ms: u64, info: Option<ExecutorInfo>) {
        let (cores, has_custom_profile) = info.map_or((None, false), |info| (Some(info.cores), info.profile != 0));
        let (slots, number) = (self.task_slots(cores.unwrap_or(1)), self.executors.len());
        self.executors.insert(
            id,
            LoggedExecutor { added_ms, slots, cores, has_custom_profile, number, ..LoggedExecutor::default() },
        );
        self.note_moment(added_ms);
    }

    fn task_slots(&self, executor_cores: u32) -> u32 {
        let cores_per_task = self.settings.get("spark.task.cpus").and_then(|cpus| cpus.parse().ok()).unwrap_or(1.0);
        ((f64::from(executor_cores) / cores_per_task) as u32).clamp(1, MAX_SLOTS)
    }

    fn record_stage(&mut self, info: StageInfo, python: bool) {
        if let Some(unix_ms) = info.completed_ms.or(info.submitted_ms) {
            self.note_moment(unix_ms);
        }
        self.stages.entry((info.id, info.attempt)).or_default().update(info, python);
    }

    fn record_job_end(&mut self, end: &JobEnd) {
        let failed = end.outcome.result != "JobSucceeded";
        self.failed_jobs += u64::from(failed);
        if !failed {
            self.last_job_begun_before_a_success = self.stages_of_running_jobs.keys().next_back().copied();
        }
        if !self.was_no_longer_needed(end) {
            self.last_job_failed = failed;
        }
        self.note_moment(end.at_ms.unwrap_or(0));
        for id in self.stages_of_running_jobs.remove(&end.id).unwrap_or_default() {
            // A stage that another job shares goes on for that one.
            let is_shared = || self.stages_of_running_jobs.values().any(|ids| ids.contains(&id));
            for (_, stage) in self.stages.range_mut((id, i64::MIN)..=(id, i64::MAX)) {
                if stage.is_running() && stage.job_ended_ms.is_none() && !is_shared() {
                    (stage.job_ended_ms, stage.job_failed) = (end.at_ms, failed);
                }
            }
        }
    }

    /// Adaptive execution cancels such jobs. Stopping the application cancels every job, and is the ordinary end only of
    /// those that others have overtaken.
    fn was_no_longer_needed(&self, end: &JobEnd) -> bool {
        let message = end.outcome.exception.as_ref().and_then(|each| each.message.as_deref()).unwrap_or_default();
        let is_cancelled = message.contains(&format!("Job {} cancelled", end.id));
        is_cancelled && (!message.contains("was shut down") || Some(end.id) <= self.last_job_begun_before_a_success)
    }

    fn record_batch(&mut self, progress: QueryProgress) {
        let Some(batch) = Batch::from_progress(&progress) else { return };
        let query = self.queries.entry(progress.run_id).or_insert_with(|| LoggedQuery::named(progress.name.as_deref()));
        query.batches.push(batch);
    }

    fn record_task_start(&mut self, task: &TaskInfo<'_>) {
        match self.executors.get_mut(&*task.executor) {
            Some(executor) if executor.first_task_ids.len() < executor.slots as usize => {
                executor.first_task_ids.push(task.id)
            }
            Some(_) => {}
            // Spark drops events when its queue is full. An executor that runs a task exists all the same.
            None => self.add_executor(task.executor.to_string(), task.launched_ms, None),
        }
        self.note_moment(task.launched_ms);
    }

    fn record_task_end(&mut self, end: &TaskEnd<'_>) {
        // When an executor is lost, Spark reports its finished tasks a second time, with this reason.
        if end.outcome.reason == "Resubmitted" {
            return;
        }
        let task = TaskTotals::from_task_end(end);
        let stage = self.stages.entry((end.stage, end.attempt)).or_default();
        stage.submitted_ms.get_or_insert(end.info.launched_ms);
        stage.tasks += task;
        let executor = self.executors.get(&*end.info.executor);
        stage.load.add(end.info.launched_ms, end.info.finished_ms, executor.map_or(0, |executor| executor.number));
        if let Some(executor) = executor {
            stage.has_custom_profile |= executor.has_custom_profile;
            if executor.first_task_ids.contains(&end.info.id) {
                stage.first_tasks += task;
            }
        }
        self.note_moment(end.info.finished_ms);
    }
}
