//! Gathers from a run's parts the evidence that it is judged on.

use super::overlap::{covered_seconds, most_containers_at_once};
use super::state::observed_state;
use super::types::{ApplicationHistory, QueryWindow, RunPartHistory};
use crate::advice::{Losses, RoleEvidence, RoleKind, RunEvidence, THRESHOLDS, least_request_cores, mean_demand_cores};
use crate::math::{known_max, known_min, known_sum, ratio};
use crate::model::{CpuBounds, CpuLimit, DelayKind, DelaySeconds, Role};

pub fn run_evidence(application: &ApplicationHistory, window: QueryWindow) -> RunEvidence {
    let (parts, delays, waits) = (&application.parts, application.loss.total(), application.waiting.as_ref());
    let since_unix_seconds = known_min(parts.iter().map(|part| Some(part.since_unix_seconds())));
    let start_unix_seconds = application.start_unix_seconds().or(since_unix_seconds).unwrap_or(window.end_unix_seconds);
    let kinds = [(Role::Executor, true), (Role::Executor, false), (Role::Driver, true)];
    RunEvidence {
        manager: application.manager,
        start_unix_seconds,
        state: observed_state(parts, window),
        unseen_seconds: since_unix_seconds.map_or(0.0, |since| (since - start_unix_seconds).max(0.0)),
        losses: Losses {
            seconds: covered_seconds(parts).unwrap_or(0.0),
            limit: delays.limit,
            limit_is_upper_bound: parts.iter().any(|part| part.limit_delay_is_upper_bound),
            contention: delays.contention,
            waiting: duration_and_waiting(application).1,
            recent_slowdown: None,
        },
        wait_reason: waits.and_then(|waits| waits.reason.as_ref()?.known()),
        was_slow_to_start: waits.is_some_and(|waits| waits.starting_seconds > waits.scheduling_seconds),
        forecast: None,
        roles: kinds
            .into_iter()
            .filter_map(|(role, is_default)| role_evidence(application, role, is_default))
            .collect(),
    }
}

fn role_evidence(application: &ApplicationHistory, role: Role, has_default_profile: bool) -> Option<RoleEvidence> {
    let parts: Vec<_> =
        application.with_role(role).filter(|part| part.has_default_profile == has_default_profile).collect();
    let worst = RunPartHistory::most_throttled(parts.iter().copied())?;
    let own_containers = summed_delays(parts.iter().copied());
    let all_containers = summed_delays(application.with_role(role));
    // Executors of two kinds share the role's part of the run's loss by what the containers of each kind lost.
    let run_delays = DelaySeconds::from_fn(|kind| {
        let measure = if kind == DelayKind::Contention { kind } else { DelayKind::Limit };
        let share = ratio(own_containers.get(measure)?, all_containers.get(measure)?).unwrap_or(0.0);
        Some(application.loss.due_to(role).get(kind)? * share)
    });
    let own_delays = if role == Role::Driver { own_containers } else { run_delays };
    let telling = telling_parts(&parts);
    let least_request = |part: &&RunPartHistory| {
        // Earlier agents did not export it.
        let from_sums =
            || Some(least_request_cores(mean_demand(part)?, part.recommended_limit_cores?, part.executor_cores));
        part.least_request_cores.or_else(from_sums)
    };
    let shows_all_cpu = telling.iter().all(|part| part.usage_seconds.and(least_request(part)).is_some());
    Some(RoleEvidence {
        kind: RoleKind { role, has_default_profile, client_mode: worst.client_mode },
        request_cores: worst.request_cores,
        spark_cores: worst.executor_cores,
        declared_limit: worst.declared_limit,
        enforced_limit: worst.limit_source.map(|source| CpuLimit { source, cores: worst.limit_cores }),
        has_exclusive_cpus: application.pods.get(&role).is_some_and(|pods| pods.have_exclusive_cpus == Some(true)),
        bounds: parts.iter().map(|part| part.bounds).fold(CpuBounds::default(), CpuBounds::and),
        node_cores: worst.node_cores,
        peak_demand_cores: known_max(parts.iter().map(|part| part.recommended_limit_cores)),
        mean_demand_cores: known_max(telling.iter().map(|part| mean_demand(part))),
        least_request_cores: known_max(parts.iter().map(least_request)).filter(|_| shows_all_cpu),
        losses: Losses {
            seconds: covered_seconds(parts.iter().copied()).unwrap_or(0.0),
            limit: own_delays.limit,
            limit_is_upper_bound: parts.iter().any(|part| part.limit_delay_is_upper_bound),
            contention: own_delays.contention,
            ..Losses::default()
        },
        run_delays,
        most_containers: most_containers_at_once(&parts),
        container_seconds: parts.iter().map(|part| part.container_seconds).sum(),
        used_core_seconds: known_sum(parts.iter().map(|part| part.usage_seconds)),
    })
}

/// A part that was short and did little work was mostly starting up, and says little about mean demand.
fn telling_parts<'a>(parts: &[&'a RunPartHistory]) -> Vec<&'a RunPartHistory> {
    let work = |part: &RunPartHistory| mean_demand(part).unwrap_or(0.0) * part.seconds;
    let longest_seconds = parts.iter().map(|part| part.seconds).fold(0.0, f64::max);
    let most_work = parts.iter().map(|part| work(part)).fold(0.0, f64::max);
    let share = THRESHOLDS.telling_work_share;
    parts
        .iter()
        .copied()
        .filter(|part| part.seconds >= share * longest_seconds || work(part) >= share * most_work)
        .collect()
}

fn summed_delays<'a>(parts: impl Iterator<Item = &'a RunPartHistory>) -> DelaySeconds {
    parts.fold(DelaySeconds::default(), |sum, part| {
        let (limit, contention) = (part.limit_delay_seconds, part.contention_delay_seconds);
        sum.plus(&DelaySeconds { limit, contention, ..DelaySeconds::default() })
    })
}

fn mean_demand(part: &RunPartHistory) -> Option<f64> {
    let delay_seconds = known_sum([part.limit_delay_seconds, part.contention_delay_seconds]).unwrap_or(0.0);
    mean_demand_cores(part.usage_seconds?, part.container_seconds, delay_seconds)
}

/// A run cannot lose more time than it ran. Executors that are pending while others work hold it up only for the time
/// that it did not lose otherwise. Without its driver, the run was not observed while it waited, and is that much longer.
pub fn duration_and_waiting(application: &ApplicationHistory) -> (Option<f64>, Option<f64>) {
    let duration = covered_seconds(&application.parts);
    let (waiting, delays) = (waiting_seconds(application), application.loss.total());
    let (Some(seconds), Some(waited_seconds)) = (duration, waiting) else { return (duration, waiting) };
    let rest_seconds = seconds - known_sum([delays.limit, delays.contention]).unwrap_or(0.0);
    if waited_seconds <= rest_seconds {
        (duration, waiting)
    } else if application.has_role(Role::Driver) {
        (duration, Some(rest_seconds))
    } else {
        (Some(seconds + waited_seconds), waiting)
    }
}

/// Executors wait side by side, so their summed wait is spread over as many as the application had at once.
fn waiting_seconds(application: &ApplicationHistory) -> Option<f64> {
    let waiting = application.waiting.as_ref()?;
    let observed_executors = most_containers_at_once(&Vec::from_iter(application.with_role(Role::Executor)));
    let peak_executors = known_max([waiting.peak_executors, Some(observed_executors as f64)])?;
    Some((waiting.scheduling_seconds + waiting.starting_seconds) / peak_executors.max(1.0))
}
