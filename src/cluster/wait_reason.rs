//! Why a pod waits, from its own status and from the latest event about it.

use std::collections::HashMap;
use std::sync::Arc;

use self::ObstacleNews::{Blocked, Cleared};
use super::scheduler_message::main_complaint;
use super::snapshot::WaitStage;
use crate::model::{Pod, PodEvent, PodKey, Scheduling, WaitReason};

/// The kubelet's reasons for a container whose image it cannot get.
const IMAGE_PULL_FAILURES: &[&str] = &[
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "RegistryUnavailable",
];

/// What one event says about a pod's wait.
#[derive(Debug, PartialEq)]
pub struct Hint {
    pod_uid: String,
    stage: WaitStage,
    news: ObstacleNews,
    /// The event's Unix time, and then its sequence number, which orders the events of one second.
    order: (f64, u64),
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum ObstacleNews {
    Blocked(WaitReason),
    /// An earlier obstacle has gone.
    Cleared,
}

impl Hint {
    /// `None` for an event that says nothing about a wait.
    pub fn from_event(event: PodEvent) -> Option<Self> {
        let says = |phrase| event.message.contains(phrase);
        let (stage, news) = match event.reason.as_str() {
            // Karpenter, or any scheduler.
            "FailedScheduling" => (WaitStage::Scheduling, Blocked(main_complaint(&event.message))),
            "Nominated" => (WaitStage::Scheduling, Cleared),
            // YuniKorn. It reports its obstacles with the type Normal.
            "PodUnschedulable" | "TaskRejected" => (WaitStage::Scheduling, Blocked(main_complaint(&event.message))),
            "Informational" if says("has become schedulable") || says("fits in the available") => {
                (WaitStage::Scheduling, Cleared)
            }
            "Informational" if says("does not fit") || says("exceeds the") || says("Unschedulable request") => {
                (WaitStage::Scheduling, Blocked(main_complaint(&event.message)))
            }
            // The kubelet, whose status says only `ContainerCreating` meanwhile.
            "FailedMount" | "FailedAttachVolume" => (WaitStage::Starting, Blocked(WaitReason::Volume)),
            "Pulling" => (WaitStage::Starting, Blocked(WaitReason::ImagePull)),
            "Pulled" => (WaitStage::Starting, Cleared),
            _ => return None,
        };
        Some(Self { pod_uid: event.pod_uid, stage, news, order: (event.at, event.sequence) })
    }
}

/// Says why each pod waits, given the events of one moment.
pub struct WaitExplainer<'a> {
    /// By pod UID and stage.
    latest_hints: HashMap<(&'a str, WaitStage), &'a Hint>,
    /// Each scheduler message is parsed once, because thousands of pending pods share a few of them.
    complaints: HashMap<&'a str, WaitReason>,
}

impl<'a> WaitExplainer<'a> {
    pub fn new(hints: &'a [Arc<Hint>]) -> Self {
        let mut latest = HashMap::new();
        for hint in hints.iter().map(Arc::as_ref) {
            let known = latest.entry((hint.pod_uid.as_str(), hint.stage)).or_insert(hint);
            if hint.order > known.order {
                *known = hint;
            }
        }
        Self { latest_hints: latest, complaints: HashMap::new() }
    }

    pub fn reason(&mut self, pod: &'a Pod) -> WaitReason {
        let bound = matches!(pod.scheduling, Scheduling::Bound { .. });
        let stage = if bound { WaitStage::Starting } else { WaitStage::Scheduling };
        let news = self.latest_hints.get(&(pod.uid.as_str(), stage)).map(|hint| hint.news);
        match (self.reason_from_status(pod), news) {
            // YuniKorn leaves its condition in place when the queue has room again.
            (WaitReason::QueueQuota, Some(Cleared)) => WaitReason::Other,
            // Full nodes are not the cause when a quota is what stops more from being added.
            (_, Some(Blocked(WaitReason::QueueQuota))) => WaitReason::QueueQuota,
            (WaitReason::Other | WaitReason::NotYetTried, Some(Blocked(obstacle))) => obstacle,
            (from_status, _) => from_status,
        }
    }

    fn reason_from_status(&mut self, pod: &'a Pod) -> WaitReason {
        match &pod.scheduling {
            Scheduling::Untried => WaitReason::NotYetTried,
            Scheduling::Refused { reason, message } => match reason.as_str() {
                "SchedulingSkipped" => WaitReason::QueueQuota,
                "SchedulingGated" if pod.labels.has(PodKey::KueueQueue) => WaitReason::QueueQuota,
                "SchedulingGated" => WaitReason::NotYetTried,
                _ => *self.complaints.entry(message).or_insert_with(|| main_complaint(message)),
            },
            Scheduling::Bound { .. }
                if pod.waiting_reasons.iter().any(|why| IMAGE_PULL_FAILURES.contains(&why.as_str())) =>
            {
                WaitReason::ImagePull
            }
            Scheduling::Bound { .. } => WaitReason::Other,
        }
    }
}

#[cfg(test)]
mod tests;
