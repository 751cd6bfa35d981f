//! Puts the measured slowdown of a command beside the estimated one.

use serde::Serialize;

use super::disturbance::spoiled_by;
use crate::estimate::slowdown;
use crate::math::median;
use crate::model::{Container, Estimates, MeasuredRun, Snapshot};

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub unbounded_seconds: Option<f64>,
    /// The range of identical runs' times over their median.
    pub unbounded_spread: Option<f64>,
    pub limits: Vec<AtLimit>,
    pub runs: Vec<ObservedRun>,
    /// A sentence for each run that steal or other load spoiled. Such runs still count.
    pub warnings: Vec<String>,
}

/// Medians over the runs at one limit.
#[derive(Debug, Serialize)]
pub struct AtLimit {
    pub limit_cores: f64,
    pub seconds: Option<f64>,
    pub spread: Option<f64>,
    /// Each limited run's time is divided by that of the unbounded run in the same round.
    pub measured_slowdown: Option<f64>,
    /// This comes from the limited runs alone, as it would on a cluster.
    pub estimated_slowdown: Option<f64>,
    /// The estimate's relative error: 0.04 means that it is 4% above the measured slowdown.
    pub error: Option<f64>,
    pub limit_delay_seconds: Option<f64>,
    pub limit_delay_is_upper_bound: bool,
    pub contention_delay_seconds: Option<f64>,
    pub throttled_period_ratio: Option<f64>,
    pub throttled_seconds: Option<f64>,
    pub recommended_limit_cores: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct ObservedRun {
    #[serde(flatten)]
    pub run: MeasuredRun,
    #[serde(flatten)]
    pub estimates: Estimates,
}

pub fn compare(runs: &[MeasuredRun], snapshot: &Snapshot) -> Comparison {
    let mut limits: Vec<f64> = runs.iter().filter_map(|run| run.limit_cores).collect();
    limits.sort_by(f64::total_cmp);
    limits.dedup();
    let unbounded_times: Vec<f64> = runs_at(runs, None).map(|run| run.wall_seconds).collect();
    let observed = |run: &MeasuredRun| {
        Some(ObservedRun { run: run.clone(), estimates: containers_of(run, snapshot).next()?.estimates.clone() })
    };
    Comparison {
        unbounded_seconds: median(unbounded_times.iter().copied()),
        unbounded_spread: spread(&unbounded_times),
        limits: limits.into_iter().map(|limit_cores| at_limit(limit_cores, runs, snapshot)).collect(),
        runs: runs.iter().filter_map(observed).collect(),
        warnings: runs.iter().filter_map(warning).collect(),
    }
}

fn at_limit(limit_cores: f64, runs: &[MeasuredRun], snapshot: &Snapshot) -> AtLimit {
    let limited: Vec<&MeasuredRun> = runs_at(runs, Some(limit_cores)).collect();
    let times: Vec<f64> = limited.iter().map(|run| run.wall_seconds).collect();
    let containers: Vec<&Container> = limited.iter().flat_map(|run| containers_of(run, snapshot)).collect();
    let median_of = |figure: fn(&Container) -> Option<f64>| median(containers.iter().copied().filter_map(figure));
    let measured_slowdown = median(limited.iter().filter_map(|run| {
        let unbounded = runs_at(runs, None).find(|unbounded| unbounded.round == run.round)?;
        Some(run.wall_seconds / unbounded.wall_seconds)
    }));
    let estimated_slowdown =
        median_of(|seen| slowdown(seen.estimates.observed_seconds, seen.estimates.limit_delay_seconds?));
    AtLimit {
        limit_cores,
        seconds: median(times.iter().copied()),
        spread: spread(&times),
        measured_slowdown,
        estimated_slowdown,
        error: estimated_slowdown.zip(measured_slowdown).map(|(estimated, measured)| estimated / measured - 1.0),
        limit_delay_seconds: median_of(|seen| seen.estimates.limit_delay_seconds),
        limit_delay_is_upper_bound: containers.iter().any(|seen| seen.estimates.limit_delay_is_upper_bound),
        contention_delay_seconds: median_of(|seen| seen.estimates.contention_delay_seconds),
        throttled_period_ratio: median_of(|seen| seen.counters.throttled_period_ratio()),
        throttled_seconds: median_of(|seen| seen.counters.throttled_seconds),
        recommended_limit_cores: median_of(|seen| seen.estimates.recommended_limit_cores),
    }
}

fn runs_at(runs: &[MeasuredRun], limit_cores: Option<f64>) -> impl Iterator<Item = &MeasuredRun> {
    runs.iter().filter(move |run| run.limit_cores == limit_cores)
}

fn containers_of<'a>(run: &'a MeasuredRun, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a Container> {
    let ids = std::iter::once(&run.container_id).chain(&run.other_container_ids);
    ids.filter_map(|id| snapshot.containers.iter().find(|container| container.workload.container_id == *id))
}

fn warning(run: &MeasuredRun) -> Option<String> {
    let cause = spoiled_by(run.disturbance?)?;
    let variant = run.limit_cores.map_or("unbounded run".to_owned(), |cores| format!("run at {cores}"));
    Some(format!("The {variant} of round {} was spoiled: {cause}.", run.round))
}

fn spread(times: &[f64]) -> Option<f64> {
    let extreme = |pick: fn(f64, f64) -> f64| times.iter().copied().reduce(pick).filter(|_| times.len() > 1);
    Some((extreme(f64::max)? - extreme(f64::min)?) / median(times.iter().copied())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_paired_by_round_and_what_was_not_seen_is_unknown() {
        let run = |round, limit_cores, wall_seconds| MeasuredRun {
            round,
            limit_cores,
            wall_seconds,
            ..MeasuredRun::default()
        };
        let rounds = [(1, 10.0, 30.0), (2, 20.0, 40.0), (3, 12.0, 30.0)];
        let pair = |(round, free, limited)| [run(round, None, free), run(round, Some(1.0), limited)];
        let comparison = compare(&rounds.map(pair).concat(), &Snapshot::default());
        assert_eq!(comparison.unbounded_seconds, Some(12.0));
        assert_eq!(comparison.limits[0].measured_slowdown, Some(2.5));
        assert_eq!(comparison.limits[0].spread, Some(1.0 / 3.0));
        assert_eq!(comparison.limits[0].estimated_slowdown, None);
    }
}
