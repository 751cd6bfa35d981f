//! The proposals in the forms in which jobs are configured. Nothing is applied.

use std::collections::BTreeMap;

use anyhow::{bail, ensure};
use serde_json::{Value, json};

use crate::advice::JobStatus;
use crate::kubernetes::is_object_name;
use crate::model::{CpuSettings, LimitSource, Manager, Operator, Role};
use crate::output::figure::cores_as_set;
use crate::output::printable;
use crate::recommend::job::Job;
use crate::recommend::options::Options;

const NAME_IS_UNKNOWN: &str =
    "The name of the object that its next run is made from is unknown. Apply this to the template of its runs.";
const NAME_IS_ASSUMED: &str =
    "The name of the object that its next run is made from is unknown. This assumes the name below.";
const RUNS_IT_AGAIN: &str = "Patch the manifest, as kustomize and `kubectl patch --local` do. Patching a live \
    SparkApplication stops the job and runs it again.";

/// One of Spark's settings, with its new value.
struct NewSetting {
    role: Role,
    kind: SettingKind,
    cores: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum SettingKind {
    Request,
    Limit,
    SparkCores,
}

impl NewSetting {
    fn key(&self) -> String {
        let role = self.role.as_str();
        match self.kind {
            SettingKind::Request => format!("spark.kubernetes.{role}.request.cores"),
            SettingKind::Limit => format!("spark.kubernetes.{role}.limit.cores"),
            SettingKind::SparkCores => format!("spark.{role}.cores"),
        }
    }

    fn assignment(&self) -> String {
        format!("{}={}", self.key(), cores_as_set(self.cores))
    }

    /// Its place in the operator's object. `None` if the operator passes no such setting on to Spark.
    fn path(&self, operator: Operator) -> Option<Vec<String>> {
        let role = self.role.as_str();
        let field = match self.kind {
            SettingKind::Request if operator != Operator::Radanalytics => "coreRequest",
            SettingKind::Limit => "coreLimit",
            SettingKind::Request | SettingKind::SparkCores => "cores",
        };
        let path: &[&str] = match operator {
            Operator::Radanalytics if self.role == Role::Executor && self.kind != SettingKind::SparkCores => {
                return None;
            }
            Operator::Kubeflow | Operator::Radanalytics => &["spec", role, field],
            Operator::KubeflowSchedule => &["spec", "template", role, field],
            Operator::Apache => &["spec", "sparkConf", &self.key()],
        };
        Some(path.iter().map(|&part| part.to_owned()).collect())
    }

    fn value(&self, operator: Operator) -> Value {
        match (self.kind, operator) {
            (SettingKind::SparkCores, Operator::Kubeflow | Operator::KubeflowSchedule) => json!(self.cores as u32),
            _ => json!(cores_as_set(self.cores)),
        }
    }
}

/// Whether the settings of a fix that is in force are given again.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    OnlyChanges,
    ChangesAndFixes,
}

fn new_settings(job: &Job, wanted: Wanted) -> Vec<NewSetting> {
    let mut settings = Vec::new();
    for role in [Role::Executor, Role::Driver] {
        let Some(change) = job.role(role).filter(|_| is_on_kubernetes(&job)) else { continue };
        // Only a pod template can raise the whole pod's limit, and a request above the present one would be refused.
        let is_pods = change.declared_source == Some(LimitSource::Pod);
        let limit = change.settings.limit_cores;
        let request =
            change.settings.request_cores.new_value().filter(|&cores| !is_pods || Some(cores) <= limit.current);
        let fix = if wanted == Wanted::ChangesAndFixes { change.fix } else { CpuSettings::default() };
        let new_values = [
            (SettingKind::SparkCores, job.forecast.as_ref().and_then(|forecast| forecast.executor_cores_to_set)),
            (SettingKind::Request, request.or(fix.request_cores)),
            (SettingKind::Limit, limit.new_value().filter(|_| !is_pods).or(fix.limit_cores)),
        ];
        for (kind, cores) in new_values {
            settings.extend(cores.map(|cores| NewSetting { role, kind, cores }));
        }
    }
    settings
}

fn to_change<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> impl Iterator<Item = &'a Job> {
    // A job that has yet to move needs its settings whatever its status.
    jobs.into_iter().filter(|job| job.status == JobStatus::Change || job.forecast.is_some())
}

/// Comments in YAML and in a shell, with the job's name first. Its text cannot end them.
fn comments(job: &Job) -> String {
    [job.names.full_name(), job.reason.clone()]
        .iter()
        .chain(&job.notes)
        .map(|line| format!("# {}\n", printable(line)))
        .collect()
}

/// It is there, or its settings are for when it will be.
fn is_on_kubernetes(job: &&Job) -> bool {
    job.manager == Some(Manager::Kubernetes) || job.forecast.is_some()
}

