//! What the scheduler would give a cgroup that took all it could, beside the neighbours that it has.

use std::collections::HashMap;

use crate::model::GroupId;

/// `cpu.weight` reads 0 for an idle-class group, which still gets a sliver.
const SMALLEST_WEIGHT: f64 = 0.002;
/// A bound on the climb to the root, which a damaged recording could make endless.
const MAX_DEPTH: usize = 64;

/// What a cgroup used in an interval. Other runs are assumed to want no more than that.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GroupUsage {
    pub group: GroupId,
    pub parent: Option<GroupId>,
    pub weight: f64,
    pub cores: f64,
}

/// One of the containers whose limits are lifted together.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FreedContainer {
    pub group: Option<GroupId>,
    pub used_cores: f64,
    pub wanted_cores: f64,
    /// An ancestor's limit that would still hold.
    pub cap: Option<Cap>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cap {
    pub group: GroupId,
    pub cores: f64,
}

impl FreedContainer {
    fn extra_cores(&self) -> f64 {
        (self.wanted_cores - self.used_cores).max(0.0)
    }
}

#[derive(Clone, Copy)]
struct Sibling {
    /// Absent for the threads that run in the parent itself.
    group: Option<GroupId>,
    weight: f64,
    cores: f64,
}

pub struct Shares {
    cpus: f64,
    idle_cores: f64,
    usages: HashMap<GroupId, GroupUsage>,
    /// By parent.
    children: HashMap<Option<GroupId>, Vec<Sibling>>,
}

impl Shares {
    pub fn new(cpus: f64, idle_cores: f64, groups: impl IntoIterator<Item = GroupUsage>) -> Self {
        let mut usages = HashMap::new();
        let mut children: HashMap<Option<GroupId>, Vec<Sibling>> = HashMap::new();
        for usage in groups {
            let weight = usage.weight.max(SMALLEST_WEIGHT);
            children.entry(usage.parent).or_default().push(Sibling {
                group: Some(usage.group),
                weight,
                cores: usage.cores,
            });
            usages.insert(usage.group, GroupUsage { weight, ..usage });
        }
        for (parent, siblings) in &mut children {
            let parent_cores = match parent {
                Some(parent) => usages.get(parent).map_or(0.0, |usage| usage.cores),
                None => cpus - idle_cores,
            };
            // What no listed child used went to threads in the parent itself, each of default weight.
            let cores = parent_cores - siblings.iter().map(|sibling| sibling.cores).sum::<f64>();
            if cores > 0.0 {
                siblings.push(Sibling { group: None, weight: cores.ceil(), cores });
            }
        }
        Self { cpus, idle_cores, usages, children }
    }

    /// The cores that each container could get if all of these lost their limits at once, and all others kept theirs.
    /// That is its usage and its part of the idle cores, or its share by weight if that is more.
    pub fn available_together(&self, freed: &[FreedContainer]) -> Vec<f64> {
        let mut extra_cores: HashMap<GroupId, f64> = HashMap::new();
        for container in freed {
            let way_to_root = std::iter::successors(container.group, |group| self.usages.get(group)?.parent);
            for group in way_to_root.take(MAX_DEPTH) {
                *extra_cores.entry(group).or_default() += container.extra_cores();
            }
        }
        let available = |(index, container): (usize, &FreedContainer)| {
            let peers = freed[..index].iter().chain(&freed[index + 1..]);
            let peers = peers.map(|peer| Sibling { group: peer.group, weight: 1.0, cores: peer.extra_cores() });
            let peers: Vec<Sibling> = peers.collect();
            let with_part_of =
                |spare_cores: f64| container.used_cores + greediest_share(spare_cores, 1.0, peers.clone());
            let by_weight = container.group.and_then(|group| self.share_by_weight(group, &extra_cores, 0));
            let under_cap = container.cap.map_or(self.cpus, |cap| with_part_of(self.spare_cores_under(cap, freed)));
            with_part_of(self.idle_cores).max(by_weight.unwrap_or(0.0)).min(under_cap).min(self.cpus)
        };
        freed.iter().enumerate().map(available).collect()
    }

    fn spare_cores_under(&self, cap: Cap, freed: &[FreedContainer]) -> f64 {
        let used_by_freed: f64 = freed.iter().map(|container| container.used_cores).sum();
        let used_cores = self.usages.get(&cap.group).map_or(0.0, |usage| usage.cores).max(used_by_freed);
        (cap.cores - used_cores).max(0.0)
    }

