//! The jobs in order, with their totals. The serialised fields are the JSON of `recommend`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::bail;
use serde::Serialize;

use super::admission::AdmissionPlan;
use super::job::Job;
use super::limit_ranges::SlowingDefault;
use super::options::Options;
use super::price::{CoreHours, Cost};
use crate::advice::{JobStatus, Outlook, THRESHOLDS, Thresholds};
use crate::eventlog::SkippedLogs;
use crate::history::QueryWindow;
use crate::math::known_sum;
use crate::model::exported_name;
use crate::prometheus::query::POD_LABEL_PREFIX;

pub const SECONDS_PER_DAY: f64 = 86_400.0;

#[derive(Debug, Serialize)]
pub struct Recommendations {
    pub start_time_seconds: f64,
    pub end_time_seconds: f64,
    /// The days that the figures for 30 days are scaled from. Under one, or if the data has a hole, there are no such
    /// figures.
    pub days_of_data: f64,
    pub price_per_core_hour: Option<f64>,
    pub currency: Option<String>,
    pub thresholds: &'static Thresholds,
    /// The LimitRanges whose default slows many jobs, with the costliest first.
    pub limit_ranges: Vec<SlowingDefault>,
    pub totals: Totals,
    pub group_by: Option<String>,
    pub groups: Vec<Group>,
    pub jobs: Vec<Job>,
    pub warnings: Vec<String>,
    /// Why the data is not whole.
    #[serde(skip)]
    pub gaps: Vec<String>,
    /// Only for `--output policy`.
    #[serde(skip)]
    pub admission: Option<AdmissionPlan>,
    /// Only when the jobs were read from event logs.
    #[serde(flatten)]
    pub logs: Option<LogsRead>,
}

#[derive(Debug, Serialize)]
pub struct LogsRead {
    pub logs_read: usize,
    pub jobs_by_outlook: BTreeMap<Outlook, usize>,
    pub skipped_logs: SkippedLogs,
}

/// The window that was asked about, and the first and last data in it.
#[derive(Clone, Copy)]
pub struct DataSpan {
    pub window: QueryWindow,
    pub since_unix_seconds: Option<f64>,
    pub until_unix_seconds: Option<f64>,
    /// Much of it may be missing, so its length does not tell how often the jobs run.
    pub has_a_hole: bool,
}

