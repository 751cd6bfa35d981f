//! Finds the pod template of each role.

use std::path::Path;

use super::field::Field;
use super::{Result, pod, text, yaml};
use crate::check::types::{Code, Finding, InputPlace, PodSpec, SparkKey, Spelling, Submission, WrittenSetting};
use crate::model::Role;

#[derive(Clone)]
pub struct PodTemplate {
    place: InputPlace,
    pod: PodSpec,
    findings: Vec<Finding>,
    /// Whom it seems to be for when no setting names its file.
    roles: Vec<Role>,
}

impl PodTemplate {
    /// `None` for a pod that has nothing to do with Spark. One that is alone in its file may be named by a setting.
    pub fn read(object: &Field, is_alone: bool) -> Result<Option<Self>> {
        let inner = if object.peek("kind") == Some("PodTemplate") { object.get("template")? } else { object.clone() };
        let roles = apparent_roles(object, &inner, is_alone);
        if roles.is_empty() && !is_alone {
            return Ok(None);
        }
        let mut findings = Vec::new();
        let pod = pod::read(&inner, &mut findings)?;
        Ok(Some(Self { place: object.place.clone(), pod, findings, roles }))
    }

    pub fn is_for_spark(&self) -> bool {
        !self.roles.is_empty()
    }

    /// How many parts of its path, from the end, are those of the setting's.
    fn likeness(&self, setting: &WrittenSetting) -> usize {
        let pairs = Path::new(&*self.place.file).components().rev().zip(path_of(setting).components().rev());
        pairs.take_while(|(given, named)| given == named).count()
    }

    /// To the path that is most like its own, of either role.
    fn best_likeness(&self, submission: &Submission) -> usize {
        let settings = Role::ALL.iter().filter_map(|&role| submission.settings.get(&SparkKey::TemplateFile(role)));
        settings.map(|setting| self.likeness(setting)).max().unwrap_or(0)
    }
}

fn apparent_roles(object: &Field, pod: &Field, is_alone: bool) -> Vec<Role> {
    if pod.peek("status.phase").is_some() {
        return Vec::new(); // It is already running.
    }
    let containers = pod.get("spec.containers").and_then(|list| list.items()).unwrap_or_default();
    let container = containers.first().and_then(|first| first.peek("name"));
    let (label, name) = (pod.peek("metadata.labels.spark-role"), object.peek("metadata.name"));
    let file = Path::new(&*object.place.file).file_name().and_then(|name| name.to_str()).filter(|_| is_alone);
    let clues = [label, container, name, file].map(|clue| clue.unwrap_or_default().to_lowercase());
    let has = |clue: &str, word: &str| clue.split(|c: char| !c.is_ascii_alphabetic()).any(|part| part == word);
    let named = |clue: &String| Role::ALL.iter().copied().filter(|role| has(clue, role.as_str())).collect::<Vec<_>>();
    let roles = clues.iter().map(named).find(|roles| !roles.is_empty());
    let is_incomplete = name.is_none() || containers.first().is_none_or(|first| first.peek("image").is_none());
    let mentions = |word| clues.iter().any(|clue| has(clue, word));
    match roles {
        Some(roles) if is_alone || is_incomplete || label.is_some() || mentions("spark") => roles,
        None if is_alone && (is_incomplete || mentions("template") || mentions("spark")) => Role::ALL.to_vec(),
        _ => Vec::new(),
    }
}

/// Gives each role that has no inline template the one that its setting names, else the one that seems to be for it.
pub fn attach(submission: &mut Submission, given: &[PodTemplate]) -> Result<()> {
    let mut previous = None;
    for &role in Role::ALL {
        let key = SparkKey::TemplateFile(role);
        if submission.templates.contains_key(&role) || submission.spelling(key).is_none() {
            continue;
        }
        let setting = submission.settings.get(&key).cloned();
        let named = setting.as_ref().map(|setting| named_by(submission, setting, given)).transpose()?.flatten();
        let template = if named.is_some() { named } else { guessed(submission, role, given)? };
        if let Some(template) = template {
            // A template that both roles share is reported on once.
            if previous.replace(template.place.clone()) != Some(template.place) {
                submission.findings.extend(template.findings);
            }
            submission.templates.insert(role, template.pod);
        } else if let Some(setting) = setting {
            let message =
                format!("the pod template that {} names was not found, and may set a limit", setting.source.name);
            let finding = Finding::warning(Code::TemplateNotRead, message).of(role).at(setting.source.place);
            submission.findings.push(finding.fix("give a copy of that file to `check`".to_owned()));
        }
    }
    Ok(())
}

fn path_of(setting: &WrittenSetting) -> &Path {
    Path::new(setting.value.strip_prefix("file://").unwrap_or(&setting.value))
}

fn named_by(submission: &Submission, setting: &WrittenSetting, given: &[PodTemplate]) -> Result<Option<PodTemplate>> {
    let path = path_of(setting);
    // The roles' files often differ only in their directories.
    let named = given.iter().filter(|template| template.likeness(setting) >= template.best_likeness(submission).max(1));
    if let Some(template) = named.max_by_key(|template| template.likeness(setting)) {
        return Ok(Some(template.clone()));
    }
    // A path in a SparkApplication is a path in the operator's pod, not on this machine.
    if !matches!(setting.spelling, Spelling::Property | Spelling::Flag) || !path.is_file() {
        return Ok(None);
    }
    let file = InputPlace::named(&setting.value);
    let documents = yaml::parse(&text::decode(&text::read_file(path, &file)?, &file)?, &file)?;
    let first = documents.iter().map(|tree| Field::root(tree, &file, true)).find(Field::is_set);
    PodTemplate::read(&first.ok_or_else(|| file.error("is empty, and Spark expects a pod template"))?, true)
}

fn guessed(submission: &mut Submission, role: Role, given: &[PodTemplate]) -> Result<Option<PodTemplate>> {
    let is_free = |template: &&PodTemplate| template.best_likeness(submission) == 0;
    let mut candidates = given.iter().filter(|template| template.roles.contains(&role)).filter(is_free);
    let Some(template) = candidates.next() else { return Ok(None) };
    let key = SparkKey::TemplateFile(role);
    if let Some(other) = candidates.next() {
        let problem = format!("this and {} could both be the {}'s pod template", template.place, role.as_str());
        return Err(other.place.error(format!("{problem}; choose with --conf {key}=FILE")));
    }
    let message = format!("taken as the {}'s pod template; Spark uses it only if {key} names it", role.as_str());
    submission.findings.push(Finding::assumption(message).of(role).at(template.place.clone()));
    Ok(Some(template.clone()))
}
