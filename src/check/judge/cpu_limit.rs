//! Warns of a CPU limit that is admitted but will slow Spark down.

use super::admission::{Admission, PodOutcome};
use super::remedy::{self, CpuChange};
use crate::check::finding::{Code, Finding};
use crate::check::pod::{Amount, CPU, MEMORY};
use crate::check::spark_key::SparkKey;
use crate::check::spark_settings::ApplicationSettings;
use crate::model::{Quantity, Role};

const ONE_CORE: Quantity = Quantity::from_units(1);
/// With fewer CPUs or less memory than these, the JVM takes its machine for a small one and picks the serial collector.
const SERVER_CLASS_CORES: Quantity = Quantity::from_units(2);
const SERVER_CLASS_MEMORY: Quantity = Quantity::from_units(1792 << 20);

/// The limit, unless it is below the request: then the pod can never run under it.
fn workable_limit(outcome: &PodOutcome) -> Option<&Amount> {
    outcome.pod.cpu_limit().filter(|limit| limit.quantity >= outcome.settings.cpu_request().quantity)
}

pub fn serial_collector(admission: &Admission, outcome: &PodOutcome) -> Option<Finding> {
    let role = outcome.settings.role;
    let limit = workable_limit(outcome).filter(|limit| limit.quantity <= ONE_CORE)?;
    let key = SparkKey::JavaOptions(role);
    let java_options =
        [SparkKey::DefaultJavaOptions(role), key].into_iter().filter_map(|key| admission.submission.value(key));
    if java_options.flat_map(str::split_whitespace).any(overrides_collector) {
        return None;
    }
    let has_little_memory = outcome.pod.main_resources().limits[MEMORY].quantity < SERVER_CLASS_MEMORY;
    let message = format!(
        "under a limit of {} the {}'s JVM sees one CPU and picks the serial collector{}",
        limit.quantity.to_decimal(),
        role.as_str(),
        if has_little_memory { ", as it also does below 1792Mi of memory" } else { "" },
    );
    let options_name = match admission.submission.spelling(key) {
        Some(spelling) => spelling.name(key),
        None => format!("{key} in the image's spark-defaults.conf"),
    };
    let mut fixes = Vec::new();
    if !has_little_memory {
        fixes.extend(remedy::try_cpu(admission, &outcome.settings, CpuChange::Limit(SERVER_CLASS_CORES)));
    }
    fixes.push(format!("add -XX:+UseG1GC to {options_name}"));
    Some(Finding::warning(Code::SerialCollector, message).at(limit.source.place.clone()).with_fix(fixes.join(", or ")))
}

/// Whether the JVM option names a collector, or keeps the JVM from going by the container's limit.
fn overrides_collector(option: &str) -> bool {
    let Some(option) = option.trim_matches(['"', '\'']).strip_prefix("-XX:") else { return false };
    if let Some(collector) = option.strip_prefix("+Use") {
        let collectors = ["SerialGC", "ParallelGC", "ParallelOldGC", "ConcMarkSweepGC", "G1GC", "ZGC", "ShenandoahGC"];
        return collectors.contains(&collector);
    }
    if let Some(count) = option.strip_prefix("ActiveProcessorCount=") {
        return count.parse::<u32>().is_ok_and(|count| count > 1);
    }
    matches!(option, "+AlwaysActAsServerClassMachine" | "-UseContainerSupport")
}

pub fn slots_above_limit(
    admission: &Admission,
    outcome: &PodOutcome,
    settings: &ApplicationSettings,
) -> Option<Finding> {
    let slots = settings.task_slots();
    let limit = workable_limit(outcome).filter(|limit| limit.quantity < Quantity::from_units(slots))?;
    let message = format!(
        "{slots} task {} a limit of {} from {}: at worst, CPU-bound tasks take {:.2}× as long as unbounded",
        if slots == 1 { "slot has" } else { "slots share" },
        limit.quantity.to_decimal(),
        limit.source,
        slots as f64 / limit.quantity.as_f64(),
    );
    let enough = Quantity::from_units(slots).max(outcome.settings.cores.quantity);
    let fix = remedy::try_cpu(admission, &outcome.settings, CpuChange::Limit(enough))
        .or_else(|| remedy::try_cpu(admission, &outcome.settings, CpuChange::Both { request: enough, limit: enough }))
        .or_else(|| try_fewer_cores(admission, outcome, limit.quantity, settings.task_cpus.quantity))
        .unwrap_or_else(|| format!("raise the limit to {}, and any rule that holds it down", enough.to_decimal()));
    Some(Finding::warning(Code::SlotsAboveLimit, message).at(limit.source.place.clone()).with_fix(fix))
}

/// The fix that gives an executor only the whole cores in its limit, if a task still fits and the pod is admitted.
fn try_fewer_cores(
    admission: &Admission,
    outcome: &PodOutcome,
    limit: Quantity,
    task_cpus: Quantity,
) -> Option<String> {
    let whole_cores = Quantity::from_milli(limit.milli() / 1000 * 1000);
    // With less than a core for each task, there would still be more slots than cores.
    if whole_cores < task_cpus || task_cpus < ONE_CORE {
        return None;
    }
    let mut changed = outcome.settings.clone();
    changed.cores.quantity = whole_cores;
    if admission.try_pod(&changed).is_refused_for(CPU) {
        return None;
    }
    let assignment = admission.assignment(SparkKey::Cores(Role::Executor), &whole_cores.to_decimal())?;
    Some(format!("set {assignment}, and run more executors"))
}
