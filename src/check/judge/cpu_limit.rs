//! Warns of a CPU limit that is admitted but will slow Spark down.

use super::admission::{Admission, PodOutcome};
use super::java_options::JavaOptions;
use super::remedy::{self, CpuChange};
use crate::check::finding::{Code, Finding};
use crate::check::pod::{Amount, CPU, MEMORY, ResourceSide};
use crate::check::spark_key::SparkKey;
use crate::check::spark_settings::{ApplicationSettings, PodSettings, TaskHome};
use crate::model::{Quantity, Role};

const ONE_CORE: Quantity = Quantity::from_units(1);
/// With fewer CPUs or less memory than these, the JVM takes its machine for a small one and picks the serial collector.
const SERVER_CLASS_CORES: Quantity = Quantity::from_units(2);
const SERVER_CLASS_MEMORY: Quantity = Quantity::from_units(1792 << 20);

/// The limit, unless it is below the request: then the pod can never run under it.
fn workable_limit(outcome: &PodOutcome) -> Option<&Amount> {
    let request = outcome.pod.main_resources().quantity_or_zero(ResourceSide::Request, CPU);
    outcome.pod.cpu_limit().filter(|limit| limit.quantity >= request)
}

pub fn serial_collector(admission: &Admission, outcome: &PodOutcome) -> Option<Finding> {
    let role = outcome.role;
    let limit = workable_limit(outcome).filter(|limit| limit.quantity <= ONE_CORE)?;
    let key = SparkKey::JavaOptions(role);
    let options = JavaOptions::new(admission.submission, outcome);
    if options.override_collector() {
        return None;
    }
    let memory_limit = outcome.pod.main_resources().limits.get(MEMORY);
    let has_little_memory = memory_limit.is_some_and(|limit| limit.quantity < SERVER_CLASS_MEMORY);
    let message = format!(
        "under a limit of {} the {}'s JVM sees one CPU and picks the serial collector{}{}",
        limit.quantity.to_decimal(),
        role.as_str(),
        if has_little_memory { ", as it also does below 1792Mi of memory" } else { "" },
        options.unknown_variable.map_or(String::new(), |name| format!(", unless {name} chooses another")),
    );
    let options_name = match admission.submission.spelling(key) {
        Some(spelling) => spelling.name(key),
        None => format!("{key} in the image's spark-defaults.conf"),
    };
    let mut fixes = Vec::new();
    if let Some(settings) = outcome.settings.as_ref().filter(|_| !has_little_memory) {
        fixes.extend(remedy::try_cpu(admission, settings, CpuChange::Limit(SERVER_CLASS_CORES)));
    }
    fixes.push(format!("add -XX:+UseG1GC to {options_name}"));
    Some(Finding::warning(Code::SerialCollector, message).at(limit.source.place.clone()).with_fix(fixes.join(", or ")))
}

/// In local mode the tasks share the driver's limit.
pub fn local_threads_above_limit(
    admission: &Admission,
    outcome: &PodOutcome,
    settings: &ApplicationSettings,
) -> Option<Finding> {
    let TaskHome::Driver { threads: Some(threads), source } = &settings.task_home else { return None };
    let slots = (Quantity::from_units(*threads).milli() / settings.task_cpus.quantity.milli()) as u64;
    let (finding, limit) = crowded_slots(outcome, slots)?;
    let enough = Quantity::from_units(slots);
    let raise = outcome.settings.as_ref().and_then(|own| remedy::try_cpu(admission, own, CpuChange::Limit(enough)));
    let raise = raise.unwrap_or_else(|| format!("raise the limit to {slots}"));
    let fewer = format!("give {} the value local[{}]", source.name, (limit.milli() / 1000).max(1));
    Some(finding.with_fix(if slots > 1 { format!("{raise}, or {fewer}") } else { raise }))
}

/// The warning without its fix, and the limit.
fn crowded_slots(outcome: &PodOutcome, slots: u64) -> Option<(Finding, Quantity)> {
    let limit = workable_limit(outcome).filter(|limit| limit.quantity < Quantity::from_units(slots))?;
    let message = format!(
        "{slots} task {} a limit of {} from {}: at worst, CPU-bound tasks take {:.2}× as long as unbounded",
        if slots == 1 { "slot has" } else { "slots share" },
        limit.quantity.to_decimal(),
        limit.source,
        slots as f64 / limit.quantity.as_f64(),
    );
    Some((Finding::warning(Code::SlotsAboveLimit, message).at(limit.source.place.clone()), limit.quantity))
}

pub fn slots_above_limit(
    admission: &Admission,
    outcome: &PodOutcome,
    settings: &ApplicationSettings,
) -> Option<Finding> {
    let (slots, executor) = (settings.task_slots(), &settings.executor);
    let (finding, limit) = crowded_slots(outcome, slots)?;
    let enough = Quantity::from_units(slots).max(executor.cores.quantity);
    let fix = remedy::try_cpu(admission, executor, CpuChange::Limit(enough))
        .or_else(|| remedy::try_cpu(admission, executor, CpuChange::Both { request: enough, limit: enough }))
        .or_else(|| try_fewer_cores(admission, executor, limit, settings.task_cpus.quantity))
        .unwrap_or_else(|| format!("raise the limit to {}, and any rule that holds it down", enough.to_decimal()));
    Some(finding.with_fix(fix))
}

/// The fix that gives an executor only the whole cores in its limit, if a task still fits and the pod is admitted.
fn try_fewer_cores(
    admission: &Admission,
    executor: &PodSettings,
    limit: Quantity,
    task_cpus: Quantity,
) -> Option<String> {
    let whole_cores = Quantity::from_milli(limit.milli() / 1000 * 1000);
    // With less than a core for each task, there would still be more slots than cores.
    if whole_cores < task_cpus || task_cpus < ONE_CORE {
        return None;
    }
    let mut changed = executor.clone();
    changed.cores.quantity = whole_cores;
    if admission.try_pod(&changed).is_refused_for(CPU) {
        return None;
    }
    let assignment = admission.assignment(SparkKey::Cores(Role::Executor), &whole_cores.to_decimal())?;
    Some(format!("set {assignment}, and run more executors"))
}
