//! `sparkoperator.k8s.io`: fields that become settings, and others that a webhook applies to the pods.

use super::{Field, OPERATOR, Result, SubmissionBuilder, misspelling, pod};
use crate::check::types::{
    Amount, Code, Finding, MEMORY, SparkKey, Spelling, ValueSource, WebhookAdditions, WrittenSetting,
};
use crate::model::{Quantity, Role};

const SPEC_FIELDS: &[&str] = &["driver", "executor", "sparkConf", "dynamicAllocation", "memoryOverheadFactor"];
const POD_FIELDS: &[&str] =
    &["cores", "coreRequest", "coreLimit", "memory", "memoryOverhead", "javaOptions", "template"];
const WEBHOOK_FIELDS: &[&str] = &["sidecars", "initContainers", "memoryLimit", "gpu", "priorityClassName"];
const EXECUTOR_COUNTS: [(&str, SparkKey); 3] = [
    ("minExecutors", SparkKey::MinExecutors),
    ("initialExecutors", SparkKey::InitialExecutors),
    ("maxExecutors", SparkKey::MaxExecutors),
];

pub fn read(reader: &mut SubmissionBuilder, spec: &Field, version: &str) -> Result<()> {
    let mode = spec.get("mode")?;
    let is_spark_2 =
        spec.get("sparkVersion")?.text()?.is_some_and(|text| text.trim_start_matches('v').starts_with("2."));
    reader.spark_conf(&spec.get("sparkConf")?)?;
    reader.language(spec)?;
    reader.deploy_mode(&mode, matches!(mode.text()?, Some("client" | "in-cluster-client")));
    reader.text(SparkKey::SharedOverheadFactor, &spec.get("memoryOverheadFactor")?)?;
    for &role in Role::ALL {
        let pod = spec.get(role.as_str())?;
        cores(reader, &pod, role, version)?;
        reader.text(SparkKey::LimitCores(role), &pod.get("coreLimit")?)?;
        reader.text(SparkKey::Memory(role), &pod.get("memory")?)?;
        reader.text(SparkKey::Overhead(role), &pod.get("memoryOverhead")?)?;
        reader.text(SparkKey::JavaOptions(role), &pod.get("javaOptions")?)?;
        reader.default(SparkKey::Memory(role), "1g");
        if pod.get("template")?.is_set() && !is_spark_2 {
            template(reader, &pod, role)?;
        } else {
            webhook(reader, &pod, role)?;
        }
    }
    if is_spark_2 && version == "v1beta2" {
        drop_driver_request(reader);
    }
    allocation(reader, spec)?;
    reader.unknown_fields(spec, None, SPEC_FIELDS)?;
    reader.unknown_fields(&spec.get("driver")?, Some(Role::Driver), &[POD_FIELDS, WEBHOOK_FIELDS].concat())?;
    reader.unknown_fields(
        &spec.get("executor")?,
        Some(Role::Executor),
        &[POD_FIELDS, WEBHOOK_FIELDS, &["instances"]].concat(),
    )
}

fn cores(reader: &mut SubmissionBuilder, pod: &Field, role: Role, version: &str) -> Result<()> {
    let (cores, request) = (pod.get("cores")?, pod.get("coreRequest")?);
    if role == Role::Driver && matches!(version, "v1alpha1" | "v1beta1") {
        // These versions are for Spark 2, where the driver's cores are its request and may be a fraction.
        return reader.number(SparkKey::RequestCores(role), &cores);
    }
    if let Some(text) =
        cores.text()?.filter(|text| text.parse().is_ok_and(|q: Quantity| !q.milli().is_multiple_of(1000)))
    {
        let reason = format!("it must be a whole number; put a fraction of a core in {}", request.path);
        return Err(cores.source().invalid(text, reason));
    }
    reader.number(SparkKey::Cores(role), &cores)?;
    reader.default(SparkKey::Cores(role), "1");
    reader.text(SparkKey::RequestCores(role), &request)
}

