//! The measured slowdown of a job that also ran unbounded.

use std::collections::HashMap;

use serde::Serialize;

use super::ApplicationFinding;
use crate::history::{ApplicationHistory, ObservedState, covered_seconds};
use crate::math::{known_sum, median, ratio};
use crate::model::{LimitSource, Role};

/// An unbounded run was killed, or had other work, if it took under this share of the time that the limited one is
/// estimated to need, or its executors used under this share of that one's CPU time.
const LEAST_TIME_SHARE: f64 = 0.5;
const LEAST_WORK_SHARE: f64 = 0.75;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct MeasuredSlowdown {
    /// This run's time divided by the median time of the unbounded runs.
    pub slowdown: f64,
    pub unbounded_seconds: f64,
    pub unbounded_runs: usize,
}

/// How long a run took.
struct RunLength {
    /// Absent when no agent saw the driver.
    with_driver_seconds: Option<f64>,
    executors_only_seconds: Option<f64>,
    executor_cpu_seconds: Option<f64>,
}

/// Fills in `measured` for the limited runs that were seen whole. `findings` are in the order of `applications`.
pub fn add_measured_slowdowns(applications: &[ApplicationHistory], findings: &mut [ApplicationFinding]) {
    let mut unbounded_runs = HashMap::<_, Vec<RunLength>>::new();
    for (application, finding) in applications.iter().zip(findings.iter()) {
        if finding.state == ObservedState::Finished && ran_unbounded(application) {
            unbounded_runs.entry((&application.job_name, place(application))).or_default().push(length(application));
        }
    }
    for (application, finding) in applications.iter().zip(findings) {
        if finding.state == ObservedState::Finished && ran_limited(application) {
            let runs_in = |place| unbounded_runs.get(&(&application.job_name, place));
            let baseline = runs_in(place(application)).or(runs_in(None));
            let lost_seconds = finding.lost_seconds.unwrap_or(0.0);
            finding.measured = baseline.and_then(|baseline| measure(&length(application), lost_seconds, baseline));
        }
    }
}

/// The same name in another cluster or namespace is another team's job. `None` is anywhere off Kubernetes.
fn place(application: &ApplicationHistory) -> Option<(&str, &str)> {
    (!application.namespace.is_empty()).then_some((&application.cluster, &application.namespace))
}

fn ran_unbounded(application: &ApplicationHistory) -> bool {
    application.has_role(Role::Executor)
        && application.with_role(Role::Executor).all(|executor| executor.limit_source == Some(LimitSource::None))
}

fn ran_limited(application: &ApplicationHistory) -> bool {
    let mut sources = application.with_role(Role::Executor).filter_map(|executor| executor.limit_source);
    sources.any(|source| source != LimitSource::None)
}

fn length(application: &ApplicationHistory) -> RunLength {
    RunLength {
        with_driver_seconds: covered_seconds(&application.parts).filter(|_| application.has_role(Role::Driver)),
        executors_only_seconds: covered_seconds(application.with_role(Role::Executor)),
        executor_cpu_seconds: known_sum(application.with_role(Role::Executor).map(|part| part.usage_seconds)),
    }
}

/// A client-mode driver may run where no agent sees it. Unless every run's driver was seen, only executors are compared.
fn measure(limited: &RunLength, lost_seconds: f64, unbounded: &[RunLength]) -> Option<MeasuredSlowdown> {
    let all_have_drivers = unbounded.iter().chain([limited]).all(|run| run.with_driver_seconds.is_some());
    let seconds_of =
        |run: &RunLength| if all_have_drivers { run.with_driver_seconds } else { run.executors_only_seconds };
    let least_seconds = LEAST_TIME_SHARE * (seconds_of(limited)? - lost_seconds);
    let did_the_work = |run: &&RunLength| {
        run.executor_cpu_seconds
            .zip(limited.executor_cpu_seconds)
            .is_none_or(|(used, needed)| used >= LEAST_WORK_SHARE * needed)
    };
    let lengths = unbounded.iter().filter(did_the_work).filter_map(seconds_of);
    let baseline: Vec<f64> = lengths.filter(|seconds| *seconds >= least_seconds).collect();
    let unbounded_runs = baseline.len();
    let unbounded_seconds = median(baseline)?;
    Some(MeasuredSlowdown {
        slowdown: ratio(seconds_of(limited)?, unbounded_seconds)?,
        unbounded_seconds,
        unbounded_runs,
    })
}
