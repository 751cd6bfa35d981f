//! Predicts what the API server will do with Spark's pods. No files, clock or network.
//!
//! `pod` builds each pod. `validation`, `limit_range` and `quota` are the stages that may refuse it, which `admission`
//! runs, and `remedy` searches for settings that would pass them. `start` finds what fails once it is admitted.
//! `cpu_limit`, `executor_count`, `nodes`, `deadlock` and `warnings` report what is still worth changing.

mod admission;
mod bounds;
mod cpu_limit;
mod deadlock;
mod executor_count;
mod java_options;
mod limit_range;
mod nodes;
mod pod;
mod quota;
mod refusal;
mod remedy;
mod start;
mod subject;
mod validation;
mod warnings;

use std::collections::HashSet;

use admission::{Admission, PodOutcome};
pub use bounds::cpu_bounds;
use deadlock::QuotaNeeds;

use crate::check::finding::{Code, Finding, Severity};
use crate::check::policy::{Node, Policies};
use crate::check::read::Applications;
use crate::check::source::{BadInput, ValueSource};
use crate::check::spark_key::SparkKey;
use crate::check::spark_settings::{Allocation, ApplicationSettings, TaskHome};
use crate::check::submission::Submission;
use crate::check::verdict::{ApplicationVerdict, CheckReport, ExecutorVerdict};
use crate::model::{Quantity, Role};

/// `waived` are the codes of the warnings that are waived for every application.
pub fn judge_all(input: Applications, waived: &[Code]) -> CheckReport {
    let Applications { applications, nodes, mut findings } = input;
    let (mut verdicts, mut own_waivers, mut all_needs) = (Vec::new(), Vec::new(), Vec::new());
    for (submission, policies) in applications {
        match judge_with_needs(&submission, &policies, &nodes) {
            Ok((verdict, needs)) => {
                all_needs.extend(needs.map(|needs| (verdicts.len(), needs)));
                verdicts.push(verdict);
                own_waivers.push(submission.waived);
            }
            Err(error) if error.is_placeholder && submission.may_be_template => {
                let message = format!("{} was not checked: {}", submission.name, error.message);
                let mut finding = Finding::warning(Code::NotChecked, message).at(error.place);
                finding.waive_if_among(&submission.waived);
                findings.push(finding);
            }
            Err(error) => findings.push(error.into()),
        }
    }
    deadlock::add_findings(&mut verdicts, &all_needs);
    for (verdict, own) in verdicts.iter_mut().zip(own_waivers) {
        put_in_order(&mut verdict.findings, &[waived, &own].concat());
    }
    // A bad value in a shared file is met once for each application.
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(finding.as_line()));
    put_in_order(&mut findings, waived);
    CheckReport { applications: verdicts, findings }
}

fn put_in_order(findings: &mut [Finding], waived: &[Code]) {
    findings.iter_mut().for_each(|finding| finding.waive_if_among(waived));
    findings.sort_by_key(|finding| (finding.severity, finding.waived));
}

/// One application, as if it were alone in a cluster with room.
pub fn judge(submission: &Submission, policies: &Policies) -> Result<ApplicationVerdict, BadInput> {
    Ok(judge_with_needs(submission, policies, &[])?.0)
}

