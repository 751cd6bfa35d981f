//! The API server's JSON for a pod. Fields that are not named here are skipped by the parser. Annotations and
//! variables are filtered as they are read, down to the keys that [`PodTags`] keeps, and commands and arguments are
//! reduced to whether they mention Spark. Labels are filtered when the [`Pod`] is made. So no secret stays in memory.

mod environment;
mod managed_fields;

use std::collections::BTreeMap;

use environment::Environment;
use managed_fields::ManagedFieldsEntry;
use serde::{Deserialize, Deserializer};

use super::amounts::AmountsJson;
use super::list::ApiObject;
use super::timestamp::ApiTime;
use crate::model::{ChosenLabels, ContainerState, CpuResources, Pod, PodContainer, PodTags, Scheduling};
use crate::spark::driver_signs::{is_label_of_a_driver_host, mentions_spark};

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
    #[serde(deserialize_with = "null_as_default")]
    labels: BTreeMap<String, String>,
    #[serde(deserialize_with = "known_tags")]
    annotations: PodTags,
    creation_timestamp: ApiTime,
    deletion_timestamp: ApiTime,
    managed_fields: Vec<ManagedFieldsEntry>,
    #[serde(deserialize_with = "null_as_default")]
    owner_references: Vec<OwnerJson>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OwnerJson {
    kind: String,
    uid: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpecJson {
    node_name: String,
    scheduler_name: String,
    runtime_class_name: String,
    restart_policy: String,
    host_network: bool,
    hostname: String,
    subdomain: String,
    #[serde(rename = "serviceAccountName", deserialize_with = "text_mentions_spark")]
    account_mentions_spark: bool,
    resources: ResourcesJson,
    containers: Vec<ContainerJson>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerJson {
    name: String,
    #[serde(rename = "image", deserialize_with = "text_mentions_spark")]
    image_mentions_spark: bool,
    #[serde(rename = "command", deserialize_with = "any_text_mentions_spark")]
    command_mentions_spark: bool,
    #[serde(rename = "args", deserialize_with = "any_text_mentions_spark")]
    arguments_mention_spark: bool,
    env: Environment,
    resources: ResourcesJson,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResourcesJson {
    requests: AmountsJson,
    limits: AmountsJson,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodStatusJson {
    phase: String,
    qos_class: String,
    #[serde(rename = "podIP")]
    pod_ip: String,
    #[serde(rename = "podIPs", deserialize_with = "null_as_default")]
    pod_ips: Vec<AddressJson>,
    conditions: Vec<ConditionJson>,
    container_statuses: Vec<ContainerStatusJson>,
    init_container_statuses: Vec<ContainerStatusJson>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AddressJson {
    ip: String,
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

fn null_as_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(json: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(json)?.unwrap_or_default())
}

fn text_mentions_spark<'de, D: Deserializer<'de>>(json: D) -> Result<bool, D::Error> {
    Ok(Option::<String>::deserialize(json)?.is_some_and(|text| mentions_spark(&text)))
}

fn any_text_mentions_spark<'de, D: Deserializer<'de>>(json: D) -> Result<bool, D::Error> {
    Ok(Option::<Vec<String>>::deserialize(json)?.iter().flatten().any(|text| mentions_spark(text)))
}

impl ResourcesJson {
    fn cpu(&self) -> CpuResources {
        // To the kubelet a limit of zero is no limit.
        CpuResources { request: self.requests.cores(), limit: self.limits.cores().filter(|limit| *limit > 0.0) }
    }
}

impl ContainerJson {
    fn mentions_spark(&self) -> bool {
        self.image_mentions_spark
            || self.command_mentions_spark
            || self.arguments_mention_spark
            || self.env.mentions_spark
    }

    fn with_status(self, statuses: &[ContainerStatusJson], managed_fields: &[ManagedFieldsEntry]) -> PodContainer {
        let unreported = ContainerStatusJson::default();
        let status = statuses.iter().find(|status| status.name == self.name).unwrap_or(&unreported);
        let (state, started_at) = match (&status.state.running, &status.state.terminated) {
            (Some(running), _) => (ContainerState::Running, running.started_at.unix_seconds()),
            (None, Some(terminated)) => (ContainerState::Terminated, terminated.started_at.unix_seconds()),
            (None, None) => (ContainerState::Waiting, None),
        };
        PodContainer {
            limit_has_author: managed_fields.iter().any(|entry| entry.wrote_limit_of(&self.name)),
            limit_resized: managed_fields.iter().any(|entry| entry.resized_limit_of(&self.name)),
            name: self.name,
            env: self.env.known,
            driver_host: self.env.driver_host,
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

impl PodJson {
    fn owner(&self, kind: &str) -> Option<&OwnerJson> {
        self.metadata.owner_references.iter().find(|owner| owner.kind == kind && !owner.uid.is_empty())
    }

    fn belongs_to_node(&self) -> bool {
        self.owner("DaemonSet").or(self.owner("Node")).is_some()
    }

    fn may_start_driver(&self) -> bool {
        let has_sign = self.spec.account_mentions_spark
            || self.spec.containers.iter().any(ContainerJson::mentions_spark)
            || self.metadata.labels.iter().any(|(key, value)| is_label_of_a_driver_host(key, value));
        // A shuffle service or an image puller would otherwise open a watch on every node.
        has_sign && self.owner("DaemonSet").is_none()
    }

    fn own_addresses(&self) -> Vec<String> {
        // `podIPs` starts with `podIP`, and adds the other family on a dual-stack cluster.
        let all = [&self.status.pod_ip].into_iter().chain(self.status.pod_ips.iter().map(|address| &address.ip));
        let mut own: Vec<_> = all.filter(|ip| !ip.is_empty() && !self.spec.host_network).cloned().collect();
        own.dedup();
        own
    }

    pub fn into_pod(self, chosen_labels: &ChosenLabels) -> Pod {
        let owner_pod_uid = self.owner("Pod").map(|owner| owner.uid.clone());
        let (may_start_driver, addresses) = (self.may_start_driver(), self.own_addresses());
        let belongs_to_node = self.belongs_to_node();
        let Self { metadata, spec, status } = self;
        let has_dns_name = !spec.hostname.is_empty() && !spec.subdomain.is_empty();
        let mut containers: Vec<_> = spec
            .containers
            .into_iter()
            .map(|container| container.with_status(&status.container_statuses, &metadata.managed_fields))
            .collect();
        containers.shrink_to_fit();
        let statuses = status.init_container_statuses.iter().chain(&status.container_statuses);
        Pod {
            namespace: metadata.namespace,
            name: metadata.name,
            uid: metadata.uid,
            labels: metadata.labels.iter().collect(),
            annotations: metadata.annotations,
            exported_labels: chosen_labels.exported.pick(&metadata.labels),
            job_labels: chosen_labels.job.pick(|key| metadata.labels.get(key).map(String::as_str)),
            owner_pod_uid,
            addresses,
            dns_name: has_dns_name.then(|| format!("{}.{}", spec.hostname, spec.subdomain)),
            may_start_driver,
            belongs_to_node,
            never_restarts: spec.restart_policy == "Never",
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
