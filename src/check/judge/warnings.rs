//! Points out where the pod may differ from what was written, and what the verdict assumes.

use super::admission::{Admission, PodOutcome};
use crate::check::finding::{Code, Finding, Severity};
use crate::check::read::yarn_setting;
use crate::check::spark_key::SparkKey;
use crate::check::spark_settings::{ApplicationSettings, TaskHome};
use crate::check::submission::{Form, Submission};
use crate::model::Role;

pub fn overwritten_amounts(admission: &Admission, outcome: &PodOutcome) -> Vec<Finding> {
    let findings = outcome.pod.overwritten.iter().map(|amount| {
        Finding::warning(Code::IgnoredSetting, format!("Spark overwrites {}", amount.source.name))
            .at(amount.source.place.clone())
            .with_fix(format!("remove it, and use {}", admission.submission.name_of(amount.by)))
    });
    findings.collect()
}

/// The API server applies LimitRanges in no fixed order, and the first default wins.
pub fn conflicting_defaults(admission: &Admission, outcome: &PodOutcome) -> Vec<Finding> {
    let ranges = &admission.policies.limit_ranges;
    let findings = outcome.pod.defaulted.iter().filter_map(|(side, resource)| {
        let mut defaults = ranges.iter().filter_map(|range| range.defaults(*side).get(resource));
        let assumed = defaults.next()?;
        let other = defaults.find(|other| other.quantity != assumed.quantity)?;
        let amount = format!("{resource} {}", side.name());
        let message = format!(
            "the {amount} may be {}, as assumed here, or {}",
            assumed.with_source(resource),
            other.with_source(resource)
        );
        let fix = format!("keep one default, or state the {amount} of every container");
        Some(Finding::warning(Code::LimitRangeConflict, message).at(other.source.place.clone()).with_fix(fix))
    });
    findings.collect()
}

pub fn assumptions(submission: &Submission, settings: &ApplicationSettings) -> Vec<Finding> {
    let mut notes = Vec::new();
    notes.extend(about_master(submission, settings));
    notes.extend(shuffle_service(submission, settings));
    let has_executors = matches!(settings.task_home, TaskHome::ExecutorPods);
    if settings.driver.is_none() && submission.written_driver.is_none() && has_executors {
        let message = "in client mode Spark creates no driver pod, so none is checked or counted against a quota";
        let is_by_default = submission.place_of(SparkKey::DeployMode).is_none();
        let fix = is_by_default
            .then(|| "this is spark-submit's default; if a file sets another, give that to `check`".to_owned());
        notes.push(
            Finding::assumption(message)
                .for_role(Role::Driver)
                .at(submission.place_of(SparkKey::DeployMode))
                .with_fix(fix),
        );
    }
    let pyspark_memory = SparkKey::PysparkMemory;
    if submission.value(pyspark_memory).is_some() && !settings.executor.memory.counts_pyspark {
        let message = format!("Spark adds {pyspark_memory} only for a PySpark job in cluster mode");
        notes.push(Finding::assumption(message).for_role(Role::Executor).at(submission.place_of(pyspark_memory)));
    }
    notes
}

fn about_master(submission: &Submission, settings: &ApplicationSettings) -> Option<Finding> {
    let (source, where_tasks_run) = match &settings.task_home {
        TaskHome::Driver { source, .. } => (source, "in the driver"),
        TaskHome::LocalCluster { source } => (source, "in processes beside the driver"),
        TaskHome::OtherCluster { source } => (source, "on another cluster"),
        TaskHome::ExecutorPods => {
            let master = submission.value(SparkKey::Master);
            let is_kubernetes = master.is_some_and(|master| master.starts_with("k8s:"));
            let is_assumed = !is_kubernetes && (master.is_some() || submission.form == Form::Command);
            let note = Finding::assumption("checked as if spark.master were a Kubernetes cluster");
            return is_assumed.then(|| note.at(submission.place_of(SparkKey::Master)));
        }
    };
    let message = format!("{} runs the tasks {where_tasks_run}", source.name);
    let finding = if settings.driver.is_some() || submission.written_driver.is_some() {
        Finding::assumption(format!("{message}, so there are no executor pods"))
    } else {
        let fix = "to check it as it would run on Kubernetes, add --conf spark.master=k8s://".to_owned();
        Finding::warning(Code::NotChecked, format!("{message}, so there are no pods to check")).with_fix(fix)
    };
    Some(finding.at(source.place.clone()))
}

/// Executors do not start without the service. That is a warning, unless the job has yet to leave YARN.
fn shuffle_service(submission: &Submission, settings: &ApplicationSettings) -> Option<Finding> {
    let key = SparkKey::ShuffleService;
    let note = yarn_setting(&key.to_string(), submission.value(key)?)?;
    let is_on_yarn = submission.value(SparkKey::Master).is_some_and(|master| master.starts_with("yarn"));
    let severity = if is_on_yarn { Severity::Note } else { Severity::Warning };
    let message = format!("{}: executors that find no such service fail as they start", note.message);
    matches!(settings.task_home, TaskHome::ExecutorPods)
        .then(|| Finding { severity, message, ..note }.at(submission.place_of(key)))
}
