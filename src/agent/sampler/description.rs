//! Tells the tracker who a workload is: once, and again whenever that changes.

use std::sync::Arc;

use crate::cgroup::CgroupChain;
use crate::model::{CpuReading, Location, Manager, Target, Workload};

#[derive(Default)]
pub struct Description {
    is_up_to_date: bool,
    /// The vcores that YARN granted, as its cgroup's weight shows them.
    granted_cores: Option<f64>,
}

impl Description {
    pub fn mark_outdated(&mut self) {
        self.is_up_to_date = false;
    }

    pub fn learn_from(&mut self, target: &Target, reading: &CpuReading) {
        if target.workload.manager != Manager::Yarn {
            return;
        }
        // YARN gives a container the default weight for each vcore.
        let granted_cores = reading.weight.map(|weight| weight.relative());
        if granted_cores != self.granted_cores {
            self.granted_cores = granted_cores;
            self.mark_outdated();
        }
    }

    /// The workload, if the tracker has not heard of it as it is now.
    pub fn take_update(&mut self, target: &Target, chain: Option<&CgroupChain>) -> Option<Arc<Workload>> {
        if self.is_up_to_date {
            return None;
        }
        self.is_up_to_date = true;
        let mut workload = target.workload.clone();
        workload.request_cores = workload.request_cores.or(self.granted_cores);
        // Kubernetes rounds a start down to a second. The time of the cgroup's directory says when in that second.
        if let (Location::Pod { .. }, Some(second)) = (&target.location, workload.started_at)
            && let Some(created_at) = chain.and_then(CgroupChain::changed_at)
            && (second..second + 1.0).contains(&created_at)
        {
            workload.started_at = Some(created_at);
        }
        Some(Arc::new(workload))
    }
}
