//! Finds the pod template of each role.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::field::Field;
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
    /// What a setting would call it: its file, or its key in a ConfigMap.
    path: PathBuf,
    /// It was not named, so it is guessed to be only for the applications beside it.
    pub is_from_directory: bool,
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
        object.warn_of_repeated_keys(&mut findings);
        let (place, path) = (object.place.clone(), object.place.path().to_owned());
        Ok(Some(Self { place, path, is_from_directory: false, pod, findings, roles }))
    }

    /// A template under this key of a ConfigMap is used only if a setting names it.
    pub fn in_config_map(self, key: &str) -> Self {
        Self { path: key.into(), roles: Vec::new(), ..self }
    }

    /// How many components at the end of its file's path equal those of the path in the setting.
    fn shared_path_length(&self, setting: &WrittenSetting) -> usize {
        file::shared_path_length(&self.path, path_of(setting))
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
    let file_name = object.place.path().file_name().and_then(|name| name.to_str()).filter(|_| is_alone);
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

/// The templates in the input, indexed so that each application looks at few of them.
pub struct GivenTemplates {
    all: Vec<PodTemplate>,
    by_file_name: HashMap<OsString, Vec<usize>>,
    /// Those that may be guessed at, by the directory to which the guess is confined.
    guessable: HashMap<Option<PathBuf>, Vec<usize>>,
    used: BTreeSet<usize>,
}

impl GivenTemplates {
    pub fn new(all: Vec<PodTemplate>) -> Self {
        let (mut by_file_name, mut guessable) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, template) in all.iter().enumerate() {
            by_file_name.entry(template.path.file_name().unwrap_or_default().to_owned()).or_default().push(index);
            if !template.roles.is_empty() {
                let directory = template.path.parent().filter(|_| template.is_from_directory);
                guessable.entry(directory.map(Path::to_owned)).or_default().push(index);
            }
        }
        Self { all, by_file_name, guessable, used: BTreeSet::new() }
    }

    pub fn any_is_for_spark(&self) -> bool {
        self.guessable.contains_key(&None)
    }

    /// A warning for each template that seems to be for Spark and had no part in any verdict.
    pub fn unused(&self) -> Vec<Finding> {
        let unused = self
            .all
            .iter()
            .enumerate()
            .filter(|(index, template)| !self.used.contains(index) && !template.roles.is_empty());
        let finding = |(_, template): (usize, &PodTemplate)| {
            let fix = "name it in spark.kubernetes.{driver,executor}.podTemplateFile, or move it into the manifest";
            Finding::not_checked(&template.place, "no application uses this pod template", fix)
        };
        unused.map(finding).collect()
    }

    /// Gives each role that has no inline template the one that its setting names, else the one that seems to be for it.
    pub fn attach(&mut self, submission: &mut Submission) -> Result<()> {
        let mut reported_place = None;
        for &role in Role::ALL {
            let key = SparkKey::TemplateFile(role);
            let has_own_pod = role == Role::Driver
                && submission.written_driver.is_some()
                && submission.value(SparkKey::DeployMode) == Some("client");
            if submission.templates.contains_key(&role) || submission.spelling(key).is_none() || has_own_pod {
                continue;
            }
            let setting = submission.settings.get(&key).cloned();
            let mut template = match &setting {
                Some(setting) => self.named_by(submission, setting)?,
                None => None,
            };
            if template.is_none() {
                template = self.guess_for_role(submission, role)?;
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

    fn take(&mut self, index: usize) -> PodTemplate {
        self.used.insert(index);
        self.all[index].clone()
    }

    /// The template that the setting names: one of the given files, else the file at that path.
    fn named_by(&mut self, submission: &Submission, setting: &WrittenSetting) -> Result<Option<PodTemplate>> {
        let path = path_of(setting);
        let written_at = setting.source.place.clone().unwrap_or_else(|| InputPlace::named(""));
        let namesakes = path.file_name().and_then(|name| self.by_file_name.get(name)).into_iter().flatten().copied();
        // The roles' files often differ only in their directories, so a file belongs to the setting that it matches best.
        let named = namesakes.filter(|&index| {
            self.all[index].shared_path_length(setting) >= self.all[index].longest_shared_path(submission)
        });
        if let Some(index) = named.max_by_key(|&index| file::likeness(&self.all[index].path, path, &written_at)) {
            return Ok(Some(self.take(index)));
        }
        // A path in a SparkApplication is a path in the operator's pod, not on this machine.
        let is_on_this_machine = matches!(setting.spelling, Spelling::Property | Spelling::Flag);
        match file::find(path, &written_at).filter(|_| is_on_this_machine) {
            Some(path) => read_template_file(&path, &InputPlace::named(&path.to_string_lossy())),
            None => Ok(None),
        }
    }

    /// The one template that seems to be for the role and that no setting names. The guess is noted in the submission.
    fn guess_for_role(&mut self, submission: &mut Submission, role: Role) -> Result<Option<PodTemplate>> {
        let fitting_in = |directory: Option<&Path>| {
            let indexes = self.guessable.get(&directory.map(Path::to_owned)).into_iter().flatten().copied();
            let fits = |template: &PodTemplate| {
                template.roles.contains(&role) && template.longest_shared_path(submission) == 0
            };
            indexes.filter(|&index| fits(&self.all[index])).take(2).collect::<Vec<_>>()
        };
        let beside = submission.place.as_ref().and_then(|place| place.path().parent());
        let key = SparkKey::TemplateFile(role);
        let index = match (&fitting_in(None)[..], &fitting_in(beside)[..]) {
            (&[one, other], _) => {
                let problem =
                    format!("this and {} could both be the {}'s pod template", self.all[one].place, role.as_str());
                return Err(self.all[other].place.error(format!("{problem}; choose with --conf {key}=FILE")));
            }
            (&[index], _) | (_, &[index]) => index,
            _ => return Ok(None),
        };
        let template = self.take(index);
        let message = format!("taken as the {}'s pod template; Spark uses it only if {key} names it", role.as_str());
        submission.findings.push(Finding::assumption(message).for_role(role).at(template.place.clone()));
        Ok(Some(template))
    }
}

fn path_of(setting: &WrittenSetting) -> &Path {
    Path::new(setting.value.strip_prefix("file://").unwrap_or(&setting.value))
}

fn read_template_file(path: &Path, place: &InputPlace) -> Result<Option<PodTemplate>> {
    let bytes = file::read_path(path, place)?;
    let roots = yaml::parse(&file::decode(&bytes, place), place)?;
    match roots.iter().map(|root| Field::root(root, place)).find(Field::is_set) {
        Some(document) => PodTemplate::read(&document, InFile::Alone),
        None => Err(place.error("is empty, and Spark expects a pod template")),
    }
}
