//! `sparkoperator.k8s.io`: fields that become settings, and others that a webhook applies to the pods.

use super::builder::{OPERATOR, SubmissionBuilder};
use super::{airflow, refusals};
use crate::check::finding::{Code, Finding};
use crate::check::pod::{Amount, MEMORY, PodSpec};
use crate::check::read::field::Field;
use crate::check::read::yaml::ScalarType;
use crate::check::read::{Result, misspelling, pod};
use crate::check::spark_key::SparkKey;
use crate::check::spark_settings::DeployMode;
use crate::check::submission::{Spelling, WebhookAdditions};
use crate::model::{Quantity, Role};

/// The operators that served these were for Spark 2, and had neither templates nor today's checks.
const OLD_VERSIONS: [&str; 2] = ["v1alpha1", "v1beta1"];
const SPEC_FIELDS: &[&str] = &["driver", "executor", "sparkConf", "dynamicAllocation", "memoryOverheadFactor"];
const POD_FIELDS: &[&str] =
    &["cores", "coreRequest", "coreLimit", "memory", "memoryOverhead", "javaOptions", "template"];
const WEBHOOK_FIELDS: &[&str] = &["sidecars", "initContainers", "memoryLimit", "gpu", "priorityClassName"];
const EXECUTOR_COUNTS: [(&str, SparkKey); 3] = [
    ("minExecutors", SparkKey::MinExecutors),
    ("initialExecutors", SparkKey::InitialExecutors),
    ("maxExecutors", SparkKey::MaxExecutors),
];

pub fn read(builder: &mut SubmissionBuilder, spec: &Field, version: &str) -> Result<()> {
    let mode = spec.get("mode")?;
    let is_current = !OLD_VERSIONS.contains(&version);
    builder.read_spark_conf(&spec.get("sparkConf")?)?;
    builder.read_spark_version(spec.get("sparkVersion")?.text()?);
    let is_spark_2 = builder.submission.spark_version.is_some_and(|(major, _)| major == 2);
    builder.set_from_text(SparkKey::DriverMaster, &spec.get("driver.kubernetesMaster")?)?;
    builder.force_kubernetes_master();
    builder.read_language(spec)?;
    let is_client = matches!(mode.text()?, Some("client" | "in-cluster-client"));
    builder.set_deploy_mode(&mode, if is_client { DeployMode::Client } else { DeployMode::Cluster });
    builder.set_from_text(SparkKey::SharedOverheadFactor, &spec.get("memoryOverheadFactor")?)?;
    for &role in Role::ALL {
        let pod = spec.get(role.as_str())?;
        read_cores(builder, &pod, role, version)?;
        builder.set_from_text(SparkKey::LimitCores(role), &pod.get("coreLimit")?)?;
        builder.set_from_text(SparkKey::Memory(role), &pod.get("memory")?)?;
        builder.set_from_text(SparkKey::Overhead(role), &pod.get("memoryOverhead")?)?;
        builder.set_from_text(SparkKey::JavaOptions(role), &pod.get("javaOptions")?)?;
        builder.set_default(SparkKey::Memory(role), "1g");
        if is_current {
            read_template(builder, &pod, role)?;
        }
        read_webhook_fields(builder, &pod, role)?;
        let additions = builder.submission.additions.entry(role).or_default();
        additions
            .placement
            .node_selector
            .extend(spec.texts_at("nodeSelector").into_iter().chain(pod.texts_at("nodeSelector")));
        additions
            .java_variables
            .extend(pod::java_variables(pod.texts_at("envVars").into_iter().map(|(name, value)| (name, Some(value)))));
        airflow::read_container_resources(builder, &pod, role)?;
    }
    if is_spark_2 && is_current {
        drop_driver_request(builder);
    }
    read_allocation(builder, spec)?;
    // The webhook misspells the setting that it looks for, so only the operator's own field keeps this default away.
    if switch(&spec.get("dynamicAllocation.enabled")?)? != Some(true) {
        builder.set_default(SparkKey::Instances, "1");
    }
    if is_current {
        let refusals = refusals::of_application(spec, &builder.submission);
        builder.submission.findings.extend(refusals);
    }
    builder.warn_of_unknown_fields(spec, None, SPEC_FIELDS)?;
    builder.warn_of_unknown_fields(&spec.get("driver")?, Some(Role::Driver), &[POD_FIELDS, WEBHOOK_FIELDS].concat())?;
    builder.warn_of_unknown_fields(
        &spec.get("executor")?,
        Some(Role::Executor),
        &[POD_FIELDS, WEBHOOK_FIELDS, &["instances"]].concat(),
    )
}

