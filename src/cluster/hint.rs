//! What one event says about a pod's wait.

use self::WaitStatus::{Blocked, Cleared};
use super::scheduler_message::main_complaint;
use crate::model::WaitReason::{AwaitingNode, ImagePull, QueueQuota, Queued, TooLarge, Volume};
use crate::model::{PodEvent, WaitReason};

/// How Karpenter says that no instance type is large enough, whatever else is wrong.
const NO_INSTANCE_TYPE_FITS: &[&str] = &[
    "no instance type has enough resources",
    "no instance type had enough resources",
    "or had enough resources",
    "had the required resources",
];

#[derive(Debug, PartialEq)]
pub struct Hint {
    /// A pod's UID, or the `NAMESPACE/NAME` of a group of pods.
    pub subject: String,
    pub source: EventSource,
    pub status: WaitStatus,
    /// The event's Unix time, and then its sequence number, which orders the events of one second.
    pub order: (f64, u64),
}

/// Only each one's latest word counts. A scheduler that keeps complaining must not drown out an autoscaler.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum EventSource {
    Scheduler,
    Autoscaler,
    /// Volcano, about all the pods of a job.
    GroupScheduler,
    Kubelet,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WaitStatus {
    Blocked(WaitReason),
    /// What it said earlier no longer holds.
    Cleared,
    /// The cluster autoscaler did not try some node groups, as they are at their maximum size.
    GroupsAtMaximum {
        is_every_group: bool,
        others_are_too_small: bool,
    },
}

impl Hint {
    /// `None` for an event that says nothing about a wait.
    pub fn from_event(event: PodEvent) -> Option<Self> {
        let (source, status) = match event.pod_group {
            Some(_) => (EventSource::GroupScheduler, about_group(&event.reason, &event.message)?),
            None => about_pod(&event.reason, &event.message)?,
        };
        let subject = event.pod_group.unwrap_or(event.pod_uid);
        Some(Self { subject, source, status, order: (event.at, event.sequence) })
    }
}

fn about_pod(reason: &str, message: &str) -> Option<(EventSource, WaitStatus)> {
    let says = |phrase| message.contains(phrase);
    Some(match reason {
        // Karpenter and the cluster autoscaler.
        "Nominated" | "TriggeredScaleUp" => (EventSource::Autoscaler, Blocked(AwaitingNode)),
        "FailedScheduling" if says("Failed to schedule pod") || says("no instance type") || says("nodepool") => {
            (EventSource::Autoscaler, Blocked(karpenters_complaint(message)))
        }
        "NotTriggerScaleUp" => (EventSource::Autoscaler, why_no_scale_up(message)),
        "FailedScaleUp" => (EventSource::Autoscaler, if says("quota") { Blocked(QueueQuota) } else { Cleared }),
        // Any scheduler, and then YuniKorn, which reports its obstacles with the type Normal.
        "FailedScheduling" | "PodUnschedulable" | "TaskRejected" => {
            (EventSource::Scheduler, Blocked(main_complaint(message)))
        }
        "Scheduling" if says("queued and waiting") => (EventSource::Scheduler, Blocked(Queued)),
        "Informational" if says("has become schedulable") || says("fits in the available") => {
            (EventSource::Scheduler, Cleared)
        }
        "Informational" if says("does not fit") || says("exceeds the") || says("Unschedulable request") => {
            (EventSource::Scheduler, Blocked(main_complaint(message)))
        }
        // The pod's status says only `ContainerCreating` meanwhile.
        "FailedMount" | "FailedAttachVolume" => (EventSource::Kubelet, Blocked(Volume)),
        "Pulling" => (EventSource::Kubelet, Blocked(ImagePull)),
        "Pulled" => (EventSource::Kubelet, Cleared),
        _ => return None,
    })
}

/// The message has a part for each node pool. A pool at its limit might take the pod that the others are too small for.
fn karpenters_complaint(message: &str) -> WaitReason {
    match main_complaint(message) {
        QueueQuota => QueueQuota,
        _ if NO_INSTANCE_TYPE_FITS.iter().any(|phrase| message.contains(phrase)) => TooLarge,
        other => other,
    }
}

/// The cluster autoscaler tries the pod on an empty node of each group, so too little of a resource means too large.
fn why_no_scale_up(message: &str) -> WaitStatus {
    let complaints: Vec<_> = message.split_once(": ").map_or("", |(_, list)| list).split(", ").collect();
    let at_maximum = complaints.iter().filter(|complaint| complaint.contains("max node group size")).count();
    let others_are_too_small = message.contains("Insufficient ");
    if message.contains("max cluster") || message.contains("max total nodes") {
        Blocked(QueueQuota)
    } else if at_maximum > 0 {
        WaitStatus::GroupsAtMaximum { is_every_group: at_maximum == complaints.len(), others_are_too_small }
    } else if others_are_too_small {
        Blocked(TooLarge)
    } else {
        Cleared
    }
}

/// Volcano tries a group's pods on nodes only once its queue has let it in.
fn about_group(reason: &str, message: &str) -> Option<WaitStatus> {
    if message.contains("queue resource quota") || message.contains("overused") {
        Some(Blocked(QueueQuota))
    } else {
        (reason == "Scheduled" || message.contains("nodes are")).then_some(Cleared)
    }
}
