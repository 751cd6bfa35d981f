//! Finds a workload's cgroups below the mount.

use std::path::Path;

use super::SweepContext;
use crate::cgroup::{CgroupPaths, CgroupReader, PodIndex};
use crate::model::{LimitSource, Location, Target};

/// A pod's status trails its containers, so a cgroup may be missing for this long with nothing wrong.
const GRACE_SECONDS: f64 = 5.0;
/// After that, the whole mount is walked seldom enough to cost next to nothing.
const RETRY_SECONDS: f64 = 10.0;

pub enum SearchResult {
    Found(CgroupPaths),
    /// A process whose cgroup cannot be seen. Its usage can still be measured, but its limits are unknown.
    OutOfSight(CgroupPaths),
    /// It should have been there by now.
    Missing,
    TryLater,
}

pub struct CgroupSearch {
    first_clock: f64,
    last_clock: f64,
}

impl CgroupSearch {
    pub fn begin(clock: f64) -> Self {
        Self { first_clock: clock, last_clock: clock }
    }

    pub fn attempt(&mut self, target: &Target, context: &mut SweepContext) -> SearchResult {
        if self.is_overdue() && context.clock - self.last_clock < RETRY_SECONDS {
            return SearchResult::TryLater;
        }
        self.last_clock = context.clock;
        match self.find(target, context) {
            Some(paths) => SearchResult::Found(paths),
            None if matches!(target.location, Location::Process { .. }) => {
                SearchResult::OutOfSight(CgroupPaths::shared(Path::new("")))
            }
            None if self.is_overdue() => SearchResult::Missing,
            None => SearchResult::TryLater,
        }
    }

    fn is_overdue(&self) -> bool {
        self.last_clock - self.first_clock >= GRACE_SECONDS
    }

    fn find(&self, target: &Target, context: &mut SweepContext) -> Option<CgroupPaths> {
        let reader = &mut *context.reader;
        let paths = match &target.location {
            Location::Cgroup(path) => CgroupPaths::own(path),
            Location::CgroupWithParent(path) => CgroupPaths::with_parent(path),
            // YARN's limit on this cgroup is the container's own, although nothing there accounts for its usage.
            Location::Process { shared_cgroup, .. } if target.workload.declared_limit == LimitSource::Yarn => {
                CgroupPaths { is_accounted: false, ..CgroupPaths::own(shared_cgroup) }
            }
            Location::Process { shared_cgroup, .. } => CgroupPaths::shared(shared_cgroup),
            Location::Pod { cgroup_id, runtime_class } => {
                let pods = context.pods.get_or_insert_with(|| PodIndex::scan(reader.hierarchy()));
                let container = pods.container(cgroup_id, &target.workload.container_id);
                // A sandboxed runtime, such as Kata or gVisor, makes no cgroup for the container, or an unused one.
                let may_be_sandboxed = match &container {
                    Some(paths) => *runtime_class && is_unused(reader, paths),
                    None => *runtime_class || self.is_overdue(),
                };
                // It also does all its work in one place. A pod that works in several is an ordinary one, whose
                // sidecar has outlived the container.
                let is_sandboxed = may_be_sandboxed
                    && pods.children(cgroup_id).iter().filter(|child| !is_unused(reader, child)).count() <= 1;
                return if is_sandboxed { pods.whole_pod(cgroup_id) } else { container };
            }
        };
        reader.open(&paths).is_ok().then_some(paths)
    }
}

fn is_unused(reader: &mut CgroupReader, paths: &CgroupPaths) -> bool {
    reader.open(paths).is_ok_and(|chain| chain.usage_ns() == Some(0))
}
