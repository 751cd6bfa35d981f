//! What `top` says about each container, and in which order.

use serde::Serialize;

use crate::advice::{Cause, Losses, SettingsChange, main_cause};
use crate::model::{Container, RunPart, Snapshot, Workload};
use crate::spark;

/// An empty list matches everything.
#[derive(Default)]
pub struct ContainerFilter {
    pub namespaces: Vec<String>,
    pub names_or_ids: Vec<String>,
}

impl ContainerFilter {
    fn matches(&self, workload: &Workload) -> bool {
        let is_its_name_or_id = |wanted: &String| {
            [&workload.application_id, &workload.application_run].contains(&wanted)
                || [&workload.application_name, &workload.job_name].iter().any(|name| spark::is_called(name, wanted))
        };
        (self.namespaces.is_empty() || self.namespaces.contains(&workload.namespace))
            && (self.names_or_ids.is_empty() || self.names_or_ids.iter().any(is_its_name_or_id))
    }
}

#[derive(Debug, Serialize)]
pub struct ContainerRow {
    pub observation: String,
    pub namespace: String,
    pub pod: String,
    pub application_id: String,
    pub application_name: String,
    pub executor_id: String,
    pub ended: bool,
    pub usage_cores: Option<f64>,
    pub limit_cores: Option<f64>,
    /// The container is known to have no limit. This is false when its limit could not be read.
    pub unbounded: bool,
    pub slowdown_ratio: Option<f64>,
    pub lost_seconds: Option<f64>,
    pub limit_delay_seconds: Option<f64>,
    pub limit_delay_is_upper_bound: bool,
    pub contention_delay_seconds: Option<f64>,
    pub cause: Option<Cause>,
    pub recommended_limit_cores: Option<f64>,
    /// For its role on this node.
    pub proposal: Option<SettingsChange>,
    /// The share of its time that it is losing, by which rows are ranked.
    #[serde(skip)]
    pub share_being_lost: f64,
}

/// Running containers by the share of their time that they are losing, then ended ones by the time that they lost.
pub fn worst_first(snapshot: &Snapshot, filter: &ContainerFilter) -> Vec<ContainerRow> {
    let selected = snapshot.containers.iter().filter(|container| filter.matches(&container.workload));
    let mut rows: Vec<_> = selected.map(|container| row(container, &snapshot.parts)).collect();
    let lost_or_least = |row: &ContainerRow| row.lost_seconds.unwrap_or(f64::NEG_INFINITY);
    rows.sort_by(|a, b| {
        (a.ended.cmp(&b.ended))
            .then(b.share_being_lost.total_cmp(&a.share_being_lost))
            .then(lost_or_least(b).total_cmp(&lost_or_least(a)))
            .then_with(|| a.observation.cmp(&b.observation))
    });
    rows
}

fn row(container: &Container, parts: &[RunPart]) -> ContainerRow {
    let Container { workload, estimates, current, .. } = container;
    let current = current.as_ref();
    let slowdown_ratio = current.and_then(|current| current.slowdown_ratio);
    let losses = Losses::of_container(container);
    let part = parts.iter().find(|part| part.names.is_of(workload));
    ContainerRow {
        observation: container.observation.clone(),
        namespace: workload.namespace.clone(),
        pod: workload.pod.clone(),
        application_id: workload.application_id.clone(),
        application_name: workload.application_name.clone(),
        executor_id: workload.executor_id.clone(),
        ended: container.end_time_seconds.is_some(),
        usage_cores: current.and_then(|current| current.usage_cores),
        limit_cores: current.and_then(|current| current.limit_cores),
        unbounded: current.is_some_and(|current| current.limit_cores.is_none()),
        slowdown_ratio,
        lost_seconds: losses.cpu_delay_seconds(),
        limit_delay_seconds: estimates.limit_delay_seconds,
        limit_delay_is_upper_bound: estimates.limit_delay_is_upper_bound,
        contention_delay_seconds: estimates.contention_delay_seconds,
        cause: Some(main_cause(&[losses])).filter(|cause| *cause != Cause::Unknown),
        recommended_limit_cores: estimates.recommended_limit_cores,
        proposal: part.map(|part| SettingsChange::new(part.current, part.proposed)),
        share_being_lost: losses.share_being_lost(),
    }
}
