//! Gathers every input, then pairs each application with its settings, templates and policies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::conf::CollectedSettings;
use super::field::Field;
use super::templates::PodTemplate;
use super::{Result, misspelling, operators, policy, properties, templates, text, yaml};
use crate::check::types::{
    Code, Finding, InputPlace, Language, LimitRange, ObjectIdentity, Policies, ResourceQuota, SparkKey, Spelling,
    Submission,
};

const MAX_OBJECTS: usize = 10_000;
const MAX_POLICIES_PER_NAMESPACE: usize = 50;

/// Policies by namespace and name, so that a later one replaces an earlier one as `kubectl apply` would.
type ByName<T> = BTreeMap<(Option<String>, String), T>;

#[derive(Default)]
pub struct Inputs {
    /// Where everything that names no namespace goes, and every application.
    namespace: Option<String>,
    applications: Vec<Submission>,
    templates: Vec<PodTemplate>,
    limit_ranges: ByName<LimitRange>,
    quotas: ByName<ResourceQuota>,
    defaults: CollectedSettings,
    flags: CollectedSettings,
    has_properties: bool,
    /// How many objects were kept, counting those that a later one replaced.
    objects: usize,
}

impl Inputs {
    pub fn new(namespace: Option<String>) -> Self {
        Self { namespace, ..Self::default() }
    }

