//! Why the schema or the webhook of Kubeflow's operator would refuse an object, so that it gets no pods at all.
//!
//! Only fields that bear on the pods or on Spark's settings are looked at.

use crate::check::finding::{Code, Finding, Severity};
use crate::check::read::field::Field;
use crate::check::read::yaml::ScalarType;
use crate::check::source::has_placeholder;
use crate::check::submission::Submission;
use crate::model::{Quantity, Role};

/// A generated manifest may have the same slip in thousands of entries.
const MAX_REFUSALS: usize = 100;

/// What the schema takes in a field.
#[derive(Clone, Copy)]
enum Expected {
    Text,
    Integer,
    Boolean,
    /// Text or an integer, but no fraction.
    Quantity,
}

/// Paths from `spec` or from a role. `*` stands for every entry of a map or item of a list.
type Schema = &'static [(Expected, &'static [&'static str])];

const SHARED_SPEC: Schema = &[
    (Expected::Text, &["sparkVersion", "sparkConf.*", "hadoopConf.*"]),
    (Expected::Boolean, &["dynamicAllocation.enabled", "dynamicAllocation.shuffleTrackingEnabled"]),
    (Expected::Integer, &["dynamicAllocation.minExecutors", "dynamicAllocation.maxExecutors"]),
    (Expected::Integer, &["dynamicAllocation.initialExecutors", "executor.instances"]),
];
const SHARED_ROLE: Schema = &[(Expected::Text, &["memory"]), (Expected::Integer, &["cores", "gpu.quantity"])];
const APPLICATION_SPEC: Schema = &[(Expected::Text, &["memoryOverheadFactor", "nodeSelector.*"])];
const APPLICATION_ROLE: Schema = &[
    (Expected::Text, &["coreRequest", "coreLimit", "memoryLimit", "memoryOverhead"]),
    (Expected::Text, &["nodeSelector.*", "tolerations.*.value", "env.*.value", "envVars.*"]),
];
const ADDED_CONTAINERS: Schema =
    &[(Expected::Quantity, &["sidecars.*.resources.*.*", "initContainers.*.resources.*.*"])];
const CONNECT_ROLE: Schema = &[(Expected::Quantity, &["coreRequest", "coreLimit"])];

pub fn of_application(spec: &Field, submission: &Submission) -> Vec<Finding> {
    let roles = fields_at(spec, &["driver", "executor"]);
    let mut refusals = of_either_kind(spec, &roles, submission);
    refusals.extend(wrong_types(spec, APPLICATION_SPEC));
    for role in &roles {
        refusals.extend(wrong_types(role, APPLICATION_ROLE));
        if reaches_schema_as_written(spec) {
            refusals.extend(wrong_types(role, ADDED_CONTAINERS));
        }
        if !fields_at(spec, &["nodeSelector.*"]).is_empty() && !fields_at(role, &["nodeSelector.*"]).is_empty() {
            let fix = format!("move the labels of {}.nodeSelector into each role's", spec.path);
            refusals.push(refusal(role, "has a nodeSelector, and so has the application", fix));
        }
    }
    let fix = "ask for at least 1, or leave it out under dynamic allocation";
    refusals.extend(zeros(spec, &["executor.instances"]).map(|field| refusal(&field, "is 0", fix)));
    refusals.truncate(MAX_REFUSALS);
    refusals
}

/// When the webhook fills in a default it writes the whole object again, with each quantity as a string. It fills in
/// none for a schedule.
fn reaches_schema_as_written(spec: &Field) -> bool {
    let defaulted =
        ["mode", "driver.cores", "driver.memory", "executor.cores", "executor.memory", "executor.instances"];
    let needs_no_default = fields_at(spec, &defaulted).len() == defaulted.len()
        && spec.text_at("restartPolicy.type") == Some("Never")
        && fields_at(spec, &["dynamicAllocation"]).is_empty();
    needs_no_default || spec.path.ends_with(".template")
}

pub fn of_connect_server(spec: &Field, submission: &Submission) -> Vec<Finding> {
    let roles = fields_at(spec, &["server", "executor"]);
    let mut refusals = of_either_kind(spec, &roles, submission);
    let conf = spec.texts_at("sparkConf");
    for pod in &roles {
        refusals.extend(wrong_types(pod, CONNECT_ROLE));
        refusals.extend(zeros(pod, &["coreRequest", "coreLimit"]).map(|field| refusal(&field, "is 0", "leave it out")));
        let role = if pod.path.ends_with("server") { Role::Driver } else { Role::Executor };
        let script = format!("spark.{}.resource.gpu.discoveryScript", role.as_str());
        if !conf.contains_key(&script) && !conf.contains_key("spark.resources.discoveryPlugin") {
            let without_discovery = |gpu| refusal(gpu, "needs a way to find the GPUs", format!("set {script}"));
            refusals.extend(fields_at(pod, &["gpu"]).iter().map(without_discovery));
        }
    }
    refusals.extend(too_few_at_first(spec));
    refusals.truncate(MAX_REFUSALS);
    refusals
}

fn of_either_kind(spec: &Field, roles: &[Field], submission: &Submission) -> Vec<Finding> {
    let mut refusals = wrong_types(spec, SHARED_SPEC);
    refusals.extend(denied_settings(spec, submission.namespace.as_deref()));
    for role in roles {
        refusals.extend(wrong_types(role, SHARED_ROLE));
        if submission.spark_version.is_some_and(|(major, _)| major < 3) {
            let needs_spark_3 = |template| refusal(template, "needs Spark 3", "use Spark 3 or later");
            refusals.extend(fields_at(role, &["template"]).iter().map(needs_spark_3));
        }
    }
    refusals
}

/// The value is never shown, as it may be a secret.
fn refusal(field: &Field, problem: &str, fix: impl Into<String>) -> Finding {
    let message = format!("the object is refused, so no pod is made: {} {problem}", field.path);
    Finding::new(Severity::Error, Code::ManifestRefused, message).at(field.place.clone()).with_fix(fix.into())
}

/// The fields at these paths that are set.
fn fields_at<'a>(parent: &Field<'a>, paths: &[&str]) -> Vec<Field<'a>> {
    let children = |field: &Field<'a>, key: &str| match key {
        "*" if field.is_list() => field.items().unwrap_or_default(),
        "*" => field.entries().unwrap_or_default().into_iter().map(|(_, entry)| entry).collect(),
        _ => field.get(key).into_iter().collect(),
    };
    let descend = |fields: Vec<Field<'a>>, key| fields.iter().flat_map(|field| children(field, key)).collect();
    paths.iter().flat_map(|path| path.split('.').fold(vec![parent.clone()], descend)).filter(Field::is_set).collect()
}

