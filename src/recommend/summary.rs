//! The jobs in order, with their totals. The serialised fields are the JSON of `recommend`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::bail;
use serde::Serialize;

use super::Options;
use super::forecast::LogsRead;
use super::job::{Job, JobStatus};
use crate::history::QueryWindow;
use crate::math::known_sum;
use crate::model::exported_name;
use crate::prometheus::query::POD_LABEL_PREFIX;

pub const SECONDS_PER_DAY: f64 = 86_400.0;

#[derive(Debug, Serialize)]
pub struct Recommendations {
    pub start_time_seconds: f64,
    pub end_time_seconds: f64,
    /// The days that the figures for 30 days are scaled from.
    pub days_of_data: f64,
    pub price_per_core_hour: Option<f64>,
    pub totals: Totals,
    pub group_by: Option<String>,
    pub groups: Vec<Group>,
    pub jobs: Vec<Job>,
    pub warnings: Vec<String>,
    /// Only when the jobs were read from event logs.
    #[serde(flatten)]
    pub logs: Option<LogsRead>,
}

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

#[derive(Debug, Serialize)]
pub struct Totals {
    pub jobs: usize,
    pub jobs_to_change: usize,
    pub runs: usize,
    /// Each job's saving for a run, times its runs.
    pub seconds_saved: Option<f64>,
    #[serde(flatten)]
    pub core_hours: CoreHours,
    pub seconds_saved_per_30_days: Option<f64>,
    pub per_30_days: CoreHours,
    pub cost: Option<Cost>,
    pub cost_per_30_days: Option<Cost>,
}

#[derive(Debug, Serialize)]
pub struct Group {
    /// Empty for the jobs that lack the label.
    pub name: String,
    #[serde(flatten)]
    pub totals: Totals,
}

impl CoreHours {
    fn sum(all: impl Iterator<Item = Self> + Clone) -> Self {
        Self {
            requested_core_hours: known_sum(all.clone().map(|each| each.requested_core_hours)),
            used_core_hours: known_sum(all.clone().map(|each| each.used_core_hours)),
            core_hours_change: known_sum(all.map(|each| each.core_hours_change)),
        }
    }

    fn times(self, factor: f64) -> Self {
        Self {
            requested_core_hours: self.requested_core_hours.map(|hours| hours * factor),
            used_core_hours: self.used_core_hours.map(|hours| hours * factor),
            core_hours_change: self.core_hours_change.map(|hours| hours * factor),
        }
    }

    fn cost(self, price: Option<f64>) -> Option<Cost> {
        let priced = self.times(price?);
        Some(Cost {
            requested: priced.requested_core_hours,
            used: priced.used_core_hours,
            change: priced.core_hours_change,
        })
    }
}

impl Totals {
    fn of(jobs: &[&Job], to_30_days: f64, price: Option<f64>) -> Self {
        let core_hours = CoreHours::sum(jobs.iter().map(|job| job.core_hours));
        let per_30_days = CoreHours::sum(jobs.iter().map(|job| job.per_30_days));
        let seconds_saved = known_sum(jobs.iter().map(|job| Some(job.seconds_saved_per_run? * job.runs as f64)));
        Self {
            jobs: jobs.len(),
            jobs_to_change: jobs.iter().filter(|job| job.status == JobStatus::Change).count(),
            runs: jobs.iter().map(|job| job.runs).sum(),
            seconds_saved,
            core_hours,
            seconds_saved_per_30_days: seconds_saved.map(|seconds| seconds * to_30_days),
            per_30_days,
            cost: core_hours.cost(price),
            cost_per_30_days: per_30_days.cost(price),
        }
    }
}

impl Recommendations {
    pub fn new(
        mut jobs: Vec<Job>,
        window: QueryWindow,
        data_since_unix_seconds: Option<f64>,
        warnings: Vec<String>,
        options: &Options,
    ) -> anyhow::Result<Self> {
        let price = options.price_per_core_hour;
        let (stream_days, days_of_data) = days_of_data(window, data_since_unix_seconds);
        let to_30_days = 30.0 / days_of_data;
        for job in &mut jobs {
            job.per_30_days = job.core_hours.times(if job.streaming { 30.0 / stream_days } else { to_30_days });
            (job.cost, job.cost_per_30_days) = (job.core_hours.cost(price), job.per_30_days.cost(price));
        }
        let requested = |job: &Job| job.core_hours.requested_core_hours.unwrap_or(0.0);
        let outlook = |job: &Job| job.forecast.as_ref().map(|forecast| forecast.outlook);
        jobs.sort_by(|a, b| {
            (outlook(a), a.status)
                .cmp(&(outlook(b), b.status))
                .then(b.stake_core_hours.total_cmp(&a.stake_core_hours))
                .then(requested(b).total_cmp(&requested(a)))
        });
        let mut groups = Vec::new();
        for (name, its_jobs) in
            options.group_by.as_deref().map(|label| grouped(&jobs, label)).transpose()?.unwrap_or_default()
        {
            groups.push(Group { name, totals: Totals::of(&its_jobs, to_30_days, price) });
        }
        let size = |group: &Group| group.totals.core_hours.requested_core_hours.unwrap_or(0.0);
        groups.sort_by(|a, b| size(b).total_cmp(&size(a)));
        Ok(Self {
            start_time_seconds: window.start_unix_seconds(),
            end_time_seconds: window.end_unix_seconds,
            days_of_data,
            price_per_core_hour: price,
            totals: Totals::of(&Vec::from_iter(&jobs), to_30_days, price),
            group_by: options.group_by.clone(),
            groups,
            jobs,
            warnings,
            logs: None,
        })
    }
}

/// The window, less the time before any agent was there: exactly, for a stream, and rounded up to whole days for batch
/// jobs, because two nightly runs stand for two days however soon after the second they are counted.
fn days_of_data(window: QueryWindow, data_since_unix_seconds: Option<f64>) -> (f64, f64) {
    let window_days = window.seconds as f64 / SECONDS_PER_DAY;
    let days = data_since_unix_seconds.map_or(window_days, |start| (window.end_unix_seconds - start) / SECONDS_PER_DAY);
    (days.min(window_days), days.ceil().max(1.0).min(window_days))
}

/// A pod label may be named as on the pod, or as in Prometheus.
fn grouped<'a>(jobs: &'a [Job], label: &str) -> anyhow::Result<BTreeMap<String, Vec<&'a Job>>> {
    let pod_label = if label.starts_with(POD_LABEL_PREFIX) { label.to_owned() } else { exported_name(label) };
    let exported: BTreeSet<_> = jobs.iter().flat_map(|job| job.pod_labels.keys()).map(String::as_str).collect();
    let mut groups = BTreeMap::<String, Vec<&Job>>::new();
    for job in jobs {
        let name = match (label, &job.forecast) {
            ("queue", Some(forecast)) => forecast.queue.clone().unwrap_or_default(),
            (_, Some(_)) => bail!("event logs have no label {label:?} for --group-by; give queue"),
            ("namespace", _) => job.namespace.clone(),
            ("cluster", _) => job.cluster.clone(),
            _ if exported.contains(pod_label.as_str()) => job.pod_labels.get(&pod_label).cloned().unwrap_or_default(),
            _ => {
                let choices: Vec<_> = ["namespace", "cluster"].into_iter().chain(exported).collect();
                bail!(
                    "no job has the label {label:?} for --group-by; give one of {}, or have the agent export it with --pod-labels",
                    choices.join(", ")
                );
            }
        };
        groups.entry(name).or_default().push(job);
    }
    Ok(groups)
}