fn read_cores(builder: &mut SubmissionBuilder, pod: &Field, role: Role, version: &str) -> Result<()> {
    let (cores, request) = (pod.get("cores")?, pod.get("coreRequest")?);
    if role == Role::Driver && OLD_VERSIONS.contains(&version) {
        // In Spark 2 the driver's cores are its request and may be a fraction.
        return builder.set_from_number(SparkKey::RequestCores(role), &cores);
    }
    let is_fraction = |text: &str| text.parse::<Quantity>().is_ok_and(|cores| !cores.milli().is_multiple_of(1000));
    if let Some(text) = cores.text()?
        && is_fraction(text)
    {
        let reason = format!("it must be a whole number; put a fraction of a core in {}", request.path);
        return Err(cores.source().invalid(text, reason));
    }
    builder.set_from_number(SparkKey::Cores(role), &cores)?;
    builder.set_default(SparkKey::Cores(role), "1");
    builder.set_from_text(SparkKey::RequestCores(role), &request)
}

/// Spark 2 has no setting for the driver's CPU request, so what the operator passes on has no effect.
fn drop_driver_request(builder: &mut SubmissionBuilder) {
    let key = SparkKey::RequestCores(Role::Driver);
    builder.submission.spellings.remove(&key);
    if let Some(setting) = builder.submission.settings.remove(&key) {
        let finding = Finding::warning(Code::IgnoredSetting, format!("Spark 2 ignores {}", setting.source.name));
        builder.report(
            finding.for_role(Role::Driver).at(setting.source.place).with_fix("use Spark 3 or later".to_owned()),
        );
    }
}

/// Since 2.4 the operator always passes a template: the application's, or else an empty one.
fn read_template(builder: &mut SubmissionBuilder, pod: &Field, role: Role) -> Result<()> {
    let template = pod.get("template")?;
    builder.submission.templates.insert(role, PodSpec::default());
    builder.read_template(role, &template)?;
    builder.set_by_operator(SparkKey::TemplateContainer(role), &format!("spark-kubernetes-{}", role.as_str()));
    if let Some(file) = builder.submission.settings.remove(&SparkKey::TemplateFile(role)) {
        let message =
            format!("{} has no effect, because since 2.4 {OPERATOR} passes its own template", file.source.name);
        let finding = Finding::warning(Code::IgnoredSetting, message).for_role(role).at(file.source.place);
        builder.report(finding.with_fix(format!("move that file's content into {}", template.path)));
    }
    Ok(())
}

/// Reads the fields that the operator's webhook applies to the pod after Spark has built it, with a template or not.
fn read_webhook_fields(builder: &mut SubmissionBuilder, pod: &Field, role: Role) -> Result<()> {
    let mut additions = WebhookAdditions {
        containers: pod::containers(
            &pod.get("sidecars")?,
            &pod.get("initContainers")?,
            &mut builder.submission.findings,
        )?,
        priority_class: pod.get("priorityClassName")?.non_empty_text()?,
        has_cross_namespace_affinity: pod::has_cross_namespace_affinity(&pod.get("affinity")?)?,
        java_variables: pod::java_variables(pod::environment(pod)),
        placement: pod::placement(pod),
        ..WebhookAdditions::default()
    };
    reject_namesakes(pod)?;
    if let Some(template) = builder.submission.templates.get_mut(&role) {
        // The webhook leaves out a container that the template has already, and replaces the whole affinity.
        let is_in_template = |name: &str| template.containers.iter().any(|own| own.name == name);
        additions.containers.retain(|added| !is_in_template(&added.name));
        template.has_cross_namespace_affinity &= !pod.get("affinity")?.is_set();
    }
    if let Some(name) = pod.get("gpu.name")?.non_empty_text()? {
        additions.limits.insert(name, pod.get("gpu.quantity")?.amount()?);
    }
    let limit = pod.get("memoryLimit")?;
    if let Some(text) = limit.text()? {
        let quantity = with_kubernetes_unit(text).parse().map_err(|error| limit.source().invalid(text, error))?;
        additions.limits.insert(MEMORY.to_owned(), Amount { quantity, source: limit.source() });
    }
    builder.submission.additions.insert(role, additions);
    Ok(())
}

