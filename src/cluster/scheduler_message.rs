//! Reduces a scheduler's list of complaints to the one that matters.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::WaitReason;
use crate::model::WaitReason::*;

/// Lowercase phrases of kube-scheduler, YuniKorn and Karpenter, in tiers. The first tier that occurs decides:
/// nearly every cluster has nodes that are not meant for the pod, so their taints and labels
/// matter only when no suitable node is merely full.
const TIERS: &[&[(&str, WaitReason)]] = &[
    &[
        ("does not fit in queue", QueueQuota),
        ("user quota", QueueQuota),
        ("queue quota", QueueQuota),
        ("exceed limits for", QueueQuota),
    ],
    &[("insufficient cpu", InsufficientCpu), ("insufficient memory", InsufficientMemory)],
    &[("persistentvolume", Volume), ("persistent volume", Volume), (" volume ", Volume), ("free storage", Volume)],
    &[("insufficient ", Other), ("too many pods", Other), ("free ports", Other), ("no instance type", Other)],
    &[
        ("taint", Taint),
        ("did not tolerate", Taint),
        ("were unschedulable", Taint),
        ("affinity", Affinity),
        ("node selector", Affinity),
        ("topology", Affinity),
        ("incompatible requirements", Affinity),
    ],
];

/// Within a tier, the complaint about the most nodes wins.
pub fn main_complaint(message: &str) -> WaitReason {
    let message = message.to_lowercase();
    // The rest is about evicting other pods, and repeats the complaints with other counts.
    let message = message.split("preemption:").next().unwrap_or_default();
    let mut nodes = BTreeMap::<_, u64>::new();
    for clause in message.split([',', ';']) {
        if let Some(complaint) = complaint(clause) {
            let total = nodes.entry(complaint).or_default();
            *total = total.saturating_add(node_count(clause));
        }
    }
    let main = nodes.into_iter().min_by_key(|((tier, _), count)| (*tier, Reverse(*count)));
    main.map_or(Other, |((_, reason), _)| reason)
}

fn complaint(clause: &str) -> Option<(usize, WaitReason)> {
    // Names chosen by users follow a brace or stand in quotes, and may contain any phrase.
    let words: String = clause.split('{').next()?.split('"').step_by(2).collect();
    TIERS.iter().enumerate().find_map(|(tier, phrases)| {
        phrases.iter().find(|(phrase, _)| words.contains(phrase)).map(|(_, reason)| (tier, *reason))
    })
}

/// `3 Insufficient cpu` from kube-scheduler, `Insufficient cpu (3x)` from YuniKorn.
fn node_count(clause: &str) -> u64 {
    // Nobody meant executors to run there.
    if clause.contains("node-role.kubernetes.io/") {
        return 0;
    }
    let mut words = clause.split_whitespace();
    words.find_map(|word| word.trim_start_matches('(').trim_end_matches("x)").parse().ok()).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_nodes(complaints: &str) -> WaitReason {
        main_complaint(&format!("0/9 nodes are available: {complaints}. preemption: 9 Insufficient memory."))
    }

    #[test]
    fn each_complaint_of_kube_scheduler_has_a_reason() {
        for (complaint, reason) in [
            ("9 Insufficient cpu", InsufficientCpu),
            ("9 Insufficient memory", InsufficientMemory),
            ("9 Insufficient nvidia.com/gpu", Other),
            ("9 node(s) had untolerated taint {insufficient cpu: x}", Taint),
            ("9 node(s) had taint {a: b}, that the pod didn't tolerate", Taint),
            ("9 node(s) were unschedulable", Taint),
            ("9 node(s) didn't match Pod's node affinity/selector", Affinity),
            ("9 node(s) didn't match pod anti-affinity rules", Affinity),
            ("9 node(s) didn't match pod topology spread constraints", Affinity),
            ("9 node(s) had volume node affinity conflict", Volume),
            ("9 node(s) didn't match PersistentVolume's node affinity", Volume),
            ("9 node(s) exceed max volume count", Volume),
            ("pod has unbound immediate PersistentVolumeClaims", Volume),
            ("persistentvolumeclaim \"data\" not found", Volume),
            ("something new", Other),
        ] {
            assert_eq!(of_nodes(complaint), reason, "{complaint}");
        }
    }

    #[test]
    fn full_nodes_outweigh_unsuitable_ones() {
        assert_eq!(of_nodes("1 Insufficient cpu, 8 node(s) had untolerated taint(s)"), InsufficientCpu);
        assert_eq!(of_nodes("1 Too many pods, 8 node(s) had untolerated taint(s)"), Other);
    }

    #[test]
    fn the_complaint_about_more_nodes_wins() {
        assert_eq!(of_nodes("2 Insufficient cpu, 7 Insufficient memory"), InsufficientMemory);
        assert_eq!(of_nodes("7 Insufficient cpu, 7 Insufficient memory"), InsufficientCpu);
        let yunikorn = "Unschedulable request 'a': node(s) didn't match node selector (5x); node(s) had taints (2x); ";
        assert_eq!(main_complaint(yunikorn), Affinity);
    }

    #[test]
    fn control_plane_taints_count_only_alone() {
        let control_plane = "3 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }";
        assert_eq!(of_nodes(control_plane), Taint);
        assert_eq!(of_nodes(&format!("{control_plane}, 1 node(s) didn't match node selector")), Affinity);
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn only_a_quota_is_read_as_one(message in "([0-9]{1,22}|[ ,;{'\"İ]|taint|Insufficient cpu|\\(|x\\)){0,30}") {
            proptest::prop_assert_ne!(main_complaint(&message), QueueQuota);
        }
    }
}
