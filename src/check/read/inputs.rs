//! Reads each file in its own syntax, and decides what a file that cannot be read means for the others.

use std::path::Path;

use super::conf_file::{ConfFile, ConfOrigin};
use super::found::Found;
use super::pairing::{self, PairingOptions};
use super::policy_set::PolicySet;
use super::settings::CollectedSettings;
use super::shell::Word;
use super::submit_options::Host;
use super::syntax::{self, Syntax};
use super::waivers::Waivers;
use super::{Applications, Result, file, objects, submit};
use crate::check::finding::{Code, Finding};
use crate::check::source::{BadInput, InputPlace};
use crate::check::submission::{Language, Spelling};
use crate::output::printable;

pub const COMMAND_LINE: &str = "command line";

#[derive(Default)]
pub struct Inputs {
    /// The namespace of `--namespace`, in which every application is checked.
    chosen_namespace: Option<String>,
    found: Found,
    flags: CollectedSettings,
    /// Each properties file is a job of its own.
    pub separates_conf_files: bool,
}

impl Inputs {
    pub fn new(chosen_namespace: Option<String>) -> Self {
        let mut found = Found::default();
        found.policies.default_namespace = chosen_namespace.clone();
        Self { chosen_namespace, found, ..Self::default() }
    }

    /// `-` is stdin.
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        if path == "-" {
            return self.add_bytes("stdin", &file::read(std::io::stdin(), &InputPlace::named("stdin"))?);
        }
        let name = path.to_string_lossy();
        if syntax::is_named_as_binary(&name) && path.exists() {
            mention_passed_over(InputPlace::named(&name).error("is not a kind of file that defines jobs"));
            return Ok(());
        }
        self.add_bytes(&name, &file::read_path(path, &InputPlace::named(&name))?)
    }

    /// A file that the user named. It fails if the file is bad and the verdicts of other files may depend on it.
    pub fn add_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let place = InputPlace::named(name);
        let text = file::decode(bytes, &place);
        let syntax = Syntax::from_name_and_text(name, &text);
        let count_before = self.found.count();
        let Err(error) = self.read(syntax, bytes, &text, &place, ConfOrigin::Named) else {
            if self.found.count() == count_before {
                mention_passed_over(place.error("has no application, pod template, LimitRange or ResourceQuota"));
            }
            return Ok(());
        };
        let is_job = syntax::seems_to_define_a_job(&text) && syntax != Syntax::Properties;
        if is_job && !syntax::seems_to_define_a_policy(&text) {
            self.found.findings.push(error.into());
        } else if ["kind", "spec", "spark."].iter().any(|word| text.contains(word))
            || syntax::is_named_as_documents(name)
            || is_unreadable(&text)
        {
            return Err(error);
        } else {
            mention_passed_over(error);
        }
        Ok(())
    }

    /// A directory holds all sorts of files, so only those that seem to be about Spark or policies are reported.
    pub fn add_file_in_directory(&mut self, path: &Path) {
        let name = path.to_string_lossy();
        let place = InputPlace::named(&name);
        if syntax::is_named_as_binary(&name) {
            return;
        }
        let bytes = match file::read_path(path, &place) {
            Ok(bytes) => bytes,
            Err(error) => return self.add_unopened(error),
        };
        let text = crate::text::decode(&bytes).text;
        let syntax = match Syntax::from_name_and_text(&name, &text) {
            Syntax::Properties if !syntax::is_named_as_properties(&name) => Syntax::Code,
            syntax => syntax,
        };
        let mark = self.found.mark();
        self.found.is_in_directory = true;
        if let Err(error) = self.read(syntax, &bytes, &text, &place, ConfOrigin::InDirectory) {
            let is_named_as_input = syntax::is_named_as_documents(&name) || syntax::is_named_as_properties(&name);
            let may_hide_input = is_named_as_input && is_unreadable(&text);
            if may_hide_input || syntax::seems_to_define_a_job(&text) || syntax::seems_to_define_a_policy(&text) {
                self.found.add_error(error);
                self.found.waive_since(mark, Waivers::of_file(&text, &place));
            }
        }
        self.found.is_in_directory = false;
        for draft in &mut self.found.applications[mark.applications..] {
            draft.submission.may_be_template = true;
        }
        self.found.templates[mark.templates..].iter_mut().for_each(|template| template.is_from_directory = true);
    }

    /// A part of a directory that could not be opened. Data and the like, which are often too large, do not count.
    pub fn add_unopened(&mut self, error: BadInput) {
        let name = &error.place.file;
        let is_data = error.place.path().metadata().is_ok_and(|file| file.len() > file::MAX_BYTES);
        if !is_data || syntax::is_named_as_documents(name) || syntax::is_named_as_properties(name) {
            self.found.findings.push(Finding::not_checked(&error.place, error.message, "mend it, or leave it out"));
        }
    }

    fn read(&mut self, syntax: Syntax, bytes: &[u8], text: &str, place: &InputPlace, origin: ConfOrigin) -> Result<()> {
        let mark = self.found.mark();
        match syntax {
            Syntax::Prose => return Ok(()),
            Syntax::Properties => self.found.conf_files.push(ConfFile::parse_saved(bytes, text, place, origin)?),
            Syntax::Script => submit::add_script(&mut self.found, text, place, &Host::default())?,
            Syntax::Documents => objects::add_documents(&mut self.found, text, place)?,
            Syntax::Code if syntax::seems_to_define_a_job(text) => {
                let message = "this file seems to start or configure a Spark job, in a form that is not read";
                self.found.findings.push(Finding::not_checked(
                    place,
                    message,
                    "check its settings with --conf, and then waive this",
                ));
            }
            Syntax::Code => {}
        }
        self.found.waive_since(mark, Waivers::of_file(text, place));
        Ok(())
    }

    pub fn add_script(&mut self, text: &str) -> Result<()> {
        submit::add_script(&mut self.found, text, &InputPlace::named(COMMAND_LINE).without_lines(), &Host::default())
    }

    pub fn add_command(&mut self, words: &[String]) -> Result<()> {
        let place = InputPlace::named(COMMAND_LINE).without_lines();
        let words: Vec<_> = words.iter().map(|text| Word::new(text, &place)).collect();
        let is_read = submit::add_command(&mut self.found, &words, &Host::default());
        if is_read { Ok(()) } else { Err(place.error("expected spark-submit and its options")) }
    }

    /// An object as the API server sent it. Its lines would mean nothing to the user.
    pub fn add_cluster_object(&mut self, json: &str) -> Result<()> {
        objects::add_documents(&mut self.found, json, &InputPlace::named(super::CLUSTER).without_lines())
    }

    pub fn add_flag(&mut self, assignment: &str) -> Result<()> {
        let place = InputPlace::named("--conf");
        // The text is not repeated, as it may be a secret that lost its key.
        let (name, value) = assignment.split_once('=').ok_or_else(|| place.error("expected KEY=VALUE"))?;
        self.flags.set(name, value, &place, &Spelling::Flag);
        Ok(())
    }

    /// Something that every application's verdict should mention.
    pub fn add_finding_for_each(&mut self, finding: Finding) {
        self.flags.findings.push(finding);
    }

    pub fn add_finding(&mut self, finding: Finding) {
        self.found.findings.push(finding);
    }

    /// An empty list is what `kubectl` writes for a cluster that has no policies.
    pub fn policies_and_empty_lists(&self) -> usize {
        self.found.policies.added_count + self.found.policies.empty_list_count
    }

    /// Fails if some input was bad, since it may have held policies.
    pub fn into_policies(mut self) -> anyhow::Result<PolicySet> {
        let unread = self.found.findings.iter().filter(|finding| finding.code == Code::PolicyLeftOut);
        self.found.policies.unread = unread.map(Finding::as_line).collect();
        match self.found.findings.iter().find(|finding| finding.code == Code::BadInput) {
            Some(finding) => anyhow::bail!(finding.as_line()),
            None => Ok(self.found.policies),
        }
    }

    /// `language` is for the applications that do not state theirs.
    pub fn into_applications(self, language: Language) -> Applications {
        let options = PairingOptions {
            flags: self.flags,
            chosen_namespace: self.chosen_namespace,
            separates_conf_files: self.separates_conf_files,
            language,
        };
        pairing::applications(self.found, &options)
    }
}

/// Such a file is not text, so its words cannot show that it has nothing to do with Spark.
fn is_unreadable(text: &str) -> bool {
    text.contains('\0')
}

fn mention_passed_over(reason: BadInput) {
    tracing::warn!("{}; passed over", printable(&reason.to_string()));
}
