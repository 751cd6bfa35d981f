//! Sorts the documents of a YAML or JSON file by kind, and keeps the objects that bear on Spark's pods.

use super::field::{Field, LineNumbers};
use super::policy_set::PolicySet;
use super::templates::{InFile, PodTemplate};
use super::{Result, misspelling, operators, policy, yaml};
use crate::check::source::InputPlace;
use crate::check::submission::Submission;

const MAX_OBJECTS: usize = 10_000;

#[derive(Default)]
pub struct KubernetesObjects {
    pub applications: Vec<Submission>,
    pub templates: Vec<PodTemplate>,
    pub policies: PolicySet,
    /// How many objects were kept, counting those that a later one replaced.
    pub kept_count: usize,
}

impl KubernetesObjects {
    pub fn add_documents(&mut self, text: &str, file: &InputPlace, line_numbers: LineNumbers) -> Result<()> {
        let roots = yaml::parse(text, file)?;
        let documents: Vec<_> =
            roots.iter().map(|root| Field::root(root, file, line_numbers)).filter(Field::is_set).collect();
        let in_file = if documents.len() == 1 { InFile::Alone } else { InFile::AmongOthers };
        documents.iter().try_for_each(|document| self.add_value(document, None, in_file))
    }

    /// The items of a typed list, such as `LimitRangeList`, may leave out their kind. It is then `listed_kind`.
    fn add_value(&mut self, value: &Field, listed_kind: Option<&str>, in_file: InFile) -> Result<()> {
        if value.is_list() {
            for item in value.items()? {
                self.add_value(&item.into_root(), listed_kind, InFile::AmongOthers)?;
            }
        } else if value.is_map() {
            self.add_object(value, listed_kind, in_file)?;
        } else if in_file == InFile::Alone {
            return Err(value.error("is neither a Kubernetes object nor Spark properties"));
        }
        Ok(())
    }

    fn add_object(&mut self, object: &Field, listed_kind: Option<&str>, in_file: InFile) -> Result<()> {
        if self.kept_count >= MAX_OBJECTS {
            return Err(object.place.error(format!("more than {MAX_OBJECTS} objects; check fewer at a time")));
        }
        let version = object.text_at("apiVersion");
        let has_spec = || object.get("spec").map(|spec| spec.is_set());
        // Other API groups have a slash in their version, and may reuse the name of a core kind.
        let is_core = version.is_none_or(|version| !version.contains('/'));
        match kind_of(object, listed_kind)? {
            Some("SparkApplication") => self.applications.push(operators::read(object, "spec")?),
            Some("ScheduledSparkApplication") => self.applications.push(operators::read(object, "spec.template")?),
            Some("LimitRange") if is_core => self.policies.add_limit_range(policy::limit_range(object)?),
            Some("ResourceQuota") if is_core => self.policies.add_quota(policy::quota(object)?),
            Some("LimitRange" | "ResourceQuota") if version == Some("core/v1") => {
                return Err(object.get("apiVersion")?.error("must be v1"));
            }
            Some("Pod" | "PodTemplate") => match PodTemplate::read(object, in_file)? {
                Some(template) => self.templates.push(template),
                None => return Ok(()),
            },
            Some(kind) if kind.ends_with("List") && object.get("items")?.is_list() => {
                let item_kind = kind.strip_suffix("List").filter(|kind| !kind.is_empty());
                return self.add_value(&object.get("items")?, item_kind, InFile::AmongOthers);
            }
            Some(kind) if version.is_some() || has_spec()? => {
                return reject_misspelled_kind(&object.get("kind")?, kind, is_core);
            }
            None if has_spec()? && version.is_some() => return Err(object.error("has no kind")),
            _ => return Ok(()),
        }
        self.kept_count += 1;
        Ok(())
    }
}

/// A pod template need not state its kind, so an object with containers and no kind is taken for a pod.
fn kind_of<'a>(object: &Field<'a>, listed_kind: Option<&'a str>) -> Result<Option<&'a str>> {
    let stated_kind = object.get("kind")?.text().unwrap_or(None);
    let has_containers = object.get("spec.containers").is_ok_and(|containers| containers.is_set());
    Ok(stated_kind.or(listed_kind).or(has_containers.then_some("Pod")))
}

/// A kind with a slip in it would pass for an unrelated object, and its rules would go unchecked.
fn reject_misspelled_kind(field: &Field, kind: &str, is_core: bool) -> Result<()> {
    let known = ["SparkApplication", "ScheduledSparkApplication", "LimitRange", "ResourceQuota"];
    match misspelling::closest(kind, known.into_iter().chain(is_core.then_some("Pod"))) {
        Some(meant) if meant != kind => Err(field.error(&format!("is misspelled; expected {meant}"))),
        _ if kind.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-') => Ok(()),
        _ => Err(field.error("must be in plain ASCII letters and digits")),
    }
}