/// Also returns what it takes from quotas, if its driver and an executor are both admitted.
fn judge_with_needs(
    submission: &Submission,
    policies: &Policies,
    nodes: &[Node],
) -> Result<(ApplicationVerdict, Option<QuotaNeeds>), BadInput> {
    let settings = ApplicationSettings::read(submission)?;
    let before_driver = Admission { submission, policies, driver: None };
    let driver = match (&settings.driver, &submission.written_driver) {
        (Some(driver), _) => Some(before_driver.try_pod(driver)),
        (None, written) => written.as_ref().map(|driver| before_driver.try_written_driver(driver)),
    };
    // A refused driver takes nothing from a quota. Its executors are still judged, so that one run shows every problem.
    let running_driver = driver.as_ref().filter(|driver| driver.is_admitted()).map(|driver| &driver.pod);
    let beside_driver = Admission { driver: running_driver, ..before_driver };
    let has_executors = matches!(settings.task_home, TaskHome::ExecutorPods);
    let executor = has_executors.then(|| beside_driver.try_pod(&settings.executor));

    let mut findings = Vec::new();
    if let Some(driver) = &driver {
        findings.extend(pod_findings(&before_driver, driver, nodes));
        findings.extend(
            cpu_limit::local_threads_above_limit(&before_driver, driver, &settings)
                .map(|each| each.for_role(Role::Driver)),
        );
    }
    if let Some(executor) = &executor {
        findings.extend(pod_findings(&beside_driver, executor, nodes));
        findings.extend(executor_findings(&beside_driver, executor, &settings));
    }
    findings.extend(start::failures(submission, &settings));
    findings.extend(policies.quotas.iter().flat_map(quota::full_lines_left_out));
    findings.extend(warnings::assumptions(submission, &settings));
    findings.extend(submission.findings.iter().cloned());

    let pods = running_driver.zip(executor.as_ref().filter(|executor| executor.is_admitted()));
    let needs =
        pods.map(|(driver, executor)| QuotaNeeds::new(submission.namespace.as_ref(), policies, driver, &executor.pod));
    let verdict = ApplicationVerdict {
        name: submission.name.clone(),
        namespace: submission.namespace.clone(),
        location: submission.place.clone(),
        policy_names: policies.names(),
        driver: driver.as_ref().map(|driver| driver.pod.verdict(driver.is_admitted())),
        executor: executor.map(|executor| executor_verdict(submission, &executor, &settings)),
        findings,
    };
    Ok((verdict, needs))
}

fn executor_verdict(submission: &Submission, outcome: &PodOutcome, settings: &ApplicationSettings) -> ExecutorVerdict {
    let (instances, max_instances, key) = match settings.allocation {
        Allocation::Static { instances } => (instances, Some(instances), SparkKey::Instances),
        Allocation::Dynamic { initial, max, .. } => (initial, max, SparkKey::DynamicAllocation),
    };
    let written = submission.settings.get(&key).map(|setting| setting.source.clone());
    ExecutorVerdict {
        pod: outcome.pod.verdict(outcome.is_admitted()),
        task_slots: settings.task_slots(),
        instances,
        max_instances,
        slots_source: slots_source(settings),
        instances_source: written.unwrap_or_else(|| ValueSource::default_of("Spark", &key.to_string())),
    }
}

/// The findings that either role can have.
fn pod_findings(admission: &Admission, outcome: &PodOutcome, nodes: &[Node]) -> Vec<Finding> {
    let mut findings = refusal_findings(admission, outcome);
    findings.extend(start::conflicting_collectors(admission, outcome));
    findings.extend(nodes::no_node_fits(outcome, nodes));
    findings.extend(warnings::overwritten_amounts(admission, outcome));
    findings.extend(warnings::conflicting_defaults(admission, outcome));
    findings.extend(cpu_limit::serial_collector(admission, outcome));
    findings.into_iter().map(|finding| finding.for_role(outcome.role)).collect()
}

fn executor_findings(admission: &Admission, outcome: &PodOutcome, settings: &ApplicationSettings) -> Vec<Finding> {
    let findings = [
        executor_count::quota_too_small(admission, outcome, settings.allocation),
        cpu_limit::slots_above_limit(admission, outcome, settings),
        executor_count::unbounded_pending_pods(admission, settings.allocation),
    ];
    findings.into_iter().flatten().map(|finding| finding.for_role(Role::Executor)).collect()
}

fn refusal_findings(admission: &Admission, outcome: &PodOutcome) -> Vec<Finding> {
    let consequence = match outcome.role {
        Role::Driver => "the driver is refused",
        Role::Executor => "every executor is refused, while the driver retries for ever",
    };
    let fixes = remedy::fixes_by_resource(admission, outcome);
    let findings = outcome.refusals.iter().map(|refusal| {
        let fix = fixes.get(refusal.resource.as_str()).unwrap_or(&refusal.fallback_fix);
        Finding::new(Severity::Error, refusal.code, format!("{consequence}: {}", refusal.message))
            .at(refusal.place.clone())
            .with_fix(fix.clone())
    });
    findings.collect()
}

/// The executor's cores, divided by the cores of a task unless that is 1.
fn slots_source(settings: &ApplicationSettings) -> ValueSource {
    let cores = &settings.executor.cores.source;
    let task_cpus = &settings.task_cpus;
    if task_cpus.quantity == Quantity::from_units(1) {
        return cores.clone();
    }
    ValueSource { name: format!("{cores} / {}", task_cpus.source.name), ..task_cpus.source.clone() }
}
