//! Searches for Spark settings that would be admitted. A fix is offered only after it has passed every rule.

use std::collections::{BTreeMap, BTreeSet};

use super::pod::ResourceSide;
use super::{Admission, PodOutcome, quota};
use crate::check::spark_settings::{MIN_HEAP_MIB, PodSettings};
use crate::check::types::{Amount, CPU, MEMORY, SparkKey};
use crate::model::Quantity;

/// The search is quadratic in the number of values tried.
const MAX_CANDIDATES: usize = 16;

/// A fix for each resource that Spark's settings can put right.
pub fn find(namespace: &Admission, attempt: &PodOutcome) -> BTreeMap<&'static str, String> {
    let searches = [(CPU, cpu as fn(&Admission, &PodOutcome) -> _), (MEMORY, memory)];
    let needed = searches.into_iter().filter(|(resource, _)| attempt.is_refused_for(resource));
    needed.filter_map(|(resource, search)| Some((resource, search(namespace, attempt)?))).collect()
}

/// The change to these values, if the format can express it and no rule about CPU objects. `None` keeps a value.
pub fn try_cpu(
    namespace: &Admission,
    settings: &PodSettings,
    request: Option<Quantity>,
    limit: Option<Quantity>,
) -> Option<String> {
    let (mut changed, mut assignments) = (settings.clone(), Vec::new());
    let slots = [
        (SparkKey::RequestCores(settings.role), request, &mut changed.request),
        (SparkKey::LimitCores(settings.role), limit, &mut changed.limit),
    ];
    for (key, quantity, slot) in slots {
        if let Some(quantity) = quantity {
            // Every operator and version of Spark takes a decimal; some take no `m`.
            assignments.push(namespace.assignment(key, &quantity.as_f64().to_string())?);
            *slot = Some(Amount { quantity, source: settings.cores.source.clone() });
        }
    }
    (!namespace.attempt(&changed).is_refused_for(CPU)).then(|| format!("set {}", assignments.join(" and ")))
}

fn cpu(namespace: &Admission, attempt: &PodOutcome) -> Option<String> {
    let settings = &attempt.settings;
    let request = settings.cpu_request().quantity;
    let limit = attempt.pod.cpu_limit().map(|limit| limit.quantity);
    let edges = edges(namespace, attempt, CPU);
    let ranges = namespace.policies.limit_ranges.iter().flat_map(|range| [&range.container, &range.pod]);
    let ratio = ranges.filter_map(|bounds| bounds.max_ratio.get(CPU)).map(|max| max.quantity.milli()).min();

    // The best limit lets every core run, and the best request is the one that was asked for.
    let limits_for = |request: Quantity| {
        let widest = ratio.map(|ratio| Quantity::from_milli(request.milli().saturating_mul(ratio) / 1000));
        nearest(request.max(settings.cores.quantity), edges.iter().copied().chain([request]).chain(widest))
    };
    let smallest = limit.zip(ratio).map(|(limit, ratio)| Quantity::from_milli((limit.milli() * 1000).div_ceil(ratio)));
    let requests = nearest(request, edges.iter().copied().chain(limit).chain(smallest));

    let attempt = |request, limit| try_cpu(namespace, settings, request, limit);
    let by_limit = limits_for(request).into_iter().find_map(|limit| attempt(None, Some(limit)));
    let by_request = requests.iter().find_map(|request| attempt(Some(*request), None));
    match (by_limit, by_request) {
        (Some(first), Some(second)) => Some(format!("{first}, or {second}")),
        (None, None) => requests.iter().find_map(|request| {
            limits_for(*request).into_iter().find_map(|limit| attempt(Some(*request), Some(limit)))
        }),
        (first, second) => first.or(second),
    }
}

fn memory(namespace: &Admission, attempt: &PodOutcome) -> Option<String> {
    let memory = &attempt.settings.memory;
    let totals = nearest(memory.total().quantity, edges(namespace, attempt, MEMORY));
    // The heaps on either side of each total, since it may be a floor or a ceiling.
    let heaps = totals.into_iter().flat_map(|total| {
        let bits = (0..32).rev().map(|bit| 1_u64 << bit);
        let largest = bits.fold(0, |heap, bit| if memory.total_with(heap + bit) <= total { heap + bit } else { heap });
        [largest, largest + 1]
    });
    let heap_mib = heaps.filter(|heap_mib| *heap_mib >= MIN_HEAP_MIB).find(|heap_mib| {
        let mut changed = attempt.settings.clone();
        changed.memory.heap_mib = *heap_mib;
        !namespace.attempt(&changed).is_refused_for(MEMORY)
    })?;
    Some(format!("set {}", namespace.assignment(SparkKey::Memory(attempt.settings.role), &format!("{heap_mib}m"))?))
}

/// The amounts for Spark's container at which some rule changes its mind.
fn edges(namespace: &Admission, attempt: &PodOutcome, resource: &str) -> Vec<Quantity> {
    let (pod, policies) = (&attempt.pod, namespace.policies);
    let amount = |amounts: &BTreeMap<String, Amount>| amounts.get(resource).map(|amount| amount.quantity);
    let bounds = policies.limit_ranges.iter().flat_map(|range| [&range.container, &range.pod]);
    let lines = policies.quotas.iter().flat_map(|quota| quota::lines(quota, pod, namespace.driver));
    let edges = bounds
        .flat_map(|bounds| [&bounds.min, &bounds.max])
        .chain(ResourceSide::BOTH.map(|side| side.of(&pod.spec.resources)))
        .filter_map(amount)
        .chain(lines.filter(|line| line.resource == resource).map(|line| line.free()));
    // Other containers take their part of a bound on the whole pod.
    let [requested, limited] = ResourceSide::BOTH.map(|side| {
        let [all, own] = [&pod.container_totals(side), side.of(pod.main())].map(|a| amount(a).unwrap_or_default());
        all.saturating_sub(own)
    });
    edges.flat_map(|edge| [edge, edge.saturating_sub(requested), edge.saturating_sub(limited)]).collect()
}

/// `ideal`, then the other values by their distance from it.
fn nearest(ideal: Quantity, values: impl IntoIterator<Item = Quantity>) -> Vec<Quantity> {
    let positive = values.into_iter().chain([ideal]).filter(|value| *value > Quantity::ZERO);
    let ranked: BTreeSet<_> = positive.map(|value| (value.milli().abs_diff(ideal.milli()), value)).collect();
    ranked.into_iter().map(|(_, value)| value).take(MAX_CANDIDATES).collect()
}
