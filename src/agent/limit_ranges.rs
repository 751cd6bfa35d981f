//! What a namespace's LimitRanges say of a workload: how far its settings may go, and whose default its limit is.

use crate::kubernetes::NamespaceBounds;
use crate::model::{CpuBounds, CpuResources, LimitSource, Pod, Workload};
use crate::spark::may_be_a_default;

/// `ranges` are those of the pod's namespace.
pub fn apply(ranges: &[&NamespaceBounds], pod: &Pod, workload: &mut Workload) {
    for range in ranges {
        let pod_max = CpuResources { request: range.pod_max_cores, limit: range.pod_max_cores };
        let left = pod.left_for(&workload.container, pod_max);
        let beside_sidecars =
            CpuBounds { max_request_cores: left.request, max_limit_cores: left.limit, ..CpuBounds::default() };
        workload.bounds = workload.bounds.and(range.bounds).and(beside_sidecars);
    }
    // Each LimitRange that sets anything overwrites the annotation, so of several it tells only of the last.
    let container = pod.containers.iter().find(|each| each.name == workload.container);
    let may_be_hidden = workload.declared_limit == LimitSource::Spec
        && container.is_some_and(|container| may_be_a_default(pod, container) && !container.limit_has_author);
    if workload.declared_limit == LimitSource::LimitRange || may_be_hidden {
        trace_default(ranges, pod, workload);
    }
}

/// The annotation that blames a LimitRange stays when a webhook overwrites the limit. A limit that is no default shows
/// that, unless a LimitRange has been edited since the pod was made.
fn trace_default(ranges: &[&NamespaceBounds], pod: &Pod, workload: &mut Workload) {
    let with_default = || ranges.iter().filter(|range| range.bounds.default_limit_cores.is_some());
    let predates_pod =
        |range: &&NamespaceBounds| range.changed_at.zip(pod.created_at).is_some_and(|(changed, made)| changed < made);
    match with_default().find(|range| range.bounds.default_limit_cores == workload.declared_limit_cores) {
        Some(range) => (workload.declared_limit, workload.limit_range) = (LimitSource::LimitRange, range.name.clone()),
        None if with_default().count() > 0 && ranges.iter().all(predates_pod) => {
            workload.declared_limit = LimitSource::Spec;
        }
        None => {}
    }
}
