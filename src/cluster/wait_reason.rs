//! Why a pod waits, from its own status and from the latest event about it.

use std::collections::HashMap;
use std::sync::Arc;

use super::scheduler_message::main_complaint;
use super::snapshot::WaitStage;
use crate::model::{Pod, PodEvent, PodKey, Scheduling, WaitReason};

const IMAGE_TROUBLE: &[&str] = &[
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
    /// `None` says that an earlier obstacle has gone.
    obstacle: Option<WaitReason>,
    order: (f64, u64),
}

impl Hint {
    pub fn from_event(event: PodEvent) -> Option<Self> {
        let says = |phrase| event.message.contains(phrase);
        let (stage, obstacle) = match event.reason.as_str() {
            // Karpenter, or any scheduler.
            "FailedScheduling" => (WaitStage::Scheduling, Some(main_complaint(&event.message))),
            "Nominated" => (WaitStage::Scheduling, None),
            // YuniKorn. It reports its obstacles with the type Normal.
            "PodUnschedulable" | "TaskRejected" => (WaitStage::Scheduling, Some(main_complaint(&event.message))),
            "Informational" if says("has become schedulable") || says("fits in the available") => {
                (WaitStage::Scheduling, None)
            }
            "Informational" if says("does not fit") || says("exceeds the") || says("Unschedulable request") => {
                (WaitStage::Scheduling, Some(main_complaint(&event.message)))
            }
            // The kubelet, whose status says only `ContainerCreating` meanwhile.
            "FailedMount" | "FailedAttachVolume" => (WaitStage::Starting, Some(WaitReason::Volume)),
            "Pulling" => (WaitStage::Starting, Some(WaitReason::ImagePull)),
            "Pulled" => (WaitStage::Starting, None),
            _ => return None,
        };
        Some(Self { pod_uid: event.pod_uid, stage, obstacle, order: (event.at, event.sequence) })
    }
}

/// Explains the pods of one moment.
pub struct Explainer<'a> {
    latest: HashMap<(&'a str, WaitStage), &'a Hint>,
    /// Thousands of pending pods share a few messages.
    complaints: HashMap<&'a str, WaitReason>,
}

impl<'a> Explainer<'a> {
    pub fn new(hints: &'a [Arc<Hint>]) -> Self {
        let mut latest = HashMap::new();
        for hint in hints.iter().map(Arc::as_ref) {
            let known = latest.entry((hint.pod_uid.as_str(), hint.stage)).or_insert(hint);
            if hint.order > known.order {
                *known = hint;
            }
        }
        Self { latest, complaints: HashMap::new() }
    }

    pub fn reason(&mut self, pod: &'a Pod) -> WaitReason {
        let bound = matches!(pod.scheduling, Scheduling::Bound { .. });
        let stage = if bound { WaitStage::Starting } else { WaitStage::Scheduling };
        let hint = self.latest.get(&(pod.uid.as_str(), stage)).map(|hint| hint.obstacle);
        match (self.own_account(pod), hint) {
            // YuniKorn leaves its condition in place when the queue has room again.
            (WaitReason::QueueQuota, Some(None)) => WaitReason::Other,
            // Full nodes are not the cause when a quota is what stops more from being added.
            (_, Some(Some(WaitReason::QueueQuota))) => WaitReason::QueueQuota,
            (WaitReason::Other | WaitReason::NotYetTried, Some(Some(obstacle))) => obstacle,
            (own, _) => own,
        }
    }

    fn own_account(&mut self, pod: &'a Pod) -> WaitReason {
        match &pod.scheduling {
            Scheduling::Untried => WaitReason::NotYetTried,
            Scheduling::Refused { reason, message } => match reason.as_str() {
                "SchedulingSkipped" => WaitReason::QueueQuota,
                "SchedulingGated" if pod.labels.has(PodKey::KueueQueue) => WaitReason::QueueQuota,
                "SchedulingGated" => WaitReason::NotYetTried,
                _ => *self.complaints.entry(message).or_insert_with(|| main_complaint(message)),
            },
            Scheduling::Bound { .. } if pod.waiting_reasons.iter().any(|why| IMAGE_TROUBLE.contains(&why.as_str())) => {
                WaitReason::ImagePull
            }
            Scheduling::Bound { .. } => WaitReason::Other,
        }
    }
}

#[cfg(test)]
mod tests;
