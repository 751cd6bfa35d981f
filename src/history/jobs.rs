//! Works out which job each run belongs to, from all the runs in the window.

use std::collections::{BTreeMap, BTreeSet};

use super::types::ApplicationHistory;
use crate::math::{known_max, known_min};
use crate::model::{JobLabels, JobName, Manager, PodKey, Role};
use crate::spark::{self, RunName, TimedName};

/// `job_labels` are the user's, and go ahead of the agents' own, though not of an annotation.
pub fn assign_jobs(applications: &mut [ApplicationHistory], job_labels: Option<&JobLabels>) {
    let mut places = BTreeMap::<(String, String), Vec<usize>>::new();
    for (index, each) in applications.iter().enumerate() {
        places.entry((each.cluster.clone(), each.namespace.clone())).or_default().push(index);
    }
    for indexes in places.values() {
        let names: Vec<_> = indexes.iter().map(|&index| run_name(&applications[index], job_labels)).collect();
        for (&index, job) in indexes.iter().zip(spark::identify_jobs(&names)) {
            applications[index].job = job;
        }
    }
    follow_moves(applications);
}

/// For each run of one namespace, the selector of this role's own pods, if they were seen.
pub fn role_selectors<'a>(
    runs: &[&'a ApplicationHistory],
    role: Role,
    job_labels: Option<&JobLabels>,
) -> Vec<Option<String>> {
    let own_name = |run: &'a ApplicationHistory| {
        let pods = run.pods.get(&role)?;
        let whole = run_name(run, job_labels);
        Some(RunName {
            declared: declared_job(run, pods.declared_job.as_ref(), &pods.pod_labels, job_labels),
            timed: TimedName { name: &pods.name, ..whole.timed },
            ..whole
        })
    };
    let mut jobs = spark::identify_jobs(&Vec::from_iter(runs.iter().copied().filter_map(own_name))).into_iter();
    runs.iter().map(|run| run.pods.get(&role).and_then(|_| jobs.next()).map(|job| job.selector)).collect()
}

/// What the user's labels or an agent say of the job. An annotation goes ahead of both.
fn declared_job(
    run: &ApplicationHistory,
    by_agent: Option<&JobName>,
    pod_labels: &BTreeMap<String, String>,
    job_labels: Option<&JobLabels>,
) -> Option<JobName> {
    let is_annotated = by_agent.is_some_and(|job| job.selector.starts_with(PodKey::JobName.as_str()));
    let by_labels = |chosen| spark::job_from_exported_labels(chosen, pod_labels, run.operator_object.as_ref());
    job_labels.filter(|_| !is_annotated).and_then(by_labels).or_else(|| by_agent.cloned())
}

fn run_name<'a>(application: &'a ApplicationHistory, job_labels: Option<&JobLabels>) -> RunName<'a> {
    let (parts, object) = (&application.parts, application.operator_object.as_ref());
    let name = application.full_name.as_ref().unwrap_or(&application.name);
    let start_unix_seconds = known_min(parts.iter().map(|part| Some(part.since_unix_seconds()))).unwrap_or(0.0);
    let end_unix_seconds = known_max(parts.iter().map(|part| Some(part.until_unix_seconds))).unwrap_or(0.0);
    RunName {
        declared: declared_job(application, application.declared_job.as_ref(), &application.pod_labels, job_labels)
            .or_else(|| unless_guessed(&application.exported_job_name, name))
            .or_else(|| spark::job_from_exported_labels(&JobLabels::default(), &application.pod_labels, object)),
        application_id: &application.id,
        timed: TimedName { name, start_unix_seconds, end_unix_seconds },
        // An operator refuses a name that is too long, where Spark cuts it.
        may_be_cut: application.full_name.is_none() && object.is_none() && spark::has_length_of_a_cut_label(name),
    }
}

/// `cluster` and earlier agents do not say where a job's name came from. One that is no guess from the run's own name
/// was declared.
fn unless_guessed(job_name: &str, name: &str) -> Option<JobName> {
    let (job_words, name_words) = (Vec::from_iter(job_name.split('-')), spark::name_words(name).join("-"));
    let is_a_guess = job_words.iter().all(|word| name_words.contains(word))
        && spark::words_of_job(name).iter().all(|word| job_words.contains(&word.as_str()));
    (!is_a_guess).then(|| JobName { name: job_name.to_owned(), selector: format!("job_name={job_name}") })
}

/// A job may be known by its labels on Kubernetes, and only by its name where it ran before.
fn follow_moves(applications: &mut [ApplicationHistory]) {
    let is_on_kubernetes = |each: &ApplicationHistory| each.manager == Some(Manager::Kubernetes);
    if applications.iter().all(is_on_kubernetes) {
        return;
    }
    let mut jobs_by_name = BTreeMap::<String, BTreeSet<String>>::new();
    for each in applications.iter().filter(|each| is_on_kubernetes(each)) {
        for name in [each.job.name.clone(), spark::job_name(&each.name, &each.id)] {
            jobs_by_name.entry(name).or_default().insert(each.job.name.clone());
        }
    }
    for each in applications.iter_mut().filter(|each| !is_on_kubernetes(each) && !each.job.may_be_shared) {
        if let Some(only) = jobs_by_name.get(&each.job.name).filter(|jobs| jobs.len() == 1).and_then(BTreeSet::first) {
            each.job.name.clone_from(only);
        }
    }
}