    /// `-` is stdin.
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        if path == "-" {
            return self.add_bytes("stdin", &text::read(std::io::stdin(), &InputPlace::named("stdin"))?);
        }
        let name = path.to_string_lossy();
        self.add_bytes(&name, &text::read_file(path, &InputPlace::named(&name))?)
    }

    pub fn add_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let file = InputPlace::named(name);
        let text = text::decode(bytes, &file)?;
        if !text::is_properties(name, &text) {
            let before = self.objects;
            self.add_documents(&text, &file, true)?;
            if self.objects == before {
                tracing::warn!(file = ?name, "no application, pod template, LimitRange or ResourceQuota in this file");
            }
            return Ok(());
        }
        if bytes.starts_with("\u{feff}spark.".as_bytes()) {
            let finding =
                Finding::warning(Code::IgnoredSetting, "Spark skips a line that starts with a byte-order mark");
            self.defaults.findings.push(finding.at(file.at(1)).fix("save the file without the mark".to_owned()));
        }
        self.has_properties = true;
        properties::parse(&text, &file, |p| self.defaults.set(&p.key, &p.value, &p.place, &Spelling::Property))
    }

    /// An object as the API server sent it.
    pub fn add_live(&mut self, json: &str) -> Result<()> {
        self.add_documents(json, &InputPlace::named("cluster"), false)
    }

    pub fn add_flag(&mut self, assignment: &str) -> Result<()> {
        let place = InputPlace::named("--conf");
        // The text is not repeated, as it may be a secret that lost its key.
        let (name, value) = assignment.split_once('=').ok_or_else(|| place.error("expected KEY=VALUE"))?;
        self.flags.set(name, value, &place, &Spelling::Flag);
        Ok(())
    }

    /// Something that every application's verdict should mention.
    pub fn add_finding(&mut self, finding: Finding) {
        self.flags.findings.push(finding);
    }

    fn add_documents(&mut self, text: &str, file: &InputPlace, has_lines: bool) -> Result<()> {
        let trees = yaml::parse(text, file)?;
        let documents: Vec<_> =
            trees.iter().map(|tree| Field::root(tree, file, has_lines)).filter(Field::is_set).collect();
        documents.iter().try_for_each(|document| self.add_object(document, None, documents.len() == 1))
    }

    /// The items of a typed list, such as `LimitRangeList`, may leave out their kind.
    fn add_object(&mut self, object: &Field, listed_kind: Option<&str>, is_alone: bool) -> Result<()> {
        if object.is_list() {
            return object
                .items()?
                .into_iter()
                .try_for_each(|item| self.add_object(&item.into_root(), listed_kind, false));
        }
        if !object.is_map() {
            return match is_alone {
                true => Err(object.error("is neither a Kubernetes object nor Spark properties")),
                false => Ok(()),
            };
        }
        if self.objects >= MAX_OBJECTS {
            return Err(object.place.error(format!("more than {MAX_OBJECTS} objects; check fewer at a time")));
        }
        let version = object.peek("apiVersion");
        let has_spec = || object.get("spec").map(|spec| spec.is_set());
        let is_core = version.is_none_or(|version| !version.contains('/'));
        let has_containers = object.get("spec.containers").is_ok_and(|containers| containers.is_set());
        match object.get("kind")?.text().ok().flatten().or(listed_kind).or(has_containers.then_some("Pod")) {
            Some("SparkApplication") => self.applications.push(operators::read(object, "spec")?),
            Some("ScheduledSparkApplication") => self.applications.push(operators::read(object, "spec.template")?),
            Some("LimitRange") if is_core => {
                let range = policy::limit_range(object)?;
                self.limit_ranges.insert(self.key(&range.identity), range);
            }
            Some("ResourceQuota") if is_core => self.add_quota(policy::quota(object)?),
            Some("LimitRange" | "ResourceQuota") if version == Some("core/v1") => {
                return Err(object.get("apiVersion")?.error("must be v1"));
            }
            Some("Pod" | "PodTemplate") => match PodTemplate::read(object, is_alone)? {
                Some(template) => self.templates.push(template),
                None => return Ok(()),
            },
            Some(kind) if kind.ends_with("List") && object.get("items")?.is_list() => {
                let kind = kind.strip_suffix("List").filter(|kind| !kind.is_empty());
                return self.add_object(&object.get("items")?, kind, false);
            }
            Some(kind) if version.is_some() || has_spec()? => {
                return check_unrelated(&object.get("kind")?, kind, is_core);
            }
            None if has_spec()? && version.is_some() => return Err(object.error("has no kind")),
            _ => return Ok(()),
        }
        self.objects += 1;
        Ok(())
    }

    /// A new version of a quota inherits what is already in use.
    fn add_quota(&mut self, mut quota: ResourceQuota) {
        let key = self.key(&quota.identity);
        if let Some(replaced) = self.quotas.remove(&key).filter(|_| quota.used.is_empty()) {
            quota.used = replaced.used;
        }
        self.quotas.insert(key, quota);
    }

    fn key(&self, identity: &ObjectIdentity) -> (Option<String>, String) {
        (identity.namespace.clone().or_else(|| self.namespace.clone()), identity.name.clone())
    }

    /// Every application, or the one that properties, flags and templates describe. `language` is that one's.
    pub fn finish(mut self, language: Language) -> Result<Vec<(Submission, Policies)>> {
        let mut applications = std::mem::take(&mut self.applications);
        let has_settings = self.defaults.is_used || self.flags.is_used;
        if applications.is_empty() && (has_settings || self.templates.iter().any(PodTemplate::is_for_spark)) {
            let spelling = if self.has_properties { Spelling::Property } else { Spelling::Flag };
            let spellings = SparkKey::all().map(|key| (key, spelling.clone())).collect();
            applications.push(Submission { language, spellings, ..Submission::default() });
        }
        let complete = |mut submission: Submission| {
            self.apply_settings(&mut submission);
            templates::attach(&mut submission, &self.templates)?;
            let policies = self.policies(&mut submission)?;
            Ok((submission, policies))
        };
        applications.into_iter().map(complete).collect()
    }

    /// As in spark-submit, properties files yield to the application, which yields to `--conf`.
    fn apply_settings(&self, submission: &mut Submission) {
        for (key, setting) in &self.defaults.settings {
            submission.settings.entry(*key).or_insert_with(|| setting.clone());
        }
        submission.settings.extend(self.flags.settings.clone());
        submission.findings.extend(self.defaults.findings.iter().chain(&self.flags.findings).cloned());
        if submission.place.is_none() {
            submission.name = submission.value(SparkKey::Name).unwrap_or("spark").to_owned();
            submission.namespace = submission.value(SparkKey::Admission).map(str::to_owned);
        }
        if let Some(chosen) = &self.namespace
            && let Some(own) = submission.namespace.replace(chosen.clone()).filter(|own| own != chosen)
        {
            submission
                .findings
                .push(Finding::assumption(format!("checked in namespace {chosen}, though it names {own}")));
        }
    }

    fn policies(&self, submission: &mut Submission) -> Result<Policies> {
        let keys = || self.limit_ranges.keys().chain(self.quotas.keys());
        let namespaces: BTreeSet<_> = keys().filter_map(|(namespace, _)| namespace.as_deref()).collect();
        let place = submission.place.clone().unwrap_or_else(|| InputPlace::named(&submission.name));
        if submission.namespace.is_none() && namespaces.len() > 1 {
            let setting = if submission.place.is_some() { "metadata.namespace" } else { "spark.kubernetes.namespace" };
            let problem = "names no namespace, and the LimitRanges and quotas are from several";
            return Err(place.error(format!("the application {problem}; set {setting}")));
        }
        let own = submission.namespace.as_deref();
        let applies = |(namespace, _): &(Option<String>, String)| {
            namespace.is_none() || own.is_none() || namespace.as_deref() == own
        };
        match keys().filter(|key| applies(key)).count() {
            0 if !namespaces.is_empty() => submission.findings.push(Finding::assumption(
                "the LimitRanges and quotas given are all for other namespaces, so none applies",
            )),
            count if count > MAX_POLICIES_PER_NAMESPACE => {
                return Err(place.error(format!("more than {MAX_POLICIES_PER_NAMESPACE} LimitRanges and quotas apply")));
            }
            _ => {}
        }
        Ok(Policies { limit_ranges: matching(&self.limit_ranges, applies), quotas: matching(&self.quotas, applies) })
    }
}

/// A kind with a slip in it would pass for an unrelated object, and its rules would go unchecked.
fn check_unrelated(field: &Field, kind: &str, is_core: bool) -> Result<()> {
    let known = ["SparkApplication", "ScheduledSparkApplication", "LimitRange", "ResourceQuota"];
    match misspelling::closest(kind, known.into_iter().chain(is_core.then_some("Pod"))) {
        Some(meant) if meant != kind => Err(field.error(&format!("is misspelled; expected {meant}"))),
        _ if kind.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') => Ok(()),
        _ => Err(field.error("must be in plain ASCII letters and digits")),
    }
}

fn matching<T: Clone>(policies: &ByName<T>, applies: impl Fn(&(Option<String>, String)) -> bool) -> Vec<T> {
    policies.iter().filter(|(key, _)| applies(key)).map(|(_, policy)| policy.clone()).collect()
}
