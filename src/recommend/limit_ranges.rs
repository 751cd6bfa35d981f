//! One cause of many slow jobs: the limit that a LimitRange gives to containers that state none.

use std::collections::BTreeMap;

use serde::Serialize;

use super::job::{HeldByDefault, Job};
use crate::check::CpuPolicies;
use crate::math::{known_min, known_sum, median};
use crate::output::figure::{at_most, cores_as_set, duration};

/// Fewer are as easily mended one by one.
const FEWEST_JOBS: usize = 3;
/// A job that needs this many times what the median one does should not set the default for the whole namespace.
const OUTLIER_FACTOR: f64 = 2.0;

#[derive(Debug, Serialize)]
pub struct SlowingDefault {
    pub cluster: String,
    pub namespace: String,
    /// The LimitRange's. Absent if neither the agents nor the user's policies tell it.
    pub name: Option<String>,
    pub jobs: Vec<String>,
    pub limit_delay_seconds: Option<f64>,
    pub limit_delay_is_upper_bound: bool,
    pub default_cores: f64,
    /// What the most demanding of the jobs needs, outliers aside.
    pub proposed_default_cores: f64,
    /// What else to change with it, and what it puts at risk.
    pub notes: Vec<String>,
}

pub fn slowing_defaults(jobs: &[Job], policies: Option<&CpuPolicies>) -> Vec<SlowingDefault> {
    let mut by_default = BTreeMap::<_, Vec<(&Job, HeldByDefault)>>::new();
    for job in jobs {
        for held in &job.held_by_default {
            let key = (&job.names.cluster, &job.names.namespace, cores_as_set(held.default_cores));
            by_default.entry(key).or_default().push((job, *held));
        }
    }
    let mut found: Vec<_> = by_default.values().filter_map(|held| SlowingDefault::new(held, policies)).collect();
    found.sort_by(|a, b| b.limit_delay_seconds.unwrap_or(0.0).total_cmp(&a.limit_delay_seconds.unwrap_or(0.0)));
    found
}

impl SlowingDefault {
    /// `held` are the roles that one default holds back. `None` if they are few, or the default has changed since.
    fn new(held: &[(&Job, HeldByDefault)], policies: Option<&CpuPolicies>) -> Option<Self> {
        let (names, default_cores) = (&held[0].0.names, held[0].1.default_cores);
        let mut jobs: Vec<_> = held.iter().map(|(job, _)| job.names.name.clone()).collect();
        jobs.dedup();
        let name = match policies.filter(|policies| policies.know_limit_ranges_of(&names.namespace)) {
            Some(policies) => {
                let mut defaults = policies.default_limits(&names.namespace).into_iter();
                Some(defaults.find(|default| default.cores == default_cores)?.limit_range)
            }
            None => held.iter().find_map(|(job, _)| job.names.limit_range.clone()),
        };
        let wanted = || held.iter().map(|(_, role)| role.wanted_cores);
        let most_cores = OUTLIER_FACTOR * median(wanted())?;
        let proposed_default_cores = wanted().filter(|&cores| cores <= most_cores).fold(default_cores, f64::max);
        let risk = policies.and_then(|policies| policies.risk_of_any_raise(&names.namespace));
        (jobs.len() >= FEWEST_JOBS && proposed_default_cores > default_cores).then(|| Self {
            cluster: names.cluster.clone(),
            namespace: names.namespace.clone(),
            name,
            jobs,
            limit_delay_seconds: known_sum(held.iter().map(|(_, role)| role.lost_seconds)),
            limit_delay_is_upper_bound: held.iter().any(|(job, _)| job.slowdown_is_upper_bound),
            default_cores,
            proposed_default_cores,
            notes: notes(held, proposed_default_cores, risk),
        })
    }

    pub fn in_words(&self) -> String {
        let place = [&self.cluster, &self.namespace].into_iter().filter(|part| !part.is_empty());
        let place = place.map(String::as_str).collect::<Vec<_>>().join("/");
        let object = match &self.name {
            Some(name) => format!("LimitRange {place}/{name}"),
            None => format!("The LimitRange of {place}"),
        };
        let lost = self.limit_delay_seconds.map(|seconds| {
            format!(", which lost {} to it", at_most(self.limit_delay_is_upper_bound, duration(seconds)))
        });
        format!(
            "{object} has a default CPU limit of {} that slows {} jobs{}. Set its default.cpu to {}. {}",
            cores_as_set(self.default_cores),
            self.jobs.len(),
            lost.unwrap_or_default(),
            cores_as_set(self.proposed_default_cores),
            self.notes.join(" ")
        )
    }
}

fn notes(held: &[(&Job, HeldByDefault)], proposed_cores: f64, risk: Option<String>) -> Vec<String> {
    let max_cores = known_min(held.iter().map(|(_, role)| role.bounds.max_limit_cores));
    let ratio = known_min(held.iter().map(|(_, role)| role.bounds.max_limit_ratio));
    let max = max_cores.filter(|&cores| cores < proposed_cores);
    let needs_more = held.iter().filter(|(_, role)| role.wanted_cores > proposed_cores);
    let mut outliers: Vec<_> = needs_more.map(|(job, _)| job.names.name.as_str()).collect();
    outliers.dedup();
    let notes = [
        (!outliers.is_empty()).then(|| format!("Give {} a limit of its own, as that needs more.", outliers.join(" and "))),
        Some(
            "If its manifest has no defaultRequest.cpu, add the one that it has now, or containers with no request would \
             request the new default."
                .to_owned(),
        ),
        max.map(|_| "The namespace allows less than that, so raise its max or its quota with it.".to_owned()),
        ratio.map(|ratio| {
            let least_cores = cores_as_set(proposed_cores / ratio);
            format!(
                "Raise its maxLimitRequestRatio in proportion, or it refuses defaulted requests below {least_cores}."
            )
        }),
        risk,
    ];
    notes.into_iter().flatten().collect()
}
