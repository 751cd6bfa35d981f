//! What is kept of a log. Moments are Unix milliseconds on the driver's clock.

use std::collections::BTreeMap;

use super::names::Names;
use super::queries::Queries;
use super::settings::Platform;
use super::{LoggedStream, StageAttempt};
use crate::math::{known_max, median};
use crate::model::{Quantity, Role};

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
    /// By id and attempt. They are boxed because the map leaves half of its room empty.
    pub stages: BTreeMap<(i64, i64), Box<StageAttempt>>,
    pub queries: Queries,
    /// Structured Streaming queries, by the id of their run.
    pub streams: BTreeMap<String, LoggedStream>,
    /// How many files in Databricks' layout were read.
    pub databricks_parts: u64,
    /// A file ends within an event or a compressed block.
    pub truncated: bool,
    /// The history server has dropped the events of finished jobs.
    pub compacted: bool,
    /// A rolling log's status file says that Spark closed it.
    pub marked_complete: bool,
    pub(super) names: Names,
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
    pub(super) number: usize,
    /// The first task of each slot, which runs before the JVM has warmed up.
    pub(super) first_task_ids: Vec<i64>,
}

impl LoggedRun {
    pub fn attempts(&self) -> impl Iterator<Item = &StageAttempt> {
        self.stages.values().map(Box::as_ref)
    }

    /// From its start to its end, or to its last sign of life.
    pub fn span_ms(&self) -> (u64, u64) {
        let start_ms = self.start_ms.unwrap_or(0);
        (start_ms, self.end_ms.unwrap_or(self.latest_ms).max(start_ms))
    }

    /// Databricks logs no end, so a log that stops with no stage running is taken as whole.
    pub fn end_is_assumed(&self) -> bool {
        self.databricks_parts > 0 && self.end_ms.is_none() && !self.attempts().any(StageAttempt::is_running)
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
}
