//! The API server's validation of a pod's resources, which applies in every namespace.

use super::pod::DefaultedPod;
use super::refusal::PodRefusal;
use super::subject::RuleSubject;
use crate::check::finding::Code;
use crate::check::pod::{ContainerKind, ResourceSide, format_quantity, is_huge_pages};

pub fn validate(pod: &DefaultedPod) -> Vec<PodRefusal> {
    let mut refusals = containers_above_pod_level(pod);
    for container in &pod.spec.containers {
        refusals.extend(requests_against_limits(pod, &RuleSubject::container(container)));
    }
    refusals.extend(requests_against_limits(pod, &RuleSubject::pod(&pod.spec.resources)));
    refusals
}

fn requests_against_limits(pod: &DefaultedPod, subject: &RuleSubject) -> Vec<PodRefusal> {
    let mut refusals = Vec::new();
    for (resource, request) in &subject.resources.requests {
        let has_request = subject.describe(ResourceSide::Request, resource);
        let requested = format_quantity(resource, request.quantity);
        let limit = subject.get(ResourceSide::Limit, resource);
        if let Some(limit) = limit.filter(|limit| limit.quantity < request.quantity) {
            let message = format!("{has_request}, above its limit of {}", limit.with_source(resource));
            // Spark overwrites what a template gives its container, so there the limit's own source must change.
            let fix = match pod.is_made_by_spark {
                true => format!("raise {} to {requested}", limit.source),
                false => format!("give {} a {resource} limit of {requested}", subject.name),
            };
            refusals.push(PodRefusal::new(Code::RequestAboveLimit, resource, limit, message, fix));
        } else if needs_equal_limit(resource) && limit.is_none_or(|limit| limit.quantity != request.quantity) {
            let message = format!("{has_request}, and this resource needs an equal limit");
            let fix = format!("give {} a {resource} limit of {requested}", subject.name);
            refusals.push(PodRefusal::new(Code::InvalidResources, resource, request, message, fix));
        }
    }
    refusals
}

/// Kubernetes does not overcommit huge pages, or a vendor's resource such as `nvidia.com/gpu`.
fn needs_equal_limit(resource: &str) -> bool {
    is_huge_pages(resource) || (resource.contains('/') && !resource.contains("kubernetes.io/"))
}

/// Pod-level resources must cover each regular container's limit, and all the containers' requests together.
fn containers_above_pod_level(pod: &DefaultedPod) -> Vec<PodRefusal> {
    let mut refusals = Vec::new();
    for container in pod.spec.containers.iter().filter(|container| container.kind == ContainerKind::Regular) {
        refusals.extend(above_pod_level(pod, &RuleSubject::container(container), ResourceSide::Limit));
    }
    let together = pod.container_totals();
    refusals.extend(above_pod_level(pod, &RuleSubject::pod(&together), ResourceSide::Request));
    refusals
}

fn above_pod_level(pod: &DefaultedPod, subject: &RuleSubject, side: ResourceSide) -> Vec<PodRefusal> {
    let mut refusals = Vec::new();
    for (resource, ceiling) in pod.spec.resources.side(side) {
        if let Some(amount) = subject.get(side, resource).filter(|amount| amount.quantity > ceiling.quantity) {
            let message =
                format!("{}, above the pod-level {}", subject.describe(side, resource), ceiling.with_source(resource));
            let needed = format_quantity(resource, amount.quantity);
            let fix = format!("set the pod-level {resource} {} to {needed}", side.name());
            refusals.push(PodRefusal::new(Code::InvalidResources, resource, ceiling, message, fix));
        }
    }
    refusals
}
