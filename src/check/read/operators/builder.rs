//! The steps that operators have in common as they turn fields into Spark settings.

use crate::check::finding::{Code, Finding};
use crate::check::read::field::Field;
use crate::check::read::settings::{self, CollectedSettings};
use crate::check::read::{Result, misspelling, pod};
use crate::check::source::ValueSource;
use crate::check::spark_key::SparkKey;
use crate::check::spark_settings::DeployMode;
use crate::check::submission::{Language, Spelling, Submission, WrittenSetting};
use crate::model::Role;

/// How messages name whichever operator the application is for.
pub const OPERATOR: &str = "the operator";

pub struct SubmissionBuilder {
    pub submission: Submission,
    /// How messages name what submits it.
    submitter: &'static str,
}

impl SubmissionBuilder {
    pub fn new(submission: Submission, submitter: &'static str) -> Self {
        Self { submission, submitter }
    }

    pub fn report(&mut self, finding: Finding) {
        self.submission.findings.push(finding);
    }

    /// Replaces every spelling, so it must be the first step.
    pub fn read_spark_conf(&mut self, map: &Field) -> Result<()> {
        let (mut conf, spelling) = (CollectedSettings::default(), Spelling::SparkConf(map.path.clone()));
        for (name, field) in map.entries()? {
            // The API server drops an entry that is null.
            match field.text() {
                Ok(value) => value.into_iter().for_each(|value| conf.set(name, value, &field.place, &spelling)),
                Err(error) if settings::is_kept(name) || !name.contains('.') => return Err(error),
                Err(_) => {}
            }
        }
        conf.put_over(&mut self.submission);
        self.submission.spellings = SparkKey::all().map(|key| (key, spelling.clone())).collect();
        Ok(())
    }

    pub fn set_from_text(&mut self, key: SparkKey, field: &Field) -> Result<()> {
        self.set_from_field(key, field, field.text()?, Spelling::Text(field.path.clone()));
        Ok(())
    }

    /// YAML's `2.0` reaches the operator as `2`.
    pub fn set_from_number(&mut self, key: SparkKey, field: &Field) -> Result<()> {
        let value = field.text()?.map(|text| match text.split_once('.') {
            Some((whole, "0" | "00")) => whole,
            _ => text,
        });
        self.set_from_field(key, field, value, Spelling::Number(field.path.clone()));
        Ok(())
    }

    /// Records the field as the way to write the setting, and takes its value if it has one.
    ///
    /// Operators put fields after `sparkConf` on spark-submit's command line, so a field overrides an entry there.
    pub fn set_from_field(&mut self, key: SparkKey, field: &Field, value: Option<&str>, spelling: Spelling) {
        self.submission.spellings.insert(key, spelling.clone());
        let Some(value) = value else { return };
        let setting = WrittenSetting { value: value.to_owned(), source: field.source(), spelling };
        if let Some(overridden) =
            self.submission.settings.insert(key, setting).filter(|overridden| overridden.value != value)
        {
            let message = format!("{} has no effect, because {} overrides it", overridden.source.name, field.source());
            let finding = Finding::warning(Code::IgnoredSetting, message).at(overridden.source.place);
            self.report(finding.with_fix("remove one of the two".to_owned()));
        }
    }

    /// The operator's own default, for a setting that has no value yet.
    pub fn set_default(&mut self, key: SparkKey, value: &str) {
        if let Some(spelling) = self.submission.spellings.get(&key).cloned() {
            let source = ValueSource::default_of(OPERATOR, &spelling.name(key));
            self.submission.settings.entry(key).or_insert(WrittenSetting { value: value.to_owned(), source, spelling });
        }
    }

    pub fn read_template(&mut self, role: Role, template: &Field) -> Result<()> {
        if template.is_set() {
            let pod = pod::read(template, &mut self.submission.findings)?;
            self.submission.templates.insert(role, pod);
        }
        Ok(())
    }

    /// Warns of the fields of `parent` that are not `known` but seem meant to set resources.
    pub fn warn_of_unknown_fields(&mut self, parent: &Field, role: Option<Role>, known: &[&str]) -> Result<()> {
        for (name, field) in parent.entries()?.into_iter().filter(|(name, _)| !known.contains(name)) {
            let fix = if let Some(meant) = misspelling::closest(name, known.iter().copied()) {
                format!("rename it to {meant}")
            } else if let Some(key) = misspelling::setting_described_by(name, role.unwrap_or(Role::Executor)) {
                match self.submission.spellings.get(&key) {
                    Some(spelling) => format!("use {}", spelling.name(key)),
                    None => format!("this operator has no such field; set {key} in the image's spark-defaults.conf"),
                }
            } else {
                continue;
            };
            self.report(misspelling::ignored(&field, self.submitter).for_role(role).with_fix(fix));
        }
        Ok(())
    }

    /// Spark goes by the main file's extension, whatever `type` says.
    pub fn read_language(&mut self, spec: &Field) -> Result<()> {
        let file = spec.get("mainApplicationFile")?.text()?.unwrap_or_default();
        let has_extension = file.contains('.') && !file.ends_with('}');
        self.submission.language = match spec.get("type")?.text()? {
            Some("Python") if !has_extension => Language::Python,
            Some("R") if !has_extension => Language::R,
            _ => Language::of_file(file),
        };
        Ok(())
    }

    pub fn read_spark_version(&mut self, version: Option<&str>) {
        let mut numbers = version.unwrap_or_default().trim_start_matches('v').split('.').map(|part| part.parse().ok());
        self.submission.spark_version = numbers.next().flatten().zip(numbers.next().flatten());
    }

    /// The operator passes `--master`, which overrides any `spark.master`.
    pub fn force_kubernetes_master(&mut self) {
        let written = self.submission.settings.remove(&SparkKey::Master);
        if let Some(written) = written.filter(|master| !master.value.starts_with("k8s:")) {
            let message = format!("{OPERATOR} overrides {}, so executors still get pods", written.source.name);
            let driver_master = self.submission.name_of(SparkKey::DriverMaster);
            let fix = format!("remove it; to run the tasks in the driver, set {driver_master}");
            self.report(Finding::warning(Code::IgnoredSetting, message).at(written.source.place).with_fix(fix));
        }
        self.set_by_operator(SparkKey::Master, "k8s://");
    }

    /// A setting that the operator makes itself.
    pub fn set_by_operator(&mut self, key: SparkKey, value: &str) {
        let spelling = self.submission.spellings.get(&key).cloned().unwrap_or(Spelling::Property);
        let source = ValueSource::default_of(OPERATOR, &key.to_string());
        self.submission.settings.insert(key, WrittenSetting { value: value.to_owned(), source, spelling });
    }

    pub fn set_deploy_mode(&mut self, field: &Field, mode: DeployMode) {
        let value = match mode {
            DeployMode::Client => "client",
            DeployMode::Cluster => "cluster",
        };
        let spelling = Spelling::Text(field.path.clone());
        self.submission
            .settings
            .insert(SparkKey::DeployMode, WrittenSetting { value: value.to_owned(), source: field.source(), spelling });
    }
}
