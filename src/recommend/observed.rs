//! Gathers from Prometheus the jobs that the agents saw, and has each judged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::admission::{self, JobWithRuns};
use super::job::{Job, JobNames};
use super::limit_ranges::slowing_defaults;
use super::options::{Options, RecommendFormat};
use super::policies;
use super::summary::{DataSpan, Recommendations};
use crate::advice::{JobEvidence, JobStatus, KnownPolicies, judge, recent};
use crate::check::CpuPolicies;
use crate::history::{
    ApplicationHistory, OtherJobs, QueryWindow, SelectedRuns, agents_seen_between, is_stream, run_evidence,
};
use crate::http::runtime;
use crate::math::{known_max, known_min};
use crate::model::{Manager, Operator, Role};
use crate::prometheus::query::{POD_LABEL_PREFIX, QuerySource};
use crate::spark;

/// An object's name is taken to last once this many runs in a row have had it.
const RUNS_WITH_ONE_NAME: usize = 3;

/// A job's name, cluster and namespace. The same name elsewhere is another team's job.
type JobKey<'a> = (&'a str, &'a str, &'a str);

pub fn recommendations(options: &Options) -> Result<Recommendations> {
    let access = options.prometheus.as_ref().context("give --prometheus URL, or a directory of Spark event logs")?;
    let mut prometheus = access.connect()?;
    // A bad file is reported now, and not after the queries.
    if !options.policy_files.contains(&PathBuf::from("-")) {
        CpuPolicies::read(&options.policy_files, &[])?;
    }
    let runtime = runtime()?;
    // The policy replaces the one before it, so it must also know the jobs that the user did not ask about.
    let is_for_policy = options.format == RecommendFormat::Policy;
    if let Some(matcher) = prometheus.matchers().iter().find(|matcher| is_for_policy && chooses_jobs(&matcher.label)) {
        bail!(
            "--match on {} would hide the other jobs, and drop their entries from the policy; choose jobs with \
             --namespace or --application",
            matcher.label
        );
    }
    let others = if is_for_policy { OtherJobs::AreNeeded } else { OtherJobs::MayBeLeftOut };
    let selected = runtime.block_on(options.selection.load_with(&mut prometheus, others))?;
    let [agents_since, agents_until] = runtime.block_on(agents_seen_between(&mut prometheus, selected.window))?;
    let (mut runs_by_job, selected_jobs) = runs_by_job(&selected);
    let was_raised = |run: &&ApplicationHistory| run.pods.values().any(|pods| pods.raise.is_some());
    runs_by_job.retain(|key, runs| selected_jobs.contains(key) || is_for_policy && runs.iter().any(was_raised));
    let parts = || runs_by_job.values().flatten().flat_map(|run| &run.parts);
    let span = DataSpan {
        has_a_hole: false,
        window: selected.window,
        since_unix_seconds: known_min(parts().map(|part| Some(part.since_unix_seconds())).chain([agents_since])),
        until_unix_seconds: known_max(parts().map(|part| Some(part.until_unix_seconds)).chain([agents_until])),
    };
    let mut warnings = selected.warnings_on_flags(&options.selection);
    let policies = policies::read(options, runs_by_job.keys().map(|key| (key.1, key.2)), &mut warnings)?;
    let mut gaps = [&selected.history.warnings[..], &selected.unknown_names].concat();
    let (mut jobs, mut lacking) = (Vec::new(), Vec::new());
    for (key, runs) in &runs_by_job {
        let lacks_estimates = recent(runs).iter().any(|run| run.lacks_an_estimate());
        let has_gaps = lacks_estimates || !selected.history.warnings.is_empty();
        let job = describe(names(*key, runs), runs, selected.window, has_gaps, options.min_runs, policies.as_ref())?;
        lacking.extend(lacks_estimates.then(|| {
            format!(
                "Prometheus holds no limit delay for some nodes of {}. Check the agents' logs.",
                job.names.full_name()
            )
        }));
        jobs.push(JobWithRuns { job, runs, is_selected: selected_jobs.contains(key) });
    }
    warnings.extend(gaps.iter().chain(&lacking).cloned());
    // Raising a limit needs little evidence, so one job's gap does not keep the policy from all the others.
    gaps.extend(lacking.into_iter().filter(|_| !is_for_policy));
    let (all_runs, job_labels) = (&selected.history.applications, options.selection.job_labels.as_ref());
    let plan = |policies| admission::plan(&jobs, all_runs, job_labels, policies);
    let admission = policies.as_ref().filter(|_| is_for_policy).map(plan).transpose()?;
    let jobs: Vec<_> = jobs.into_iter().filter(|each| each.is_selected).map(|each| each.job).collect();
    let limit_ranges = slowing_defaults(&jobs, policies.as_ref());
    Ok(Recommendations { gaps, warnings, admission, limit_ranges, ..Recommendations::new(jobs, span, options)? })
}

