//! What the whole node did between two samples, and what it could have given each run.

use std::collections::{BTreeMap, HashMap};

use super::interval::seconds;
use crate::estimate::{self, Cap, FreedContainer, GroupUsage, Interval, NodeLoad, OwnRun, Shares};
use crate::math::ratio;
use crate::model::{GroupId, NodeReading, Role, Sample, Workload};

/// The node's counters in one sample.
pub struct NodeTotals {
    clock: f64,
    node: NodeReading,
    usage_ns: HashMap<GroupId, u64>,
}

pub struct NodeInterval {
    pub load: NodeLoad,
    shares: Shares,
}

/// One container's interval, with whose it is.
pub struct ContainerInterval<'a> {
    pub workload: &'a Workload,
    pub group: Option<GroupId>,
    pub cap: Option<Cap>,
    pub interval: &'a mut Interval,
}

impl NodeTotals {
    pub fn from_sample(sample: &Sample) -> Option<Self> {
        let usage_ns = sample.competitors.iter().map(|competitor| (competitor.group, competitor.usage_ns)).collect();
        Some(Self { clock: sample.clock, node: sample.node?, usage_ns })
    }

    pub fn until(&self, sample: &Sample) -> Option<NodeInterval> {
        let node = sample.node.filter(|node| node.cpus > 0)?;
        let elapsed_seconds =
            Some(sample.clock - self.clock).filter(|seconds| seconds.is_normal() && *seconds > 0.0)?;
        let cpus = f64::from(node.cpus);
        let idle_cores = ((node.idle_seconds - self.node.idle_seconds) / elapsed_seconds).clamp(0.0, cpus);
        let steal_seconds = node.steal_seconds.zip(self.node.steal_seconds).map_or(0.0, |(now, before)| now - before);
        let steal_cores = (steal_seconds / elapsed_seconds).clamp(0.0, cpus - idle_cores);
        let steal_share = if steal_cores > 0.0 { steal_cores / (cpus - idle_cores) } else { 0.0 };
        // Weights are not read while all is idle. Without what the neighbours used, they would seem to want nothing.
        let competitors = if self.usage_ns.is_empty() { &[] } else { &sample.competitors[..] };
        let usages = competitors.iter().map(|competitor| {
            // What a group used before its first reading counts as its parent's own.
            let earlier_ns = self.usage_ns.get(&competitor.group).unwrap_or(&competitor.usage_ns);
            let cores = seconds(competitor.usage_ns.saturating_sub(*earlier_ns)) / elapsed_seconds;
            GroupUsage { group: competitor.group, parent: competitor.parent, weight: competitor.weight, cores }
        });
        // The hypervisor would take the same share of the idle cores, were they put to work.
        let shares = Shares::new(cpus * (1.0 - steal_share), idle_cores * (1.0 - steal_share), usages);
        let load = NodeLoad { busy_cores: cpus - idle_cores - steal_cores, idle_cores, steal_share };
        Some(NodeInterval { load, shares })
    }
}

impl NodeInterval {
    /// Fills in what the rest of each container's run used, and the cores available to each throttled container. A
    /// limit is set for a role, so lifting it frees all of a run's executors on the node at once, and they then share
    /// what was idle.
    pub fn share_out<'a>(&self, containers: impl Iterator<Item = ContainerInterval<'a>>) {
        let mut by_run: BTreeMap<&str, Vec<(f64, ContainerInterval)>> = BTreeMap::new();
        for container in containers {
            let wanted_cores = estimate::wanted_cores(container.interval);
            by_run.entry(&container.workload.application_run).or_default().push((wanted_cores, container));
        }
        by_run.values_mut().for_each(|containers| add_own_run(containers));
        let mut by_role: BTreeMap<(&str, Role), Vec<(f64, ContainerInterval)>> = BTreeMap::new();
        for each in by_run.into_values().flatten().filter(|(_, container)| container.interval.throttled().is_some()) {
            let Workload { application_run, role, .. } = each.1.workload;
            by_role.entry((application_run, *role)).or_default().push(each);
        }
        for containers in by_role.into_values() {
            let freed = containers.iter().map(|&(wanted_cores, ref container)| FreedContainer {
                group: container.group,
                cap: container.cap,
                used_cores: container.interval.usage_cores(),
                wanted_cores,
            });
            let available = self.shares.available_together(&freed.collect::<Vec<_>>());
            for ((_, container), cores) in containers.into_iter().zip(available) {
                container.interval.available_cores = Some(cores);
            }
        }
    }
}

/// Takes one run's containers, each with the cores that it wanted.
fn add_own_run(containers: &mut [(f64, ContainerInterval)]) {
    let used_and_held_back = |(wanted_cores, container): &(f64, ContainerInterval)| {
        let cores = container.interval.usage_cores();
        (cores, ratio(cores, *wanted_cores).map_or(0.0, |share| (1.0 - share).max(0.0)))
    };
    let all: Vec<_> = containers.iter().map(used_and_held_back).collect();
    let all_cores: f64 = all.iter().map(|(cores, _)| cores).sum();
    let all_held_back_cores: f64 = all.iter().map(|(cores, share)| cores * share).sum();
    for ((_, container), (own_cores, own_share)) in containers.iter_mut().zip(all) {
        let cores = (all_cores - own_cores).max(0.0);
        let waiting_cores = ratio(all_held_back_cores - own_cores * own_share, own_share).unwrap_or(cores);
        container.interval.own_run = OwnRun { cores, waiting_cores: waiting_cores.max(0.0).min(cores) };
    }
}
