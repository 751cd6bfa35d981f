//! What Prometheus holds about applications over a window. Unknown is `None`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::loss::RunLoss;
use crate::math::{known_min, ratio};
use crate::model::{CpuBounds, CpuLimit, JobName, LimitSource, Manager, OperatorObject, Role, WaitReason};
use crate::spark::JobIdentity;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct QueryWindow {
    pub end_unix_seconds: f64,
    pub seconds: u64,
}

impl QueryWindow {
    pub fn start_unix_seconds(self) -> f64 {
        self.end_unix_seconds - self.seconds as f64
    }
}

#[derive(Debug, Default)]
pub struct FleetHistory {
    pub applications: Vec<ApplicationHistory>,
    /// Each says that data is missing, and why.
    pub warnings: Vec<String>,
}

#[derive(Debug, Default)]
pub struct ApplicationHistory {
    pub id: String,
    pub name: String,
    pub run: String,
    /// The words of its name, if `name` lacks some.
    pub full_name: Option<String>,
    /// What an agent made of its job, from this run alone.
    pub exported_job_name: String,
    /// That, if an annotation or labels gave it.
    pub declared_job: Option<JobName>,
    pub job: JobIdentity,
    pub cluster: String,
    pub namespace: String,
    /// By their names in Prometheus, such as `label_team`.
    pub pod_labels: BTreeMap<String, String>,
    pub manager: Option<Manager>,
    pub operator_object: Option<OperatorObject>,
    /// The LimitRange whose default was a limit of its, if an agent could tell.
    pub limit_range: Option<String>,
    /// The first release did not store these.
    pub pods: BTreeMap<Role, RolePods>,
    pub parts: Vec<RunPartHistory>,
    pub waiting: Option<ExecutorWaits>,
    pub loss: RunLoss,
}

impl ApplicationHistory {
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &RunPartHistory> {
        self.parts.iter().filter(move |part| part.role == role)
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.with_role(role).next().is_some()
    }

    /// Whether what its limit cost is unknown on some node.
    pub fn lacks_an_estimate(&self) -> bool {
        self.parts.iter().any(|part| part.limit_delay_seconds.and(self.loss.due_to(part.role).limit).is_none())
    }

    /// Runs are put in order by this. One that only `cluster` saw comes first.
    pub fn order_unix_seconds(&self) -> f64 {
        self.start_unix_seconds().or(self.parts.first().map(RunPartHistory::since_unix_seconds)).unwrap_or(0.0)
    }

    /// When its first container started.
    pub fn start_unix_seconds(&self) -> Option<f64> {
        known_min(self.parts.iter().map(|part| part.started_unix_seconds))
    }
}

/// What an admission policy can tell of the pods that Spark's settings make for one role. A name that the program sets
/// reaches only the executors, so a driver may have another.
#[derive(Debug, Default)]
pub struct RolePods {
    pub name: String,
    pub declared_job: Option<JobName>,
    pub pod_labels: BTreeMap<String, String>,
    /// What the policy did to them.
    pub raise: Option<Raise>,
    pub have_exclusive_cpus: Option<bool>,
}

/// A higher limit for the containers that are made with this request and this limit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Raise {
    pub request_cores: f64,
    pub from_cores: f64,
    pub to_cores: f64,
}

/// A run's part on one node, cut to the window.
#[derive(Debug, Clone)]
pub struct RunPartHistory {
    pub role: Role,
    pub limit_source: Option<LimitSource>,
    pub has_default_profile: bool,
    pub client_mode: bool,
    pub limit_delay_is_upper_bound: bool,
    /// When its oldest container started, which may be before it was observed.
    pub started_unix_seconds: Option<f64>,
    /// The totals cover `seconds` up to this moment.
    pub until_unix_seconds: f64,
    pub seconds: f64,
    pub ended: bool,
    /// The part of `seconds` in which it had a container.
    pub observed_seconds: f64,
    pub most_containers: usize,
    /// These four are summed over its containers.
    pub container_seconds: f64,
    pub usage_seconds: Option<f64>,
    pub limit_delay_seconds: Option<f64>,
    pub contention_delay_seconds: Option<f64>,
    /// These are for one container.
    pub limit_cores: Option<f64>,
    pub declared_limit: Option<CpuLimit>,
    pub request_cores: Option<f64>,
    pub executor_cores: Option<f64>,
    pub recommended_limit_cores: Option<f64>,
    pub least_request_cores: Option<f64>,
    pub bounds: CpuBounds,
    pub node_cores: Option<f64>,
    pub thread_cpu_seconds: Option<f64>,
    pub jit_and_gc_cpu_seconds: Option<f64>,
}

impl RunPartHistory {
    /// The one whose containers each lost most to their limit. An unknown delay ranks below any known one.
    pub fn most_throttled<'a>(parts: impl Iterator<Item = &'a Self>) -> Option<&'a Self> {
        let delay = |part: &Self| part.limit_delay_seconds.unwrap_or(f64::NEG_INFINITY) / part.most_containers as f64;
        parts.max_by(|a, b| delay(a).total_cmp(&delay(b)))
    }

    /// The mean of one container.
    pub fn usage_cores(&self) -> Option<f64> {
        ratio(self.usage_seconds?, self.container_seconds)
    }

    pub fn since_unix_seconds(&self) -> f64 {
        self.until_unix_seconds - self.seconds
    }
}

/// When one container lost its time.
#[derive(Debug, Clone)]
pub struct ContainerDelay {
    pub role: Role,
    /// Unix times in order, from its start to its end, each with its limit delay until then.
    pub limit_delay_seconds: Vec<(f64, f64)>,
}

/// What `cluster` saw. Waits are summed over executors.
#[derive(Debug, Default, Clone)]
pub struct ExecutorWaits {
    pub scheduling_seconds: f64,
    pub starting_seconds: f64,
    /// The most executors that were seen in one phase.
    pub peak_executors: Option<f64>,
    /// The reason for which executors were pending in the most scrapes.
    pub reason: Option<ReportedWaitReason>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum ReportedWaitReason {
    Known(WaitReason),
    /// A newer `cluster` may export a reason that this version lacks. It is passed on as it came.
    Unrecognised(String),
}

impl ReportedWaitReason {
    pub fn known(&self) -> Option<WaitReason> {
        match self {
            Self::Known(reason) => Some(*reason),
            Self::Unrecognised(_) => None,
        }
    }
}
