//! Turns each operator's object into the settings that the operator passes to Spark.

mod airflow;
mod apache;
mod builder;
mod connect;
mod kubeflow;
mod radanalytics;
mod refusals;
mod stackable;

pub use builder::SubmissionBuilder;

use super::field::Field;
use super::{Result, misspelling, policy};
use crate::check::finding::Finding;
use crate::check::policy::ObjectIdentity;
use crate::check::submission::{Form, Submission};

const KUBEFLOW_GROUP: &str = "sparkoperator.k8s.io";
const STACKABLE_TEMPLATES_ANNOTATION: &str = "spark-application.template.merge";

pub fn read(object: &Field, kind: &str) -> Result<Submission> {
    let ObjectIdentity { name, namespace, place } = policy::identity(object)?;
    let submission = Submission { name, namespace, place: Some(place), form: Form::Manifest, ..Submission::default() };
    let mut builder = SubmissionBuilder::new(submission, builder::OPERATOR);
    // A schedule keeps its application one level down.
    let spec = object.get(if kind == "ScheduledSparkApplication" { "spec.template" } else { "spec" })?;
    let api_version = object.get("apiVersion")?;
    if !spec.is_set() {
        return Err(spec.error("is missing or empty"));
    }
    match api_version.text()?.and_then(|text| text.split_once('/')) {
        Some((group, _)) if is_kubeflows(group) && kind == "SparkConnect" => connect::read(&mut builder, &spec)?,
        _ if kind == "SparkConnect" => return Err(api_version.error("must start with sparkoperator.k8s.io/")),
        Some((group, version)) if is_kubeflows(group) => kubeflow::read(&mut builder, &spec, version)?,
        Some(("spark.apache.org", _)) => apache::read(&mut builder, &spec)?,
        Some(("spark.stackable.tech", _)) => stackable::read(&mut builder, &spec)?,
        Some(("radanalytics.io", _)) => radanalytics::read(&mut builder, &spec)?,
        _ => {
            let groups = "sparkoperator.k8s.io/, spark.apache.org/, spark.stackable.tech/ or radanalytics.io/";
            return Err(api_version.error(&format!("must start with {groups}")));
        }
    }
    let mut submission = builder.submission;
    if object.texts_at("metadata.annotations").get(STACKABLE_TEMPLATES_ANNOTATION).is_some_and(|text| text == "true") {
        let message = "the SparkApplicationTemplates that the operator merges into this application are not read";
        submission.findings.push(Finding::not_checked(
            &object.place,
            message,
            "copy their resources into the application",
        ));
    }
    reject_stray_fields(object)?;
    object.warn_of_repeated_keys(&mut submission.findings);
    Ok(submission)
}

/// Vendors ship Kubeflow's operator under a domain of their own, as in `sparkoperator.hpe.com`. A group that is nearly
/// Kubeflow's own is a slip, which no cluster would serve.
fn is_kubeflows(group: &str) -> bool {
    let is_vendors = group.strip_prefix("sparkoperator.").is_some_and(|domain| domain.contains('.'));
    group == KUBEFLOW_GROUP || is_vendors && misspelling::closest(group, [KUBEFLOW_GROUP]).is_none()
}

/// A role that is indented too little would otherwise pass for absent, and get the defaults.
fn reject_stray_fields(object: &Field) -> Result<()> {
    object
        .spec(&["driver", "executor", "server", "driverSpec", "executorSpec", "sparkConf", "dynamicAllocation"])
        .map(drop)
}
