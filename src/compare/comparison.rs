//! Puts the measured slowdown of a command beside the estimated one.

use serde::Serialize;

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
    let container =
        |run: &MeasuredRun| snapshot.containers.iter().find(|seen| seen.workload.container_id == run.container_id);
    let at = |limit: Option<f64>| runs.iter().filter(move |run| run.limit_cores == limit);
    let times = |limit| at(limit).map(|run| run.wall_seconds).collect::<Vec<_>>();
    let mut limits: Vec<f64> = runs.iter().filter_map(|run| run.limit_cores).collect();
    limits.sort_by(f64::total_cmp);
    limits.dedup();

    let at_limit = |limit_cores: f64| {
        let limited = || at(Some(limit_cores));
        let seen = |figure: fn(&Container) -> Option<f64>| median(limited().filter_map(container).filter_map(figure));
        let ratio =
            |run: &MeasuredRun| Some(run.wall_seconds / at(None).find(|pair| pair.round == run.round)?.wall_seconds);
        let measured_slowdown = median(limited().filter_map(ratio));
        let estimated_slowdown =
            seen(|seen| slowdown(seen.estimates.observed_seconds, seen.estimates.limit_delay_seconds?));
        AtLimit {
            limit_cores,
            seconds: median(times(Some(limit_cores))),
            spread: spread(&times(Some(limit_cores))),
            measured_slowdown,
            estimated_slowdown,
            error: estimated_slowdown.zip(measured_slowdown).map(|(estimated, measured)| estimated / measured - 1.0),
            limit_delay_seconds: seen(|seen| seen.estimates.limit_delay_seconds),
            contention_delay_seconds: seen(|seen| seen.estimates.contention_delay_seconds),
            throttled_period_ratio: seen(|seen| seen.counters.throttled_period_ratio()),
            throttled_seconds: seen(|seen| seen.counters.throttled_seconds),
            recommended_limit_cores: seen(|seen| seen.estimates.recommended_limit_cores),
        }
    };
    let observed =
        |run: &MeasuredRun| Some(ObservedRun { run: run.clone(), estimates: container(run)?.estimates.clone() });
    Comparison {
        unbounded_seconds: median(times(None)),
        unbounded_spread: spread(&times(None)),
        limits: limits.into_iter().map(at_limit).collect(),
        runs: runs.iter().filter_map(observed).collect(),
    }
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
            container_id: String::new(),
            round,
            limit_cores,
            wall_seconds,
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
