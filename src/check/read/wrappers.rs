//! Finds jobs inside objects of other kinds: Airflow's templates, Argo's workflows, ConfigMaps, and pods that run
//! spark-submit.

use super::argo::Parameters;
use super::conf_file::{ConfFile, ConfOrigin};
use super::field::Field;
use super::found::Found;
use super::shell::Word;
use super::submit_options::Host;
use super::templates::{InFile, PodTemplate};
use super::{Result, livy, objects, pod, properties, settings, submit, submit_words, syntax, yaml};
use crate::check::finding::Finding;
use crate::check::source::{InputPlace, has_placeholder};
use crate::check::submission::WrittenDriver;

/// A manifest in a workflow in a ConfigMap lies two deep.
const MAX_DEPTH: usize = 3;
const MOST_UNREAD_NAMED: usize = 20;
/// These describe a job at most, and never define one.
const PASSED_OVER_KEYS: &[&str] = &["metadata", "status", "annotations", "description", "openAPIV3Schema"];

/// `depth` counts the documents that the object lies within.
pub fn search(found: &mut Found, object: &Field, depth: usize) -> Result<()> {
    let host = Host {
        name: object.text_at("metadata.name").or(object.text_at("metadata.generateName")).map(str::to_owned),
        namespace: object.text_at("metadata.namespace").filter(|name| !has_placeholder(name)).map(str::to_owned),
        ..Host::default()
    };
    let mut search = Search { found, depth, parameters: Parameters::from_object(object), unread_count: 0 };
    let applications_before = search.found.applications.len();
    if object.text_at("kind") == Some("ConfigMap") {
        for (key, file) in object.get("data").and_then(|data| data.entries()).unwrap_or_default() {
            search.in_config_map(key, &file, &host)?;
        }
    } else {
        search.in_children(object, &host)?;
    }
    let parameters = search.parameters;
    for draft in &mut found.applications[applications_before..] {
        draft.submission.findings.extend(parameters.note());
    }
    Ok(())
}

/// Whether one of the pod's containers runs spark-submit, so that the pod is no template.
pub fn submits_a_job(pod: &Field) -> bool {
    pod.items_at("spec.containers").iter().any(|container| {
        let words: Vec<_> = command_fields(container).iter().filter_map(|field| field.text().ok()?).collect();
        submit_words::is_mentioned_in(&words.join(" "))
    })
}

fn command_fields<'a>(container: &Field<'a>) -> Vec<Field<'a>> {
    [container.items_at("command"), container.items_at("args")].concat()
}

struct Search<'a> {
    found: &'a mut Found,
    depth: usize,
    parameters: Parameters,
    /// How many fields seemed to be about a job and were not understood.
    unread_count: usize,
}

