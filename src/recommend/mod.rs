//! `recommend`: one proposal for each recurring job, with its price.
//!
//! [`crate::history`] reads the runs. `runs` reduces each to what matters here, `evidence` combines the recent
//! ones, and `sizing` asks the adviser about them. `price` counts core-hours, `job` adds the status, and `summary` the
//! totals. `forecast` makes the same from event logs, and `render` presents the result.

mod evidence;
mod forecast;
mod job;
mod notes;
mod price;
mod render;
mod runs;
mod sizing;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
pub use forecast::LogOptions;
pub use render::RecommendFormat;
use runs::JobRun;
use summary::Recommendations;

use crate::check::{ClusterOptions, CpuPolicies};
use crate::history::{ApplicationHistory, RunSelection, SelectedRuns, agents_since_unix_seconds};
use crate::http::runtime;
use crate::kubernetes::is_namespace_name;
use crate::math::known_min;
use crate::model::{Manager, Operator};
use crate::output::fail_above;
use crate::prometheus::access::PrometheusAccess;

/// What the flags of `recommend` say. `docs/recommend.md` explains each.
pub struct Options {
    pub prometheus: Option<PrometheusAccess>,
    /// With these, Prometheus is not asked.
    pub logs: Option<LogOptions>,
    pub selection: RunSelection,
    pub min_runs: usize,
    pub policy_files: Vec<PathBuf>,
    /// `None` to leave the cluster alone.
    pub cluster: Option<ClusterAccess>,
    pub group_by: Option<String>,
    pub price_per_core_hour: Option<f64>,
    pub top: Option<usize>,
    pub fail_above: Option<f64>,
    /// For patches, in place of the one that the agent saw.
    pub operator: Option<Operator>,
    pub patch_has_namespace: bool,
    pub format: RecommendFormat,
}

pub struct ClusterAccess {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub timeout: Duration,
}

/// The same name in another cluster or namespace is another team's job.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct JobKey {
    name: String,
    cluster: String,
    namespace: String,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let mut result = match &options.logs {
        Some(logs) => forecast::recommendations(logs, options)?,
        None => from_prometheus(options)?,
    };
    let hidden = result.jobs.split_off(options.top.unwrap_or(usize::MAX).min(result.jobs.len()));
    render::print(&result, options)?;
    fail_above(options.fail_above, result.jobs.iter().chain(&hidden).map(|job| (job.name.as_str(), job.slowdown)))
}

fn from_prometheus(options: &Options) -> Result<Recommendations> {
    let access = options.prometheus.as_ref().context("give --prometheus URL, or a directory of Spark event logs")?;
    let mut prometheus = access.connect()?;
    // A bad file is reported now, and not after the queries.
    if !options.policy_files.contains(&PathBuf::from("-")) {
        CpuPolicies::read(&options.policy_files, &[])?;
    }
    let runtime = runtime()?;
    let selected = runtime.block_on(options.selection.load(&mut prometheus))?;
    let agents_since = runtime.block_on(agents_since_unix_seconds(&mut prometheus, selected.window))?;
    let (window, mut warnings) = (selected.window, selected.history.warnings.clone());
    let runs_by_job = runs_by_job(selected);
    let runs_since = runs_by_job.values().flatten().map(|run| Some(run.since_unix_seconds));
    let data_since = known_min(runs_since.chain([agents_since]));
    let places = runs_by_job.keys().map(|job| (job.cluster.as_str(), job.namespace.as_str()));
    let policies = policies(options, places, &mut warnings)?;
    let mut jobs = Vec::new();
    for (key, runs) in runs_by_job {
        jobs.push(job::examine(key, runs, options.min_runs, policies.as_ref())?);
    }
    Recommendations::new(jobs, window, data_since, warnings, options)
}

/// All the runs of each job of which any run was selected, oldest first.
fn runs_by_job(selected: SelectedRuns) -> BTreeMap<JobKey, Vec<JobRun>> {
    let key_of = |application: &ApplicationHistory| JobKey {
        name: application.job_name.clone(),
        cluster: application.cluster.clone(),
        namespace: application.namespace.clone(),
    };
    let applications = &selected.history.applications;
    let mut on_kubernetes = BTreeMap::<&str, BTreeSet<JobKey>>::new();
    for application in applications.iter().filter(|each| each.manager == Some(Manager::Kubernetes)) {
        on_kubernetes.entry(&application.job_name).or_default().insert(key_of(application));
    }
    let mut jobs = BTreeMap::<JobKey, Vec<JobRun>>::new();
    let mut selected_jobs = BTreeSet::new();
    for (application, &is_selected) in applications.iter().zip(&selected.is_selected) {
        let Some(run) = JobRun::of(application, selected.window) else { continue };
        // A run on YARN belongs to the job of its name on Kubernetes, unless there are several to choose from.
        let namesakes = on_kubernetes.get(application.job_name.as_str()).filter(|keys| keys.len() == 1);
        let key = namesakes.and_then(BTreeSet::first).cloned().unwrap_or_else(|| key_of(application));
        if is_selected {
            selected_jobs.insert(key.clone());
        }
        jobs.entry(key).or_default().push(run);
    }
    jobs.retain(|key, _| selected_jobs.contains(key));
    jobs.values_mut().for_each(|runs| runs.sort_by(|a, b| a.start_unix_seconds.total_cmp(&b.start_unix_seconds)));
    jobs
}

/// `None` when the user named no source of them. `places` are the jobs' clusters and namespaces.
fn policies<'a>(
    options: &Options,
    places: impl IntoIterator<Item = (&'a str, &'a str)>,
    warnings: &mut Vec<String>,
) -> Result<Option<CpuPolicies>> {
    if options.cluster.is_none() && options.policy_files.is_empty() {
        return Ok(None);
    }
    let (clusters, mut namespaces): (BTreeSet<_>, BTreeSet<_>) =
        places.into_iter().filter(|(_, namespace)| !namespace.is_empty()).unzip();
    if clusters.len() > 1 {
        warnings.push(
            "The jobs are from several clusters, and the same policies were applied to all. Give --match.".to_owned(),
        );
    }
    // A label in Prometheus may hold anything, and a namespace's name becomes part of a URL.
    namespaces.retain(|name| is_namespace_name(name));
    let in_cluster = |access: &ClusterAccess, namespace: &str| ClusterOptions {
        namespace: namespace.to_owned(),
        kubeconfig: access.kubeconfig.clone(),
        context: access.context.clone(),
        timeout: access.timeout,
    };
    let clusters: Vec<_> =
        options.cluster.iter().flat_map(|access| namespaces.iter().map(|name| in_cluster(access, name))).collect();
    let (policies, missing) = CpuPolicies::read(&options.policy_files, &clusters)?;
    if !missing.is_empty() {
        warnings.push(format!(
            "The cluster lacks these namespaces, so their policies are unknown: {}.",
            missing.join(", ")
        ));
    }
    Ok(Some(policies))
}