    fn share_by_weight(&self, group: GroupId, extra_cores: &HashMap<GroupId, f64>, depth: usize) -> Option<f64> {
        let own = self.usages.get(&group).filter(|_| depth < MAX_DEPTH)?;
        let parent_cores = match own.parent {
            Some(parent) => self.share_by_weight(parent, extra_cores, depth + 1)?,
            None => self.cpus,
        };
        let siblings = self.children[&own.parent].iter().filter(|sibling| sibling.group != Some(group));
        let siblings = siblings.map(|sibling| {
            let extra = sibling.group.and_then(|group| extra_cores.get(&group));
            Sibling { cores: sibling.cores + extra.unwrap_or(&0.0), ..*sibling }
        });
        Some(greediest_share(parent_cores, own.weight, siblings.collect()))
    }
}

/// What a group of this weight gets of `cores` if it takes all that it can. Siblings that want less than their share
/// get what they want, and the rest is split by weight.
fn greediest_share(mut cores: f64, weight: f64, mut siblings: Vec<Sibling>) -> f64 {
    siblings.sort_by(|a, b| (a.cores / a.weight).total_cmp(&(b.cores / b.weight)));
    let mut total_weight = weight + siblings.iter().map(|sibling| sibling.weight).sum::<f64>();
    for sibling in siblings {
        if sibling.cores * total_weight > cores * sibling.weight {
            break;
        }
        cores -= sibling.cores;
        total_weight -= sibling.weight;
    }
    cores * weight / total_weight.max(weight)
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Shares {
        fn available(&self, group: Option<GroupId>, used_cores: f64) -> f64 {
            self.available_together(&[FreedContainer { group, used_cores, wanted_cores: used_cores, cap: None }])[0]
        }
    }

    /// Three containers use 4 cores each of 16, and the first few of them are freed, wanting this much.
    fn freed_together(wanted: &[f64]) -> Vec<f64> {
        let shares = Shares::new(16.0, 4.0, [1, 2, 3].map(|group| usage(group, None, 1.0, 4.0)));
        let freed = wanted.iter().zip(1..).map(|(&wanted_cores, group)| FreedContainer {
            group: Some(group),
            used_cores: 4.0,
            wanted_cores,
            cap: None,
        });
        shares.available_together(&freed.collect::<Vec<_>>())
    }

    #[test]
    fn containers_that_are_freed_together_share_the_idle_cores() {
        assert_eq!(freed_together(&[8.0]), [8.0]);
        assert_eq!(freed_together(&[8.0, 8.0]), [6.0, 6.0]);
        assert_eq!(freed_together(&[8.0, 5.0])[0], 7.0, "a peer takes no more than it wants");
    }

    fn usage(group: GroupId, parent: Option<GroupId>, weight: f64, cores: f64) -> GroupUsage {
        GroupUsage { group, parent, weight, cores }
    }

    #[test]
    fn a_full_node_is_split_by_weight() {
        for (weight, expected) in [(1.0, 4.0), (3.0, 2.0), (1.0 / 7.0, 7.0)] {
            let shares = Shares::new(8.0, 0.0, [usage(1, None, 1.0, 1.0), usage(2, None, weight, 7.0)]);
            assert!((shares.available(Some(1), 1.0) - expected).abs() < 1e-9, "beside weight {weight}");
        }
    }

    #[test]
    fn a_modest_neighbour_keeps_what_it_uses_whatever_its_weight() {
        let shares = Shares::new(8.0, 6.0, [usage(1, None, 1.0, 1.0), usage(2, None, 100.0, 1.0)]);
        assert_eq!(shares.available(Some(1), 1.0), 7.0);
    }

    #[test]
    fn a_share_is_a_share_of_the_parents() {
        let top = [usage(1, None, 1.0, 8.0), usage(2, None, 1.0, 8.0)];
        let below = [usage(3, Some(1), 1.0, 1.0), usage(4, Some(1), 3.0, 7.0)];
        assert_eq!(Shares::new(16.0, 0.0, top.into_iter().chain(below)).available(Some(3), 1.0), 2.0);
    }

    #[test]
    fn without_weights_only_idle_time_counts() {
        assert_eq!(Shares::new(8.0, 0.5, []).available(None, 1.0), 1.5);
    }
}
