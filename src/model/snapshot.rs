//! What the agent knows after a sample. This is the JSON of `/api/v1/snapshot`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Collector, LimitSource, RunPart, ThreadKind, Workload, label_enum};

/// The multiples of its limit at which a container's remaining delay is estimated.
pub const LIMIT_FACTORS: [f64; 3] = [1.5, 2.0, 4.0];
/// A recommended limit keeps the slowdown under this.
pub const TOLERATED_SLOWDOWN: f64 = 1.05;

label_enum!(ErrorReason {
    CgroupRead = "cgroup_read",
    CgroupParse = "cgroup_parse",
    CgroupNotFound = "cgroup_not_found",
    CounterReset = "counter_reset",
    ProcRead = "proc_read",
    PodWatch = "pod_watch",
    YarnApi = "yarn_api",
});

label_enum!(Level { Container = "container", Pod = "pod", Ancestor = "ancestor" });

label_enum!(
    /// Whether throttled time was read from `cpu.stat.local` or reconciled from each level's `cpu.stat`.
    ThrottleSource { Local = "local", Levels = "levels" }
);

label_enum!(
    /// How well a container's demand is known, from the best evidence to the weakest.
    DemandEvidence {
        /// It ran freely, so its usage was its demand.
        Measured = "measured",
        /// It was held back, and the kernel's counters say by how much.
        Inferred = "inferred",
        /// It may have been held back by more than the counters show.
        Hidden = "hidden",
    }
);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub node: String,
    /// Unix time of the sample.
    pub timestamp_seconds: f64,
    pub node_cpu_cores: Option<f64>,
    pub node_cpu_idle_seconds: Option<f64>,
    pub node_cpu_steal_seconds: Option<f64>,
    /// Absent when the agent watches no cluster.
    pub pod_watch_up: Option<bool>,
    pub errors: BTreeMap<ErrorReason, u64>,
    pub containers: Vec<Container>,
    #[serde(rename = "stays")]
    pub parts: Vec<RunPart>,
}

/// One observation of a driver or executor. Unknown values are `None`, never zero.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Container {
    pub observation: String,
    #[serde(flatten)]
    pub workload: Arc<Workload>,
    pub limit_source: LimitSource,
    pub start_time_seconds: Option<f64>,
    /// Set once the container has ended and only lingers.
    pub end_time_seconds: Option<f64>,
    /// Absent once the container has ended, and when this sample could not be read.
    pub current: Option<Current>,
    pub evidence: Option<Evidence>,
    pub counters: Counters,
    pub estimates: Estimates,
    pub thread_cpu_seconds: BTreeMap<ThreadKind, f64>,
    pub collector: Option<Collector>,
}

/// What holds for a container now.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Current {
    /// The smallest limit on the way to the root; absent when unbounded.
    pub limit_cores: Option<f64>,
    pub period_seconds: Option<f64>,
    pub burst_allowance_seconds: Option<f64>,
    pub shares: Option<u64>,
    pub weight: Option<u64>,
    /// Mean over the last minute.
    pub usage_cores: Option<f64>,
    /// Observed time over observed time less the limit delay, over the last minute.
    pub slowdown_ratio: Option<f64>,
}

/// What the kernel offers to the estimates.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub throttle_source: ThrottleSource,
    pub pressure: bool,
    /// Whether its threads' waits have been read.
    #[serde(default)]
    pub threads: bool,
    /// Absent until the first estimate.
    pub demand: Option<DemandEvidence>,
}

/// The kernel's counters.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub usage_seconds: Option<f64>,
    pub periods: Option<u64>,
    pub throttled_periods: Option<u64>,
    pub throttled_seconds: Option<f64>,
    pub cgroup_throttled_seconds: BTreeMap<Level, f64>,
    pub pressure_some_seconds: Option<f64>,
    pub pressure_full_seconds: Option<f64>,
}

/// Totals since the observation began.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimates {
    pub observed_seconds: f64,
    pub limit_delay_seconds: Option<f64>,
    /// The agent has neither the threads nor PSI, so work that waits for I/O lost less.
    #[serde(default)]
    pub limit_delay_is_upper_bound: bool,
    pub contention_delay_seconds: Option<f64>,
    /// The limit delay that would remain at each of [`LIMIT_FACTORS`].
    pub whatif_delay_seconds: Option<[f64; 3]>,
    pub capped_delay_seconds: Option<f64>,
    pub recommended_limit_cores: Option<f64>,
    pub least_request_cores: Option<f64>,
}

impl Counters {
    /// The figure that the usual throttling alert uses.
    pub fn throttled_period_ratio(&self) -> Option<f64> {
        Some(self.throttled_periods? as f64 / self.periods.filter(|&periods| periods > 0)? as f64)
    }
}
