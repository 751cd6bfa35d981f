//! Where a container's CPU limit was declared.

use crate::model::{CpuLimit, LimitSource, Pod, PodContainer, PodKey, PodTags, Quantity};

/// The limit that binds: the container's own, or the pod's if that is lower.
pub fn declared_limit(pod: &Pod, container: &PodContainer) -> CpuLimit {
    let set_by_limit_range =
        pod.annotations.get(PodKey::LimitRanger).is_some_and(|annotation| sets_cpu_limit(annotation, &container.name));
    let raised_cores = cores_in(&pod.labels, PodKey::RaisedLimit);
    let source = match (container.cpu.limit, pod.cpu.limit) {
        (Some(container_limit), Some(pod_limit)) if pod_limit < container_limit => LimitSource::Pod,
        (Some(cores), _) if Some(cores) == raised_cores && original_limit_cores(pod).is_some() => LimitSource::Policy,
        (Some(_), _) if set_by_limit_range && may_be_a_default(pod, container) => LimitSource::LimitRange,
        (Some(_), _) => LimitSource::Spec,
        (None, Some(_)) => LimitSource::Pod,
        (None, None) => LimitSource::None,
    };
    CpuLimit { source, cores: if source == LimitSource::Pod { pod.cpu.limit } else { container.cpu.limit } }
}

/// Whether a LimitRange set something in the pod, and the container's limit is still the one that it was admitted with.
/// The annotation outlives a raise and a resize, after which the value is no longer the default.
pub fn may_be_a_default(pod: &Pod, container: &PodContainer) -> bool {
    pod.annotations.has(PodKey::LimitRanger) && !pod.labels.has(PodKey::RaisedLimit) && !container.limit_resized
}

/// What the admission policy says that the limit was before it raised it.
pub fn original_limit_cores(pod: &Pod) -> Option<f64> {
    cores_in(&pod.annotations, PodKey::OriginalLimit)
}

fn cores_in(tags: &PodTags, key: PodKey) -> Option<f64> {
    Some(tags.get(key)?.parse::<Quantity>().ok()?.as_f64())
}

/// Reads `LimitRanger plugin set: cpu, memory request for container a; cpu limit for init container b`.
fn sets_cpu_limit(annotation: &str, container: &str) -> bool {
    let clauses = annotation.strip_prefix("LimitRanger plugin set:").unwrap_or_default().split(';');
    clauses.filter_map(|clause| clause.split_once(" limit for container ")).any(|(resources, name)| {
        name.trim() == container && resources.split(',').any(|resource| resource.trim() == "cpu")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_cpu_limit_for_this_very_container_counts() {
        let sets = |clauses: &str| sets_cpu_limit(&format!("LimitRanger plugin set: {clauses}"), "main");
        assert!(sets("cpu limit for container main"));
        assert!(sets(
            "cpu request for container main; cpu, memory limit for container main; cpu limit for container b"
        ));
        assert!(!sets("cpu request for container main; memory limit for container main"));
        assert!(!sets("cpu limit for container main-2"));
        assert!(!sets("cpu limit for init container main"));
        assert!(!sets("example.com/vcpu limit for container main"));
    }
}