/// The flags of a lone job come without comments, so that a command line can take them as they are. They repeat a
/// fix that is in force, or such a command line would undo it. No flag applies to a job that the agent saw only on
/// YARN.
pub fn conf(jobs: &[Job], options: &Options) -> anyhow::Result<String> {
    let flags = |job: &Job, wanted| -> String {
        new_settings(job, wanted).iter().map(|each| format!("--conf {}\n", each.assignment())).collect()
    };
    let on_kubernetes: Vec<_> = jobs.iter().filter(is_on_kubernetes).collect();
    match (&on_kubernetes[..], &options.selection.names_or_ids[..]) {
        ([job], _) if job.forecast.is_some() && job.executor.is_none() => {
            bail!(
                "no settings can be given for {:?}. {}",
                job.names.name,
                printable(&format!("{} {}", job.reason, job.notes.join(" ")))
            )
        }
        ([job], _) => {
            [&job.reason].into_iter().chain(&job.notes).for_each(|note| tracing::info!("{}", printable(note)));
            Ok(flags(job, if job.forecast.is_some() { Wanted::OnlyChanges } else { Wanted::ChangesAndFixes }))
        }
        ([], [name]) => bail!("no job on Kubernetes is called {name:?}; check the name, or widen --since"),
        ([], _) => bail!("no job on Kubernetes was found; check the filters, or widen --since"),
        (several, [name]) => bail!(
            "several jobs are called {name:?}: {}; choose one with --namespace or --match",
            several.iter().map(|job| printable(&job.names.full_name()).to_string()).collect::<Vec<_>>().join(", ")
        ),
        _ => Ok(to_change(jobs)
            .map(|job| comments(job) + &flags(job, Wanted::OnlyChanges))
            .collect::<Vec<_>>()
            .join("\n")),
    }
}

/// One YAML document for each job that has a setting to change.
pub fn patches(jobs: &[Job], options: &Options) -> anyhow::Result<String> {
    ensure!(!jobs.is_empty(), "no job was found; check the filters, or widen --since");
    let mut objects = BTreeMap::new();
    for job in jobs.iter().filter(is_on_kubernetes) {
        // Two jobs without an object's name still cannot share one manifest.
        let object =
            (options.patch_has_namespace.then_some(&job.names.namespace), object_name(job).unwrap_or(&job.names.name));
        if let Some(other) = objects.insert(object, job).filter(|other| to_change([*other, job]).next().is_some()) {
            bail!(
                "one patch would fit both {:?} and {:?}; choose one with --match, --namespace or --application",
                other.names.full_name(),
                job.names.full_name()
            );
        }
    }
    let patches: String = to_change(jobs).map(|job| patch(job, jobs.len() == 1, options)).collect();
    if patches.contains(RUNS_IT_AGAIN) {
        tracing::warn!("{RUNS_IT_AGAIN}");
    }
    Ok(patches)
}

fn object_name(job: &Job) -> Option<&String> {
    job.names.object_name.as_ref().filter(|name| is_object_name(name))
}

fn patch(job: &Job, is_only_job: bool, options: &Options) -> String {
    let mut comments = comments(job);
    let operator = options.operator.or(job.names.operator).unwrap_or(Operator::Kubeflow);
    let mut patch = Value::Null;
    for setting in new_settings(job, Wanted::OnlyChanges) {
        match setting.path(operator) {
            Some(path) => *path.iter().fold(&mut patch, |value, key| &mut value[key]) = setting.value(operator),
            None => comments += &format!("# Set {} in the image's spark-defaults.conf.\n", setting.assignment()),
        }
    }
    if patch.is_null() {
        return comments;
    }
    let (version, kind) = match operator {
        Operator::Kubeflow => ("sparkoperator.k8s.io/v1beta2", "SparkApplication"),
        Operator::KubeflowSchedule => ("sparkoperator.k8s.io/v1beta2", "ScheduledSparkApplication"),
        Operator::Apache => ("spark.apache.org/v1", "SparkApplication"),
        Operator::Radanalytics => ("radanalytics.io/v1", "SparkApplication"),
    };
    // A name that was seen on one kind of object says nothing of another kind's.
    let remarks = [
        (
            job.names.operator.is_none() && options.operator.is_none(),
            "No operator was seen. This is for Kubeflow's; --operator chooses another.",
        ),
        (object_name(job).is_none(), NAME_IS_UNKNOWN),
        (object_name(job).is_some() && job.names.operator != Some(operator), NAME_IS_ASSUMED),
        (operator != Operator::KubeflowSchedule, RUNS_IT_AGAIN),
    ];
    comments.extend(remarks.iter().filter(|(applies, _)| *applies).map(|(_, remark)| format!("# {remark}\n")));
    let namespace = Some(&job.names.namespace).filter(|name| options.patch_has_namespace && !name.is_empty());
    for (key, value) in [("name", object_name(job)), ("namespace", namespace)] {
        value.into_iter().for_each(|value| patch["metadata"][key] = json!(value));
    }
    let document = format!("apiVersion: {version}\nkind: {kind}\n{}", yaml(&patch, 0));
    if object_name(job).is_some() || is_only_job {
        return format!("---\n{comments}{document}");
    }
    // Kustomize would refuse the whole file for one patch without a name.
    let commented: String = document.lines().map(|line| format!("#   {line}\n")).collect();
    format!("{comments}# Ask for this job alone, with --application, to get this patch:\n{commented}")
}

/// Nested maps of strings and numbers. Each string is written as JSON, which YAML reads as that same text.
fn yaml(value: &Value, depth: usize) -> String {
    let entry = |(key, value): (&String, &Value)| match value {
        Value::String(text) => format!("{}{key}: {}\n", "  ".repeat(depth), json!(printable(text))),
        Value::Number(number) => format!("{}{key}: {number}\n", "  ".repeat(depth)),
        map => format!("{}{key}:\n{}", "  ".repeat(depth), yaml(map, depth + 1)),
    };
    value.as_object().into_iter().flatten().map(entry).collect()
}
