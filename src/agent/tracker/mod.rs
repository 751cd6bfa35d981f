//! Joins samples into a snapshot. It has no clock of its own, so a replay gives what the live run gave.

mod counters;
mod interval;
mod observation;
#[cfg(test)]
mod tests;
mod threads;
mod totals;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use observation::{NodeAtSample, Observation};

use crate::estimate::{GroupUsage, Shares};
use crate::model::{ErrorReason, GroupId, NodeReading, Sample, Snapshot};

pub struct Tracker {
    /// Sets this run of the agent apart from others that saw the same containers.
    run_id: String,
    linger_seconds: f64,
    observations: BTreeMap<Arc<str>, Observation>,
    observations_begun: u64,
    counter_resets: u64,
    previous: Option<NodeTotals>,
    /// The last snapshot, without its containers.
    summary: Snapshot,
}

struct NodeTotals {
    clock: f64,
    node: NodeReading,
    usage_ns: HashMap<GroupId, u64>,
}

impl Tracker {
    pub fn new(node: &str, run_id: &str, linger_seconds: f64) -> Self {
        Self {
            run_id: run_id.to_owned(),
            linger_seconds,
            observations: BTreeMap::new(),
            observations_begun: 0,
            counter_resets: 0,
            previous: None,
            summary: Snapshot { node: node.to_owned(), ..Snapshot::default() },
        }
    }

    pub fn observe(&mut self, sample: Sample) {
        let shares = self.shares(&sample);
        let node_cpus = sample.node.map(|node| f64::from(node.cpus));
        let moment =
            NodeAtSample { clock: sample.clock, unix_time: sample.unix_time, node_cpus, shares: shares.as_ref() };
        for workload in sample.workloads {
            if let Some(observation) = self.observations.get_mut(workload.container_id.as_str()) {
                observation.describe(&workload);
            } else {
                self.observations_begun += 1;
                let id = format!("{}{:02x}", self.run_id, self.observations_begun);
                self.observations
                    .insert(workload.container_id.as_str().into(), Observation::new(id, workload, &moment));
            }
        }
        for reading in sample.readings {
            if let Some(observation) = self.observations.get_mut(&reading.container_id) {
                self.counter_resets += u64::from(observation.observe(reading.cpu, &moment).is_err());
            }
        }
        self.observations.retain(|_, observation| observation.settle(&moment, self.linger_seconds));

        self.summary.timestamp_seconds = sample.unix_time;
        self.summary.node_cpu_cores = node_cpus;
        self.summary.node_cpu_idle_seconds = sample.node.map(|node| node.idle_seconds);
        self.summary.pod_watch_up = sample.pod_watch_up;
        self.summary.errors = sample.errors;
        self.summary.errors.insert(ErrorReason::CounterReset, self.counter_resets);
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            containers: self.observations.values().map(Observation::container).collect(),
            ..self.summary.clone()
        }
    }

    fn shares(&mut self, sample: &Sample) -> Option<Shares> {
        let node = sample.node?;
        let usage_ns = sample.competitors.iter().map(|competitor| (competitor.group, competitor.usage_ns)).collect();
        let before = self.previous.replace(NodeTotals { clock: sample.clock, node, usage_ns })?;
        let seconds = Some(sample.clock - before.clock).filter(|&seconds| seconds > 0.0)?;
        let usages = sample.competitors.iter().map(|competitor| {
            // What a group used before its first reading counts as its parent's own.
            let earlier = before.usage_ns.get(&competitor.group).unwrap_or(&competitor.usage_ns);
            let cores = interval::seconds(competitor.usage_ns.saturating_sub(*earlier)) / seconds;
            GroupUsage { group: competitor.group, parent: competitor.parent, weight: competitor.weight, cores }
        });
        let cpus = f64::from(node.cpus);
        Some(Shares::new(cpus, ((node.idle_seconds - before.node.idle_seconds) / seconds).clamp(0.0, cpus), usages))
    }
}
