//! Asks the adviser about each stay, so that alerts, dashboards and `top` show what `report` would say.

use std::collections::HashMap;

use crate::advice::alert;
use crate::advice::proposal::{self, RoleEvidence, likely_room_cores, mean_demand_cores, most_request_cores};
use crate::math::known_sum;
use crate::model::{CpuBounds, CpuSettings, Manager, Stay};
use crate::spark::is_default_profile;

/// What all of a run's containers on this node ask for, at their most.
#[derive(Default)]
struct RunRequests {
    cores: f64,
    containers: f64,
}

pub fn add(stays: &mut [Stay], node_cores: Option<f64>, room_cores: Option<f64>) {
    let mut requests = HashMap::<String, RunRequests>::new();
    for stay in stays.iter() {
        let of_run = requests.entry(stay.names.application_run.clone()).or_default();
        of_run.cores += f64::from(stay.most_containers) * stay.request_cores.unwrap_or(0.0);
        of_run.containers += f64::from(stay.most_containers);
    }
    let room_cores = room_cores.or(node_cores.map(likely_room_cores));
    for stay in stays {
        // A request grows only so far that the run's containers would still fit on this node together.
        if let (Manager::Kubernetes, Some(request), Some(room)) = (stay.names.manager, stay.request_cores, room_cores) {
            let of_run = &requests[&stay.names.application_run];
            let max_request_cores = Some(most_request_cores(request, room - of_run.cores, of_run.containers));
            stay.bounds = stay.bounds.and(CpuBounds { max_request_cores, ..CpuBounds::default() });
        }
        let evidence = evidence(stay, node_cores);
        let proposal = proposal::propose(&evidence);
        (stay.proposed, stay.advice) = (proposal.settings, alert::advise(&evidence, &proposal));
    }
}

fn evidence(stay: &Stay, node_cores: Option<f64>) -> RoleEvidence {
    let (totals, delays) = (&stay.totals, stay.totals.wall_delays);
    let held_back_seconds =
        known_sum([totals.container_limit_delay_seconds, totals.container_contention_delay_seconds]).unwrap_or(0.0);
    RoleEvidence {
        manager: Some(stay.names.manager),
        role: stay.names.role,
        has_default_profile: is_default_profile(&stay.names.resource_profile),
        client_mode: stay.client_mode,
        current: CpuSettings { request_cores: stay.request_cores, limit_cores: stay.limit_cores },
        limit_source: Some(stay.limit_source),
        bounds: stay.bounds,
        spark_cores: stay.executor_cores,
        node_cores,
        peak_demand_cores: stay.recommended_limit_cores,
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
