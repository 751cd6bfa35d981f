//! Enforces a LimitRange's `min`, `max` and `maxLimitRequestRatio`. Its defaults are applied in `pod.rs`.

use super::pod::DefaultedPod;
use super::refusal::PodRefusal;
use super::subject::RuleSubject;
use crate::check::finding::Code;
use crate::check::pod::{Amount, MEMORY, ResourceSide, format_quantity};
use crate::check::policy::{LimitRange, LimitRangeBounds};

pub fn enforce(pod: &DefaultedPod, range: &LimitRange) -> Vec<PodRefusal> {
    let mut refusals = Vec::new();
    for container in &pod.spec.containers {
        refusals.extend(enforce_bounds(pod, &RuleSubject::container(container), &range.container));
    }
    refusals.extend(enforce_bounds(pod, &RuleSubject::pod(&pod.totals()), &range.pod));
    refusals
}

fn enforce_bounds(pod: &DefaultedPod, subject: &RuleSubject, bounds: &LimitRangeBounds) -> Vec<PodRefusal> {
    let mut refusals = Vec::new();
    for (resource, min) in &bounds.min {
        if let Some(side) = side_below_min(subject, resource, min) {
            let (message, fix) = explain_bound(pod, subject, side, resource, "at least", min);
            refusals.push(PodRefusal::new(Code::LimitRangeMin, resource, min, message, fix));
        }
    }
    for (resource, max) in &bounds.max {
        if let Some(side) = side_above_max(subject, resource, max) {
            let (message, fix) = explain_bound(pod, subject, side, resource, "at most", max);
            refusals.push(PodRefusal::new(Code::LimitRangeMax, resource, max, message, fix));
        }
    }
    refusals.extend(bounds.max_ratio.iter().filter_map(|(resource, max)| enforce_ratio(subject, resource, max)));
    refusals
}

/// A minimum makes the request mandatory, and applies to the limit if there is one.
fn side_below_min(subject: &RuleSubject, resource: &str, min: &Amount) -> Option<ResourceSide> {
    let is_below = |amount: &Amount| amount.quantity < min.quantity;
    if subject.get(ResourceSide::Request, resource).is_none_or(is_below) {
        return Some(ResourceSide::Request);
    }
    subject.get(ResourceSide::Limit, resource).is_some_and(is_below).then_some(ResourceSide::Limit)
}

/// A maximum makes the limit mandatory, and applies to the request if there is one.
fn side_above_max(subject: &RuleSubject, resource: &str, max: &Amount) -> Option<ResourceSide> {
    let is_above = |amount: &Amount| amount.quantity > max.quantity;
    if subject.get(ResourceSide::Limit, resource).is_none_or(is_above) {
        return Some(ResourceSide::Limit);
    }
    subject.get(ResourceSide::Request, resource).is_some_and(is_above).then_some(ResourceSide::Request)
}

/// The message and the fix for a broken minimum or maximum.
fn explain_bound(
    pod: &DefaultedPod,
    subject: &RuleSubject,
    side: ResourceSide,
    resource: &str,
    wording: &str,
    bound: &Amount,
) -> (String, String) {
    let allowed = format!("{wording} {}", format_quantity(resource, bound.quantity));
    let message = format!("{}, but {} demands {allowed}", subject.describe(side, resource), bound.source);
    // Setting the memory of Spark's own container in a template would not help, because Spark overwrites it.
    let is_sparks_memory = pod.is_made_by_spark
        && resource == MEMORY
        && subject.get(side, resource) == pod.main_resources().requests.get(MEMORY);
    let fix = if is_sparks_memory {
        format!("make Spark's heap, overhead, off-heap and PySpark memory add up to {allowed}")
    } else {
        format!("give {} a {resource} {} of {allowed}", subject.name, side.name())
    };
    (message, fix)
}

fn enforce_ratio(subject: &RuleSubject, resource: &str, max: &Amount) -> Option<PodRefusal> {
    let request_milli = subject.resources.quantity_or_zero(ResourceSide::Request, resource).milli();
    let limit_milli = subject.resources.quantity_or_zero(ResourceSide::Limit, resource).milli();
    let problem = if request_milli == 0 {
        subject.describe(ResourceSide::Request, resource)
    } else if limit_milli == 0 {
        subject.describe(ResourceSide::Limit, resource)
    } else {
        // The API server divides in floating point and then scales, and its rounding decides a ratio on the boundary.
        let ratio = limit_milli as f64 / request_milli as f64;
        if ratio * 1000.0 <= max.quantity.milli() as f64 {
            return None;
        }
        format!("{}, which is {ratio:.2} times its request", subject.describe(ResourceSide::Limit, resource))
    };
    let allowed = format!("at most {} times", max.quantity.as_f64());
    let message = format!("{problem}, but {} demands a limit of {allowed} the request", max.source);
    let fix = format!("give {} a {resource} request, and a limit of {allowed} that", subject.name);
    Some(PodRefusal::new(Code::LimitRangeRatio, resource, max, message, fix))
}
