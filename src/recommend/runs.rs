//! One run of a job, reduced to what a recommendation rests on.

use std::collections::BTreeMap;

use crate::history::{
    ApplicationHistory, ObservedState, QueryWindow, RoleHistory, covered_seconds, is_named_as_a_stream, seems_endless,
};
use crate::math::{known_min, known_sum, median};
use crate::model::{CpuSettings, Manager, OperatorObject, Role};

pub const SECONDS_PER_HOUR: f64 = 3600.0;
/// A run that is shorter than both of these was killed, or failed, before it did its job's work.
const START_UP_SECONDS: f64 = 60.0;
const START_UP_SHARE_OF_LONGEST: f64 = 0.1;
/// Only this many of the latest runs count, so that a job that has grown is sized for what it is now.
const RECENT_RUNS: usize = 20;
/// Runs are compared only if the CPU time that their executors used is within this factor.
const SIMILAR_WORK_FACTOR: f64 = 2.0;

pub struct JobRun {
    pub start_unix_seconds: f64,
    /// When it was first observed in the window.
    pub since_unix_seconds: f64,
    pub state: ObservedState,
    /// Within the window.
    pub seconds: f64,
    pub limit_delay_seconds: Option<f64>,
    pub contention_delay_seconds: Option<f64>,
    pub seems_endless: bool,
    pub is_named_as_a_stream: bool,
    pub roles: Vec<RoleHistory>,
    pub requested_core_hours: Option<f64>,
    pub used_core_hours: Option<f64>,
    pub manager: Option<Manager>,
    pub application_name: String,
    pub pod_labels: BTreeMap<String, String>,
    pub operator_object: Option<OperatorObject>,
}

impl JobRun {
    /// `None` for a run that no agent saw.
    pub fn of(application: &ApplicationHistory, window: QueryWindow) -> Option<Self> {
        let parts = &application.parts;
        let (seconds, delays) = (covered_seconds(parts)?, application.loss.total());
        let since_unix_seconds = known_min(parts.iter().map(|part| Some(part.since_unix_seconds())))?;
        let requested = parts.iter().map(|part| Some(part.request_cores? * part.container_seconds));
        Some(Self {
            start_unix_seconds: application.start_unix_seconds().unwrap_or(since_unix_seconds),
            since_unix_seconds,
            state: ObservedState::of(parts, window),
            seconds,
            limit_delay_seconds: delays.limit,
            contention_delay_seconds: delays.contention,
            seems_endless: seems_endless(application, window),
            is_named_as_a_stream: is_named_as_a_stream(application, window),
            roles: RoleHistory::all(application),
            requested_core_hours: known_sum(requested).map(|seconds| seconds / SECONDS_PER_HOUR),
            used_core_hours: known_sum(parts.iter().map(|part| part.usage_seconds))
                .map(|seconds| seconds / SECONDS_PER_HOUR),
            manager: application.manager,
            application_name: application.name.clone(),
            pod_labels: application.pod_labels.clone(),
            operator_object: application.operator_object.clone(),
        })
    }

    /// The part of the run to which Spark's settings for the role apply, if it was seen.
    pub fn role(&self, role: Role) -> Option<&RoleHistory> {
        self.roles.iter().find(|each| each.is_set_by_spark(role))
    }

    /// How long it had executors, if it had any.
    pub fn working_seconds(&self) -> f64 {
        self.role(Role::Executor).map_or(self.seconds, |executors| executors.evidence.seconds)
    }

    pub fn ended_at_its_start(&self, longest_working_seconds: f64) -> bool {
        self.working_seconds() < START_UP_SECONDS.min(START_UP_SHARE_OF_LONGEST * longest_working_seconds)
    }

    /// A role that one of the two was not seen to have tells nothing either way.
    pub fn has_settings_of(&self, other: &Self) -> bool {
        let settings = |run: &Self, role| -> Option<(CpuSettings, Option<f64>)> {
            run.role(role).map(|each| (each.evidence.current, each.evidence.spark_cores))
        };
        let is_same = |&role: &Role| settings(self, role).zip(settings(other, role)).is_none_or(|(a, b)| a == b);
        self.manager == other.manager && Role::ALL.iter().all(is_same)
    }
}

/// `runs` are oldest first.
pub fn recent<T>(runs: &[T]) -> &[T] {
    &runs[runs.len().saturating_sub(RECENT_RUNS)..]
}

/// Whether the typical runs of two periods can be compared. A run with no end has no whole to compare.
pub fn did_similar_work(before: &[&JobRun], after: &[&JobRun]) -> bool {
    let work = |runs: &[&JobRun]| {
        let ended = recent(runs).iter().filter(|run| run.state == ObservedState::Finished && !run.seems_endless);
        median(ended.filter_map(|run| run.role(Role::Executor)?.used_core_seconds))
    };
    work(before).zip(work(after)).is_none_or(|(a, b)| a.max(b) <= SIMILAR_WORK_FACTOR * a.min(b))
}
