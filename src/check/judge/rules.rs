//! The API server's validation of a pod's resources, and a LimitRange's min, max and ratio.

use super::PodRefusal;
use super::pod::{DefaultedPod, ResourceSide};
use crate::check::types::{
    Amount, Code, ContainerKind, LimitRange, LimitRangeBounds, MEMORY, RequestsAndLimits, format_quantity,
};
use crate::model::Quantity;

/// A container or the whole pod.
struct RuleSubject<'a> {
    name: String,
    resources: &'a RequestsAndLimits,
}

impl RuleSubject<'_> {
    fn get(&self, side: ResourceSide, resource: &str) -> Option<&Amount> {
        side.of(self.resources).get(resource)
    }

    /// Such as "container a has a cpu limit of 2, from spec.executor.coreLimit (app.yaml:9)".
    fn has(&self, side: ResourceSide, resource: &str) -> String {
        match self.get(side, resource) {
            Some(amount) => format!("{} has a {resource} {} of {}", self.name, side.name(), amount.traced(resource)),
            None => format!("{} has no {resource} {}", self.name, side.name()),
        }
    }
}

fn containers(pod: &DefaultedPod) -> impl Iterator<Item = RuleSubject<'_>> {
    pod.spec.containers.iter().map(|c| RuleSubject { name: format!("container {}", c.name), resources: &c.resources })
}

fn refusal(code: Code, resource: &str, blamed: &Amount, message: String, last_resort: String) -> PodRefusal {
    PodRefusal { code, resource: resource.to_owned(), message, source: blamed.source.clone(), last_resort }
}

pub fn validate(pod: &DefaultedPod) -> Vec<PodRefusal> {
    let whole = RuleSubject { name: "the pod".to_owned(), resources: &pod.spec.resources };
    let mut refusals = against_pod_level(pod, &whole);
    for subject in containers(pod).chain([whole]) {
        for (resource, request) in &subject.resources.requests {
            let has_request = subject.has(ResourceSide::Request, resource);
            let limit = subject.get(ResourceSide::Limit, resource);
            if let Some(limit) = limit.filter(|limit| limit.quantity < request.quantity) {
                let message = format!("{has_request}, above its limit of {}", limit.traced(resource));
                let fix = format!("raise {} to {}", limit.source, format_quantity(resource, request.quantity));
                refusals.push(refusal(Code::RequestAboveLimit, resource, limit, message, fix));
            } else if cannot_overcommit(resource) && limit.is_none_or(|limit| limit.quantity != request.quantity) {
                let message = format!("{has_request}, and this resource needs an equal limit");
                let fix = format!(
                    "give {} a {resource} limit of {}",
                    subject.name,
                    format_quantity(resource, request.quantity)
                );
                refusals.push(refusal(Code::InvalidResources, resource, request, message, fix));
            }
        }
    }
    refusals
}

fn cannot_overcommit(resource: &str) -> bool {
    resource.starts_with("hugepages-") || (resource.contains('/') && !resource.contains("kubernetes.io/"))
}

/// Pod-level resources must cover the containers' requests together, and each one's limit.
fn against_pod_level(pod: &DefaultedPod, whole: &RuleSubject) -> Vec<PodRefusal> {
    let together =
        RequestsAndLimits { requests: pod.container_totals(ResourceSide::Request), ..RequestsAndLimits::default() };
    let regular = containers(pod).zip(&pod.spec.containers).filter(|(_, c)| c.kind == ContainerKind::Regular);
    let subjects = regular.map(|(subject, _)| (ResourceSide::Limit, subject));
    let mut refusals = Vec::new();
    for (side, part) in
        subjects.chain([(ResourceSide::Request, RuleSubject { name: "the pod".to_owned(), resources: &together })])
    {
        for (resource, ceiling) in side.of(whole.resources) {
            if let Some(amount) = part.get(side, resource).filter(|amount| amount.quantity > ceiling.quantity) {
                let message = format!("{}, above the pod-level {}", part.has(side, resource), ceiling.traced(resource));
                let fix = format!(
                    "set the pod-level {resource} {} to {}",
                    side.name(),
                    format_quantity(resource, amount.quantity)
                );
                refusals.push(refusal(Code::InvalidResources, resource, ceiling, message, fix));
            }
        }
    }
    refusals
}

pub fn enforce(pod: &DefaultedPod, range: &LimitRange) -> Vec<PodRefusal> {
    let totals =
        RequestsAndLimits { requests: pod.totals(ResourceSide::Request), limits: pod.totals(ResourceSide::Limit) };
    let whole = RuleSubject { name: "the pod".to_owned(), resources: &totals };
    let each = containers(pod).flat_map(|subject| bound(&subject, &range.container, pod));
    each.chain(bound(&whole, &range.pod, pod)).collect()
}

fn bound(subject: &RuleSubject, bounds: &LimitRangeBounds, pod: &DefaultedPod) -> Vec<PodRefusal> {
    // A minimum makes the request mandatory, and a maximum the limit.
    let rules = [
        (
            Code::LimitRangeMin,
            &bounds.min,
            [ResourceSide::Request, ResourceSide::Limit],
            "at least",
            Quantity::lt as fn(&_, &_) -> _,
        ),
        (Code::LimitRangeMax, &bounds.max, [ResourceSide::Limit, ResourceSide::Request], "at most", Quantity::gt),
    ];
    let mut refusals = Vec::new();
    for (code, amounts, sides, wording, breaks) in rules {
        for (resource, bound) in amounts {
            let is_broken = |side: &ResourceSide| {
                subject
                    .get(*side, resource)
                    .map_or(*side == sides[0], |amount| breaks(&amount.quantity, &bound.quantity))
            };
            if let Some(side) = sides.into_iter().find(is_broken) {
                let allowed = format!("{wording} {}", format_quantity(resource, bound.quantity));
                let message = format!("{}, but {} demands {allowed}", subject.has(side, resource), bound.source);
                // Spark would overwrite its own container's memory in a template.
                let fix = if resource == MEMORY && subject.get(side, resource) == pod.main().requests.get(MEMORY) {
                    format!("make Spark's heap, overhead, off-heap and PySpark memory add up to {allowed}")
                } else {
                    format!("give {} a {resource} {} of {allowed}", subject.name, side.name())
                };
                refusals.push(refusal(code, resource, bound, message, fix));
            }
        }
    }
    refusals.extend(bounds.max_ratio.iter().filter_map(|(resource, max)| ratio(subject, resource, max)));
    refusals
}

fn ratio(subject: &RuleSubject, resource: &str, max: &Amount) -> Option<PodRefusal> {
    let milli = |side| subject.get(side, resource).map_or(0.0, |amount| amount.quantity.milli() as f64);
    let (request, limit) = (milli(ResourceSide::Request), milli(ResourceSide::Limit));
    let problem = match ResourceSide::BOTH.into_iter().find(|side| milli(*side) == 0.0) {
        Some(missing) => subject.has(missing, resource),
        // In floating point and in this order, because that is how the API server decides a ratio on the boundary.
        None if limit / request * 1000.0 > max.quantity.milli() as f64 => {
            format!("{}, which is {:.2} times its request", subject.has(ResourceSide::Limit, resource), limit / request)
        }
        None => return None,
    };
    let allowed = format!("at most {} times", max.quantity.as_f64());
    let message = format!("{problem}, but {} demands a limit of {allowed} the request", max.source);
    let fix = format!("give {} a {resource} request, and a limit of {allowed} that", subject.name);
    Some(refusal(Code::LimitRangeRatio, resource, max, message, fix))
}
