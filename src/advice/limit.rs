//! The limit that a role needs, and what it would save. A limit is never lowered, added or removed.

use super::evidence::{RoleEvidence, RunEvidence};
use super::loss::{Cause, main_cause};
use super::role_runs::RoleRuns;
use super::runs::losses_of;
use super::thresholds::THRESHOLDS;
use crate::math::{FLOAT_ERROR, known_max, round_up_to_tenth};
use crate::model::{LIMIT_FACTORS, LimitSource, TOLERATED_SLOWDOWN};

/// A limit that changes becomes one that `check --strict` accepts: a core for each of Spark's, and more than one.
pub fn least_new_limit_cores(request_cores: Option<f64>, spark_cores: Option<f64>) -> f64 {
    [request_cores, spark_cores].into_iter().flatten().fold(THRESHOLDS.least_new_limit_cores, f64::max)
}

/// What the bursts of its heaviest run need, allowing for a node that enforces less than is declared.
pub fn needed_cores(role: &RoleRuns) -> Option<f64> {
    let in_run = |each: &&RoleEvidence| Some(each.peak_demand_cores? / each.enforced_share().min(1.0));
    known_max(role.in_each(&role.runs.current).iter().map(in_run)).map(round_up_to_tenth)
}

pub fn wanted(role: &RoleRuns, wanted_request: Option<f64>) -> Option<f64> {
    let (current, needed) = (role.settings.limit_cores, needed_cores(role));
    let is_declared = role.latest.limit().is_some_and(|limit| limit.source.is_in_pod_spec());
    // A job that must change anyway has all its limits mended at once, or the lesser one would be the next to count.
    let job_loses_time = matches!(main_cause(&losses_of(&role.runs.current)), Cause::Limit | Cause::Neighbours);
    let lost_some =
        role.in_each(&role.runs.current).iter().any(|each| each.losses.limit >= Some(THRESHOLDS.material_seconds));
    let holds_it_back = (role.is_throttled() || job_loses_time && lost_some && needed > current)
        && role.limit_source() != Some(LimitSource::Ancestor);
    // Once neighbours no longer hold it back, a limit below its demand would, and one below its request is refused.
    let is_next_in_the_way =
        wanted_request > role.settings.request_cores && known_max([needed, wanted_request]) > current;
    let should_change = match role.job.planned {
        Some(_) => needed > current,
        None => is_declared && (holds_it_back || is_next_in_the_way),
    };
    let cores = least_new_limit_cores(wanted_request, role.latest.spark_cores).max(needed.unwrap_or(0.0));
    if !should_change || Some(cores) <= current {
        return current;
    }
    let beyond_drift = current.map(|cores| round_up_to_tenth(THRESHOLDS.same_settings_factor * cores));
    // A proposal for one of several programs of the same name may reach the others, and must not lower their limits.
    let namesakes = role.in_each(&role.runs.working).into_iter().filter(|_| role.runs.settings_alternate);
    known_max(namesakes.map(|each| each.settings().limit_cores).chain([Some(cores), beyond_drift]))
}

/// Whether no limit would serve better than the wanted one, and nothing known stands in the way.
pub fn is_better_removed(role: &RoleRuns, wanted_cores: Option<f64>) -> bool {
    let pointless_cores = role.latest.node_cores.map(|cores| THRESHOLDS.pointless_limit_share * cores);
    let is_pointless = pointless_cores.is_some() && wanted_cores >= pointless_cores;
    let is_throttled_by_spec = role.is_throttled() && role.limit_source() == Some(LimitSource::Spec);
    role.bounds.allow_no_limit()
        && (role.job.planned.is_some()
            || is_throttled_by_spec && (is_pointless || wanted_cores == role.settings.limit_cores))
}

/// What declaring this limit would have saved in the run.
pub fn saving_seconds(run: &RunEvidence, role: &RoleEvidence, declared_cores: f64) -> Option<f64> {
    let (delay_seconds, new_cores) = (role.run_delays.limit?, declared_cores * role.enforced_share());
    let enforced = role.enforced_limit.filter(|limit| limit.source != LimitSource::Ancestor);
    if enforced.is_none() && role.enforced_limit.is_some() {
        return Some(0.0);
    }
    // The known pairs of a limit and the delay that would remain under it.
    let unbounded_seconds = run.losses.seconds - run.losses.limit.unwrap_or(0.0);
    let tolerated_seconds = (TOLERATED_SLOWDOWN - 1.0) * unbounded_seconds.max(0.0);
    let mut known = Vec::from_iter(role.peak_demand_cores.map(|cores| (cores, tolerated_seconds.min(delay_seconds))));
    if let Some(limit_cores) = enforced.and_then(|limit| limit.cores) {
        known.push((limit_cores, delay_seconds));
        let whatif = LIMIT_FACTORS.into_iter().zip(role.run_delays.whatif);
        known.extend(whatif.filter_map(|(factor, seconds)| Some((factor * limit_cores, seconds?))));
    }
    let (reached, higher): (Vec<_>, Vec<_>) =
        known.into_iter().partition(|(cores, _)| *cores <= new_cores + FLOAT_ERROR);
    let Some((low_cores, low_seconds)) = reached.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)) else {
        return Some(0.0);
    };
    let next = higher.into_iter().min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    // Between two of them, throttled work takes a time that goes with one over the limit.
    let remaining_seconds =
        next.filter(|_| low_seconds > tolerated_seconds).map_or(low_seconds, |(high_cores, high_seconds)| {
            let way_there = (1.0 / low_cores - 1.0 / new_cores) / (1.0 / low_cores - 1.0 / high_cores);
            low_seconds - way_there * (low_seconds - high_seconds).max(0.0)
        });
    Some((delay_seconds - remaining_seconds).max(0.0))
}
