//! The API server's JSON for a pod. Fields that are not named here, such as commands and
//! arguments, are skipped by the parser; labels, annotations and variables are filtered as they are
//! read, down to the keys that [`PodTags`] keeps. So no secret stays in memory.

mod managed_fields;

use std::collections::BTreeMap;

use managed_fields::ManagedFieldsEntry;
use serde::{Deserialize, Deserializer};

use super::list::ApiObject;
use super::timestamp::ApiTime;
use crate::model::{ContainerState, CpuResources, Pod, PodContainer, PodTags, Quantity, Scheduling};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PodJson {
    metadata: MetadataJson,
    spec: PodSpecJson,
    status: PodStatusJson,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MetadataJson {
    namespace: String,
    name: String,
    uid: String,
    #[serde(deserialize_with = "known_tags")]
    labels: PodTags,
    #[serde(deserialize_with = "known_tags")]
    annotations: PodTags,
    creation_timestamp: ApiTime,
    deletion_timestamp: ApiTime,
    managed_fields: Vec<ManagedFieldsEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpecJson {
    node_name: String,
    scheduler_name: String,
    runtime_class_name: String,
    resources: ResourcesJson,
    containers: Vec<ContainerJson>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerJson {
    name: String,
    #[serde(deserialize_with = "known_variables")]
    env: PodTags,
    resources: ResourcesJson,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResourcesJson {
    requests: AmountsJson,
    limits: AmountsJson,
}

#[derive(Default, Deserialize)]
struct AmountsJson {
    cpu: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodStatusJson {
    phase: String,
    qos_class: String,
    conditions: Vec<ConditionJson>,
    container_statuses: Vec<ContainerStatusJson>,
    init_container_statuses: Vec<ContainerStatusJson>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ConditionJson {
    r#type: String,
    status: String,
    reason: String,
    message: String,
    last_transition_time: ApiTime,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerStatusJson {
    name: String,
    restart_count: i64,
    #[serde(rename = "containerID")]
    container_id: String,
    resources: ResourcesJson,
    state: ContainerStateJson,
}

/// At most one of these is set.
#[derive(Default, Deserialize)]
struct ContainerStateJson {
    waiting: Option<StateDetailsJson>,
    running: Option<StateDetailsJson>,
    terminated: Option<StateDetailsJson>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StateDetailsJson {
    reason: String,
    started_at: ApiTime,
}

fn known_tags<'de, D: Deserializer<'de>>(json: D) -> Result<PodTags, D::Error> {
    Ok(Option::<BTreeMap<String, String>>::deserialize(json)?.into_iter().flatten().collect())
}

fn known_variables<'de, D: Deserializer<'de>>(json: D) -> Result<PodTags, D::Error> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct VariableJson {
        name: String,
        value: String,
    }
    let variables = Option::<Vec<VariableJson>>::deserialize(json)?;
    Ok(variables.into_iter().flatten().map(|variable| (variable.name, variable.value)).collect())
}

impl ResourcesJson {
    fn cpu(&self) -> CpuResources {
        let cores = |amounts: &AmountsJson| Some(amounts.cpu.as_deref()?.parse::<Quantity>().ok()?.as_f64());
        // To the kubelet a limit of zero is no limit.
        CpuResources { request: cores(&self.requests), limit: cores(&self.limits).filter(|limit| *limit > 0.0) }
    }
}

impl ContainerJson {
    fn with_status(self, statuses: &[ContainerStatusJson], managed_fields: &[ManagedFieldsEntry]) -> PodContainer {
        let unreported = ContainerStatusJson::default();
        let status = statuses.iter().find(|status| status.name == self.name).unwrap_or(&unreported);
        let (state, started_at) = match (&status.state.running, &status.state.terminated) {
            (Some(running), _) => (ContainerState::Running, running.started_at.unix_seconds()),
            (None, Some(terminated)) => (ContainerState::Terminated, terminated.started_at.unix_seconds()),
            (None, None) => (ContainerState::Waiting, None),
        };
        PodContainer {
            limit_resized: managed_fields.iter().any(|entry| entry.resized_limit_of(&self.name)),
            name: self.name,
            env: self.env,
            cpu: self.resources.cpu(),
            enacted_request: status.resources.cpu().request,
            id: without_runtime_prefix(&status.container_id).to_owned(),
            state,
            restarted: status.restart_count > 0,
            started_at,
        }
    }
}

/// Kubernetes writes a container's id as `containerd://ID`.
fn without_runtime_prefix(container_id: &str) -> &str {
    container_id.rsplit_once("://").map_or(container_id, |(_runtime, id)| id)
}

fn scheduling(node_name: &str, conditions: Vec<ConditionJson>) -> Scheduling {
    match conditions.into_iter().find(|condition| condition.r#type == "PodScheduled") {
        Some(condition) if condition.status == "True" => {
            Scheduling::Bound { at: condition.last_transition_time.unix_seconds() }
        }
        _ if !node_name.is_empty() => Scheduling::Bound { at: None },
        Some(ConditionJson { reason, message, .. }) => Scheduling::Refused { reason, message },
        None => Scheduling::Untried,
    }
}

impl From<PodJson> for Pod {
    fn from(PodJson { metadata, spec, status }: PodJson) -> Self {
        let mut containers: Vec<_> = spec
            .containers
            .into_iter()
            .map(|container| container.with_status(&status.container_statuses, &metadata.managed_fields))
            .collect();
        containers.shrink_to_fit();
        let statuses = status.init_container_statuses.iter().chain(&status.container_statuses);
        Self {
            namespace: metadata.namespace,
            name: metadata.name,
            uid: metadata.uid,
            labels: metadata.labels,
            annotations: metadata.annotations,
            created_at: metadata.creation_timestamp.unix_seconds(),
            deleting: metadata.deletion_timestamp.is_set(),
            finished: matches!(status.phase.as_str(), "Succeeded" | "Failed"),
            qos_class: status.qos_class,
            runtime_class: !spec.runtime_class_name.is_empty(),
            scheduler: spec.scheduler_name,
            scheduling: scheduling(&spec.node_name, status.conditions),
            cpu: spec.resources.cpu(),
            containers,
            waiting_reasons: statuses
                .filter_map(|status| Some(status.state.waiting.as_ref()?.reason.clone()))
                .collect(),
        }
    }
}

impl ApiObject for PodJson {
    fn uid(&self) -> &str {
        &self.metadata.uid
    }
}

#[cfg(test)]
mod tests;
