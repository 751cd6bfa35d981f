//! The API server's validation of a pod's resources, and a LimitRange's min, max and ratio.

use super::Refusal;
use super::pod::{Side, SparkPod};
use crate::check::types::{Amount, Bounds, Code, ContainerKind, LimitRange, MEMORY, Resources, show};
use crate::model::Quantity;

/// A container or the whole pod.
struct Subject<'a> {
    name: String,
    resources: &'a Resources,
}

impl Subject<'_> {
    fn get(&self, side: Side, resource: &str) -> Option<&Amount> {
        side.of(self.resources).get(resource)
    }

    /// Such as "container a has a cpu limit of 2, from spec.executor.coreLimit (app.yaml:9)".
    fn has(&self, side: Side, resource: &str) -> String {
        match self.get(side, resource) {
            Some(amount) => format!("{} has a {resource} {} of {}", self.name, side.name(), amount.traced(resource)),
            None => format!("{} has no {resource} {}", self.name, side.name()),
        }
    }
}

fn containers(pod: &SparkPod) -> impl Iterator<Item = Subject<'_>> {
    pod.spec.containers.iter().map(|c| Subject { name: format!("container {}", c.name), resources: &c.resources })
}

fn refusal(code: Code, resource: &str, blamed: &Amount, message: String, last_resort: String) -> Refusal {
    Refusal { code, resource: resource.to_owned(), message, source: blamed.source.clone(), last_resort }
}

pub fn validate(pod: &SparkPod) -> Vec<Refusal> {
    let whole = Subject { name: "the pod".to_owned(), resources: &pod.spec.resources };
    let mut refusals = against_pod_level(pod, &whole);
    for subject in containers(pod).chain([whole]) {
        for (resource, request) in &subject.resources.requests {
            let has_request = subject.has(Side::Request, resource);
            let limit = subject.get(Side::Limit, resource);
            if let Some(limit) = limit.filter(|limit| limit.quantity < request.quantity) {
                let message = format!("{has_request}, above its limit of {}", limit.traced(resource));
                let fix = format!("raise {} to {}", limit.source, show(resource, request.quantity));
                refusals.push(refusal(Code::RequestAboveLimit, resource, limit, message, fix));
            } else if cannot_overcommit(resource) && limit.is_none_or(|limit| limit.quantity != request.quantity) {
                let message = format!("{has_request}, and this resource needs an equal limit");
                let fix = format!("give {} a {resource} limit of {}", subject.name, show(resource, request.quantity));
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
fn against_pod_level(pod: &SparkPod, whole: &Subject) -> Vec<Refusal> {
    let together = Resources { requests: pod.container_totals(Side::Request), ..Resources::default() };
    let regular = containers(pod).zip(&pod.spec.containers).filter(|(_, c)| c.kind == ContainerKind::Regular);
    let subjects = regular.map(|(subject, _)| (Side::Limit, subject));
    let mut refusals = Vec::new();
    for (side, part) in subjects.chain([(Side::Request, Subject { name: "the pod".to_owned(), resources: &together })])
    {
        for (resource, ceiling) in side.of(whole.resources) {
            if let Some(amount) = part.get(side, resource).filter(|amount| amount.quantity > ceiling.quantity) {
                let message = format!("{}, above the pod-level {}", part.has(side, resource), ceiling.traced(resource));
                let fix =
                    format!("set the pod-level {resource} {} to {}", side.name(), show(resource, amount.quantity));
                refusals.push(refusal(Code::InvalidResources, resource, ceiling, message, fix));
            }
        }
    }
    refusals
}

pub fn enforce(pod: &SparkPod, range: &LimitRange) -> Vec<Refusal> {
    let totals = Resources { requests: pod.totals(Side::Request), limits: pod.totals(Side::Limit) };
    let whole = Subject { name: "the pod".to_owned(), resources: &totals };
    let each = containers(pod).flat_map(|subject| bound(&subject, &range.container, pod));
    each.chain(bound(&whole, &range.pod, pod)).collect()
}

fn bound(subject: &Subject, bounds: &Bounds, pod: &SparkPod) -> Vec<Refusal> {
    // A minimum makes the request mandatory, and a maximum the limit.
    let rules = [
        (Code::LimitRangeMin, &bounds.min, [Side::Request, Side::Limit], "at least", Quantity::lt as fn(&_, &_) -> _),
        (Code::LimitRangeMax, &bounds.max, [Side::Limit, Side::Request], "at most", Quantity::gt),
    ];
    let mut refusals = Vec::new();
    for (code, amounts, sides, wording, breaks) in rules {
        for (resource, bound) in amounts {
            let is_broken = |side: &Side| {
                subject
                    .get(*side, resource)
                    .map_or(*side == sides[0], |amount| breaks(&amount.quantity, &bound.quantity))
            };
            if let Some(side) = sides.into_iter().find(is_broken) {
                let allowed = format!("{wording} {}", show(resource, bound.quantity));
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

fn ratio(subject: &Subject, resource: &str, max: &Amount) -> Option<Refusal> {
    let milli = |side| subject.get(side, resource).map_or(0.0, |amount| amount.quantity.milli() as f64);
    let (request, limit) = (milli(Side::Request), milli(Side::Limit));
    let problem = match Side::BOTH.into_iter().find(|side| milli(*side) == 0.0) {
        Some(missing) => subject.has(missing, resource),
        // In floating point and in this order, because that is how the API server decides a ratio on the boundary.
        None if limit / request * 1000.0 > max.quantity.milli() as f64 => {
            format!("{}, which is {:.2} times its request", subject.has(Side::Limit, resource), limit / request)
        }
        None => return None,
    };
    let allowed = format!("at most {} times", max.quantity.as_f64());
    let message = format!("{problem}, but {} demands a limit of {allowed} the request", max.source);
    let fix = format!("give {} a {resource} request, and a limit of {allowed} that", subject.name);
    Some(refusal(Code::LimitRangeRatio, resource, max, message, fix))
}
