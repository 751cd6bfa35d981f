//! Why a pod waits, from its own status and from the latest events about it.

use std::collections::HashMap;
use std::sync::Arc;

use super::hint::WaitStatus::{Blocked, Cleared, GroupsAtMaximum};
use super::hint::{EventSource, Hint};
use super::scheduler_message::main_complaint;
use crate::model::{Pod, PodKey, Scheduling, WaitReason};

/// The kubelet's reasons for a container whose image it cannot get.
const IMAGE_PULL_FAILURES: &[&str] = &[
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "RegistryUnavailable",
];

/// Says why each pod waits, given the events of one moment.
pub struct WaitExplainer<'a> {
    /// By subject and source.
    latest_hints: HashMap<(&'a str, EventSource), &'a Hint>,
    /// Each scheduler message is parsed once, because thousands of pending pods share a few of them.
    complaints: HashMap<&'a str, WaitReason>,
}

impl<'a> WaitExplainer<'a> {
    pub fn new(hints: &'a [Arc<Hint>]) -> Self {
        let mut latest = HashMap::new();
        for hint in hints.iter().map(Arc::as_ref) {
            let known = latest.entry((hint.subject.as_str(), hint.source)).or_insert(hint);
            if hint.order > known.order {
                *known = hint;
            }
        }
        Self { latest_hints: latest, complaints: HashMap::new() }
    }

    pub fn reason(&mut self, pod: &'a Pod) -> WaitReason {
        use WaitReason::*;
        let from_status = self.reason_from_status(pod);
        let status = |subject: &str, source| self.latest_hints.get(&(subject, source)).map(|hint| hint.status);
        if matches!(pod.scheduling, Scheduling::Bound { .. }) {
            return match (from_status, status(&pod.uid, EventSource::Kubelet)) {
                (Other, Some(Blocked(obstacle))) => obstacle,
                _ => from_status,
            };
        }
        let group = pod.annotations.get(PodKey::VolcanoGroup).map(|name| format!("{}/{name}", pod.namespace));
        let from_scheduler = match (from_status, status(&pod.uid, EventSource::Scheduler)) {
            _ if group.and_then(|group| status(&group, EventSource::GroupScheduler)) == Some(Blocked(QueueQuota)) => {
                QueueQuota
            }
            // YuniKorn leaves its condition in place when the queue has room again.
            (QueueQuota, Some(Cleared)) => Other,
            (NotYetTried, Some(Cleared)) => Queued,
            (_, Some(Blocked(QueueQuota))) => QueueQuota,
            (Other, Some(Blocked(Queued))) => Other,
            (Other | NotYetTried, Some(Blocked(obstacle))) => obstacle,
            _ => from_status,
        };
        match (from_scheduler, status(&pod.uid, EventSource::Autoscaler)) {
            // No new node helps a pod that its queue holds back.
            (QueueQuota, _) => QueueQuota,
            // The scheduler speaks only of today's nodes, of which a pool that scales from zero has none.
            (_, Some(Blocked(decisive @ (AwaitingNode | TooLarge | QueueQuota)))) => decisive,
            // A group at its maximum has nodes. If none of today's nodes suits the pod, that group is not meant for it.
            (Affinity | Taint, Some(GroupsAtMaximum { others_are_too_small: true, .. })) => TooLarge,
            (InsufficientCpu | InsufficientMemory, Some(GroupsAtMaximum { is_every_group: true, .. })) => QueueQuota,
            (Other | NotYetTried, Some(Blocked(obstacle))) => obstacle,
            _ => from_scheduler,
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
