//! What a ResourceQuota demands of a pod, and how many such pods it has room for.

use super::Refusal;
use super::pod::{Side, SparkPod};
use crate::check::types::{Amount, CPU, Code, MEMORY, Pod, Quota, Scope, show};
use crate::model::Quantity;

const PODS: &str = "pods";

/// One line of a quota, as it bears on one pod.
pub struct Line<'a> {
    /// Such as `limits.cpu`.
    pub name: &'a str,
    pub side: Side,
    pub resource: &'a str,
    pub hard: &'a Amount,
    /// By other applications, and by this one's driver.
    pub used: Quantity,
    pub needed: Quantity,
}

impl Line<'_> {
    pub fn free(&self) -> Quantity {
        self.hard.quantity.saturating_sub(self.used)
    }

    /// How many such pods fit. `None` if they take nothing from this line.
    pub fn room(&self) -> Option<u64> {
        self.free().milli().checked_div(self.needed.milli()).map(|count| count.try_into().unwrap_or(u64::MAX))
    }

    pub fn describe(&self) -> String {
        let [hard, used, needed] = [self.hard.quantity, self.used, self.needed].map(|q| show(self.resource, q));
        format!("{} allows {hard} of {}, {used} is taken, and the pod needs {needed}", self.hard.source, self.name)
    }

    pub fn raise_for(&self, pods: u64) -> String {
        format!(
            "raise {} in {} to {}",
            self.name,
            self.hard.source,
            show(self.resource, self.used + self.needed * pods)
        )
    }
}

pub fn lines<'a>(quota: &'a Quota, pod: &SparkPod, driver: Option<&SparkPod>) -> Vec<Line<'a>> {
    if !covers(quota, &pod.spec) {
        return Vec::new();
    }
    let needs = |pod: &SparkPod| {
        let totals = Side::BOTH.map(|side| pod.totals(side));
        move |side: Side, resource: &str| match resource {
            PODS => Quantity::from_units(1),
            _ => totals[side as usize].get(resource).map_or(Quantity::ZERO, |amount| amount.quantity),
        }
    };
    let (own, driver) = (needs(pod), driver.filter(|driver| covers(quota, &driver.spec)).map(needs));
    let line = |(name, hard): (&'a String, &'a Amount)| {
        let (side, resource) = counted(name)?;
        let others = quota.used.get(name).map_or(Quantity::ZERO, |used| used.quantity);
        let used = others + driver.as_ref().map_or(Quantity::ZERO, |driver| driver(side, resource));
        Some(Line { name, side, resource, hard, used, needed: own(side, resource) })
    };
    quota.hard.iter().filter_map(line).collect()
}

/// What a quota's line counts. `None` for objects other than pods.
fn counted(name: &str) -> Option<(Side, &str)> {
    let is_standard = |resource: &str| matches!(resource, CPU | MEMORY | "ephemeral-storage");
    match name.split_once('.') {
        _ if name == PODS || name == "count/pods" => Some((Side::Request, PODS)),
        _ if is_standard(name) || name.starts_with("hugepages-") => Some((Side::Request, name)),
        Some(("requests", resource)) => Some((Side::Request, resource)),
        Some(("limits", resource)) if is_standard(resource) => Some((Side::Limit, resource)),
        _ => None,
    }
}

fn covers(quota: &Quota, pod: &Pod) -> bool {
    let has_class = |names: &[String]| pod.priority_class.as_ref().is_some_and(|class| names.contains(class));
    quota.scopes.iter().all(|scope| match scope {
        Scope::Terminating(wanted) => pod.has_deadline == *wanted,
        // Spark always requests memory.
        Scope::BestEffort(wanted) => !wanted,
        Scope::HasPriorityClass(wanted) => pod.priority_class.is_some() == *wanted,
        Scope::PriorityClassIn(names) => has_class(names),
        Scope::PriorityClassNotIn(names) => !has_class(names),
        Scope::CrossNamespaceAffinity => pod.has_cross_namespace_affinity,
        Scope::Other => false,
    })
}

pub fn enforce(quota: &Quota, pod: &SparkPod, driver: Option<&SparkPod>) -> Vec<Refusal> {
    let has_pod_level = Side::BOTH.iter().any(|side| !side.of(&pod.spec.resources).is_empty());
    let mut refusals = Vec::new();
    for line in lines(quota, pod, driver) {
        let Line { side, resource, hard, .. } = line;
        let mut refuse = |code, message, last_resort| {
            let (resource, source) = (resource.to_owned(), hard.source.clone());
            refusals.push(Refusal { code, resource, message, source, last_resort });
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
