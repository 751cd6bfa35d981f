//! What to do about executors that were slow to arrive.

use super::evidence::RunEvidence;
use super::loss::Cause;
use super::remedy::Advice;
use crate::model::WaitReason;

/// For the run that waited longest.
pub(super) fn advise(run: &RunEvidence) -> Advice {
    let remedy = match run.wait_reason.unwrap_or(WaitReason::Other) {
        WaitReason::NotYetTried | WaitReason::Other if run.was_slow_to_start => {
            "Scheduled executors were slow to start: pull the image ahead of time, and check init containers."
        }
        reason => remedy(reason),
    };
    Advice::new(Cause::Waiting, remedy)
}

/// What to do about executors that are pending for this reason.
pub fn remedy(reason: WaitReason) -> &'static str {
    use WaitReason::*;
    match reason {
        InsufficientCpu => "No node had the CPU: add nodes, or lower spark.kubernetes.executor.request.cores.",
        InsufficientMemory => "No node had the memory: add nodes, or lower spark.executor.memory.",
        Taint => "Taints kept executors off the nodes: add tolerations to the executor's pod template.",
        Affinity => "No node matched: widen the executors' node selector or affinity, or add such nodes.",
        Volume => "Executors waited for volumes: check their claims and the storage class.",
        QueueQuota => "The scheduler's queue was full: raise its quota, or ask for fewer executors.",
        AwaitingNode => "Executors waited for new nodes: keep spare nodes, or scale up before the job starts.",
        TooLarge => "No node that can be added is large enough: make executors smaller, or allow larger nodes.",
        Queued => "Executors waited their turn in the scheduler's queue: raise the job's or the queue's priority.",
        ImagePull => "The image could not be pulled: check spark.kubernetes.container.image and its secrets.",
        NotYetTried | Other => "Executors waited for a node: see the scheduler's events for their pods.",
    }
}
