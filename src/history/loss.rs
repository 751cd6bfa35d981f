//! The wall time that a run lost. deploy/prometheus/README.md explains how its nodes are combined.

use serde::Serialize;

use crate::model::{DelayKind, DelaySeconds, Role};

/// Which series a loss was read from. It is shown, and decides nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LossSource {
    #[default]
    RunCounters,
    RecordingRules,
    ContainerTotals,
}

/// The driver's part is what it lost while the executors waited for it, so the two parts add up.
#[derive(Debug, Clone, Copy, Default)]
pub struct RunLoss {
    pub by_driver: DelaySeconds,
    pub by_executors: DelaySeconds,
    pub source: LossSource,
}

impl RunLoss {
    pub fn due_to(&self, role: Role) -> DelaySeconds {
        match role {
            Role::Driver => self.by_driver,
            Role::Executor => self.by_executors,
        }
    }

    pub fn add(&mut self, role: Role, kind: DelayKind, seconds: f64) {
        let delays = match role {
            Role::Driver => &mut self.by_driver,
            Role::Executor => &mut self.by_executors,
        };
        *delays.get_mut(kind).get_or_insert(0.0) += seconds;
    }

    pub fn total(&self) -> DelaySeconds {
        let mut total = self.by_driver.plus(&self.by_executors);
        // If no executor's node can measure contention, the driver's part would pass for the whole.
        if self.by_executors.limit.is_some() && self.by_executors.contention.is_none() {
            total.contention = None;
        }
        total
    }

    pub fn role_that_lost_most(&self, kind: DelayKind) -> Role {
        if self.by_driver.get(kind) > self.by_executors.get(kind) { Role::Driver } else { Role::Executor }
    }
}
