//! What is admitted and still worth changing.

use super::{Admission, PodOutcome, quota, remedy};
use crate::check::spark_settings::{Allocation, ApplicationSettings};
use crate::check::types::{Amount, CPU, Code, Finding, MEMORY, Severity, SparkKey, Submission};
use crate::model::{Quantity, Role};

/// With less memory than this, or fewer than two CPUs, the JVM does not consider its machine a server.
const SERVER_CLASS_MEMORY: Quantity = Quantity::from_units(1792 << 20);
const MANY_EXECUTORS: u64 = 100;

pub fn for_pod(namespace: &Admission, attempt: &PodOutcome) -> Vec<Finding> {
    let overwritten = attempt.pod.overwritten.iter().map(|(amount, key)| {
        let name = namespace.submission.name_of(*key);
        let finding = Finding::warning(Code::IgnoredSetting, format!("Spark overwrites {}", amount.source.name));
        finding.at(amount.source.place.clone()).fix(format!("remove it, and use {name}"))
    });
    overwritten.chain(conflicts(namespace, attempt)).chain(serial_collector(namespace, attempt)).collect()
}

pub fn for_executors(namespace: &Admission, attempt: &PodOutcome, settings: &ApplicationSettings) -> Vec<Finding> {
    let findings = [quota_too_small(namespace, attempt, settings), slots_above_limit(namespace, attempt, settings)];
    findings.into_iter().flatten().chain(pending_pods(namespace, settings)).map(|f| f.of(Role::Executor)).collect()
}

pub fn for_application(submission: &Submission, settings: &ApplicationSettings) -> Vec<Finding> {
    let place = |key| submission.settings.get(&key).and_then(|setting| setting.source.place.clone());
    let mut notes = Vec::new();
    if settings.driver.is_none() {
        let message = "in client mode Spark creates no driver pod, so none is checked or counted against a quota";
        notes.push(Finding::assumption(message).of(Role::Driver).at(place(SparkKey::DeployMode)));
    }
    if submission.place.is_none()
        && submission.value(SparkKey::Master).is_some_and(|master| !master.starts_with("k8s:"))
    {
        notes.push(
            Finding::assumption("checked as if spark.master were a Kubernetes cluster").at(place(SparkKey::Master)),
        );
    }
    if submission.value(SparkKey::PysparkMemory).is_some() && !settings.executor.memory.counts_pyspark {
        let message = format!("Spark adds {} only for a PySpark job in cluster mode", SparkKey::PysparkMemory);
        notes.push(Finding::assumption(message).of(Role::Executor).at(place(SparkKey::PysparkMemory)));
    }
    notes
}

/// The API server applies LimitRanges in no fixed order, and the first default wins.
fn conflicts(namespace: &Admission, attempt: &PodOutcome) -> Vec<Finding> {
    let conflicts = attempt.pod.defaulted.iter().filter_map(|(side, resource)| {
        let mut defaults = namespace.policies.limit_ranges.iter().filter_map(|r| side.default_in(r).get(resource));
        let first = defaults.next()?;
        let other = defaults.find(|other| other.quantity != first.quantity)?;
        let [one, two] = [first, other].map(|amount| amount.traced(resource));
        let message = format!("the {resource} {} may be {one}, as assumed here, or {two}", side.name());
        let finding = Finding::warning(Code::LimitRangeConflict, message).at(other.source.place.clone());
        Some(finding.fix(format!("keep one default, or state the {resource} {} of every container", side.name())))
    });
    conflicts.collect()
}

/// The limit, unless it is below the request: then the pod can never run under it.
fn workable_limit(attempt: &PodOutcome) -> Option<&Amount> {
    attempt.pod.cpu_limit().filter(|limit| limit.quantity >= attempt.settings.cpu_request().quantity)
}

fn serial_collector(namespace: &Admission, attempt: &PodOutcome) -> Option<Finding> {
    let (role, submission) = (attempt.settings.role, namespace.submission);
    let limit = workable_limit(attempt).filter(|limit| limit.quantity <= Quantity::from_units(1))?;
    let key = SparkKey::JavaOptions(role);
    let options = [SparkKey::DefaultJavaOptions(role), key].into_iter().filter_map(|key| submission.value(key));
    if options.flat_map(str::split_whitespace).any(overrides_collector) {
        return None;
    }
    let is_small = attempt.pod.main().limits[MEMORY].quantity < SERVER_CLASS_MEMORY;
    let message = format!(
        "under a limit of {} the {}'s JVM sees one CPU and picks the serial collector{}",
        limit.quantity.to_decimal(),
        role.as_str(),
        if is_small { ", as it also does below 1792Mi of memory" } else { "" },
    );
    let name = submission.spelling(key).map_or(format!("{key} in the image's spark-defaults.conf"), |s| s.name(key));
    let higher =
        remedy::try_cpu(namespace, &attempt.settings, None, Some(Quantity::from_units(2))).filter(|_| !is_small);
    let fix = format!("{}add -XX:+UseG1GC to {name}", higher.map_or(String::new(), |fix| fix + ", or "));
    Some(Finding::warning(Code::SerialCollector, message).at(limit.source.place.clone()).fix(fix))
}

