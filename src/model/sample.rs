//! Raw readings, in the kernel's units. Recordings store these as they are, so a field may be added
//! with a default but never renamed or removed.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ErrorReason, Level, ThreadTime, ThreadUsage, Workload};

/// A cgroup's inode number: a cgroup that comes back under the same name has a new one.
pub type GroupId = u64;

/// A clock, and a container's usage in nanoseconds at that moment.
pub type UsageAt = (f64, u64);

/// One sweep over the node.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// Monotonic seconds since the agent started.
    pub clock: f64,
    pub unix_time: f64,
    pub node: Option<NodeReading>,
    /// The workloads that are new or have changed since the previous sample.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workloads: Vec<Arc<Workload>>,
    /// Every live container. One that is no longer listed has ended.
    pub readings: Vec<Reading>,
    /// The containers' cgroups, their ancestors, and the siblings of those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub competitors: Vec<Competitor>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pod_watch_up: Option<bool>,
    /// The CPU that the node can allocate, less what its DaemonSets and static pods request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_room_cores: Option<f64>,
    /// Totals since the agent started.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub errors: BTreeMap<ErrorReason, u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct NodeReading {
    pub cpus: u32,
    /// Summed over CPUs, waiting for I/O included.
    pub idle_seconds: f64,
    /// Time in which a virtual CPU had work and its host ran something else, summed over CPUs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steal_seconds: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub container_id: Arc<str>,
    /// Absent when a file could not be read.
    pub cpu: Option<CpuReading>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CpuReading {
    /// The container's own cgroup; absent for processes in a cgroup that others use too.
    pub group: Option<GroupId>,
    pub usage_ns: u64,
    pub weight: Option<Weight>,
    /// The size of the cpuset.
    pub cpus: Option<u32>,
    /// From `cpu.stat.local`, which counts throttling by ancestors too.
    pub local_throttled_ns: Option<u64>,
    pub pressure: Option<Pressure>,
    /// Innermost first. Ancestors that never had a quota are left out.
    pub levels: Vec<Bandwidth>,
    /// Its cgroup is out of sight, so empty `levels` do not mean that it is unbounded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub limits_unknown: bool,
    /// Usage at moments since the previous sample, to show short bursts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slices: Vec<UsageAt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threads: Option<ThreadUsage>,
    /// What each thread that ran did since the previous sample.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub thread_times: Vec<ThreadTime>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Weight {
    /// cgroup v1's `cpu.shares`.
    Shares(u64),
    /// cgroup v2's `cpu.weight`.
    Weight(u64),
}

impl Weight {
    /// As a multiple of the default, which is also the weight of one ordinary thread.
    pub fn relative(self) -> f64 {
        match self {
            Self::Shares(shares) => shares as f64 / 1024.0,
            Self::Weight(weight) => weight as f64 / 100.0,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pressure {
    pub some_us: u64,
    /// Linux 5.13 and later.
    pub full_us: Option<u64>,
}

/// One cgroup's quota, and the throttling that this quota alone caused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bandwidth {
    pub group: GroupId,
    pub level: Level,
    /// Absent when unlimited.
    pub quota_us: Option<u64>,
    pub period_us: u64,
    pub burst_us: Option<u64>,
    /// Zero where nothing accounts for it.
    pub usage_ns: u64,
    pub nr_periods: u64,
    pub nr_throttled: u64,
    pub throttled_ns: u64,
    /// CPU time used beyond the quota, out of the burst allowance.
    pub burst_ns: u64,
}

impl Bandwidth {
    pub fn limit_cores(&self) -> Option<f64> {
        self.quota_us.filter(|_| self.period_us > 0).map(|quota| quota as f64 / self.period_us as f64)
    }
}

impl CpuReading {
    /// The level with the smallest limit; of equals, the innermost.
    pub fn binding_level(&self) -> Option<&Bandwidth> {
        let limited = self.levels.iter().filter_map(|level| Some((level.limit_cores()?, level)));
        limited.min_by(|(cores, _), (other_cores, _)| cores.total_cmp(other_cores)).map(|(_, level)| level)
    }
}

/// A cgroup that shares its parent's CPU time with its siblings.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Competitor {
    pub group: GroupId,
    /// Absent directly below the root.
    pub parent: Option<GroupId>,
    /// See [`Weight::relative`].
    pub weight: f64,
    pub usage_ns: u64,
}

/// A measured run of `compare`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MeasuredRun {
    /// The workload under which it was sampled.
    pub container_id: String,
    pub round: u32,
    pub limit_cores: Option<f64>,
    pub wall_seconds: f64,
    /// With `--executors`, the workloads of the second and later copies of the command.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_container_ids: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disturbance: Option<Disturbance>,
}

/// What else took CPU time during a measured run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Disturbance {
    /// Of the CPU time that the machine asked its host for.
    pub steal_share: f64,
    /// Of all the machine's CPU time.
    pub other_load_share: f64,
}

/// The agent's own use of resources.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ProcessUsage {
    pub cpu_seconds: f64,
    pub resident_bytes: u64,
    pub virtual_bytes: u64,
    pub threads: u64,
    pub open_fds: u64,
    pub max_fds: Option<u64>,
    pub start_time_seconds: f64,
}