impl Search<'_> {
    fn in_field(&mut self, field: &Field, host: &Host) -> Result<()> {
        if let Some((text, place)) = field.embedded_text() {
            return self.in_text(field, text, &place, host);
        }
        if field.text_at("kind").is_some() && field.text_at("apiVersion").is_some() && field.get("spec")?.is_set() {
            return objects::add_nested_object(self.found, field, self.depth);
        }
        // This is where sparkmagic keeps the request that it sends.
        if field.path.ends_with("session_configs") && livy::is_request(field) {
            self.found.add_application(livy::read(field));
            return Ok(());
        }
        self.in_children(field, host)
    }

    fn in_children(&mut self, field: &Field, host: &Host) -> Result<()> {
        if field.is_list() {
            for item in field.items()? {
                if field.path.ends_with("templates") {
                    self.parameters.template = item.text_at("name").unwrap_or_default().to_owned();
                }
                self.in_field(&item, host)?;
            }
            return Ok(());
        }
        if let Some((text, place)) = field.embedded_text() {
            return self.in_text(field, text, &place, host);
        }
        if submits_a_job(field) {
            return self.in_pod(field, host);
        }
        if !command_fields(field).is_empty() {
            return self.in_container(field, host);
        }
        let entries = field.entries()?;
        // A map of settings is named once, by the first of them.
        let is_setting = |key: &str| settings::is_kept(key) || syntax::seems_to_define_a_job(key);
        if let Some((_, first)) = entries.iter().find(|(key, _)| is_setting(key)) {
            self.note_unread(first);
        }
        for (_, child) in entries.iter().filter(|(key, _)| !PASSED_OVER_KEYS.contains(key) && !is_setting(key)) {
            self.in_field(child, host)?;
        }
        Ok(())
    }

    /// In client mode, the pod that runs spark-submit is the driver's.
    fn in_pod(&mut self, pod: &Field, host: &Host) -> Result<()> {
        let mut findings = Vec::new();
        let spec = pod::read(pod, &mut findings)?;
        let volumes = pod.items_at("spec.volumes");
        let config_maps: Vec<_> =
            volumes.iter().filter_map(|volume| volume.text_at("configMap.name")).map(str::to_owned).collect();
        for container in pod.items_at("spec.containers") {
            let container_name = container.text_at("name").unwrap_or_default().to_owned();
            let driver = Some(WrittenDriver { pod: spec.clone(), container_name });
            let host = Host { driver, config_maps: config_maps.clone(), findings: findings.clone(), ..host.clone() };
            self.in_container(&container, &host)?;
        }
        Ok(())
    }

    fn in_container(&mut self, container: &Field, host: &Host) -> Result<()> {
        let variables = pod::environment(container).into_iter();
        let host = &Host {
            environment: variables.map(|(name, value)| (name, value.map(|text| self.parameters.fill(&text)))).collect(),
            ..host.clone()
        };
        let fields = command_fields(container);
        let words: Vec<_> = fields
            .iter()
            .filter_map(|field| Some(Word::new(&self.filled(field.text().ok()??, host), &field.place)))
            .collect();
        if words.iter().any(|word| submit_words::is_launcher(&word.text))
            && submit::add_command(self.found, &words, host)
        {
            return Ok(());
        }
        // The command is in a script: an argument of `sh -c`, or the `source` of one of Argo's templates.
        let count_before = self.found.count();
        fields.iter().chain([&container.get("source")?]).try_for_each(|field| self.in_field(field, host))?;
        // Some other program may get its settings from a variable, such as PYSPARK_SUBMIT_ARGS.
        if self.found.count() == count_before { self.in_field(&container.get("env")?, host) } else { Ok(()) }
    }

    /// The text once Argo has filled in its parameters, and the kubelet each `$(VARIABLE)`.
    fn filled(&mut self, text: &str, host: &Host) -> String {
        let mut text = self.parameters.fill(text);
        for (name, value) in &host.environment {
            if let Some(value) = value.as_ref().filter(|value| text.len() + value.len() < super::argo::MAX_FILLED_BYTES)
            {
                text = text.replacen(&format!("$({name})"), value, MAX_USES_OF_A_VARIABLE);
            }
        }
        text
    }

    fn in_text(&mut self, field: &Field, text: &str, place: &InputPlace, host: &Host) -> Result<()> {
        if !syntax::seems_to_define_a_job(text) && !syntax::seems_to_define_a_policy(text) {
            return Ok(());
        }
        let text = self.filled(text, host);
        let count_before = self.found.count();
        let is_manifest = properties::uncommented_lines(&text)
            .any(|line| line.starts_with("apiVersion") || line.starts_with(['{', '"']));
        let is_script = syntax::Syntax::from_name_and_text("", &text) == syntax::Syntax::Script;
        if is_script {
            submit::add_script(self.found, &text, place, host)?;
        } else if is_manifest && self.depth < MAX_DEPTH && yaml::parse(&text, place).is_ok() {
            let applications_before = self.found.applications.len();
            objects::add_nested_documents(self.found, &text, place, self.depth + 1)?;
            // What a workflow creates goes into the workflow's namespace, unless it names another.
            for draft in &mut self.found.applications[applications_before..] {
                draft.submission.namespace = draft.submission.namespace.take().or(host.namespace.clone());
            }
        }
        if self.found.count() == count_before {
            self.note_unread(field);
        }
        Ok(())
    }

    fn in_config_map(&mut self, key: &str, file: &Field, host: &Host) -> Result<()> {
        let Some((text, place)) = file.embedded_text() else { return Ok(()) };
        if settings::is_kept(key) {
            self.note_unread(file);
        } else if syntax::is_named_as_properties(key) {
            let origin = ConfOrigin::ConfigMap {
                name: host.name.clone().unwrap_or_default(),
                key: key.to_owned(),
                namespace: host.namespace.clone(),
            };
            match ConfFile::parse(text, &place, origin) {
                Ok(conf) if conf.settings.has_spark_setting => self.found.conf_files.push(conf),
                Err(error) if syntax::seems_to_define_a_job(text) => return Err(error),
                _ => {}
            }
        } else if let Some(template) = pod_template(text, &place) {
            self.found.templates.push(template.in_config_map(key));
        } else {
            self.in_text(file, text, &place, host)?;
        }
        Ok(())
    }

    fn note_unread(&mut self, field: &Field) {
        let name = if field.path.is_empty() { "this document" } else { &field.path };
        self.unread_count += 1;
        if self.unread_count <= MOST_UNREAD_NAMED {
            let message = format!("{name} seems to start or configure a Spark job, in a form that is not read");
            let fix = "check the manifest or the command that it becomes, and then waive this";
            self.found.findings.push(Finding::not_checked(&field.place, message, fix));
        }
    }
}

/// Without a bound, variables that refer to each other could grow without end.
const MAX_USES_OF_A_VARIABLE: usize = 16;

/// A template that cannot be read is left out. If a setting names it, that is reported as a template not found.
fn pod_template(text: &str, place: &InputPlace) -> Option<PodTemplate> {
    let roots = yaml::parse(text, place).ok()?;
    let root = Field::root(roots.first()?, place);
    let is_template = root.text_at("kind").is_none_or(|kind| kind == "Pod") && root.get("spec").ok()?.is_map();
    PodTemplate::read(&root, InFile::Alone).ok()?.filter(|_| is_template && !submits_a_job(&root))
}