fn overrides_collector(option: &str) -> bool {
    let Some(option) = option.trim_matches(['"', '\'']).strip_prefix("-XX:") else { return false };
    let collectors = ["SerialGC", "ParallelGC", "ParallelOldGC", "ConcMarkSweepGC", "G1GC", "ZGC", "ShenandoahGC"];
    option.strip_prefix("+Use").is_some_and(|name| collectors.contains(&name))
        || option.strip_prefix("ActiveProcessorCount=").is_some_and(|count| count.parse().is_ok_and(|n: u32| n > 1))
        || matches!(option, "+AlwaysActAsServerClassMachine" | "-UseContainerSupport")
}

fn slots_above_limit(namespace: &Admission, attempt: &PodOutcome, settings: &ApplicationSettings) -> Option<Finding> {
    let slots = settings.task_slots();
    let limit = workable_limit(attempt).filter(|limit| limit.quantity < Quantity::from_units(slots))?;
    let message = format!(
        "{slots} task {} a limit of {} from {}: at worst, CPU-bound tasks take {:.2}× as long as unbounded",
        if slots == 1 { "slot has" } else { "slots share" },
        limit.quantity.to_decimal(),
        limit.source,
        slots as f64 / limit.quantity.as_f64(),
    );
    let enough = Quantity::from_units(slots).max(attempt.settings.cores.quantity);
    let higher =
        [None, Some(enough)].into_iter().find_map(|r| remedy::try_cpu(namespace, &attempt.settings, r, Some(enough)));
    let fix = higher.or_else(|| fewer_cores(namespace, attempt, limit.quantity, settings.task_cpus.quantity));
    let fix =
        fix.unwrap_or_else(|| format!("raise the limit to {}, and any rule that holds it down", enough.to_decimal()));
    Some(Finding::warning(Code::SlotsAboveLimit, message).at(limit.source.place.clone()).fix(fix))
}

fn fewer_cores(namespace: &Admission, attempt: &PodOutcome, limit: Quantity, task_cpus: Quantity) -> Option<String> {
    let cores = Quantity::from_milli(limit.milli() / 1000 * 1000);
    let mut changed = attempt.settings.clone();
    changed.cores.quantity = cores;
    let works = cores >= task_cpus && task_cpus >= Quantity::from_units(1);
    let assignment = namespace.assignment(SparkKey::Cores(Role::Executor), &cores.to_decimal())?;
    (works && !namespace.attempt(&changed).is_refused_for(CPU))
        .then(|| format!("set {assignment}, and run more executors"))
}

fn quota_too_small(namespace: &Admission, attempt: &PodOutcome, settings: &ApplicationSettings) -> Option<Finding> {
    let lines = namespace.policies.quotas.iter().flat_map(|quota| quota::lines(quota, &attempt.pod, namespace.driver));
    let (room, line) = lines.filter_map(|line| Some((line.room()?, line))).min_by_key(|(room, _)| *room)?;
    let fewer = |key| namespace.assignment(key, &room.to_string()).map(|assignment| format!("set {assignment}"));
    let (severity, wanted, what, fewer) = match settings.allocation {
        _ if !attempt.is_admitted() => return None,
        Allocation::Static { instances } if instances > room => {
            (Severity::Error, Some(instances), "executors fit, and the rest are refused", fewer(SparkKey::Instances))
        }
        Allocation::Dynamic { initial, .. } if initial > room => {
            let fewer = Some(format!("start with at most {room}"));
            (Severity::Error, Some(initial), "initial executors fit, and the rest are refused", fewer)
        }
        Allocation::Dynamic { max, .. } if max.is_none_or(|max| max > room) => {
            (Severity::Warning, max, "executors that dynamic allocation may ask for fit", fewer(SparkKey::MaxExecutors))
        }
        _ => return None,
    };
    let count = wanted.map_or("the".to_owned(), |count| count.to_string());
    let message = format!("only {room} of {count} {what}: {}", line.describe());
    let fixes: Vec<_> = fewer.into_iter().chain(wanted.map(|count| line.raise_for(count))).collect();
    let finding = Finding::new(severity, Code::QuotaTooSmall, message).at(line.hard.source.place.clone());
    Some(finding.fix((!fixes.is_empty()).then(|| fixes.join(", or "))))
}

fn pending_pods(namespace: &Admission, settings: &ApplicationSettings) -> Option<Finding> {
    let Allocation::Dynamic { max, limits_pending_pods: false, .. } = settings.allocation else { return None };
    let count = match max {
        Some(max) if max <= MANY_EXECUTORS => return None,
        Some(max) => max.to_string(),
        None => "any number of".to_owned(),
    };
    let message =
        format!("dynamic allocation can ask for {count} executors, and on a full cluster all stay pending at once");
    let place = namespace.submission.settings.get(&SparkKey::DynamicAllocation).and_then(|s| s.source.place.clone());
    let fix = namespace
        .assignment(SparkKey::MaxPendingPods, &MANY_EXECUTORS.to_string())
        .map(|change| format!("set {change}"));
    Some(Finding::warning(Code::UnboundedPendingPods, message).at(place).fix(fix))
}