/// The webhook takes two containers for one only if their images are equal too, and no pod may have a name twice.
fn reject_namesakes(pod: &Field) -> Result<()> {
    for (own_list, added_list) in [("containers", "sidecars"), ("initContainers", "initContainers")] {
        let in_template = pod.items_at(&format!("template.spec.{own_list}"));
        for added in pod.items_at(added_list) {
            let has_same = |own: &Field, key| own.text_at(key) == added.text_at(key);
            if let Some(own) = in_template.iter().find(|own| has_same(own, "name") && !has_same(own, "image")) {
                return Err(added.error(&format!("has the name of {} and another image; rename one", own.path)));
            }
        }
    }
    Ok(())
}

/// Java's `4g` or `4gb` as `4Gi`.
fn with_kubernetes_unit(text: &str) -> String {
    let upper = text.to_ascii_uppercase();
    let size = upper.strip_suffix('B').unwrap_or(&upper);
    if size.ends_with(['K', 'M', 'G', 'T', 'P']) { format!("{size}i") } else { text.to_owned() }
}

/// Quotes are overlooked here, so that the pods are still judged. `refusals` reports them.
fn switch(field: &Field) -> Result<Option<bool>> {
    let parse = |text: &str| match ScalarType::of_unquoted(&text.to_lowercase()) {
        ScalarType::Boolean(is_on) => Ok(is_on),
        _ => Err(field.source().invalid(text, "expected true or false")),
    };
    field.text()?.map(parse).transpose()
}

pub fn read_allocation(builder: &mut SubmissionBuilder, spec: &Field) -> Result<()> {
    let dynamic = spec.get("dynamicAllocation")?;
    let enabled = dynamic.get("enabled")?;
    match switch(&enabled)? {
        Some(true) => {
            builder.set_from_field(
                SparkKey::DynamicAllocation,
                &enabled,
                Some("true"),
                Spelling::Number(enabled.path.clone()),
            );
            for (name, key) in EXECUTOR_COUNTS {
                builder.set_from_number(key, &dynamic.get(name)?)?;
            }
            // The operator turns shuffle tracking on, whatever `sparkConf` says, unless its own field turns it off.
            let tracking = dynamic.get("shuffleTrackingEnabled")?;
            builder.set_by_operator(SparkKey::ShuffleTracking, "true");
            if switch(&tracking)? == Some(false) {
                builder.submission.settings.remove(&SparkKey::ShuffleTracking);
                builder.set_from_field(
                    SparkKey::ShuffleTracking,
                    &tracking,
                    Some("false"),
                    Spelling::Number(tracking.path.clone()),
                );
            }
        }
        None => {
            for (name, _) in EXECUTOR_COUNTS {
                let count = dynamic.get(name)?;
                let finding = misspelling::ignored(&count, OPERATOR).with_fix(format!("set `{}: true`", enabled.path));
                if count.is_set() {
                    builder.report(finding);
                }
            }
        }
        Some(false) => {}
    }
    let mut known = EXECUTOR_COUNTS.map(|(name, _)| name).to_vec();
    known.push("enabled");
    builder.warn_of_unknown_fields(&dynamic, None, &known)?;
    builder.set_from_number(SparkKey::Instances, &spec.get("executor.instances")?)
}
