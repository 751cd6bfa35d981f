//! What the scheduler would give a cgroup that took all it could, beside the neighbours that it has.

use std::collections::HashMap;

use crate::model::GroupId;

/// `cpu.weight` reads 0 for an idle-class group, which still gets a sliver.
const SMALLEST_WEIGHT: f64 = 0.002;
/// A bound on the climb to the root, which a damaged recording could make endless.
const MAX_DEPTH: usize = 64;

/// What a cgroup used in an interval. Neighbours are assumed to want no more than that.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GroupUsage {
    pub group: GroupId,
    pub parent: Option<GroupId>,
    pub weight: f64,
    pub cores: f64,
}

struct Sibling {
    group: Option<GroupId>,
    weight: f64,
    cores: f64,
}

pub struct Shares {
    cpus: f64,
    idle_cores: f64,
    usages: HashMap<GroupId, GroupUsage>,
    /// By parent, with those that want least for their weight first.
    families: HashMap<Option<GroupId>, Vec<Sibling>>,
}

impl Shares {
    pub fn new(cpus: f64, idle_cores: f64, usages: impl IntoIterator<Item = GroupUsage>) -> Self {
        let floored =
            |usage: GroupUsage| (usage.group, GroupUsage { weight: usage.weight.max(SMALLEST_WEIGHT), ..usage });
        let mut families: HashMap<_, Vec<Sibling>> = HashMap::new();
        let usages = usages.into_iter().map(floored).inspect(|&(_, GroupUsage { group, parent, weight, cores })| {
            families.entry(parent).or_default().push(Sibling { group: Some(group), weight, cores });
        });
        let usages: HashMap<_, _> = usages.collect();
        for (parent, members) in &mut families {
            let total = match parent {
                Some(parent) => usages.get(parent).map_or(0.0, |usage| usage.cores),
                None => cpus - idle_cores,
            };
            // What no listed child used went to threads in the parent itself, each of default weight.
            let cores = total - members.iter().map(|member| member.cores).sum::<f64>();
            if cores > 0.0 {
                members.push(Sibling { group: None, weight: cores.ceil(), cores });
            }
            members.sort_by(|a, b| (a.cores / a.weight).total_cmp(&(b.cores / b.weight)));
        }
        Self { cpus, idle_cores, usages, families }
    }

    /// The cores available to a container that used `cores`: what was idle, or its weighted share if more.
    pub fn available(&self, group: Option<GroupId>, cores: f64) -> f64 {
        let fair = group.and_then(|group| self.fair_share(group, 0)).unwrap_or(0.0);
        fair.max(cores + self.idle_cores).min(self.cpus)
    }

    fn fair_share(&self, group: GroupId, depth: usize) -> Option<f64> {
        let own = self.usages.get(&group).filter(|_| depth < MAX_DEPTH)?;
        let mut left = own.parent.map_or(Some(self.cpus), |parent| self.fair_share(parent, depth + 1))?;
        let siblings = || self.families[&own.parent].iter().filter(|member| member.group != Some(group));
        let mut weights = own.weight + siblings().map(|sibling| sibling.weight).sum::<f64>();
        // Those that want less than their share get what they want; the rest is split by weight.
        for sibling in siblings() {
            if sibling.cores * weights > left * sibling.weight {
                break;
            }
            left -= sibling.cores;
            weights -= sibling.weight;
        }
        Some(left * own.weight / weights.max(own.weight))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
