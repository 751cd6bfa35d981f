//! A pod's `managedFields`, which tell whether a client wrote a CPU limit, and whether it resized one in place.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

/// An entry of `managedFields`: the fields that one client last wrote.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagedFieldsEntry {
    subresource: String,
    fields_v1: FieldSet,
}

/// The branch of a field set that leads to CPU limits. The same shape serves each level.
#[derive(Default, Deserialize)]
#[serde(default)]
struct FieldSet {
    #[serde(rename = "f:spec")]
    spec: Option<Box<FieldSet>>,
    #[serde(rename = "f:containers")]
    containers: BTreeMap<String, FieldSet>,
    #[serde(rename = "f:resources")]
    resources: Option<Box<FieldSet>>,
    #[serde(rename = "f:limits")]
    limits: Option<Box<FieldSet>>,
    #[serde(rename = "f:cpu")]
    cpu: Option<IgnoredAny>,
}

impl ManagedFieldsEntry {
    pub fn resized_limit_of(&self, container: &str) -> bool {
        self.subresource == "resize" && self.wrote_limit_of(container)
    }

    /// What is added at admission, such as a LimitRange's default, is in no entry.
    pub fn wrote_limit_of(&self, container: &str) -> bool {
        self.written_limits(container).is_some_and(|limits| limits.cpu.is_some())
    }

    fn written_limits(&self, container: &str) -> Option<&FieldSet> {
        let key = format!(r#"k:{{"name":"{container}"}}"#);
        let container = self.fields_v1.spec.as_ref()?.containers.get(&key)?;
        container.resources.as_ref()?.limits.as_deref()
    }
}
