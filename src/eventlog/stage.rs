//! What is kept of one attempt at a stage, and what can be told of it when some of its events are missing. Spark
//! drops events whenever its queue of them is full.

use std::sync::Arc;

use super::events::StageInfo;
use super::names::{Names, operators};
use super::{TaskLoad, TaskTotals};

/// Spark logs a stage's end straight after that of its last task.
const LATEST_END_EVENT_MS: u64 = 1000;

#[derive(Debug, Default, PartialEq)]
pub struct StageAttempt {
    /// Its call site.
    pub name: Arc<str>,
    /// What it does, such as `Scan parquet, Exchange`.
    pub operators: Arc<str>,
    /// Its query's place among those of the run.
    pub query: usize,
    pub submitted_ms: Option<u64>,
    pub completed_ms: Option<u64>,
    pub python: bool,
    pub declared_tasks: Option<u64>,
    pub failed: bool,
    /// The log lacks its end, and `completed_ms` is taken from its tasks or its job.
    pub end_was_lost: bool,
    pub tasks: TaskTotals,
    /// Those of `tasks` that were the first in their slot, and their time.
    pub first_tasks: u64,
    pub first_task_seconds: f64,
    pub load: TaskLoad,
    /// It ran on executors of another resource profile than the default.
    pub has_custom_profile: bool,
    pub(super) job_ended_ms: Option<u64>,
    /// Its job failed or was cancelled, so it need not have run all its tasks.
    pub(super) job_failed: bool,
}

impl StageAttempt {
    pub(super) fn update(&mut self, info: &StageInfo, python: bool, names: &mut Names) {
        self.name = names.keep(&info.name);
        if self.operators.is_empty() {
            self.operators = names.keep(&operators(info.operators().iter().map(String::as_str)));
        }
        self.submitted_ms = info.submitted_ms.or(self.submitted_ms);
        self.completed_ms = info.completed_ms.or(self.completed_ms);
        self.declared_tasks = info.tasks.or(self.declared_tasks);
        self.failed |= info.failure.is_some();
        self.python |= python;
        if self.completed_ms.is_some() {
            self.load.close();
        }
    }

    pub fn succeeded_tasks(&self) -> u64 {
        self.tasks.count - self.tasks.failed
    }

    pub fn is_running(&self) -> bool {
        self.submitted_ms.is_some() && self.completed_ms.is_none()
    }

    /// Ends a stage that must have ended, though the log does not say so. It would otherwise take all later time.
    pub(super) fn close_if_its_end_was_lost(&mut self, log_end_ms: u64) {
        self.load.close();
        let last_task_ms = self.load.last_finish_ms();
        let has_all_tasks = self.declared_tasks.is_some_and(|declared| self.succeeded_tasks() >= declared);
        let log_goes_on = last_task_ms.is_some_and(|ms| log_end_ms.saturating_sub(ms) > LATEST_END_EVENT_MS);
        if !self.is_running() || !(self.job_ended_ms.is_some() || (has_all_tasks && log_goes_on)) {
            return;
        }
        self.failed = self.job_failed && !has_all_tasks;
        // Spark ends a failed job's stages after the job or not at all.
        self.end_was_lost = !self.failed;
        self.completed_ms = last_task_ms.filter(|_| !self.failed).or(self.job_ended_ms);
    }
}