#[derive(Debug, Serialize)]
pub struct Totals {
    pub jobs: usize,
    pub jobs_to_change: usize,
    pub runs: usize,
    pub seconds_saved: Option<f64>,
    /// So it is if any job's is, and the change in core-hours is then the lowest that it can be.
    pub saving_is_upper_bound: bool,
    /// These count in what is requested, and not in what is used.
    pub jobs_with_unknown_use: usize,
    #[serde(flatten)]
    pub core_hours: CoreHours,
    pub seconds_saved_per_30_days: Option<f64>,
    pub per_30_days: CoreHours,
    pub cost: Option<Cost>,
    pub cost_per_30_days: Option<Cost>,
    /// The jobs whose settings were mended in the window, and what their runs have saved since.
    pub jobs_fixed: usize,
    pub measured_seconds_saved: Option<f64>,
    pub measured_core_hours_saved: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Group {
    /// Empty for the jobs that lack the label.
    pub name: String,
    #[serde(flatten)]
    pub totals: Totals,
}

impl Totals {
    fn sum(jobs: &[&Job], to_30_days: Option<f64>, price: Option<f64>) -> Self {
        let core_hours = CoreHours::sum(jobs.iter().map(|job| job.core_hours));
        let per_30_days = CoreHours::sum(jobs.iter().map(|job| job.per_30_days));
        let seconds_saved = known_sum(jobs.iter().map(|job| job.seconds_saved));
        let measured = || jobs.iter().filter_map(|job| Some(&job.measured.as_ref()?.by_fixes));
        Self {
            jobs: jobs.len(),
            jobs_to_change: jobs.iter().filter(|job| job.status == JobStatus::Change).count(),
            runs: jobs.iter().map(|job| job.runs).sum(),
            seconds_saved,
            saving_is_upper_bound: jobs.iter().any(|job| job.saving_is_upper_bound),
            jobs_with_unknown_use: jobs.iter().filter(|job| job.core_hours.used_core_hours.is_none()).count(),
            core_hours,
            seconds_saved_per_30_days: seconds_saved.zip(to_30_days).map(|(seconds, factor)| seconds * factor),
            per_30_days,
            cost: core_hours.cost(price),
            cost_per_30_days: per_30_days.cost(price.filter(|_| to_30_days.is_some())),
            jobs_fixed: measured().filter(|change| change.seconds_saved.or(change.core_hours_saved).is_some()).count(),
            measured_seconds_saved: known_sum(measured().map(|change| change.seconds_saved)),
            measured_core_hours_saved: known_sum(measured().map(|change| change.core_hours_saved)),
        }
    }
}

impl Recommendations {
    pub fn new(mut jobs: Vec<Job>, span: DataSpan, options: &Options) -> anyhow::Result<Self> {
        let price = options.price_per_core_hour;
        let (stream_days, days_of_data) = span.days();
        let to_30_days = |days: f64| (days_of_data >= 1.0 && !span.has_a_hole).then(|| 30.0 / days);
        for job in &mut jobs {
            let factor = to_30_days(if job.streaming { stream_days } else { days_of_data });
            job.per_30_days = job.core_hours.times(factor);
            (job.cost, job.cost_per_30_days) = (job.core_hours.cost(price), job.per_30_days.cost(factor.and(price)));
        }
        let requested = |job: &Job| job.core_hours.requested_core_hours.unwrap_or(0.0);
        let outlook = |job: &Job| job.forecast.as_ref().map(|forecast| forecast.outlook);
        jobs.sort_by(|a, b| {
            (outlook(a), a.status)
                .cmp(&(outlook(b), b.status))
                .then((b.stake_share * requested(b)).total_cmp(&(a.stake_share * requested(a))))
                .then(requested(b).total_cmp(&requested(a)))
        });
        let totals = |jobs: &[&Job]| Totals::sum(jobs, to_30_days(days_of_data), price);
        let by_label = options.group_by.as_deref().map(|label| grouped(&jobs, label)).transpose()?.unwrap_or_default();
        let mut groups: Vec<_> =
            by_label.into_iter().map(|(name, jobs)| Group { name, totals: totals(&jobs) }).collect();
        let size = |group: &Group| group.totals.core_hours.requested_core_hours.unwrap_or(0.0);
        groups.sort_by(|a, b| size(b).total_cmp(&size(a)));
        Ok(Self {
            start_time_seconds: span.window.start_unix_seconds(),
            end_time_seconds: span.window.end_unix_seconds,
            days_of_data,
            price_per_core_hour: price,
            currency: options.currency.clone(),
            thresholds: &THRESHOLDS,
            limit_ranges: Vec::new(),
            totals: totals(&Vec::from_iter(&jobs)),
            group_by: options.group_by.clone(),
            groups,
            jobs,
            warnings: Vec::new(),
            gaps: Vec::new(),
            admission: None,
            logs: None,
        })
    }
}

impl DataSpan {
    /// The window, less the time before any data: exactly, for a stream, and rounded up to whole days for batch jobs,
    /// because two nightly runs stand for two days however soon after the second they are counted. An afternoon says
    /// nothing of the night, so data that spans less than a day counts as just that.
    fn days(self) -> (f64, f64) {
        let window_days = self.window.seconds as f64 / SECONDS_PER_DAY;
        let days_until = |until: f64| self.since_unix_seconds.map_or(0.0, |since| (until - since) / SECONDS_PER_DAY);
        let spanned_days = self.until_unix_seconds.map_or(0.0, days_until).min(window_days);
        let days = days_until(self.window.end_unix_seconds);
        if spanned_days < 1.0 {
            (spanned_days, spanned_days)
        } else {
            (days.min(window_days), days.ceil().min(window_days))
        }
    }
}

/// A pod label may be named as on the pod, or as in Prometheus.
fn grouped<'a>(jobs: &'a [Job], label: &str) -> anyhow::Result<BTreeMap<String, Vec<&'a Job>>> {
    let pod_label = if label.starts_with(POD_LABEL_PREFIX) { label.to_owned() } else { exported_name(label) };
    let exported: BTreeSet<_> = jobs.iter().flat_map(|job| job.names.pod_labels.keys()).map(String::as_str).collect();
    let mut groups = BTreeMap::<String, Vec<&Job>>::new();
    for job in jobs {
        let name = match (label, &job.forecast) {
            ("queue", Some(forecast)) => forecast.queue.clone().unwrap_or_default(),
            (_, Some(_)) => bail!("event logs have no label {label:?} for --group-by; give queue"),
            ("namespace", _) => job.names.namespace.clone(),
            ("cluster", _) => job.names.cluster.clone(),
            _ if exported.contains(pod_label.as_str()) => {
                job.names.pod_labels.get(&pod_label).cloned().unwrap_or_default()
            }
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
