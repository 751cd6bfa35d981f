//! Turns each operator's SparkApplication into the settings that the operator passes to Spark.

mod apache;
mod kubeflow;
mod radanalytics;

use super::conf::CollectedSettings;
use super::field::Field;
use super::{Result, misspelling, pod, policy};
use crate::check::types::{Code, Finding, Language, SparkKey, Spelling, Submission, ValueSource, WrittenSetting};
use crate::model::Role;

const OPERATOR: &str = "the operator";

/// `spec_path` leads to the application's spec, which a schedule keeps one level down.
pub fn read(object: &Field, spec_path: &str) -> Result<Submission> {
    let identity = policy::identity(object)?;
    let (name, namespace, place) = (identity.name, identity.namespace, Some(identity.place));
    let mut reader = SubmissionBuilder(Submission { name, namespace, place, ..Submission::default() });
    let (spec, api_version) = (object.get(spec_path)?, object.get("apiVersion")?);
    if !spec.is_set() {
        return Err(spec.error("is missing or empty"));
    }
    match api_version.text()?.and_then(|text| text.split_once('/')) {
        Some(("sparkoperator.k8s.io", version)) => kubeflow::read(&mut reader, &spec, version)?,
        Some(("spark.apache.org", _)) => apache::read(&mut reader, &spec)?,
        Some(("radanalytics.io", _)) => radanalytics::read(&mut reader, &spec)?,
        _ => {
            return Err(
                api_version.error("must start with sparkoperator.k8s.io/, spark.apache.org/ or radanalytics.io/")
            );
        }
    }
    Ok(reader.0)
}

/// The steps that operators have in common.
struct SubmissionBuilder(Submission);

impl SubmissionBuilder {
    fn spark_conf(&mut self, map: &Field) -> Result<()> {
        let (mut conf, spelling) = (CollectedSettings::default(), Spelling::SparkConf(map.path.clone()));
        for (name, field) in map.entries()? {
            // The API server drops an entry that is null.
            if let Some(value) = field.text()? {
                conf.set(name, value, &field.place, &spelling);
            }
        }
        self.0.settings = conf.settings;
        self.0.findings.extend(conf.findings);
        self.0.spellings = SparkKey::all().map(|key| (key, spelling.clone())).collect();
        Ok(())
    }

    fn text(&mut self, key: SparkKey, field: &Field) -> Result<()> {
        self.forward(key, field, field.text()?, Spelling::Text(field.path.clone()));
        Ok(())
    }

    /// YAML's `2.0` reaches the operator as `2`.
    fn number(&mut self, key: SparkKey, field: &Field) -> Result<()> {
        let whole =
            |text: &'_ str| text.split_once('.').filter(|(_, rest)| matches!(*rest, "0" | "00")).map(|(n, _)| n.len());
        let value = field.text()?.map(|text| &text[..whole(text).unwrap_or(text.len())]);
        self.forward(key, field, value, Spelling::Number(field.path.clone()));
        Ok(())
    }

    /// Fields follow `sparkConf` on spark-submit's command line, so they win.
    fn forward(&mut self, key: SparkKey, field: &Field, value: Option<&str>, spelling: Spelling) {
        self.0.spellings.insert(key, spelling.clone());
        let Some(value) = value else { return };
        let setting = WrittenSetting { value: value.to_owned(), source: field.source(), spelling };
        if let Some(lost) = self.0.settings.insert(key, setting).filter(|lost| lost.value != value) {
            let message = format!("{} has no effect, because {} overrides it", lost.source.name, field.source());
            let finding = Finding::warning(Code::IgnoredSetting, message).at(lost.source.place);
            self.0.findings.push(finding.fix("remove one of the two".to_owned()));
        }
    }

    fn default(&mut self, key: SparkKey, value: &str) {
        if let Some(spelling) = self.0.spellings.get(&key).cloned() {
            let source = ValueSource::default_of(OPERATOR, &spelling.name(key));
            self.0.settings.entry(key).or_insert(WrittenSetting { value: value.to_owned(), source, spelling });
        }
    }

    fn template(&mut self, role: Role, template: &Field) -> Result<()> {
        if template.is_set() {
            let pod = pod::read(template, &mut self.0.findings)?;
            self.0.templates.insert(role, pod);
        }
        Ok(())
    }

    /// Warns of the fields of `parent` that are not `known` but seem meant to set resources.
    fn unknown_fields(&mut self, parent: &Field, role: Option<Role>, known: &[&str]) -> Result<()> {
        for (name, field) in parent.entries()?.into_iter().filter(|(name, _)| !known.contains(name)) {
            let fix = if let Some(meant) = misspelling::closest(name, known.iter().copied()) {
                format!("rename it to {meant}")
            } else if let Some(key) = misspelling::described(name, role.unwrap_or(Role::Executor)) {
                match self.0.spellings.get(&key) {
                    Some(spelling) => format!("use {}", spelling.name(key)),
                    None => format!("this operator has no such field; set {key} in the image's spark-defaults.conf"),
                }
            } else {
                continue;
            };
            self.0.findings.push(misspelling::ignored(&field, OPERATOR).of(role).fix(fix));
        }
        Ok(())
    }

    /// Spark goes by the main file's extension, whatever `type` says.
    fn language(&mut self, spec: &Field) -> Result<()> {
        let file = spec.get("mainApplicationFile")?.text()?.unwrap_or_default();
        self.0.language = match (file.rsplit_once('.').map(|(_, extension)| extension), spec.get("type")?.text()?) {
            (Some("py"), _) | (None, Some("Python")) => Language::Python,
            (Some("R" | "r"), _) | (None, Some("R")) => Language::R,
            _ => Language::Jvm,
        };
        Ok(())
    }

    fn deploy_mode(&mut self, field: &Field, is_client: bool) {
        let (value, spelling) = (if is_client { "client" } else { "cluster" }, Spelling::Text(field.path.clone()));
        self.0
            .settings
            .insert(SparkKey::DeployMode, WrittenSetting { value: value.to_owned(), source: field.source(), spelling });
    }
}
