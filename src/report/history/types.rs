//! What Prometheus holds about applications over a window. Unknown is `None`.

use serde::Serialize;

use crate::model::{LimitSource, Manager, Role, WaitReason};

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
    /// Why the data may be incomplete.
    pub warnings: Vec<String>,
}

#[derive(Debug, Default)]
pub struct ApplicationHistory {
    pub id: String,
    pub name: String,
    pub namespace: String,
    pub manager: Option<Manager>,
    pub containers: Vec<ContainerHistory>,
    pub waiting: Option<ExecutorWaits>,
    pub recorded: Option<RecordedWallTime>,
}

impl ApplicationHistory {
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &ContainerHistory> {
        self.containers.iter().filter(move |container| container.role == role)
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.with_role(role).next().is_some()
    }

    /// The container of this role with the largest delay. An unknown delay ranks below any known one.
    pub fn most_delayed(&self, role: Role, kind: DelayKind) -> Option<&ContainerHistory> {
        let delay = |container: &ContainerHistory| container.delays.get(kind).unwrap_or(f64::NEG_INFINITY);
        self.with_role(role).max_by(|a, b| delay(a).total_cmp(&delay(b)))
    }
}

/// One observation, cut to the window. A restart of the container or of its agent begins another observation.
#[derive(Debug, Clone)]
pub struct ContainerHistory {
    pub role: Role,
    pub limit_source: Option<LimitSource>,
    pub has_default_profile: bool,
    /// When the container started, which may be before it was observed.
    pub started_unix_seconds: Option<f64>,
    /// The observation covers `observed_seconds` up to this moment.
    pub until_unix_seconds: f64,
    pub observed_seconds: f64,
    pub ended: bool,
    pub delays: DelaySeconds,
    pub usage_cores: Option<f64>,
    pub limit_cores: Option<f64>,
    pub request_cores: Option<f64>,
    pub executor_cores: Option<f64>,
    pub recommended_limit_cores: Option<f64>,
    pub thread_cpu_seconds: Option<f64>,
    pub jit_and_gc_cpu_seconds: Option<f64>,
}

impl ContainerHistory {
    pub fn since_unix_seconds(&self) -> f64 {
        self.until_unix_seconds - self.observed_seconds
    }
}

/// One of the agent's estimates of delay.
#[derive(Debug, Clone, Copy)]
pub enum DelayKind {
    /// Lost to the CPU limit.
    Limit,
    /// Lost to other work on the node.
    Contention,
    /// What a limit equal to Spark's cores would add to an unbounded container.
    Capped,
    /// What would still be lost at this index of [`crate::model::LIMIT_FACTORS`].
    WhatIf(usize),
}

/// A figure for each [`DelayKind`].
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct DelaySeconds {
    pub limit: Option<f64>,
    pub contention: Option<f64>,
    pub capped: Option<f64>,
    pub whatif: [Option<f64>; 3],
}

impl DelaySeconds {
    pub fn from_fn(seconds_of: impl Fn(DelayKind) -> Option<f64>) -> Self {
        Self {
            limit: seconds_of(DelayKind::Limit),
            contention: seconds_of(DelayKind::Contention),
            capped: seconds_of(DelayKind::Capped),
            whatif: std::array::from_fn(|index| seconds_of(DelayKind::WhatIf(index))),
        }
    }

    pub fn get(&self, kind: DelayKind) -> Option<f64> {
        match kind {
            DelayKind::Limit => self.limit,
            DelayKind::Contention => self.contention,
            DelayKind::Capped => self.capped,
            DelayKind::WhatIf(index) => self.whatif[index],
        }
    }
}

/// The application's wall time as the recording rules have it, where they are installed.
#[derive(Debug, Clone, Copy)]
pub struct RecordedWallTime {
    pub seconds: f64,
    pub delays: DelaySeconds,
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
