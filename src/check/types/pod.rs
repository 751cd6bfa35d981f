//! The parts of a pod that admission looks at.

use std::collections::BTreeMap;

use super::ValueSource;
use crate::model::Quantity;

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Amount {
    pub quantity: Quantity,
    pub source: ValueSource,
}

impl Amount {
    /// Such as "2 from spec.executor.coreLimit (app.yaml:9)".
    pub fn traced(&self, resource: &str) -> String {
        format!("{} from {}", format_quantity(resource, self.quantity), self.source)
    }
}

/// Amounts by resource name: `cpu`, `memory`, `nvidia.com/gpu`.
pub type AmountsByResource = BTreeMap<String, Amount>;

/// Copies the amounts that are missing, and returns their names.
pub fn fill_missing(amounts: &mut AmountsByResource, defaults: &AmountsByResource) -> Vec<String> {
    let missing: Vec<_> = defaults.keys().filter(|resource| !amounts.contains_key(*resource)).cloned().collect();
    amounts.extend(missing.iter().map(|resource| (resource.clone(), defaults[resource].clone())));
    missing
}

/// A quantity in the unit that suits its resource, which may have a quota's prefix.
pub fn format_quantity(resource: &str, quantity: Quantity) -> String {
    let bytes = resource.ends_with(MEMORY) || resource.ends_with("storage") || resource.contains("hugepages-");
    if bytes { quantity.to_bytes() } else { quantity.to_decimal() }
}

#[derive(Debug, Clone, Default)]
pub struct RequestsAndLimits {
    pub requests: AmountsByResource,
    pub limits: AmountsByResource,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ContainerKind {
    Regular,
    Init,
    /// An init container with `restartPolicy: Always`, which runs beside everything after it.
    NativeSidecar,
}

#[derive(Debug, Clone)]
pub struct ContainerSpec {
    pub name: String,
    pub kind: ContainerKind,
    pub resources: RequestsAndLimits,
}

#[derive(Debug, Clone, Default)]
pub struct PodSpec {
    /// Init containers are in the order in which they start.
    pub containers: Vec<ContainerSpec>,
    /// Pod-level `spec.resources`.
    pub resources: RequestsAndLimits,
    pub priority_class: Option<String>,
    pub has_deadline: bool,
    pub has_cross_namespace_affinity: bool,
}
