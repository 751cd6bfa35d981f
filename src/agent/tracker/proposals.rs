//! Asks the adviser about each part, so that alerts, dashboards and `top` show what `report` would say.

use std::collections::HashMap;

use crate::advice::alert;
use crate::advice::proposal::{self, RoleEvidence, likely_room_cores, mean_demand_cores, most_request_cores};
use crate::math::known_sum;
use crate::model::{CpuBounds, CpuSettings, Manager, RunPart};
use crate::spark::is_default_profile;

/// What all of a run's containers on this node ask for, at their most.
#[derive(Default)]
struct RunRequests {
    cores: f64,
    containers: f64,
}

pub fn add(parts: &mut [RunPart], node_cores: Option<f64>, room_cores: Option<f64>) {
    let mut requests = HashMap::<String, RunRequests>::new();
    for part in parts.iter() {
        let of_run = requests.entry(part.names.application_run.clone()).or_default();
        of_run.cores += f64::from(part.most_containers) * part.request_cores.unwrap_or(0.0);
        of_run.containers += f64::from(part.most_containers);
    }
    let room_cores = room_cores.or(node_cores.map(likely_room_cores));
    for part in parts {
        // A request grows only so far that the run's containers would still fit on this node together.
        if let (Manager::Kubernetes, Some(request), Some(room)) = (part.names.manager, part.request_cores, room_cores) {
            let of_run = &requests[&part.names.application_run];
            let max_request_cores = Some(most_request_cores(request, room - of_run.cores, of_run.containers));
            part.bounds = part.bounds.and(CpuBounds { max_request_cores, ..CpuBounds::default() });
        }
        let evidence = evidence(part, node_cores);
        let proposal = proposal::propose(&evidence);
        (part.proposed, part.advice) = (proposal.settings, alert::advise(&evidence, &proposal));
    }
}

fn evidence(part: &RunPart, node_cores: Option<f64>) -> RoleEvidence {
    let (totals, delays) = (&part.totals, part.totals.wall_delays);
    let held_back_seconds =
        known_sum([totals.container_limit_delay_seconds, totals.container_contention_delay_seconds]).unwrap_or(0.0);
    RoleEvidence {
        manager: Some(part.names.manager),
        role: part.names.role,
        has_default_profile: is_default_profile(&part.names.resource_profile),
        client_mode: part.client_mode,
        current: CpuSettings { request_cores: part.request_cores, limit_cores: part.limit_cores },
        limit_source: Some(part.limit_source),
        bounds: part.bounds,
        spark_cores: part.executor_cores,
        node_cores,
        peak_demand_cores: part.recommended_limit_cores,
        mean_demand_cores: mean_demand_cores(
            totals.usage_seconds,
            totals.container_observed_seconds,
            held_back_seconds,
        ),
        seconds: totals.observed_seconds,
        limit_delay_seconds: delays.limit,
        contention_delay_seconds: delays.contention,
        may_lower_request: false,
        request_that_served_cores: None,
    }
}
