//! Settings that are each well formed, and with which Spark or the JVM still fails as it starts.

use super::admission::{Admission, PodOutcome};
use super::java_options::JavaOptions;
use crate::check::finding::{Code, Finding, Severity};
use crate::check::spark_key::SparkKey;
use crate::check::spark_settings::{Allocation, ApplicationSettings, TaskHome};
use crate::check::submission::Submission;
use crate::model::Role;

/// From this version on, Spark tracks shuffles unless it is told not to.
const TRACKS_SHUFFLES_SINCE: (u32, u32) = (3, 4);

pub fn failures(submission: &Submission, settings: &ApplicationSettings) -> Vec<Finding> {
    let mut findings = forbidden_java_options(submission);
    findings.extend(heaps_without_unit(submission, settings));
    let off_heap_size = submission.value(SparkKey::OffHeapSize).unwrap_or("0");
    if submission.is_true(SparkKey::OffHeapEnabled) && !off_heap_size.contains(|digit| ('1'..='9').contains(&digit)) {
        let fix = format!("set {}", submission.name_of(SparkKey::OffHeapSize));
        findings.push(failure(submission, SparkKey::OffHeapEnabled, "is true, and the off-heap size is 0", fix));
    }
    if matches!(settings.task_home, TaskHome::ExecutorPods) {
        findings.extend(executor_count(submission, settings.allocation));
        findings.extend(nowhere_for_shuffles(submission, settings.allocation));
    }
    findings
}

fn failure(submission: &Submission, key: SparkKey, problem: &str, fix: String) -> Finding {
    let name = submission.settings.get(&key).map_or_else(|| key.to_string(), |setting| setting.source.name.clone());
    let message = format!("the driver fails as it starts: {name} {problem}");
    Finding::new(Severity::Error, Code::FailsAtStart, message).at(submission.place_of(key)).with_fix(fix)
}

fn forbidden_java_options(submission: &Submission) -> Vec<Finding> {
    let mut findings = Vec::new();
    for &role in Role::ALL {
        for key in [SparkKey::DefaultJavaOptions(role), SparkKey::JavaOptions(role)] {
            let options = submission.value(key).unwrap_or_default();
            if options.contains("-Xmx") {
                let fix = format!("set the heap with {}", submission.name_of(SparkKey::Memory(role)));
                findings.push(failure(submission, key, "may not hold -Xmx", fix));
            }
            if role == Role::Executor && options.contains("-Dspark") {
                findings.push(failure(
                    submission,
                    key,
                    "may not hold -Dspark",
                    "make that a setting of its own".to_owned(),
                ));
            }
        }
    }
    findings
}

/// The pod gets so many MiB, but the driver takes the number for bytes when it starts.
fn heaps_without_unit(submission: &Submission, settings: &ApplicationSettings) -> Vec<Finding> {
    let heap_without_unit = |&role: &Role| {
        let key = SparkKey::Memory(role);
        let number: u64 = submission.value(key)?.parse().ok()?;
        let fix = format!("write it as {number}m");
        (number >> 20 < settings.executor.memory.min_heap_mib)
            .then(|| failure(submission, key, "has no unit, and is taken for bytes", fix))
    };
    Role::ALL.iter().filter_map(heap_without_unit).collect()
}

fn executor_count(submission: &Submission, allocation: Allocation) -> Option<Finding> {
    let name = |key| submission.name_of(key);
    match allocation {
        Allocation::Static { instances: 0 } => Some(failure(
            submission,
            SparkKey::Instances,
            "is 0 without dynamic allocation",
            "ask for at least 1".to_owned(),
        )),
        Allocation::Dynamic { max: Some(0), .. } => {
            Some(failure(submission, SparkKey::MaxExecutors, "is 0", "allow at least 1".to_owned()))
        }
        Allocation::Dynamic { initial, max: Some(max), .. } if initial > max => {
            let is_instances =
                submission.value(SparkKey::Instances).and_then(|text| text.parse().ok()) == Some(initial);
            let key = if is_instances { SparkKey::Instances } else { SparkKey::InitialExecutors };
            let problem = format!("starts it with {initial} executors, above the maximum of {max}");
            Some(failure(submission, key, &problem, format!("lower it, or raise {}", name(SparkKey::MaxExecutors))))
        }
        _ => None,
    }
}

/// Dynamic allocation must know that removing an executor loses no shuffle data.
fn nowhere_for_shuffles(submission: &Submission, allocation: Allocation) -> Option<Finding> {
    let tracks = match submission.value(SparkKey::ShuffleTracking) {
        Some(_) => submission.is_true(SparkKey::ShuffleTracking),
        None => submission.spark_version.is_none_or(|version| version >= TRACKS_SHUFFLES_SINCE),
    };
    let migrates = submission.is_true(SparkKey::Decommission) && submission.is_true(SparkKey::ShuffleDecommission);
    let stores_elsewhere =
        submission.is_true(SparkKey::ShuffleService) || submission.value(SparkKey::ShufflePlugin).is_some();
    let is_safe = tracks || migrates || stores_elsewhere || submission.is_true(SparkKey::Testing);
    (matches!(allocation, Allocation::Dynamic { .. }) && !is_safe).then(|| {
        let fix = format!("set {} to true", submission.name_of(SparkKey::ShuffleTracking));
        failure(submission, SparkKey::DynamicAllocation, "is true, and shuffle tracking is off", fix)
    })
}

pub fn conflicting_collectors(admission: &Admission, outcome: &PodOutcome) -> Option<Finding> {
    let collectors = Vec::from_iter(JavaOptions::new(admission.submission, outcome).collectors());
    (collectors.len() > 1).then(|| {
        let message = format!(
            "the {}'s JVM fails as it starts: its options choose both {}",
            outcome.role.as_str(),
            collectors.join(" and ")
        );
        let fix = "keep one, in Spark's Java options and in variables such as JAVA_TOOL_OPTIONS".to_owned();
        let place = admission.submission.place_of(SparkKey::JavaOptions(outcome.role));
        Finding::new(Severity::Error, Code::FailsAtStart, message).at(place).with_fix(fix)
    })
}
