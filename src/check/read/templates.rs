//! Finds the pod template of each role.

use std::path::Path;

use super::field::{Field, LineNumbers};
use super::{Result, file, pod, yaml};
use crate::check::finding::{Code, Finding};
use crate::check::pod::PodSpec;
use crate::check::source::InputPlace;
use crate::check::spark_key::SparkKey;
use crate::check::submission::{Spelling, Submission, WrittenSetting};
use crate::model::Role;

/// Whether an object has its file to itself. Only then does the file's name say anything about it.
#[derive(Clone, Copy, PartialEq)]
pub enum InFile {
    Alone,
    AmongOthers,
}

#[derive(Clone)]
pub struct PodTemplate {
    place: InputPlace,
    pod: PodSpec,
    findings: Vec<Finding>,
    /// The roles that it seems to be for when no setting names its file.
    roles: Vec<Role>,
}

impl PodTemplate {
    /// `None` for a pod that has nothing to do with Spark. One that is alone in its file may be named by a setting.
    pub fn read(object: &Field, in_file: InFile) -> Result<Option<Self>> {
        let inner =
            if object.text_at("kind") == Some("PodTemplate") { object.get("template")? } else { object.clone() };
        let roles = apparent_roles(object, &inner, in_file);
        if roles.is_empty() && in_file == InFile::AmongOthers {
            return Ok(None);
        }
        let mut findings = Vec::new();
        let pod = pod::read(&inner, &mut findings)?;
        Ok(Some(Self { place: object.place.clone(), pod, findings, roles }))
    }

    pub fn is_for_spark(&self) -> bool {
        !self.roles.is_empty()
    }

    /// How many components at the end of its file's path equal those of the path in the setting.
    fn shared_path_length(&self, setting: &WrittenSetting) -> usize {
        let pairs = Path::new(&*self.place.file).components().rev().zip(path_of(setting).components().rev());
        pairs.take_while(|(given, named)| given == named).count()
    }

    /// The longer of the paths that it shares with the driver's setting and the executor's. 0 if neither names it.
    fn longest_shared_path(&self, submission: &Submission) -> usize {
        let settings = Role::ALL.iter().filter_map(|&role| submission.settings.get(&SparkKey::TemplateFile(role)));
        settings.map(|setting| self.shared_path_length(setting)).max().unwrap_or(0)
    }
}

/// Guesses from its names which roles a pod is a template for. Empty if it seems unrelated to Spark.
fn apparent_roles(object: &Field, pod: &Field, in_file: InFile) -> Vec<Role> {
    // A pod with a phase was exported from a cluster, and is no template.
    if pod.text_at("status.phase").is_some() {
        return Vec::new();
    }
    let is_alone = in_file == InFile::Alone;
    let containers = pod.get("spec.containers").and_then(|list| list.items()).unwrap_or_default();
    let first_container = |key| containers.first().and_then(|container| container.text_at(key));
    let role_label = pod.text_at("metadata.labels.spark-role");
    let object_name = object.text_at("metadata.name");
    let file_name = Path::new(&*object.place.file).file_name().and_then(|name| name.to_str()).filter(|_| is_alone);
    // The most reliable name comes first.
    let names: Vec<_> = [role_label, first_container("name"), object_name, file_name].into_iter().flatten().collect();
    let mentions = |word| names.iter().any(|name| has_word(name, word));
    // A pod that could not be created as it stands is probably a template.
    let is_incomplete = object_name.is_none() || first_container("image").is_none();
    match names.iter().map(|name| roles_in(name)).find(|roles| !roles.is_empty()) {
        Some(roles) if is_alone || is_incomplete || role_label.is_some() || mentions("spark") => roles,
        None if is_alone && (is_incomplete || mentions("template") || mentions("spark")) => Role::ALL.to_vec(),
        _ => Vec::new(),
    }
}

fn roles_in(name: &str) -> Vec<Role> {
    Role::ALL.iter().copied().filter(|role| has_word(name, role.as_str())).collect()
}

