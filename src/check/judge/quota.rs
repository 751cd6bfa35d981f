//! What a ResourceQuota demands of a pod, and how many such pods it has room for.

use super::pod::DefaultedPod;
use super::refusal::PodRefusal;
use crate::check::finding::{Code, Finding};
use crate::check::pod::{
    Amount, CPU, ContainerSpec, MEMORY, PodSpec, RequestsAndLimits, ResourceSide, format_quantity, is_huge_pages,
    is_standard_resource,
};
use crate::check::policy::{QuotaScope, ResourceQuota};
use crate::model::Quantity;

const PODS: &str = "pods";

/// One line of a quota, as it bears on one pod.
pub struct QuotaLine<'a> {
    /// Such as `limits.cpu`.
    pub name: &'a str,
    pub side: ResourceSide,
    pub resource: &'a str,
    pub hard: &'a Amount,
    /// What is already taken by other applications, and by this one's driver.
    pub used: Quantity,
    pub needed_per_pod: Quantity,
}

impl QuotaLine<'_> {
    pub fn free(&self) -> Quantity {
        self.hard.quantity.saturating_sub(self.used)
    }

    /// How many such pods fit. `None` if they take nothing from this line.
    pub fn pods_that_fit(&self) -> Option<u64> {
        let count = self.free().milli().checked_div(self.needed_per_pod.milli())?;
        Some(count.try_into().unwrap_or(u64::MAX))
    }

    pub fn describe(&self) -> String {
        let hard = format_quantity(self.resource, self.hard.quantity);
        let used = format_quantity(self.resource, self.used);
        let needed = format_quantity(self.resource, self.needed_per_pod);
        format!("{} allows {hard} of {}, {used} is taken, and the pod needs {needed}", self.hard.source, self.name)
    }

    /// The fix that makes room for so many of these pods.
    pub fn raise_for(&self, pod_count: u64) -> String {
        let enough = format_quantity(self.resource, self.used + self.needed_per_pod * pod_count);
        format!("raise {} in {} to {enough}", self.name, self.hard.source)
    }
}

/// The lines of the quota that count this pod. `driver` is a pod that is running but not yet in the quota's usage.
pub fn lines<'a>(quota: &'a ResourceQuota, pod: &DefaultedPod, driver: Option<&DefaultedPod>) -> Vec<QuotaLine<'a>> {
    if !covers(quota, &pod.spec) {
        return Vec::new();
    }
    let pod_totals = pod.totals();
    let driver_totals = driver.filter(|driver| covers(quota, &driver.spec)).map(DefaultedPod::totals);
    let mut lines = Vec::new();
    for (name, hard) in &quota.hard {
        let Some((side, resource)) = counted_resource(name) else { continue };
        let usage = |totals: &RequestsAndLimits| match resource {
            PODS => Quantity::from_units(1),
            _ => totals.quantity_or_zero(side, resource),
        };
        let used_by_others = quota.used.get(name).map_or(Quantity::ZERO, |used| used.quantity);
        let used = used_by_others + driver_totals.as_ref().map_or(Quantity::ZERO, usage);
        lines.push(QuotaLine { name, side, resource, hard, used, needed_per_pod: usage(&pod_totals) });
    }
    lines
}

/// What the quota's line of this name counts. `None` for objects other than pods.
fn counted_resource(name: &str) -> Option<(ResourceSide, &str)> {
    if name == PODS || name == "count/pods" {
        return Some((ResourceSide::Request, PODS));
    }
    if is_standard_resource(name) || is_huge_pages(name) {
        return Some((ResourceSide::Request, name));
    }
    match name.split_once('.')? {
        ("requests", resource) => Some((ResourceSide::Request, resource)),
        ("limits", resource) if is_standard_resource(resource) => Some((ResourceSide::Limit, resource)),
        _ => None,
    }
}

/// Whether the pod is in every scope of the quota.
fn covers(quota: &ResourceQuota, pod: &PodSpec) -> bool {
    let has_class = |names: &[String]| pod.priority_class.as_ref().is_some_and(|class| names.contains(class));
    quota.scopes.iter().all(|scope| match scope {
        QuotaScope::Terminating => pod.has_deadline,
        QuotaScope::NotTerminating => !pod.has_deadline,
        QuotaScope::BestEffort => is_best_effort(pod),
        QuotaScope::NotBestEffort => !is_best_effort(pod),
        QuotaScope::AnyPriorityClass => pod.priority_class.is_some(),
        QuotaScope::NoPriorityClass => pod.priority_class.is_none(),
        QuotaScope::PriorityClassIn(names) => has_class(names),
        QuotaScope::PriorityClassNotIn(names) => !has_class(names),
        QuotaScope::CrossNamespaceAffinity => pod.has_cross_namespace_affinity,
        QuotaScope::Other => false,
    })
}

/// Spark always requests memory, so this is true only of a pod that it did not make.
fn is_best_effort(pod: &PodSpec) -> bool {
    let mut all = pod.containers.iter().map(|container| &container.resources).chain([&pod.resources]);
    let has_none = |resources: &RequestsAndLimits, side| {
        [CPU, MEMORY].iter().all(|resource| resources.quantity_or_zero(side, resource) == Quantity::ZERO)
    };
    all.all(|resources| ResourceSide::BOTH.into_iter().all(|side| has_none(resources, side)))
}

/// A warning for each line on other objects that Spark or its operator creates, if the line has no room left.
pub fn full_lines_left_out(quota: &ResourceQuota) -> impl Iterator<Item = Finding> {
    let is_needed = |name: &str| {
        matches!(name.trim_start_matches("count/"), "services" | "configmaps") || name.starts_with("count/spark")
    };
    let is_full = |name: &String, hard: &Amount| {
        quota.used.get(name).map_or(Quantity::ZERO, |used| used.quantity) >= hard.quantity
    };
    quota.hard.iter().filter(move |(name, hard)| is_needed(name) && is_full(name, hard)).map(|(name, hard)| {
        let message = format!(
            "{} has no {name} left; only its lines on pods are checked, and a job needs these too",
            hard.source
        );
        Finding::warning(Code::PolicyLeftOut, message).at(hard.source.place.clone()).with_fix(format!("raise {name}"))
    })
}

pub fn enforce(quota: &ResourceQuota, pod: &DefaultedPod, driver: Option<&DefaultedPod>) -> Vec<PodRefusal> {
    let mut refusals = Vec::new();
    for line in lines(quota, pod, driver) {
        refusals.extend(missing_amounts(&line, &pod.spec));
        if line.pods_that_fit() == Some(0) {
            refusals.push(PodRefusal::new(
                Code::QuotaExceeded,
                line.resource,
                line.hard,
                line.describe(),
                line.raise_for(1),
            ));
        }
    }
    refusals
}

/// Every container must state the CPU or memory that a quota counts, unless the pod has pod-level resources.
fn missing_amounts(line: &QuotaLine, pod: &PodSpec) -> Vec<PodRefusal> {
    if !matches!(line.resource, CPU | MEMORY) || !pod.resources.is_empty() {
        return Vec::new();
    }
    let amount = format!("{} {}", line.resource, line.side.name());
    let lacking =
        pod.containers.iter().filter(|container| !container.resources.side(line.side).contains_key(line.resource));
    let refusals = lacking.map(|ContainerSpec { name, .. }| {
        let message = format!("container {name} has no {amount}, but {} counts {}", line.hard.source, line.name);
        let fix = format!("give container {name} a {amount}, or add a LimitRange with a default");
        PodRefusal::new(Code::QuotaRequires, line.resource, line.hard, message, fix)
    });
    refusals.collect()
}
