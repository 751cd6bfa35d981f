//! What a rule about resources is applied to, and how messages describe it.

use crate::check::pod::{Amount, ContainerSpec, RequestsAndLimits, ResourceSide};

/// A container or the whole pod.
pub struct RuleSubject<'a> {
    pub name: String,
    pub resources: &'a RequestsAndLimits,
}

impl<'a> RuleSubject<'a> {
    pub fn container(container: &'a ContainerSpec) -> Self {
        Self { name: format!("container {}", container.name), resources: &container.resources }
    }

    pub fn pod(resources: &'a RequestsAndLimits) -> Self {
        Self { name: "the pod".to_owned(), resources }
    }

    pub fn get(&self, side: ResourceSide, resource: &str) -> Option<&Amount> {
        self.resources.side(side).get(resource)
    }

    /// Such as "container a has a cpu limit of 2, from spec.executor.coreLimit (app.yaml:9)".
    pub fn describe(&self, side: ResourceSide, resource: &str) -> String {
        match self.get(side, resource) {
            Some(amount) => {
                format!("{} has a {resource} {} of {}", self.name, side.name(), amount.with_source(resource))
            }
            None => format!("{} has no {resource} {}", self.name, side.name()),
        }
    }
}
