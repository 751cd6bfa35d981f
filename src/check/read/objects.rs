//! Sorts the documents of a YAML or JSON file by kind, and keeps the objects that bear on Spark's pods.

use super::field::Field;
use super::found::Found;
use super::templates::{InFile, PodTemplate};
use super::waivers::Waivers;
use super::{Result, livy, misspelling, operators, other_kinds, policy, wrappers, yaml};
use crate::check::source::InputPlace;

const MAX_OBJECTS: usize = 100_000;
const MISSPELLABLE_KINDS: [&str; 5] =
    ["SparkApplication", "ScheduledSparkApplication", "SparkConnect", "LimitRange", "ResourceQuota"];

pub fn add_documents(found: &mut Found, text: &str, file: &InputPlace) -> Result<()> {
    add_nested_documents(found, text, file, 0)
}

/// `depth` counts the documents that this text lies within.
pub fn add_nested_documents(found: &mut Found, text: &str, file: &InputPlace, depth: usize) -> Result<()> {
    let roots = yaml::parse(text, file)?;
    let documents: Vec<_> = roots.iter().map(|root| Field::root(root, file)).filter(Field::is_set).collect();
    let in_file = if documents.len() == 1 && depth == 0 { InFile::Alone } else { InFile::AmongOthers };
    let mut sorter = Sorter { found, depth };
    documents.iter().try_for_each(|document| sorter.add_value(document, None, in_file))
}

/// An object that stands inside another, as under Airflow's `spark` key.
pub fn add_nested_object(found: &mut Found, object: &Field, depth: usize) -> Result<()> {
    Sorter { found, depth }.add_object(object, None, InFile::AmongOthers)
}

struct Sorter<'a> {
    found: &'a mut Found,
    depth: usize,
}

impl Sorter<'_> {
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
        } else {
            wrappers::search(self.found, value, self.depth)?;
        }
        Ok(())
    }

    fn add_object(&mut self, object: &Field, listed_kind: Option<&str>, in_file: InFile) -> Result<()> {
        let mark = self.found.mark();
        self.add_by_kind(object, listed_kind, in_file)?;
        self.found.waive_since(mark, Waivers::of_object(object));
        Ok(())
    }

    fn add_by_kind(&mut self, object: &Field, listed_kind: Option<&str>, in_file: InFile) -> Result<()> {
        let found = &mut *self.found;
        if found.count() >= MAX_OBJECTS {
            return Err(object.place.error(format!("more than {MAX_OBJECTS} objects; check fewer at a time")));
        }
        let version = object.text_at("apiVersion");
        let has_spec = || object.get("spec").map(|spec| spec.is_set());
        // Other API groups have a slash in their version, and may reuse the name of a core kind.
        let is_core = version.is_none_or(|version| !version.contains('/'));
        match kind_of(object, listed_kind)? {
            Some(kind @ ("SparkApplication" | "ScheduledSparkApplication" | "SparkConnect")) => {
                found.add_application(operators::read(object, kind));
            }
            Some("LimitRange") if is_core => {
                found.policies.add_limit_range(policy::limit_range(object)?);
                object.warn_of_repeated_keys(&mut found.findings);
            }
            Some("ResourceQuota") if is_core => {
                found.policies.add_quota(policy::quota(object)?);
                object.warn_of_repeated_keys(&mut found.findings);
            }
            Some("LimitRange" | "ResourceQuota") if version == Some("core/v1") => {
                return Err(object.get("apiVersion")?.error("must be v1"));
            }
            Some("Node") if is_core => found.nodes.push(policy::node(object)?),
            Some("Pod" | "PodTemplate") if !wrappers::submits_a_job(object) => {
                found.templates.extend(PodTemplate::read(object, in_file)?);
            }
            Some(kind) if kind.ends_with("List") && object.get("items")?.is_list() => {
                found.policies.empty_list_count += usize::from(object.get("items")?.items()?.is_empty());
                let item_kind = kind.strip_suffix("List").filter(|kind| !kind.is_empty());
                self.add_value(&object.get("items")?, item_kind, InFile::AmongOthers)?;
            }
            _ if livy::is_request(object) => found.add_application(livy::read(object)),
            None if has_spec()? && version.is_some() => return Err(object.error("has no kind")),
            kind => {
                if let Some(kind) = kind.filter(|_| version.is_some() || has_spec().unwrap_or(false)) {
                    reject_misspelled_kind(&object.get("kind")?, kind, is_core)?;
                }
                match other_kinds::finding(object, kind.unwrap_or_default()) {
                    Some(finding) => found.findings.push(finding),
                    None => wrappers::search(found, object, self.depth)?,
                }
            }
        }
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
    match misspelling::closest(kind, MISSPELLABLE_KINDS.into_iter().chain(is_core.then_some("Pod"))) {
        Some(meant) if meant != kind => Err(field.error(&format!("is misspelled; expected {meant}"))),
        _ if kind.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-') => Ok(()),
        _ => Err(field.error("must be in plain ASCII letters and digits")),
    }
}
