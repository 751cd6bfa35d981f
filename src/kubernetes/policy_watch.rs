//! Watches what bounds a proposal on this node: the LimitRanges of every namespace, and the node's allocatable CPU.

use std::sync::Arc;

use kube::Client;
use kube::api::ListParams;
use serde::Deserialize;

use super::amounts::AmountsJson;
use super::list::{ApiObject, ResourceQuery};
use super::list_watch;
use super::store::Store;
use super::timestamp::ApiTime;
use crate::math::known_max;
use crate::model::CpuBounds;

/// Both kinds of object seldom change. While a watch fails, what was last seen stays.
pub struct PolicyWatch {
    limit_ranges: Arc<Store<NamespaceBounds>>,
    allocatable_cores: Arc<Store<f64>>,
}

/// What one LimitRange allows.
#[derive(Debug, PartialEq)]
pub struct NamespaceBounds {
    pub name: String,
    /// The Unix time of its last edit.
    pub changed_at: Option<f64>,
    pub namespace: String,
    pub bounds: CpuBounds,
    /// The most that all of a pod's containers may have together.
    pub pod_max_cores: Option<f64>,
}

impl PolicyWatch {
    /// Needs a tokio runtime.
    pub fn spawn(client: Client, node_name: &str) -> Self {
        let query =
            |resource, params: ListParams| ResourceQuery { resource, namespace: None, params: params.match_any() };
        let this_node =
            ListParams::default().fields(&format!("metadata.name={}", node_name.trim().to_ascii_lowercase()));
        Self {
            limit_ranges: list_watch::spawn(
                client.clone(),
                query("limitranges", ListParams::default()),
                ObjectJson::into_bounds,
            ),
            allocatable_cores: list_watch::spawn(client, query("nodes", this_node), |node: ObjectJson| {
                node.status.allocatable.cores()
            }),
        }
    }

    /// The same `Arc` until something changes.
    pub fn limit_ranges(&self) -> Arc<Vec<Arc<NamespaceBounds>>> {
        self.limit_ranges.objects()
    }

    pub fn error_count(&self) -> u64 {
        self.limit_ranges.error_count() + self.allocatable_cores.error_count()
    }

    pub fn allocatable_cores(&self) -> Option<f64> {
        self.allocatable_cores.objects().first().map(|cores| **cores)
    }
}

/// The wanted fields of a LimitRange, or of a node.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ObjectJson {
    metadata: MetadataJson,
    spec: LimitRangeSpecJson,
    status: NodeStatusJson,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MetadataJson {
    name: String,
    namespace: String,
    uid: String,
    managed_fields: Vec<EditJson>,
}

/// One client's last write to the object.
#[derive(Default, Deserialize)]
#[serde(default)]
struct EditJson {
    time: ApiTime,
}

#[derive(Default, Deserialize)]
struct LimitRangeSpecJson {
    limits: Option<Vec<LimitJson>>,
}

/// The API server has filled in the default that a `max` implies.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LimitJson {
    r#type: String,
    min: AmountsJson,
    max: AmountsJson,
    default: AmountsJson,
    max_limit_request_ratio: AmountsJson,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeStatusJson {
    allocatable: AmountsJson,
}

impl ObjectJson {
    /// A bound on the whole pod is one on Spark's container too.
    fn into_bounds(self) -> Option<NamespaceBounds> {
        let limits = self.spec.limits?;
        let pod_max_cores = limits.iter().find(|limit| limit.r#type == "Pod").and_then(|limit| limit.max.cores());
        let of_each_type = limits.into_iter().map(|limit| CpuBounds {
            min_request_cores: limit.min.cores(),
            max_request_cores: limit.max.cores(),
            max_limit_cores: limit.max.cores(),
            max_limit_ratio: limit.max_limit_request_ratio.cores(),
            default_limit_cores: limit.default.cores(),
        });
        let bounds = of_each_type.reduce(CpuBounds::and).filter(|bounds| !bounds.is_empty())?;
        let MetadataJson { name, namespace, managed_fields, .. } = self.metadata;
        let changed_at = known_max(managed_fields.iter().map(|edit| edit.time.unix_seconds()));
        Some(NamespaceBounds { name, changed_at, namespace, bounds, pod_max_cores })
    }
}

impl ApiObject for ObjectJson {
    fn uid(&self) -> &str {
        &self.metadata.uid
    }
}
