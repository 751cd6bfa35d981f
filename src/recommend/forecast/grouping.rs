//! Sorts logged runs into jobs.

use std::collections::{BTreeMap, BTreeSet};

use super::run::{PastJob, PastRun};
use crate::model::{JobLabels, JobName};
use crate::spark::{self, RunName, TimedName};

/// A log that is there twice counts once, and so do the attempts at one run.
pub fn by_job(mut runs: Vec<PastRun>, job_labels: &JobLabels) -> Vec<PastJob> {
    // Of two copies of a log, the one that goes on for longer comes first, and stays.
    let identity = |run: &PastRun| (run.start_ms, run.application_id.clone(), run.application_name.clone());
    runs.sort_by(|a, b| identity(a).cmp(&identity(b)).then(b.seconds.total_cmp(&a.seconds)).then(a.flaw.cmp(&b.flaw)));
    runs.dedup_by(|a, b| identity(a) == identity(b));
    // Only the last attempt of each run is named, since the others would look like a name that comes back.
    let last_attempts: BTreeMap<_, _> = runs
        .iter()
        .enumerate()
        .filter(|(_, run)| run.is_an_attempt)
        .map(|(index, run)| (run.application_id.clone(), index))
        .collect();
    let is_last = |index: usize, run: &PastRun| !run.is_an_attempt || last_attempts[&run.application_id] == index;
    let (last, earlier): (Vec<_>, Vec<_>) = runs.into_iter().enumerate().partition(|(index, run)| is_last(*index, run));
    let mut attempts_by_id = BTreeMap::<_, Vec<PastRun>>::new();
    earlier.into_iter().for_each(|(_, run)| attempts_by_id.entry(run.application_id.clone()).or_default().push(run));

    let identities = spark::identify_jobs(&Vec::from_iter(last.iter().map(|(_, run)| run_name(run, job_labels))));
    let mut jobs = BTreeMap::<String, PastJob>::new();
    for ((_, run), identity) in last.into_iter().zip(identities) {
        let job = jobs.entry(identity.name.clone()).or_insert(PastJob {
            identity,
            runs: Vec::new(),
            earlier_attempts: Vec::new(),
        });
        job.earlier_attempts.extend(attempts_by_id.remove(&run.application_id).unwrap_or_default());
        job.runs.push(run);
    }
    // A job may move once. Runs that go back and forth between places are more likely two teams'.
    for job in jobs.values_mut() {
        let mut places: Vec<_> = job.runs.iter().filter_map(|run| run.platform.place()).collect();
        places.dedup();
        job.identity.may_be_shared |= places.len() > BTreeSet::from_iter(&places).len();
    }
    jobs.into_values().collect()
}

fn run_name<'a>(run: &'a PastRun, job_labels: &JobLabels) -> RunName<'a> {
    let platform = &run.platform;
    // Databricks gives every application the same name, and names the cluster after the job.
    let cluster = platform.databricks_cluster.as_deref().filter(|_| run.application_name == "Databricks Shell");
    let start_unix_seconds = run.start_unix_seconds();
    RunName {
        declared: (platform.annotated_job_name.as_deref().and_then(spark::job_from_annotation))
            .or_else(|| {
                spark::job_from_labels(&job_labels.pick(|key| platform.pod_labels.get(key).map(String::as_str)))
            })
            .or_else(|| databricks_job(cluster?)),
        application_id: run.application_id.as_deref().unwrap_or_default(),
        timed: TimedName {
            name: cluster.unwrap_or(&run.application_name),
            start_unix_seconds,
            end_unix_seconds: start_unix_seconds + run.seconds,
        },
        may_be_cut: false,
    }
}

/// The number after `job` is what tells Databricks' jobs apart, though it looks like a run's.
fn databricks_job(cluster: &str) -> Option<JobName> {
    let words = spark::name_words(cluster);
    let ["job", job, "run", _, ref task @ ..] = Vec::from_iter(words.iter().map(String::as_str))[..] else {
        return None;
    };
    Some(JobName {
        name: [&["job", job], task].concat().join("-"),
        selector: [&["cluster=job", job, "run", "*"], task].concat().join("-"),
    })
}
