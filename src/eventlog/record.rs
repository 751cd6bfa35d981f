//! What each event adds to a run.

use std::collections::BTreeMap;

use super::events::{ExecutorInfo, JobEnd, QueryProgress, SparkEvent, StageInfo, TaskEnd, TaskInfo, unix_ms};
use super::names::Names;
use super::queries::{Activity, Queries, REDACTION_SETTING};
use super::run::{LoggedExecutor, LoggedRun};
use super::settings::{self, Platform};
use super::{Batch, LoggedStream, StageAttempt, TaskTotals};

/// Bounds an executor's record, whatever number of cores the log claims.
const MAX_SLOTS: u32 = 1024;

/// An event that cannot belong to the run that has been read so far.
pub(super) enum Misplaced {
    SecondApplication,
    DatabricksPart { expected: u64, found: u64 },
}

impl LoggedRun {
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
            SparkEvent::ExecutionStart(start) => {
                self.queries.begin_execution(&start, &mut self.names);
                self.note_moment(start.at_ms);
            }
            SparkEvent::ExecutionEnd(end) => {
                self.queries.end(Activity::Execution(end.id), end.at_ms);
                self.note_moment(end.at_ms);
            }
            SparkEvent::SignOfLife { at_ms } => self.note_moment(at_ms),
            SparkEvent::JobStart(start) => {
                self.queries.begin_job(&start, &mut self.names);
                self.note_moment(start.at_ms);
                self.stages_of_running_jobs.insert(start.id, start.stage_ids);
            }
            SparkEvent::JobEnd(end) => self.record_job_end(&end),
            SparkEvent::QueryProgress(progress) => self.record_batch(progress),
            SparkEvent::LogStart(log) => self.spark_version = Some(log.spark_version),
            SparkEvent::EnvironmentUpdate(update) => {
                self.queries.is_redacted |= update.properties.contains_key(REDACTION_SETTING);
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
            SparkEvent::StageUpdate { info, python } => self.record_stage(&info, python),
            SparkEvent::TaskStart(start) => self.record_task_start(&start.info),
            SparkEvent::TaskEnd(end) => self.record_task_end(&end),
            SparkEvent::Other => {}
        }
        Ok(())
    }

    /// Called once all events are in.
    pub(super) fn close_what_has_lost_its_end(&mut self) {
        let mut last_stage_ms = vec![0; self.queries.all.len()];
        for stage in self.stages.values_mut() {
            stage.close_if_its_end_was_lost(self.latest_ms);
            last_stage_ms[stage.query] = last_stage_ms[stage.query].max(stage.completed_ms.unwrap_or(0));
        }
        // In a run that has ended, so have its queries. They would otherwise take all the driver's later time.
        for span in self.queries.spans.iter_mut().filter(|_| self.end_ms.is_some()) {
            span.to_ms.get_or_insert(last_stage_ms[span.query]);
        }
        self.names = Names::default();
    }

    fn note_moment(&mut self, unix_ms: impl Into<Option<u64>>) {
        self.latest_ms = self.latest_ms.max(unix_ms.into().unwrap_or(0));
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

    fn record_stage(&mut self, info: &StageInfo, python: bool) {
        self.note_moment(info.completed_ms.or(info.submitted_ms));
        let stage = find_or_add(&mut self.stages, (info.id, info.attempt), &mut self.queries, &mut self.names);
        stage.update(info, python, &mut self.names);
        self.queries.note_stage_name(stage.query, &stage.name);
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
        self.note_moment(end.at_ms);
        self.queries.end(Activity::Job(end.id), end.at_ms);
        for id in self.stages_of_running_jobs.remove(&end.id).unwrap_or_default() {
            self.queries.forget_stage(id, end.id);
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
        self.note_moment(unix_ms(&progress.timestamp));
        let Some(batch) = Batch::from_progress(&progress) else { return };
        let name = progress.name.as_deref();
        let query = self.queries.of_stream(&progress.run_id, name.unwrap_or_default(), &mut self.names);
        self.streams.entry(progress.run_id).or_insert_with(|| LoggedStream::named(name, query)).batches.push(batch);
        self.note_moment(batch.end_ms());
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
        let stage = find_or_add(&mut self.stages, (end.stage, end.attempt), &mut self.queries, &mut self.names);
        stage.submitted_ms.get_or_insert(end.info.launched_ms);
        stage.tasks += task;
        let executor = self.executors.get(&*end.info.executor);
        stage.load.add(end.info.launched_ms, end.info.finished_ms, executor.map_or(0, |executor| executor.number));
        if let Some(executor) = executor {
            stage.has_custom_profile |= executor.has_custom_profile;
            if executor.first_task_ids.contains(&end.info.id) {
                stage.first_tasks += 1;
                stage.first_task_seconds += task.seconds;
            }
        }
        self.note_moment(end.info.finished_ms);
    }
}

/// All attempts at a stage belong to the query of the first.
fn find_or_add<'a>(
    stages: &'a mut BTreeMap<(i64, i64), Box<StageAttempt>>,
    (id, attempt): (i64, i64),
    queries: &mut Queries,
    names: &mut Names,
) -> &'a mut StageAttempt {
    let known_query = stages.range((id, i64::MIN)..=(id, i64::MAX)).next().map(|(_, stage)| stage.query);
    stages.entry((id, attempt)).or_insert_with(|| {
        let query = known_query.unwrap_or_else(|| queries.of_new_stage(id, names));
        Box::new(StageAttempt { query, ..StageAttempt::default() })
    })
}