fn wrong_types(parent: &Field, schema: Schema) -> Vec<Finding> {
    let wrong_type = |field: &Field, expected| {
        // What fills in a placeholder decides its type.
        field.text().ok()?.filter(|text| !has_placeholder(text))?;
        let (problem, fix) = match (expected, field.scalar_type()?) {
            (Expected::Text, ScalarType::Integer | ScalarType::Fraction | ScalarType::Boolean(_))
            | (Expected::Quantity, ScalarType::Fraction) => ("must be a string", "put the value in quotes"),
            (Expected::Integer, ScalarType::Text) => ("must be an integer", "write it without quotes"),
            (Expected::Boolean, ScalarType::Text) => ("must be a boolean", "write it without quotes"),
            _ => return None,
        };
        Some(refusal(field, problem, fix))
    };
    let fields = schema
        .iter()
        .flat_map(|&(expected, paths)| fields_at(parent, paths).into_iter().map(move |field| (field, expected)));
    fields.filter_map(|(field, expected)| wrong_type(&field, expected)).collect()
}

fn zeros<'a>(parent: &Field<'a>, paths: &[&str]) -> impl Iterator<Item = Field<'a>> + use<'a> {
    let is_zero = |field: &Field| field.amount().is_ok_and(|amount| amount.quantity == Quantity::ZERO);
    fields_at(parent, paths).into_iter().filter(is_zero)
}

fn denied_settings(spec: &Field, namespace: Option<&str>) -> Vec<Finding> {
    let entries = spec.get("sparkConf").and_then(|conf| conf.entries()).unwrap_or_default();
    let denied = entries.iter().filter_map(|(name, field)| {
        let value = field.text().ok()??;
        let is_elsewhere =
            namespace.is_some_and(|own| own != value && !has_placeholder(own) && !has_placeholder(value));
        let fix = match name.split('.').collect::<Vec<_>>()[..] {
            ["spark", "master"] => "remove it",
            ["spark", "kubernetes", ref rest @ ..] => match rest {
                ["namespace"] if is_elsewhere => "remove it, and use metadata.namespace",
                ["driver", "master"] => "remove it; a SparkApplication has driver.kubernetesMaster",
                ["container", "image"] | ["driver" | "executor", "container", "image"] => "use the field `image`",
                ["authenticate", "driver" | "executor", "serviceAccountName"] => {
                    "use the role's field `serviceAccount`, or its template"
                }
                ["authenticate", "oauthToken" | "oauthTokenFile"]
                | ["authenticate", "driver" | "executor", "oauthToken" | "oauthTokenFile"] => "remove it",
                _ => return None,
            },
            _ => return None,
        };
        Some(refusal(field, "is forbidden by the operator's webhook since 2.5.2", fix))
    });
    denied.collect()
}

/// Spark itself would start with the minimum.
fn too_few_at_first(spec: &Field) -> Option<Finding> {
    let dynamic = spec.get("dynamicAllocation").ok()?;
    let is_enabled = dynamic.get("enabled").ok()?.scalar_type() == Some(ScalarType::Boolean(true));
    let (initial, min) = (dynamic.get("initialExecutors").ok()?, dynamic.get("minExecutors").ok()?);
    (is_enabled && initial.amount().ok()?.quantity < min.amount().ok()?.quantity)
        .then(|| refusal(&initial, &format!("is below {}", min.path), "raise it, or leave it out"))
}
