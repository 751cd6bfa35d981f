//! The name that the runs of a recurring job share, as far as one run tells. `jobs` improves on it with many.

use std::collections::BTreeMap;

use super::name::{name_words, normalise_name};
use super::name_parts::{NamePart, PartKind, is_number, split_name};
use crate::model::{JobLabels, JobName, Operator, OperatorObject, PodKey, exported_name};

/// The job that the annotation `throttlescope/job-name` gives, unless nothing is left of its value.
pub fn job_from_annotation(value: &str) -> Option<JobName> {
    let name = Some(normalise_name(value)).filter(|name| !name.is_empty())?;
    Some(JobName { selector: format!("{}={name}", PodKey::JobName.as_str()), name })
}

/// The job that these keys and values identify, unless there are none.
pub fn job_from_labels(labels: &[(String, String)]) -> Option<JobName> {
    let words: Vec<_> = labels.iter().flat_map(|(_, value)| name_words(value)).collect();
    let pairs: Vec<_> = labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
    (!words.is_empty()).then(|| JobName { name: words.join("-"), selector: pairs.join(",") })
}

/// The application's name without what seems to change between runs. It is empty only if both name and id are.
pub fn job_name(application_name: &str, application_id: &str) -> String {
    if application_name.is_empty() {
        return application_id.to_owned();
    }
    let parts = split_name(application_name).into_iter().filter(NamePart::seems_to_name_the_job);
    let words: Vec<_> = parts.map(|part| part.text).collect();
    // Without its digits, every id would be the same job: `spark`.
    if words.is_empty() || application_name == normalise_name(application_id) {
        return application_name.to_owned();
    }
    words.join("-")
}

/// The words of the name that no guess at its job has ever left out.
pub fn words_of_job(application_name: &str) -> Vec<String> {
    let words = split_name(application_name).into_iter().filter(|part| part.kind == PartKind::Word);
    words.map(|part| part.text).filter(|word| !is_number(word)).collect()
}

/// Whether the name holds a date, a time or the number of a run, and so will not be used again.
pub fn is_dated(name: &str) -> bool {
    split_name(name).iter().any(|part| matches!(part.kind, PartKind::Stamp | PartKind::LoneDate))
}

/// The job that a run's exported labels give. A schedule's name is known without them.
pub fn job_from_exported_labels(
    chosen: &JobLabels,
    pod_labels: &BTreeMap<String, String>,
    object: Option<&OperatorObject>,
) -> Option<JobName> {
    let schedule = object.filter(|object| object.operator == Operator::KubeflowSchedule).map(|object| &object.name);
    job_from_labels(&chosen.pick(|key| {
        let known_anyway = schedule.filter(|_| key == PodKey::KubeflowSchedule.as_str());
        pod_labels.get(&exported_name(key)).or(known_anyway).map(String::as_str)
    }))
}

#[cfg(test)]
mod tests;
