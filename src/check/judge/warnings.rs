//! Points out where the pod may differ from what was written, and what the verdict assumes.

use super::admission::{Admission, PodOutcome};
use crate::check::finding::{Code, Finding};
use crate::check::spark_key::SparkKey;
use crate::check::spark_settings::ApplicationSettings;
use crate::check::submission::Submission;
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
    if settings.driver.is_none() {
        let message = "in client mode Spark creates no driver pod, so none is checked or counted against a quota";
        notes.push(Finding::assumption(message).for_role(Role::Driver).at(submission.place_of(SparkKey::DeployMode)));
    }
    let has_other_master = submission.value(SparkKey::Master).is_some_and(|master| !master.starts_with("k8s:"));
    if has_other_master && !submission.has_manifest() {
        let message = "checked as if spark.master were a Kubernetes cluster";
        notes.push(Finding::assumption(message).at(submission.place_of(SparkKey::Master)));
    }
    let pyspark_memory = SparkKey::PysparkMemory;
    if submission.value(pyspark_memory).is_some() && !settings.executor.memory.counts_pyspark {
        let message = format!("Spark adds {pyspark_memory} only for a PySpark job in cluster mode");
        notes.push(Finding::assumption(message).for_role(Role::Executor).at(submission.place_of(pyspark_memory)));
    }
    notes
}