fn has_word(name: &str, word: &str) -> bool {
    name.to_lowercase().split(|letter: char| !letter.is_ascii_alphabetic()).any(|part| part == word)
}

/// Gives each role that has no inline template the one that its setting names, else the one that seems to be for it.
pub fn attach(submission: &mut Submission, given: &[PodTemplate]) -> Result<()> {
    let mut reported_place = None;
    for &role in Role::ALL {
        let key = SparkKey::TemplateFile(role);
        if submission.templates.contains_key(&role) || submission.spelling(key).is_none() {
            continue;
        }
        let setting = submission.settings.get(&key).cloned();
        let mut template = match &setting {
            Some(setting) => named_by(submission, setting, given)?,
            None => None,
        };
        if template.is_none() {
            template = guess_for_role(submission, role, given)?;
        }
        if let Some(template) = template {
            // The findings of a template that both roles share are reported once.
            if reported_place.as_ref() != Some(&template.place) {
                submission.findings.extend(template.findings);
            }
            reported_place = Some(template.place);
            submission.templates.insert(role, template.pod);
        } else if let Some(setting) = setting {
            let message =
                format!("the pod template that {} names was not found, and may set a limit", setting.source.name);
            let finding = Finding::warning(Code::TemplateNotRead, message).for_role(role).at(setting.source.place);
            submission.findings.push(finding.with_fix("give a copy of that file to `check`".to_owned()));
        }
    }
    Ok(())
}

fn path_of(setting: &WrittenSetting) -> &Path {
    Path::new(setting.value.strip_prefix("file://").unwrap_or(&setting.value))
}

/// The template that the setting names: one of the given files, else the file at that path.
fn named_by(submission: &Submission, setting: &WrittenSetting, given: &[PodTemplate]) -> Result<Option<PodTemplate>> {
    let path = path_of(setting);
    // The roles' files often differ only in their directories, so a file belongs to the setting that it matches best.
    let named = given.iter().filter(|template| {
        let shared = template.shared_path_length(setting);
        shared > 0 && shared >= template.longest_shared_path(submission)
    });
    if let Some(template) = named.max_by_key(|template| template.shared_path_length(setting)) {
        return Ok(Some(template.clone()));
    }
    // A path in a SparkApplication is a path in the operator's pod, not on this machine.
    if !matches!(setting.spelling, Spelling::Property | Spelling::Flag) || !path.is_file() {
        return Ok(None);
    }
    read_template_file(path, &InputPlace::named(&setting.value))
}

fn read_template_file(path: &Path, place: &InputPlace) -> Result<Option<PodTemplate>> {
    let bytes = file::read_path(path, place)?;
    let roots = yaml::parse(&file::decode(&bytes, place), place)?;
    match roots.iter().map(|root| Field::root(root, place, LineNumbers::Shown)).find(Field::is_set) {
        Some(document) => PodTemplate::read(&document, InFile::Alone),
        None => Err(place.error("is empty, and Spark expects a pod template")),
    }
}

/// The one template that seems to be for the role and that no setting names. The guess is noted in the submission.
fn guess_for_role(submission: &mut Submission, role: Role, given: &[PodTemplate]) -> Result<Option<PodTemplate>> {
    let mut candidates =
        given.iter().filter(|template| template.roles.contains(&role) && template.longest_shared_path(submission) == 0);
    let Some(template) = candidates.next() else { return Ok(None) };
    let key = SparkKey::TemplateFile(role);
    if let Some(other) = candidates.next() {
        let problem = format!("this and {} could both be the {}'s pod template", template.place, role.as_str());
        return Err(other.place.error(format!("{problem}; choose with --conf {key}=FILE")));
    }
    let message = format!("taken as the {}'s pod template; Spark uses it only if {key} names it", role.as_str());
    submission.findings.push(Finding::assumption(message).for_role(role).at(template.place.clone()));
    Ok(Some(template.clone()))
}
