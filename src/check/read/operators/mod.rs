//! Turns each operator's SparkApplication into the settings that the operator passes to Spark.

mod apache;
mod builder;
mod kubeflow;
mod radanalytics;

use builder::SubmissionBuilder;

use super::field::Field;
use super::{Result, policy};
use crate::check::policy::ObjectIdentity;
use crate::check::submission::Submission;

/// `spec_path` leads to the application's spec, which a schedule keeps one level down.
pub fn read(object: &Field, spec_path: &str) -> Result<Submission> {
    let ObjectIdentity { name, namespace, place } = policy::identity(object)?;
    let submission = Submission { name, namespace, place: Some(place), ..Submission::default() };
    let mut builder = SubmissionBuilder { submission };
    let spec = object.get(spec_path)?;
    let api_version = object.get("apiVersion")?;
    if !spec.is_set() {
        return Err(spec.error("is missing or empty"));
    }
    match api_version.text()?.and_then(|text| text.split_once('/')) {
        Some(("sparkoperator.k8s.io", version)) => kubeflow::read(&mut builder, &spec, version)?,
        Some(("spark.apache.org", _)) => apache::read(&mut builder, &spec)?,
        Some(("radanalytics.io", _)) => radanalytics::read(&mut builder, &spec)?,
        _ => {
            return Err(
                api_version.error("must start with sparkoperator.k8s.io/, spark.apache.org/ or radanalytics.io/")
            );
        }
    }
    Ok(builder.submission)
}
