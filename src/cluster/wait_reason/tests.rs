use super::*;
use crate::model::WaitReason::*;

type ReasonAndMessage = (&'static str, &'static str);

const QUEUE_FULL: ReasonAndMessage =
    ("Informational", "Request 'a' does not fit in queue 'root.etl' (requested map[vcore:1000])");
const QUEUE_FREE: ReasonAndMessage = ("Informational", "Request 'a' has become schedulable in queue 'root.etl'");
const POOL_FULL: ReasonAndMessage =
    ("FailedScheduling", "Failed to schedule pod, all instance types exceed limits for nodepool");
const NOMINATED: ReasonAndMessage = ("Nominated", "Pod should schedule on: nodeclaim/default-1");

fn refused(reason: &str, message: &str) -> Pod {
    Pod { scheduling: Scheduling::Refused { reason: reason.into(), message: message.into() }, ..Pod::default() }
}

fn bound(waiting: &str) -> Pod {
    Pod { scheduling: Scheduling::Bound { at: None }, waiting_reasons: vec![waiting.into()], ..Pod::default() }
}

/// The events happen in the order given, within one second, and are stored in the reverse.
fn reason(pod: &Pod, events: &[ReasonAndMessage]) -> WaitReason {
    let events = events.iter().enumerate().rev().map(|(sequence, (reason, message))| PodEvent {
        reason: (*reason).into(),
        message: (*message).into(),
        sequence: sequence as u64,
        ..PodEvent::default()
    });
    let hints: Vec<_> = events.filter_map(Hint::from_event).map(Arc::new).collect();
    WaitExplainer::new(&hints).reason(pod)
}

#[test]
fn a_pod_without_a_verdict_is_not_yet_tried() {
    let chatter = [("Scheduling", "spark/a is queued and waiting for allocation"), ("Informational", "hello")];
    assert_eq!(reason(&Pod::default(), &chatter), NotYetTried);
    assert_eq!(reason(&refused("SchedulingGated", ""), &[]), NotYetTried);
}

#[test]
fn a_pod_that_kueue_holds_back_waits_for_quota() {
    let labels = [("kueue.x-k8s.io/queue-name", "etl")].into_iter().collect();
    assert_eq!(reason(&Pod { labels, ..refused("SchedulingGated", "") }, &[]), QueueQuota);
}

#[test]
fn yunikorn_quotas_come_and_go() {
    let skipped = refused("SchedulingSkipped", "");
    assert_eq!(reason(&skipped, &[]), QueueQuota);
    assert_eq!(reason(&skipped, &[QUEUE_FULL, QUEUE_FREE]), Other);
    assert_eq!(reason(&Pod::default(), &[QUEUE_FREE, QUEUE_FULL]), QueueQuota);
    assert_eq!(
        reason(&Pod::default(), &[("Informational", "Request 'a' exceeds the available user quota")]),
        QueueQuota
    );
}

#[test]
fn yunikorn_events_explain_its_vague_condition() {
    let pod = refused("Unschedulable", "request is waiting for cluster resources become available");
    assert_eq!(reason(&pod, &[]), Other);
    assert_eq!(reason(&pod, &[("Informational", "Unschedulable request 'a': node(s) had taints (5x); ")]), Taint);
    assert_eq!(reason(&Pod::default(), &[("TaskRejected", "Task spark/a is rejected by the scheduler")]), Other);
}

#[test]
fn karpenter_overrides_the_scheduler_only_with_a_full_pool() {
    let pod = refused("Unschedulable", "0/3 nodes are available: 3 Insufficient cpu.");
    assert_eq!(reason(&pod, &[POOL_FULL]), QueueQuota);
    assert_eq!(reason(&pod, &[POOL_FULL, NOMINATED]), InsufficientCpu);
    let other_pool = ("FailedScheduling", "Failed to schedule pod, did not tolerate gpu=true:NoSchedule");
    assert_eq!(reason(&pod, &[other_pool]), InsufficientCpu);
    assert_eq!(reason(&refused("Unschedulable", "no nodes available to schedule pods"), &[other_pool]), Taint);
}

#[test]
fn once_a_pod_has_a_node_only_the_kubelet_matters() {
    let creating = bound("ContainerCreating");
    assert_eq!(reason(&creating, &[POOL_FULL]), Other);
    assert_eq!(reason(&creating, &[("FailedMount", "")]), Volume);
    assert_eq!(reason(&creating, &[("FailedMount", ""), ("Pulling", "")]), ImagePull);
    assert_eq!(reason(&creating, &[("Pulling", ""), ("Pulled", "")]), Other);
    assert_eq!(reason(&bound("ImagePullBackOff"), &[("FailedMount", "")]), ImagePull);
}

#[test]
fn events_about_other_pods_are_ignored() {
    assert_eq!(reason(&Pod { uid: "another".into(), ..Pod::default() }, &[QUEUE_FULL]), NotYetTried);
}