fn drop_driver_request(reader: &mut SubmissionBuilder) {
    let key = SparkKey::RequestCores(Role::Driver);
    reader.0.spellings.remove(&key);
    if let Some(setting) = reader.0.settings.remove(&key) {
        let finding = Finding::warning(Code::IgnoredSetting, format!("Spark 2 ignores {}", setting.source.name));
        reader
            .0
            .findings
            .push(finding.of(Role::Driver).at(setting.source.place).fix("use Spark 3 or later".to_owned()));
    }
}

fn template(reader: &mut SubmissionBuilder, pod: &Field, role: Role) -> Result<()> {
    let template = pod.get("template")?;
    reader.template(role, &template)?;
    let (key, value) = (SparkKey::TemplateContainer(role), format!("spark-kubernetes-{}", role.as_str()));
    let source = ValueSource::default_of(OPERATOR, &key.to_string());
    reader.0.settings.insert(key, WrittenSetting { value, source, spelling: Spelling::Text(template.path.clone()) });
    for (_, field) in pod.entries()?.into_iter().filter(|(name, field)| WEBHOOK_FIELDS.contains(name) && field.is_set())
    {
        let finding = misspelling::ignored(&field, "beside a template, the operator").of(role);
        reader.0.findings.push(finding.fix(format!("move it into {}", template.path)));
    }
    Ok(())
}

fn webhook(reader: &mut SubmissionBuilder, pod: &Field, role: Role) -> Result<()> {
    let mut additions = WebhookAdditions {
        containers: pod::containers(&pod.get("sidecars")?, &pod.get("initContainers")?, &mut reader.0.findings)?,
        priority_class: pod.get("priorityClassName")?.name()?,
        has_cross_namespace_affinity: pod::crosses_namespaces(&pod.get("affinity")?)?,
        ..WebhookAdditions::default()
    };
    if let Some(name) = pod.get("gpu.name")?.name()? {
        additions.limits.insert(name, pod.get("gpu.quantity")?.amount()?);
    }
    let limit = pod.get("memoryLimit")?;
    if let Some(text) = limit.text()? {
        let quantity = kubernetes_units(text).parse().map_err(|error| limit.source().invalid(text, error))?;
        additions.limits.insert(MEMORY.to_owned(), Amount { quantity, source: limit.source() });
    }
    reader.0.additions.insert(role, additions);
    Ok(())
}

/// Java's `4g` or `4gb` as `4Gi`.
fn kubernetes_units(text: &str) -> String {
    let upper = text.to_ascii_uppercase();
    let size = upper.strip_suffix('B').unwrap_or(&upper);
    if size.ends_with(['K', 'M', 'G', 'T', 'P']) { format!("{size}i") } else { text.to_owned() }
}

fn allocation(reader: &mut SubmissionBuilder, spec: &Field) -> Result<()> {
    let dynamic = spec.get("dynamicAllocation")?;
    let enabled = dynamic.get("enabled")?;
    // Kubernetes reads YAML 1.1, which has more words for true and false.
    match enabled.text()?.map(str::to_lowercase).as_deref() {
        Some("true" | "yes" | "on" | "y") => {
            reader.forward(SparkKey::DynamicAllocation, &enabled, Some("true"), Spelling::Number(enabled.path.clone()));
            EXECUTOR_COUNTS.iter().try_for_each(|(name, key)| reader.number(*key, &dynamic.get(name)?))?;
        }
        None => {
            for (name, _) in EXECUTOR_COUNTS {
                let count = dynamic.get(name)?;
                let finding = misspelling::ignored(&count, OPERATOR).fix(format!("set `{}: true`", enabled.path));
                reader.0.findings.extend(count.is_set().then_some(finding));
            }
        }
        Some("false" | "no" | "off" | "n") => {}
        Some(other) => return Err(enabled.source().invalid(other, "expected true or false")),
    }
    reader.unknown_fields(&dynamic, None, &[&EXECUTOR_COUNTS.map(|(name, _)| name)[..], &["enabled"]].concat())?;
    reader.number(SparkKey::Instances, &spec.get("executor.instances")?)?;
    if !reader.0.value(SparkKey::DynamicAllocation).is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        reader.default(SparkKey::Instances, "1");
    }
    Ok(())
}
