//! Predicts what the API server will do with Spark's pods. No files, clock or network.

mod advice;
mod pod;
mod quota;
mod remedy;
mod rules;

use pod::DefaultedPod;

use super::spark_settings::{ApplicationSettings, PodSettings};
use super::types::{
    ApplicationVerdict, BadInput, Code, ExecutorVerdict, Finding, Policies, Severity, SparkKey, Submission, ValueSource,
};
use crate::model::{Quantity, Role};

pub fn judge(submission: &Submission, policies: &Policies) -> Result<ApplicationVerdict, BadInput> {
    let settings = ApplicationSettings::read(submission)?;
    let namespace = Admission { submission, policies, driver: None };
    let driver = settings.driver.as_ref().map(|driver| namespace.attempt(driver));
    // A refused driver takes nothing from a quota. Its executors are still judged, so that one run shows every problem.
    let running = driver.as_ref().filter(|driver| driver.is_admitted()).map(|driver| &driver.pod);
    let beside_driver = Admission { driver: running, ..namespace };
    let executor = beside_driver.attempt(&settings.executor);

    let mut findings = driver.as_ref().map(|driver| namespace.explain(driver)).unwrap_or_default();
    findings.extend(beside_driver.explain(&executor));
    findings.extend(advice::for_executors(&beside_driver, &executor, &settings));
    findings.extend(advice::for_application(submission, &settings));
    findings.extend(submission.findings.iter().cloned());
    findings.sort_by_key(|finding| finding.severity);

    let ranges = policies.limit_ranges.iter().map(|range| format!("LimitRange {}", range.identity.name));
    let quotas = policies.quotas.iter().map(|quota| format!("ResourceQuota {}", quota.identity.name));
    Ok(ApplicationVerdict {
        name: submission.name.clone(),
        namespace: submission.namespace.clone(),
        policies: ranges.chain(quotas).collect(),
        driver: driver.as_ref().map(|driver| driver.pod.verdict(driver.is_admitted())),
        executor: ExecutorVerdict {
            pod: executor.pod.verdict(executor.is_admitted()),
            task_slots: settings.task_slots(),
            slots_source: slots_source(&settings),
        },
        findings,
    })
}

fn slots_source(settings: &ApplicationSettings) -> ValueSource {
    let (cores, task_cpus) = (&settings.executor.cores.source, &settings.task_cpus);
    match task_cpus.quantity == Quantity::from_units(1) {
        true => cores.clone(),
        false => ValueSource { name: format!("{cores} / {}", task_cpus.source.name), ..task_cpus.source.clone() },
    }
}

/// One reason for which the API server refuses a pod.
struct PodRefusal {
    code: Code,
    resource: String,
    message: String,
    /// The value to blame.
    source: ValueSource,
    /// What to do when no Spark setting helps.
    last_resort: String,
}

/// What a new pod meets.
#[derive(Clone, Copy)]
struct Admission<'a> {
    submission: &'a Submission,
    policies: &'a Policies,
    /// The application's driver, once it is running.
    driver: Option<&'a DefaultedPod>,
}

/// The outcome of creating one pod.
struct PodOutcome {
    settings: PodSettings,
    pod: DefaultedPod,
    refusals: Vec<PodRefusal>,
}

impl PodOutcome {
    fn is_admitted(&self) -> bool {
        self.refusals.is_empty()
    }

    fn is_refused_for(&self, resource: &str) -> bool {
        self.refusals.iter().any(|refusal| refusal.resource == resource)
    }
}

impl Admission<'_> {
    /// The API server stops at the first stage that refuses; this reports every stage.
    fn attempt(&self, settings: &PodSettings) -> PodOutcome {
        let pod = DefaultedPod::build(self.submission, settings, &self.policies.limit_ranges);
        let mut refusals = rules::validate(&pod);
        refusals.extend(self.policies.limit_ranges.iter().flat_map(|range| rules::enforce(&pod, range)));
        refusals.extend(self.policies.quotas.iter().flat_map(|quota| quota::enforce(quota, &pod, self.driver)));
        PodOutcome { settings: settings.clone(), pod, refusals }
    }

    fn explain(&self, attempt: &PodOutcome) -> Vec<Finding> {
        let role = attempt.settings.role;
        let consequence = match role {
            Role::Driver => "the driver is refused",
            Role::Executor => "every executor is refused, while the driver retries for ever",
        };
        let fixes = remedy::find(self, attempt);
        let refusals = attempt.refusals.iter().map(|refusal| {
            let fix = fixes.get(refusal.resource.as_str()).unwrap_or(&refusal.last_resort);
            let finding = Finding::new(Severity::Error, refusal.code, format!("{consequence}: {}", refusal.message));
            finding.at(refusal.source.place.clone()).fix(fix.clone())
        });
        refusals.chain(advice::for_pod(self, attempt)).map(|finding| finding.of(role)).collect()
    }

    /// A change in the application's own format, if the format can express it.
    fn assignment(&self, key: SparkKey, value: &str) -> Option<String> {
        self.submission.spelling(key).map(|spelling| format!("`{}`", spelling.assignment(key, value)))
    }
}
