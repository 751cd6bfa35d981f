//! Turns a pod into something to sample.

use super::limit_source::{declared_limit, original_limit_cores};
use super::pod::RecognisedPod;
use crate::model::{ContainerState, CpuBounds, LimitSource, Location, Manager, Pod, PodKey, Role, Target, Workload};

/// The pod's driver or executor container, while that runs. `selected` says that `--selector` matched the pod.
pub fn target(pod: &Pod, selected: bool) -> Option<Target> {
    target_of(&RecognisedPod::recognise(pod, selected)?)
}

/// The recognised container, under the names that its own pod gives it.
pub fn target_of(spark: &RecognisedPod) -> Option<Target> {
    let RecognisedPod { pod, container, .. } = *spark;
    if pod.finished || container.state != ContainerState::Running || container.id.is_empty() {
        return None;
    }
    let (job, limit) = (spark.job(), declared_limit(pod, container));
    let workload = Workload {
        namespace: pod.namespace.clone(),
        pod: pod.name.clone(),
        container: container.name.clone(),
        application_id: spark.application_id().to_owned(),
        application_name: spark.application_name(),
        application_run: spark.application_run(),
        job_name: job.name,
        job_selector: job.selector,
        pod_labels: pod.exported_labels.clone(),
        alerts_muted: spark.alerts_muted(),
        client_mode: spark.role == Role::Driver && !spark.is_submitted_driver(),
        executor_id: spark.executor_id().to_owned(),
        container_id: container.id.clone(),
        pod_uid: pod.uid.clone(),
        qos_class: pod.qos_class.clone(),
        resource_profile: spark.resource_profile().to_owned(),
        queue: spark.queue().to_owned(),
        request_cores: container.enacted_request.or(container.cpu.request).or(pod.cpu.request),
        executor_cores: spark.executor_cores(),
        declared_limit: limit.source,
        declared_limit_cores: limit.cores,
        original_limit_cores: original_limit_cores(pod).filter(|_| limit.source == LimitSource::Policy),
        // The API server refuses a container that asks for more than its pod does.
        bounds: CpuBounds {
            max_request_cores: pod.left_for(&container.name, pod.cpu).request,
            max_limit_cores: pod.cpu.limit.filter(|_| limit.source != LimitSource::Pod),
            ..CpuBounds::default()
        },
        operator_object: spark.operator_object(),
        started_at: container.started_at,
        ..Workload::unnamed(Manager::Kubernetes, spark.role)
    };
    // The API only has a mirror of a static pod, whose UID the node does not use.
    let cgroup_id = pod.annotations.first_of(&[PodKey::ConfigHash, PodKey::MirrorHash]).unwrap_or(&pod.uid).to_owned();
    Some(Target { workload, location: Location::Pod { cgroup_id, runtime_class: pod.runtime_class } })
}

#[cfg(test)]
mod tests;
