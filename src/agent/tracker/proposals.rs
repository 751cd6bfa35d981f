//! Has each part of a run judged, so that alerts, dashboards and `top` show what `report` would say.

use std::collections::HashMap;

use crate::advice::{
    JobEvidence, Losses, RoleEvidence, RoleKind, RunEvidence, alert, judge, likely_room_cores, mean_demand_cores,
    most_request_cores,
};
use crate::math::known_sum;
use crate::model::{CpuBounds, CpuLimit, Manager, ObservedState, RunPart};
use crate::spark::is_default_profile;

/// What one part's containers ask for at their most, and how much more they would use.
struct PartRequests {
    containers: f64,
    cores: f64,
    lacking_cores: f64,
}

pub fn add(parts: &mut [RunPart], node_cores: Option<f64>, room_cores: Option<f64>) {
    let mut by_run = HashMap::<String, Vec<usize>>::new();
    for (index, part) in parts.iter().enumerate() {
        by_run.entry(part.names.application_run.clone()).or_default().push(index);
    }
    let requests: Vec<_> = parts.iter().map(requests_of).collect();
    for (index, part) in parts.iter_mut().enumerate() {
        let room_cores = room_cores.or(node_cores.map(likely_room_cores));
        if let (Manager::Kubernetes, Some(request), Some(room)) = (part.names.manager, part.request_cores, room_cores) {
            let others = by_run[&part.names.application_run].iter().filter(|&&other| other != index);
            let spare_cores = spare_for(&requests[index], &Vec::from_iter(others.map(|&other| &requests[other])), room);
            let max_request_cores = Some(most_request_cores(request, spare_cores, requests[index].containers));
            part.bounds = part.bounds.and(CpuBounds { max_request_cores, ..CpuBounds::default() });
        }
        let run = evidence(part, node_cores);
        for role in judge(&JobEvidence::of_one_run(&run, false)).roles {
            (part.current, part.proposed) = (role.change.current(), role.change.proposed());
            part.advice = alert::advise(&role);
        }
    }
}

fn requests_of(part: &RunPart) -> PartRequests {
    let (containers, request) = (f64::from(part.most_containers), part.request_cores.unwrap_or(0.0));
    let lacking_cores = containers * (mean_demand(part).unwrap_or(0.0) - request).max(0.0);
    PartRequests { containers, cores: containers * request, lacking_cores }
}

/// A request grows only so far that the run's containers would still fit on this node together. The run's other parts
/// keep what they lack, up to an equal share for each container.
fn spare_for(own: &PartRequests, others: &[&PartRequests], room_cores: f64) -> f64 {
    let spare_cores = room_cores - own.cores - others.iter().map(|other| other.cores).sum::<f64>();
    let containers = own.containers + others.iter().map(|other| other.containers).sum::<f64>();
    let kept = others.iter().map(|other| other.lacking_cores.min(spare_cores * other.containers / containers));
    spare_cores - kept.sum::<f64>()
}

fn mean_demand(part: &RunPart) -> Option<f64> {
    let totals = &part.totals;
    let delay_seconds = known_sum([totals.container_limit_delay_seconds, totals.container_contention_delay_seconds]);
    mean_demand_cores(totals.usage_seconds, totals.container_observed_seconds, delay_seconds.unwrap_or(0.0))
}

fn evidence(part: &RunPart, node_cores: Option<f64>) -> RunEvidence {
    let (totals, delays) = (&part.totals, part.totals.wall_delays);
    let losses = Losses {
        seconds: totals.observed_seconds,
        limit: delays.limit,
        limit_is_upper_bound: part.limit_delay_is_upper_bound,
        contention: delays.contention,
        waiting: None,
        recent_slowdown: part.recent_slowdown,
    };
    let role = RoleEvidence {
        kind: RoleKind {
            role: part.names.role,
            has_default_profile: is_default_profile(&part.names.resource_profile),
            client_mode: part.client_mode,
        },
        request_cores: part.request_cores,
        spark_cores: part.executor_cores,
        declared_limit: part.declared_limit,
        enforced_limit: Some(CpuLimit { source: part.limit_source, cores: part.limit_cores }),
        has_exclusive_cpus: part.has_exclusive_cpus,
        bounds: part.bounds,
        node_cores,
        peak_demand_cores: part.recommended_limit_cores,
        mean_demand_cores: mean_demand(part),
        least_request_cores: part.least_request_cores,
        losses,
        run_delays: delays,
        most_containers: part.most_containers as usize,
        container_seconds: totals.container_observed_seconds,
        used_core_seconds: Some(totals.usage_seconds),
    };
    RunEvidence {
        manager: Some(part.names.manager),
        start_unix_seconds: totals.first_observed_time_seconds,
        state: ObservedState::Running,
        unseen_seconds: 0.0,
        losses,
        wait_reason: None,
        was_slow_to_start: false,
        forecast: None,
        roles: vec![role],
    }
}
