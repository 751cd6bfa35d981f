//! What a ResourceQuota demands of a pod, and how many such pods it has room for.

use super::PodRefusal;
use super::pod::{DefaultedPod, ResourceSide};
use crate::check::types::{Amount, CPU, Code, MEMORY, PodSpec, QuotaScope, ResourceQuota, format_quantity};
use crate::model::Quantity;

const PODS: &str = "pods";

/// One line of a quota, as it bears on one pod.
pub struct QuotaLine<'a> {
    /// Such as `limits.cpu`.
    pub name: &'a str,
    pub side: ResourceSide,
    pub resource: &'a str,
    pub hard: &'a Amount,
    /// By other applications, and by this one's driver.
    pub used: Quantity,
    pub needed: Quantity,
}

impl QuotaLine<'_> {
    pub fn free(&self) -> Quantity {
        self.hard.quantity.saturating_sub(self.used)
    }

    /// How many such pods fit. `None` if they take nothing from this line.
    pub fn room(&self) -> Option<u64> {
        self.free().milli().checked_div(self.needed.milli()).map(|count| count.try_into().unwrap_or(u64::MAX))
    }

    pub fn describe(&self) -> String {
        let [hard, used, needed] =
            [self.hard.quantity, self.used, self.needed].map(|q| format_quantity(self.resource, q));
        format!("{} allows {hard} of {}, {used} is taken, and the pod needs {needed}", self.hard.source, self.name)
    }

    pub fn raise_for(&self, pods: u64) -> String {
        format!(
            "raise {} in {} to {}",
            self.name,
            self.hard.source,
            format_quantity(self.resource, self.used + self.needed * pods)
        )
    }
}

pub fn lines<'a>(quota: &'a ResourceQuota, pod: &DefaultedPod, driver: Option<&DefaultedPod>) -> Vec<QuotaLine<'a>> {
    if !covers(quota, &pod.spec) {
        return Vec::new();
    }
    let needs = |pod: &DefaultedPod| {
        let totals = ResourceSide::BOTH.map(|side| pod.totals(side));
        move |side: ResourceSide, resource: &str| match resource {
            PODS => Quantity::from_units(1),
            _ => totals[side as usize].get(resource).map_or(Quantity::ZERO, |amount| amount.quantity),
        }
    };
    let (own, driver) = (needs(pod), driver.filter(|driver| covers(quota, &driver.spec)).map(needs));
    let line = |(name, hard): (&'a String, &'a Amount)| {
        let (side, resource) = counted(name)?;
        let others = quota.used.get(name).map_or(Quantity::ZERO, |used| used.quantity);
        let used = others + driver.as_ref().map_or(Quantity::ZERO, |driver| driver(side, resource));
        Some(QuotaLine { name, side, resource, hard, used, needed: own(side, resource) })
    };
    quota.hard.iter().filter_map(line).collect()
}

/// What a quota's line counts. `None` for objects other than pods.
fn counted(name: &str) -> Option<(ResourceSide, &str)> {
    let is_standard = |resource: &str| matches!(resource, CPU | MEMORY | "ephemeral-storage");
    match name.split_once('.') {
        _ if name == PODS || name == "count/pods" => Some((ResourceSide::Request, PODS)),
        _ if is_standard(name) || name.starts_with("hugepages-") => Some((ResourceSide::Request, name)),
        Some(("requests", resource)) => Some((ResourceSide::Request, resource)),
        Some(("limits", resource)) if is_standard(resource) => Some((ResourceSide::Limit, resource)),
        _ => None,
    }
}

fn covers(quota: &ResourceQuota, pod: &PodSpec) -> bool {
    let has_class = |names: &[String]| pod.priority_class.as_ref().is_some_and(|class| names.contains(class));
    quota.scopes.iter().all(|scope| match scope {
        QuotaScope::Terminating(wanted) => pod.has_deadline == *wanted,
        // Spark always requests memory.
        QuotaScope::BestEffort(wanted) => !wanted,
        QuotaScope::HasPriorityClass(wanted) => pod.priority_class.is_some() == *wanted,
        QuotaScope::PriorityClassIn(names) => has_class(names),
        QuotaScope::PriorityClassNotIn(names) => !has_class(names),
        QuotaScope::CrossNamespaceAffinity => pod.has_cross_namespace_affinity,
        QuotaScope::Other => false,
    })
}

pub fn enforce(quota: &ResourceQuota, pod: &DefaultedPod, driver: Option<&DefaultedPod>) -> Vec<PodRefusal> {
    let has_pod_level = ResourceSide::BOTH.iter().any(|side| !side.of(&pod.spec.resources).is_empty());
    let mut refusals = Vec::new();
    for line in lines(quota, pod, driver) {
        let QuotaLine { side, resource, hard, .. } = line;
        let mut refuse = |code, message, last_resort| {
            let (resource, source) = (resource.to_owned(), hard.source.clone());
            refusals.push(PodRefusal { code, resource, message, source, last_resort });
        };
        // Only CPU and memory must be stated by every container, and not even those beside pod-level resources.
        let is_mandatory = matches!(resource, CPU | MEMORY) && !has_pod_level;
        let lacking =
            pod.spec.containers.iter().filter(|c| is_mandatory && !side.of(&c.resources).contains_key(resource));
        for container in lacking {
            let (name, amount) = (&container.name, format!("{resource} {}", side.name()));
            let message = format!("container {name} has no {amount}, but {} counts {}", hard.source, line.name);
            let fix = format!("give container {name} a {amount}, or add a LimitRange with a default");
            refuse(Code::QuotaRequires, message, fix);
        }
        if line.room() == Some(0) {
            refuse(Code::QuotaExceeded, line.describe(), line.raise_for(1));
        }
    }
    refusals
}
