//! The request that a role needs. A full node shares its CPU in proportion to requests, so a container is sure of its
//! request and of no more. Lowering one can hurt, and so takes far more evidence than raising one.

use super::evidence::{RoleEvidence, RunEvidence};
use super::loss::{Cause, material_share, median_loss, recent};
use super::role_runs::RoleRuns;
use super::runs::is_same_setting;
use super::thresholds::THRESHOLDS;
use crate::math::{known_max, known_sum, percentile, ratio, round_up_to_tenth};
use crate::model::ObservedState;

const LEAST_REQUEST_CORES: f64 = 0.1;

#[derive(Clone, Copy)]
pub enum RequestBasis {
    /// It is starved, and would use this much.
    Demand,
    /// It has been starved since its request was lowered from this.
    EarlierRequest,
    /// Its heaviest run needs this much, or the request is already no more than that.
    HeaviestRun,
    /// It is kept, for a reason that ends the sentence "Its request stays, because…".
    Kept(&'static str),
}

pub fn wanted(role: &RoleRuns) -> (Option<f64>, RequestBasis) {
    let kept = |why| (role.settings.request_cores, RequestBasis::Kept(why));
    let Some(current) = role.settings.request_cores.filter(|_| role.has_settable_request()) else {
        return kept("Spark's settings for Kubernetes do not set it");
    };
    if is_starved(role, &role.runs.current) {
        let demands = recent(&role.runs.current).iter().filter_map(|run| mean_demand(run, run.role(role.latest.kind)?));
        let demand = percentile(demands, THRESHOLDS.raised_request_percentile);
        let by_demand =
            demand.filter(|&cores| cores >= THRESHOLDS.least_request_factor * current).map(round_up_to_tenth);
        let served = earlier_request(role).filter(|&cores| cores > current && !is_starved(role, role.runs.earlier()));
        let basis = if served > by_demand { RequestBasis::EarlierRequest } else { RequestBasis::Demand };
        return (known_max([Some(current), by_demand, served]), basis);
    }
    match least_safe_cores(role, current) {
        Ok(cores) => (Some(cores.min(current)), RequestBasis::HeaviestRun),
        Err(why) => kept(why),
    }
}

/// Containers that idle while another is held back would do their work in less time too, once that is mended.
fn mean_demand(run: &RunEvidence, role: &RoleEvidence) -> Option<f64> {
    let remaining_seconds = role.container_seconds * run.share_without_other_losses(role, None);
    known_max([role.mean_demand_cores, role.used_core_seconds.and_then(|seconds| ratio(seconds, remaining_seconds))])
}

/// A larger request is paid for in every run, so the typical one must need it.
pub fn is_starved(role: &RoleRuns, runs: &[&RunEvidence]) -> bool {
    let loss = median_loss(&role.losses(runs, Cause::Neighbours), Cause::Neighbours);
    loss.is_some_and(|loss| loss.reaches(THRESHOLDS.starved_share, THRESHOLDS.material_seconds))
}

/// The request under the settings before, if that was another. YARN's vcores are no request.
fn earlier_request(role: &RoleRuns) -> Option<f64> {
    let run = role.runs.earlier().last().filter(|run| run.manager == role.runs.latest.manager)?;
    run.role(role.latest.kind)?
        .request_cores
        .filter(|&cores| !is_same_setting(Some(cores), role.settings.request_cores))
}

/// What the heaviest of all its runs needs, under whatever settings, or why that cannot be told.
fn least_safe_cores(role: &RoleRuns, current: f64) -> Result<f64, &'static str> {
    let (job, runs) = (role.job, role.runs);
    let contention = role.losses(&runs.current, Cause::Neighbours);
    let has_unknown_limit =
        role.latest.limit().is_none_or(|limit| limit.source.is_in_pod_spec() && limit.cores.is_none());
    let doubts = [
        (job.min_runs.is_none() || !runs.are_enough(job), "it takes several runs to show what a job can do without"),
        (job.may_be_shared || runs.settings_alternate, "its runs may be of unrelated programs"),
        (job.has_gaps || has_unknown_limit, "some of the data is missing"),
        (role.latest.has_exclusive_cpus, "a request below its limit would take away its exclusive CPUs"),
        // Low usage may be all that the neighbours left.
        (
            job.planned.is_none() && contention.iter().all(|run| run.contention.is_none()),
            "it takes PSI or hostPID to tell what neighbours took",
        ),
        (material_share(&contention, Cause::Neighbours).is_some(), "it loses time to its neighbours"),
        (
            earlier_request(role).is_some_and(|cores| cores < current) && is_starved(role, runs.earlier()),
            "it was starved with less",
        ),
        (!job.is_stream && longest_was_seen_in_part(&runs.working), "its longest run has not been seen whole"),
    ];
    if let Some((_, why)) = doubts.into_iter().find(|(applies, _)| *applies) {
        return Err(why);
    }
    let need = |run: &&RunEvidence| Some(needed_on_a_full_node(run, run.role(role.latest.kind)?));
    let needs: Option<Vec<f64>> = runs.working.iter().filter_map(need).collect();
    let needs = needs.ok_or("some of its CPU time may not have been seen")?;
    Ok(round_up_to_tenth(needs.into_iter().fold(LEAST_REQUEST_CORES, f64::max)))
}

/// The least request that a container can do with on a node that is always full. Unlike a limit, a small request slows
/// every burst, however short, since the neighbours' threads share its CPU. So each CPU second may take as long as one
/// over the request, and the time that this adds is bounded against a request of Spark's cores.
pub fn least_request_cores(mean_cores: f64, peak_cores: f64, spark_cores: Option<f64>) -> f64 {
    let full_cores = peak_cores.max(spark_cores.unwrap_or(1.0));
    let cores = 1.0 / (1.0 / full_cores + THRESHOLDS.trimmed_delay_share / mean_cores);
    peak_cores.max((cores * 100.0).round() / 100.0)
}

fn needed_on_a_full_node(run: &RunEvidence, role: &RoleEvidence) -> Option<f64> {
    let cores = role.least_request_cores?.max(THRESHOLDS.trimmed_headroom_factor * role.mean_demand_cores?);
    // A role that idles while another is held back seems to need less than it will once that is mended.
    let own_seconds = known_sum([role.run_delays.limit, role.run_delays.contention]);
    let remaining_share = if run.forecast.is_some() { 1.0 } else { run.share_without_other_losses(role, own_seconds) };
    ratio(cores, remaining_share)
}

/// A run that is under way, or that began long before it was seen, matters only if it is unlike those seen whole.
fn longest_was_seen_in_part(runs: &[&RunEvidence]) -> bool {
    let factor = THRESHOLDS.cpu_time_noise_factor;
    let whole_seconds = |run: &RunEvidence| run.losses.seconds + run.unseen_seconds;
    let was_seen =
        |run: &&&RunEvidence| run.state != ObservedState::Running && whole_seconds(run) <= factor * run.losses.seconds;
    let longest_seen = known_max(runs.iter().filter(was_seen).map(|run| Some(run.losses.seconds)));
    runs.iter().any(|run| whole_seconds(run) > factor * longest_seen.unwrap_or(0.0))
}
