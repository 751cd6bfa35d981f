//! Core-hours, and what a proposal would do to them.

use serde::Serialize;

use crate::advice::{Judgement, RunEvidence};
use crate::math::{known_sum, ratio};
use crate::model::Role;

pub const SECONDS_PER_HOUR: f64 = 3600.0;

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct CoreHours {
    pub requested_core_hours: Option<f64>,
    pub used_core_hours: Option<f64>,
    /// What the proposals would add to the requests. Negative frees capacity.
    pub core_hours_change: Option<f64>,
}

/// [`CoreHours`] at the user's price.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Cost {
    pub requested: Option<f64>,
    pub used: Option<f64>,
    pub change: Option<f64>,
}

/// The core-seconds of one run.
#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub requested: Option<f64>,
    pub used: Option<f64>,
}

/// What a proposal does to the runs under the current settings, as shares of the core-hours that those request. Being
/// shares, they can never free more than was requested.
#[derive(Debug, Clone, Copy, Default)]
pub struct Effect {
    pub change_share: Option<f64>,
    /// What the new requests free or take, and what the lost time held. Jobs are ranked by it.
    pub stake_share: f64,
}

impl Usage {
    pub fn of_run(run: &RunEvidence) -> Self {
        Self {
            requested: known_sum(run.roles.iter().map(|role| Some(role.request_cores? * role.container_seconds))),
            used: known_sum(run.roles.iter().map(|role| role.used_core_seconds)),
        }
    }
}

impl CoreHours {
    /// Runs whose use is unknown are taken to use as much of their request as the others, so that all three figures
    /// are for the same runs.
    pub fn of_job(runs: &[Usage], effect: Effect) -> Self {
        let hours = |seconds: Option<f64>| seconds.map(|seconds| seconds / SECONDS_PER_HOUR);
        let requested = known_sum(runs.iter().map(|run| run.requested));
        let requested_where_known = known_sum(runs.iter().map(|run| run.used.and(run.requested)));
        let to_all_runs = requested.zip(requested_where_known).and_then(|(all, known)| ratio(all, known));
        Self {
            requested_core_hours: hours(requested),
            used_core_hours: hours(known_sum(runs.iter().map(|run| run.used)))
                .map(|used| used * to_all_runs.unwrap_or(1.0)),
            core_hours_change: hours(requested).zip(effect.change_share).map(|(hours, share)| hours * share),
        }
    }

    pub fn sum(all: impl Iterator<Item = Self> + Clone) -> Self {
        Self {
            requested_core_hours: known_sum(all.clone().map(|each| each.requested_core_hours)),
            used_core_hours: known_sum(all.clone().map(|each| each.used_core_hours)),
            core_hours_change: known_sum(all.map(|each| each.core_hours_change)),
        }
    }

    pub fn times(self, factor: Option<f64>) -> Self {
        let scaled = |hours: Option<f64>| Some(hours? * factor?);
        Self {
            requested_core_hours: scaled(self.requested_core_hours),
            used_core_hours: scaled(self.used_core_hours),
            core_hours_change: scaled(self.core_hours_change),
        }
    }

    pub fn cost(self, price: Option<f64>) -> Option<Cost> {
        let priced = self.times(Some(price?));
        Some(Cost {
            requested: priced.requested_core_hours,
            used: priced.used_core_hours,
            change: priced.core_hours_change,
        })
    }
}

/// The wall time that the proposal would have saved in the run.
pub fn saving_seconds(judgement: &Judgement, run: &RunEvidence) -> f64 {
    let roles = Role::ALL.iter().filter_map(|&role| judgement.role(role));
    roles.fold(0.0, |sum, role| sum + role.proposal_saving_seconds(run))
}

pub fn effect(judgement: &Judgement, is_stream: bool) -> Effect {
    let (mut by_request, mut by_time, mut held) = (0.0, 0.0, 0.0);
    for run in &judgement.runs.current {
        for judged in Role::ALL.iter().filter_map(|&role| judgement.role(role)) {
            let Some(role) = run.role(judged.kind) else { continue };
            // The driver lives as long as the run, so it also ends sooner by what the executors save.
            let saved_seconds = match judged.kind.role {
                Role::Driver => saving_seconds(judgement, run),
                Role::Executor => judged.proposal_saving_seconds(run),
            };
            let saved_share = ratio(saved_seconds, role.losses.seconds).unwrap_or(0.0).min(1.0);
            let now = role.container_seconds * role.request_cores.unwrap_or(0.0);
            let proposed = judged.change.request_cores.new_value().map_or(now, |cores| role.container_seconds * cores);
            by_request += proposed - now;
            held += saved_share * now;
            // A batch run that ends sooner gives its requests back sooner. A streaming job never does.
            by_time -= if is_stream { 0.0 } else { saved_share * proposed };
        }
    }
    let requested: f64 = judgement.runs.current.iter().filter_map(|run| Usage::of_run(run).requested).sum();
    Effect {
        change_share: ratio(by_request + by_time, requested),
        stake_share: ratio(f64::abs(by_request) + held, requested).unwrap_or(0.0),
    }
}