/// Whether the label differs among the jobs of one cluster.
fn chooses_jobs(label: &str) -> bool {
    const LABELS: [&str; 6] = ["namespace", "exported_namespace", "job_name", "role", "node", "instance"];
    LABELS.contains(&label) || label.starts_with("application_") || label.starts_with(POD_LABEL_PREFIX)
}

/// All the runs that an agent saw of each job, oldest first, and the jobs of which any run was selected.
fn runs_by_job(selected: &SelectedRuns) -> (BTreeMap<JobKey<'_>, Vec<&ApplicationHistory>>, BTreeSet<JobKey<'_>>) {
    let applications = &selected.history.applications;
    let mut on_kubernetes = BTreeMap::<&str, BTreeSet<JobKey>>::new();
    for each in applications.iter().filter(|each| each.manager == Some(Manager::Kubernetes)) {
        on_kubernetes.entry(&each.job.name).or_default().insert((&each.job.name, &each.cluster, &each.namespace));
    }
    let (mut jobs, mut selected_jobs) = (BTreeMap::<JobKey, Vec<_>>::new(), BTreeSet::new());
    for (each, &is_selected) in
        applications.iter().zip(&selected.is_selected).filter(|(each, _)| !each.parts.is_empty())
    {
        // A run on YARN belongs to the job of its name on Kubernetes, unless there are several to choose from.
        let namesakes = on_kubernetes.get(each.job.name.as_str()).filter(|keys| keys.len() == 1);
        let key =
            namesakes.and_then(BTreeSet::first).copied().unwrap_or((&each.job.name, &each.cluster, &each.namespace));
        selected_jobs.extend(is_selected.then_some(key));
        jobs.entry(key).or_default().push(each);
    }
    jobs.values_mut().for_each(|runs| runs.sort_by(|a, b| a.order_unix_seconds().total_cmp(&b.order_unix_seconds())));
    (jobs, selected_jobs)
}

fn names((name, cluster, namespace): JobKey, runs: &[&ApplicationHistory]) -> JobNames {
    let there: Vec<_> = runs.iter().filter(|run| run.namespace == namespace).collect();
    let latest = there.last().copied().unwrap_or(&runs[runs.len() - 1]);
    let operator = latest.operator_object.as_ref().map(|object| object.operator);
    let name_of =
        |run: &ApplicationHistory| run.operator_object.as_ref().map_or(&run.name, |object| &object.name).clone();
    // Many schedulers make an object of a new name for each run, and a patch for that would come too late.
    let is_kept = there.iter().rev().take(RUNS_WITH_ONE_NAME).all(|run| name_of(run) == name_of(latest));
    let is_undated = there.len() >= RUNS_WITH_ONE_NAME && !spark::is_dated(&name_of(latest));
    let lasts = is_kept && (is_undated || name_of(latest) == name);
    JobNames {
        name: name.to_owned(),
        cluster: cluster.to_owned(),
        namespace: namespace.to_owned(),
        selector: latest.job.selector.clone(),
        pod_labels: latest.pod_labels.clone(),
        operator,
        object_name: (lasts || operator == Some(Operator::KubeflowSchedule)).then(|| name_of(latest)),
        limit_range: there.iter().rev().find_map(|run| run.limit_range.clone()),
    }
}

pub fn describe(
    names: JobNames,
    runs: &[&ApplicationHistory],
    window: QueryWindow,
    has_gaps: bool,
    min_runs: usize,
    policies: Option<&CpuPolicies>,
) -> Result<Job> {
    let mut evidence = JobEvidence {
        runs: &Vec::from_iter(runs.iter().map(|run| run_evidence(run, window))),
        min_runs: Some(min_runs),
        is_stream: is_stream(runs, window),
        may_be_shared: runs.iter().any(|run| run.job.may_be_shared),
        has_gaps,
        planned: None,
        policies: KnownPolicies::default(),
    };
    evidence.policies = policies::for_job(&evidence, &names.namespace, None, policies)?;
    let mut job = Job::new(names, &evidence, &judge(&evidence));
    if job.streaming {
        job.notes.push(
            "It seems to be a streaming job, so a delay is added latency, and no run time is claimed.".to_owned(),
        );
    }
    if job.status == JobStatus::Change && !runs.iter().any(|run| run.has_role(Role::Driver)) {
        job.notes.push("The driver was not seen, so its settings are unknown.".to_owned());
    }
    Ok(job)
}
