//! Everything that the readers have found so far.

use super::Result;
use super::conf_file::ConfFile;
use super::policy_set::PolicySet;
use super::settings::CollectedSettings;
use super::templates::PodTemplate;
use super::waivers::Waivers;
use crate::check::finding::Finding;
use crate::check::policy::Node;
use crate::check::source::{BadInput, InputPlace};
use crate::check::submission::Submission;

#[derive(Default)]
pub struct Found {
    pub applications: Vec<Draft>,
    pub conf_files: Vec<ConfFile>,
    pub templates: Vec<PodTemplate>,
    pub policies: PolicySet,
    pub nodes: Vec<Node>,
    /// Those that belong to no one application.
    pub findings: Vec<Finding>,
    /// The file that is being read was found in a directory, where a template is no mistake.
    pub is_in_directory: bool,
}

/// How much had been found at some point.
#[derive(Clone, Copy)]
pub struct Mark {
    pub applications: usize,
    pub templates: usize,
    conf_files: usize,
    findings: usize,
}

/// An application before other files have been merged into it.
#[derive(Default)]
pub struct Draft {
    pub submission: Submission,
    /// Its main file is not known, so `--python` decides the language.
    pub lacks_language: bool,
    /// The path that its `--properties-file` gives, and where.
    pub properties_file: Option<(String, InputPlace)>,
    /// Spark skips `spark-defaults.conf` for a command with a `--properties-file`, unless told not to.
    pub skips_defaults: bool,
    /// The ConfigMaps that are mounted in the pod that submits it.
    pub config_maps: Vec<String>,
    /// What counts only if no file has the setting.
    pub fallbacks: CollectedSettings,
}

impl Found {
    /// Grows whenever something is kept or reported.
    pub fn count(&self) -> usize {
        let kept = self.applications.len() + self.conf_files.len() + self.templates.len();
        kept + self.policies.added_count + self.policies.empty_list_count + self.nodes.len() + self.findings.len()
    }

    /// One bad application does not stop the others.
    pub fn add_application(&mut self, read: Result<impl Into<Draft>>) {
        match read {
            Ok(application) => self.applications.push(application.into()),
            Err(error) => self.add_error(error),
        }
    }

    pub fn add_error(&mut self, error: BadInput) {
        self.findings.push(if error.is_placeholder && self.is_in_directory {
            let message = format!("this seems to be a template, and was not checked: {}", error.message);
            Finding::not_checked(&error.place, message, "check what it renders")
        } else {
            error.into()
        });
    }

    pub fn mark(&self) -> Mark {
        let (applications, templates) = (self.applications.len(), self.templates.len());
        Mark { applications, templates, conf_files: self.conf_files.len(), findings: self.findings.len() }
    }

    /// Applies the waivers to all that was found after the mark.
    pub fn waive_since(&mut self, mark: Mark, waivers: Waivers) {
        let Waivers { codes, findings } = waivers;
        self.applications[mark.applications..].iter_mut().for_each(|draft| draft.submission.waived.extend(&codes));
        self.conf_files[mark.conf_files..].iter_mut().for_each(|file| file.waived.extend(&codes));
        self.findings[mark.findings..].iter_mut().for_each(|finding| finding.waive_if_among(&codes));
        self.findings.extend(findings);
    }
}

impl From<Submission> for Draft {
    fn from(submission: Submission) -> Self {
        Self { submission, ..Self::default() }
    }
}
