//! Which runs are one job. Two jobs taken for one hide a loss or trim the wrong one, so in doubt they stay apart.

use std::collections::{BTreeMap, BTreeSet};

use super::name::{MAX_NAME_CHARS, normalise_name};
use super::name_parts::{PartKind, is_one_of};
use super::name_patterns::{JudgedParts, TimedName, learn_patterns, mostly_start_together};
use crate::model::JobName;

/// Shells and servers begin the name of every session with one of these, whatever it does.
const DEFAULT_BEGINNINGS: &str = "spark-shell pysparkshell pyspark-shell sparksql spark-sql livy-session livy-batch \
    databricks-shell zeppelin thrift-jdbc kyuubi spark-connect hive-on-spark org-apache-spark-sql";
/// Airflow's operators, and programs that nobody named, give these to unrelated jobs.
const DEFAULT_NAMES: &str = "arrow-spark default-name airflow-spark airflow-spark-jdbc spark spark-app spark-application \
    spark-job sparkapp pyspark app app-py job job-py main main-py driver-py entrypoint-py unnamed";
/// For runs whose names are only a date. That is all that Spark's label keeps of a name without Latin letters.
const NO_NAME: &str = "unnamed";
const SHORTEST_TELLING_WORD: usize = 3;

/// What one run says of its job.
pub struct RunName<'a> {
    /// From its annotation or its labels, which go ahead of its name.
    pub declared: Option<JobName>,
    pub application_id: &'a str,
    pub timed: TimedName<'a>,
    /// The name may have lost its end.
    pub may_be_cut: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct JobIdentity {
    /// No other job of the namespace has it.
    pub name: String,
    /// What its runs have in common: labels as `KEY=VALUE,…`, or their names as `name=load-*`.
    pub selector: String,
    /// There are signs that unrelated programs share it.
    pub may_be_shared: bool,
}

/// The job of each of the runs, which are all those of one namespace.
pub fn identify_jobs(runs: &[RunName]) -> Vec<JobIdentity> {
    let mut jobs: Vec<_> = runs.iter().map(declared_job).collect();
    let mut undeclared: Vec<_> = (0..runs.len()).filter(|&index| jobs[index].name.is_empty()).collect();
    keep_selectors_apart(&mut jobs);
    undeclared.sort_by(|&a, &b| runs[a].timed.start_unix_seconds.total_cmp(&runs[b].timed.start_unix_seconds));
    let names: Vec<_> = undeclared.iter().map(|&index| runs[index].timed).collect();
    let mut members = BTreeMap::<String, Vec<usize>>::new();
    for (&index, parts) in undeclared.iter().zip(learn_patterns(&names)) {
        jobs[index] = job_from_parts(&runs[index], &parts);
        members.entry(jobs[index].name.clone()).or_default().push(index);
    }
    for indexes in members.values() {
        let may_be_shared = indexes.iter().any(|&index| jobs[index].may_be_shared)
            || mostly_start_together(&Vec::from_iter(indexes.iter().map(|&index| runs[index].timed)));
        indexes.iter().for_each(|&index| jobs[index].may_be_shared = may_be_shared);
    }
    jobs
}

/// Its name is empty if it has to be learnt.
fn declared_job(run: &RunName) -> JobIdentity {
    let has_only_an_id = run.timed.name.is_empty() || run.timed.name == normalise_name(run.application_id);
    let by_id = has_only_an_id.then(|| {
        let name = if run.timed.name.is_empty() { run.application_id } else { run.timed.name };
        JobName { name: name.to_owned(), selector: format!("name={name}") }
    });
    let JobName { name, selector } = run.declared.clone().or(by_id).unwrap_or_default();
    JobIdentity { name, selector, may_be_shared: false }
}

/// The task `b-c` of the DAG `a` would have the name of the task `c` of the DAG `a-b`. Both then go by their labels.
fn keep_selectors_apart(jobs: &mut [JobIdentity]) {
    let key = |job: &JobIdentity| (job.name.clone(), job.selector.split('=').next().unwrap_or_default().to_owned());
    let mut selectors = BTreeMap::<_, BTreeSet<String>>::new();
    jobs.iter().for_each(|job| _ = selectors.entry(key(job)).or_default().insert(job.selector.clone()));
    for job in jobs.iter_mut().filter(|job| selectors[&key(job)].len() > 1) {
        job.name.clone_from(&job.selector);
    }
}

fn job_from_parts(run: &RunName, parts: &JudgedParts) -> JobIdentity {
    let lasting: Vec<_> = parts.iter().filter(|(_, lasts)| *lasts).map(|(part, _)| part.text.as_str()).collect();
    let lost_an_id = parts.iter().any(|(part, lasts)| !lasts && part.kind == PartKind::Id);
    let mut pattern: Vec<_> = parts.iter().map(|(part, lasts)| if *lasts { &part.text } else { "*" }).collect();
    pattern.dedup_by(|a, b| [*a, *b] == ["*"; 2]);
    let (name, pattern) = match (lasting.is_empty(), lost_an_id) {
        // Nothing at all says that two random names are one job.
        (true, true) => (run.timed.name.to_owned(), run.timed.name.to_owned()),
        (true, false) => (NO_NAME.to_owned(), pattern.join("-")),
        (false, _) => (lasting.join("-"), pattern.join("-")),
    };
    // Flyte calls every first task `ID-n0-0`.
    let tells_little =
        lost_an_id && !lasting.is_empty() && lasting.iter().all(|word| word.len() < SHORTEST_TELLING_WORD);
    let is_cut = run.may_be_cut || run.timed.name.chars().count() >= MAX_NAME_CHARS;
    let is_cut_among_words = is_cut && parts.last().is_some_and(|(_, lasts)| *lasts);
    JobIdentity {
        may_be_shared: is_default_name(&name) || tells_little || is_cut_among_words,
        name,
        selector: format!("name={pattern}"),
    }
}

fn is_default_name(name: &str) -> bool {
    let begins_with =
        |start| name.strip_prefix(start).is_some_and(|rest: &str| rest.is_empty() || rest.starts_with('-'));
    is_one_of(DEFAULT_NAMES, name) || DEFAULT_BEGINNINGS.split(' ').any(begins_with)
}

#[cfg(test)]
mod tests;
