//! Lists the drivers and executors on this node: from the pod watch, or else from the running processes.

use std::sync::Arc;

use crate::agent::process::Finder;
use crate::agent::yarn;
use crate::kubernetes::PodWatch;
use crate::model::{ErrorReason, Pod, Sample, Target};
use crate::spark;

pub enum Discovery {
    Kubernetes { watch: PodWatch, has_selector: bool, last_pods: Option<Arc<Vec<Arc<Pod>>>> },
    Processes { finder: Finder, yarn: yarn::Directory },
}

impl Discovery {
    /// `None` when nothing has changed since the last call.
    pub fn changed_targets(&mut self) -> Option<Vec<Target>> {
        match self {
            Self::Kubernetes { watch, has_selector, last_pods } => {
                let pods = watch.pods();
                if last_pods.as_ref().is_some_and(|last| Arc::ptr_eq(last, &pods)) {
                    return None;
                }
                *last_pods = Some(Arc::clone(&pods));
                Some(pods.iter().filter_map(|pod| spark::target(pod, *has_selector)).collect())
            }
            Self::Processes { finder, yarn } => {
                let mut targets = finder.scan();
                // Waiting for YARN's answer loses nothing, since a new container is counted from its birth.
                targets.retain_mut(|target| {
                    let settled = yarn.is_settled(&target.workload);
                    yarn.complete(&mut target.workload);
                    settled
                });
                Some(targets)
            }
        }
    }

    pub fn finder(&mut self) -> Option<&mut Finder> {
        match self {
            Self::Kubernetes { .. } => None,
            Self::Processes { finder, .. } => Some(finder),
        }
    }

    pub fn has_synced(&self) -> bool {
        match self {
            Self::Kubernetes { watch, .. } => watch.has_synced(),
            Self::Processes { .. } => true,
        }
    }

    pub fn add_health(&self, sample: &mut Sample) {
        let (reason, count) = match self {
            Self::Kubernetes { watch, .. } => {
                sample.pod_watch_up = Some(watch.is_up());
                (ErrorReason::PodWatch, watch.error_count())
            }
            Self::Processes { yarn, .. } => (ErrorReason::YarnApi, yarn.error_count()),
        };
        sample.errors.insert(reason, count);
    }
}
