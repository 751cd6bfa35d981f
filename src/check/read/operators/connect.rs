//! Kubeflow's SparkConnect: a server in a pod of the operator's making, which drives its executors in client mode.

use super::builder::{OPERATOR, SubmissionBuilder};
use super::{kubeflow, refusals};
use crate::check::finding::{Code, Finding};
use crate::check::pod::{CPU, MEMORY, PodSpec};
use crate::check::read::field::Field;
use crate::check::read::{Result, misspelling, pod};
use crate::check::spark_key::SparkKey;
use crate::check::spark_settings::DeployMode;
use crate::check::submission::{Spelling, WrittenDriver};
use crate::model::Role::{Driver, Executor};

const POD_FIELDS: &[&str] = &["cores", "coreRequest", "coreLimit", "memory", "gpu", "template"];
const SERVER_CONTAINER: &str = "spark-kubernetes-driver";

pub fn read(builder: &mut SubmissionBuilder, spec: &Field) -> Result<()> {
    let (server, executor) = (spec.get("server")?, spec.get("executor")?);
    builder.read_spark_conf(&spec.get("sparkConf")?)?;
    builder.read_spark_version(spec.get("sparkVersion")?.text()?);
    builder.force_kubernetes_master();
    builder.set_deploy_mode(&server, DeployMode::Client);
    for (role, fields) in [(Driver, &server), (Executor, &executor)] {
        builder.set_from_number(SparkKey::Cores(role), &fields.get("cores")?)?;
        builder.set_from_text(SparkKey::Memory(role), &fields.get("memory")?)?;
    }
    builder.set_from_text(SparkKey::RequestCores(Executor), &executor.get("coreRequest")?)?;
    builder.set_from_text(SparkKey::LimitCores(Executor), &executor.get("coreLimit")?)?;
    let gpu_name = executor.get("gpu.name")?;
    if let Some(name) = gpu_name.text()? {
        let vendor = name.strip_suffix("/gpu").ok_or_else(|| gpu_name.error("must end in /gpu"))?;
        builder.set_from_field(SparkKey::GpuVendor(Executor), &gpu_name, Some(vendor), Spelling::Derived);
        builder.set_from_number(SparkKey::GpuAmount(Executor), &executor.get("gpu.quantity")?)?;
    }
    kubeflow::read_allocation(builder, spec)?;
    let executor_template = executor.get("template")?;
    builder.read_template(Executor, &executor_template)?;
    if executor_template.is_set() {
        builder.set_by_operator(SparkKey::TemplateContainer(Executor), "spark-kubernetes-executor");
    }
    read_server_pod(builder, &server)?;
    builder.submission.findings.extend(misspelling::near_misses(&server, POD_FIELDS, OPERATOR)?);
    let refusals = refusals::of_connect_server(spec, &builder.submission);
    builder.submission.findings.extend(refusals);
    builder.warn_of_unknown_fields(spec, None, &["server", "executor", "sparkConf", "dynamicAllocation"])?;
    builder.warn_of_unknown_fields(&executor, Some(Executor), &[POD_FIELDS, &["instances"]].concat())
}

/// The operator writes the server's CPU and GPUs over its template. Spark's settings for a driver's pod play no part.
fn read_server_pod(builder: &mut SubmissionBuilder, server: &Field) -> Result<()> {
    let template = server.get("template")?;
    let mut pod =
        if template.is_set() { pod::read(&template, &mut builder.submission.findings)? } else { PodSpec::default() };
    let main_index = pod.find_or_add_main_container(Some(SERVER_CONTAINER));
    let resources = &mut pod.containers[main_index].resources;
    let (cores, request, limit) = (server.get("cores")?, server.get("coreRequest")?, server.get("coreLimit")?);
    if let Some(request) = [&request, &cores].into_iter().find(|field| field.is_set()) {
        resources.requests.insert(CPU.to_owned(), request.amount()?);
    }
    if limit.is_set() {
        resources.limits.insert(CPU.to_owned(), limit.amount()?);
    }
    if let Some(name) = server.get("gpu.name")?.non_empty_text()? {
        let count = server.get("gpu.quantity")?.amount()?;
        resources.requests.insert(name.clone(), count.clone());
        resources.limits.insert(name, count);
    }

    let in_template = format!("set the resources of the container in {}", template.path);
    if !resources.requests.contains_key(MEMORY) && !resources.limits.contains_key(MEMORY) {
        let message = format!("the server's pod asks for no memory, because {OPERATOR} passes that only to Spark");
        let note = Finding::assumption(message).for_role(Driver).at(server.place.clone());
        builder.report(note.with_fix(in_template.clone()));
    }
    let stray_resources = Some(server.get("resources")?).filter(Field::is_set);
    let mut ignored = Vec::from_iter(stray_resources.map(|field| (field.source(), in_template)));
    for (key, field) in [(SparkKey::RequestCores(Driver), request), (SparkKey::LimitCores(Driver), limit)] {
        let setting = builder.submission.settings.remove(&key);
        ignored.extend(setting.map(|setting| (setting.source, format!("use {}", field.path))));
    }
    for (source, fix) in ignored {
        let message = format!("{} has no effect on the server's pod", source.name);
        builder.report(Finding::warning(Code::IgnoredSetting, message).for_role(Driver).at(source.place).with_fix(fix));
    }
    builder.submission.written_driver = Some(WrittenDriver { pod, container_name: SERVER_CONTAINER.to_owned() });
    Ok(())
}
