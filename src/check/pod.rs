//! The parts of a pod that admission looks at.

use std::collections::BTreeMap;

use crate::check::source::ValueSource;
use crate::model::Quantity;

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";

/// A quantity of some resource, and where it came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Amount {
    pub quantity: Quantity,
    pub source: ValueSource,
}

impl Amount {
    /// Such as "2 from spec.executor.coreLimit (app.yaml:9)".
    pub fn with_source(&self, resource: &str) -> String {
        format!("{} from {}", format_quantity(resource, self.quantity), self.source)
    }
}

/// Amounts by resource name: `cpu`, `memory`, `nvidia.com/gpu`.
pub type AmountsByResource = BTreeMap<String, Amount>;

/// Copies from `defaults` the amounts that are missing, and returns the names of their resources.
pub fn fill_missing(amounts: &mut AmountsByResource, defaults: &AmountsByResource) -> Vec<String> {
    let mut filled = Vec::new();
    for (resource, default) in defaults {
        if !amounts.contains_key(resource) {
            amounts.insert(resource.clone(), default.clone());
            filled.push(resource.clone());
        }
    }
    filled
}

/// Whether Kubernetes defines the resource for containers under this fixed name.
pub fn is_standard_resource(resource: &str) -> bool {
    matches!(resource, CPU | MEMORY | "ephemeral-storage")
}

/// Huge pages are one resource for each page size, such as `hugepages-2Mi`.
pub fn is_huge_pages(resource: &str) -> bool {
    resource.starts_with("hugepages-")
}

/// A quantity in the unit that suits its resource, whose name may have a quota's prefix, as in `limits.memory`.
pub fn format_quantity(resource: &str, quantity: Quantity) -> String {
    let is_bytes = resource.ends_with(MEMORY) || resource.ends_with("storage") || resource.contains("hugepages-");
    if is_bytes { quantity.to_bytes() } else { quantity.to_decimal() }
}

#[derive(Debug, Clone, Default)]
pub struct RequestsAndLimits {
    pub requests: AmountsByResource,
    pub limits: AmountsByResource,
}

impl RequestsAndLimits {
    pub fn side(&self, side: ResourceSide) -> &AmountsByResource {
        match side {
            ResourceSide::Request => &self.requests,
            ResourceSide::Limit => &self.limits,
        }
    }

    pub fn side_mut(&mut self, side: ResourceSide) -> &mut AmountsByResource {
        match side {
            ResourceSide::Request => &mut self.requests,
            ResourceSide::Limit => &mut self.limits,
        }
    }

    /// A missing amount counts as zero, as it does when the API server adds amounts up.
    pub fn quantity_or_zero(&self, side: ResourceSide, resource: &str) -> Quantity {
        self.side(side).get(resource).map_or(Quantity::ZERO, |amount| amount.quantity)
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.limits.is_empty()
    }
}

/// Selects the requests or the limits, for rules that treat both alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResourceSide {
    Request,
    Limit,
}

impl ResourceSide {
    pub const BOTH: [Self; 2] = [Self::Request, Self::Limit];

    pub fn name(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Limit => "limit",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ContainerKind {
    #[default]
    Regular,
    Init,
    /// An init container with `restartPolicy: Always`, which runs beside everything after it.
    NativeSidecar,
}

#[derive(Debug, Clone, Default)]
pub struct ContainerSpec {
    pub name: String,
    pub kind: ContainerKind,
    pub resources: RequestsAndLimits,
    pub java_variables: JavaVariables,
}

/// The environment variables that give options to a JVM, by name. A value is `None` if it comes from a ConfigMap or a
/// Secret. Values may hold secrets, so they are never shown.
pub type JavaVariables = BTreeMap<String, Option<String>>;

/// Which nodes a pod may run on.
#[derive(Debug, Clone, Default)]
pub struct Placement {
    pub node_selector: BTreeMap<String, String>,
    pub tolerations: Vec<Taint>,
}

/// A node's taint, or those that a pod tolerates. In a toleration, `None` matches anything.
#[derive(Debug, Clone, Default)]
pub struct Taint {
    pub key: Option<String>,
    pub value: Option<String>,
    pub effect: Option<String>,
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
    pub placement: Placement,
}

impl PodSpec {
    /// Spark takes the container of this name, else the first, else a new one. Returns its index.
    pub fn find_or_add_main_container(&mut self, name: Option<&str>) -> usize {
        let is_regular = |container: &ContainerSpec| container.kind == ContainerKind::Regular;
        let is_named = |container: &ContainerSpec| is_regular(container) && Some(container.name.as_str()) == name;
        let existing =
            self.containers.iter().position(is_named).or_else(|| self.containers.iter().position(is_regular));
        existing.unwrap_or_else(|| {
            self.containers.push(ContainerSpec::default());
            self.containers.len() - 1
        })
    }
}
