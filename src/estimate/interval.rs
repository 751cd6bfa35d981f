//! What is known of one container between two samples.

use super::critical_path::CriticalPath;
use super::{Time, WorkSpan};
use crate::model::ThreadRole;

/// Slices up to this long show the freezes within a period, and leave threads no time to dilute PSI by moving.
const SHORT_SLICE_SECONDS: f64 = 0.05;

/// The kubelet, the runtime and the like use about this much of any node, and are no neighbours.
const NODE_OWN_CORES: f64 = 0.1;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Interval {
    pub seconds: f64,
    /// CPU time used.
    pub usage_seconds: f64,
    /// The CPUs that the container may run on.
    pub cpus: f64,
    /// How many tasks Spark runs in it at most.
    pub most_slots: Option<f64>,
    pub throttling: Option<Throttling>,
    /// PSI `full`: the time in which a CPU had the container's work and ran none of it, as a mean over CPUs.
    pub stalled_seconds: Option<f64>,
    /// PSI `some` less `full`: the time in which one of its threads ran while another queued for the same CPU.
    pub doubled_up_seconds: f64,
    /// One entry for each thread that ran, where those were read.
    pub threads: Vec<ThreadSeconds>,
    /// The interval in finer parts, where those were measured.
    pub slices: Vec<WorkSpan>,
    pub node: Option<NodeLoad>,
    pub own_run: OwnRun,
    /// The cores that it would have got if all its run's containers on the node had had no limit.
    pub available_cores: Option<f64>,
}

/// What the other containers of its run used on the node.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct OwnRun {
    pub cores: f64,
    /// The part of that which was held back as much as this container was.
    pub waiting_cores: f64,
}

/// The periods of an interval in which the quota ran out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Throttling {
    pub period_seconds: f64,
    /// Their total length.
    pub length_seconds: f64,
    /// The CPU time that the container used in them.
    pub cpu_seconds: f64,
    /// Bounds on the throttled time, summed over CPUs. They are equal where the kernel has `cpu.stat.local`.
    pub min_throttled_cpu_seconds: f64,
    pub max_throttled_cpu_seconds: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ThreadSeconds {
    pub role: Option<ThreadRole>,
    pub time: Time,
}

/// The wall time in which the work was ready and stood still, by the best evidence that there is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Wait {
    /// This includes the time behind the container's own threads.
    Threads(CriticalPath),
    Pressure {
        seconds: f64,
    },
}

impl Wait {
    pub fn best(path: Option<CriticalPath>, stalled_seconds: Option<f64>) -> Option<Self> {
        let by_pressure = stalled_seconds.map(|seconds| Self::Pressure { seconds });
        path.filter(|path| path.is_named || by_pressure.is_none()).map(Self::Threads).or(by_pressure)
    }

    pub fn seconds(self) -> f64 {
        match self {
            Self::Threads(path) => path.time.queued,
            Self::Pressure { seconds } => seconds,
        }
    }
}

/// The whole node's means over the interval.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct NodeLoad {
    pub busy_cores: f64,
    pub idle_cores: f64,
    /// Of the CPU time that the node asked its hypervisor for, the share that it did not get.
    pub steal_share: f64,
}

impl Throttling {
    /// Threads on P CPUs use up the quota and are frozen for the rest of a period, which the kernel counts P times.
    pub(super) fn occupied_cpus(&self, throttled_cpu_seconds: f64, cpus: f64) -> f64 {
        ((throttled_cpu_seconds + self.cpu_seconds) / self.length_seconds).clamp(1.0, cpus)
    }

    /// This holds for threads that are always busy. Any that wake up during a freeze make it seem longer.
    pub(super) fn frozen_seconds(&self, throttled_cpu_seconds: f64, cpus: f64) -> f64 {
        throttled_cpu_seconds / self.occupied_cpus(throttled_cpu_seconds, cpus)
    }
}

impl Interval {
    pub fn usage_cores(&self) -> f64 {
        self.usage_seconds / self.seconds
    }

    /// Its throttling, if the quota ran out at all.
    pub fn throttled(&self) -> Option<Throttling> {
        self.throttling.filter(|throttling| throttling.length_seconds > 0.0)
    }

    pub(super) fn usable_cpus(&self) -> f64 {
        self.cpus.max(1.0)
    }

    pub(super) fn has_short_slices(&self) -> bool {
        self.slices.len() as f64 * SHORT_SLICE_SECONDS > self.seconds.max(SHORT_SLICE_SECONDS)
    }

    /// What others than its run used of its CPUs. They are taken to have filled those outside its cpuset first.
    pub(super) fn neighbours_cores(&self) -> Option<f64> {
        let node = self.node?;
        let out_of_reach = ((node.busy_cores + node.idle_cores - self.cpus).round() - self.own_run.cores).max(0.0);
        Some((node.busy_cores - self.usage_cores() - self.own_run.cores - out_of_reach - NODE_OWN_CORES).max(0.0))
    }
}
