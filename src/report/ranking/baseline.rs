//! The measured slowdown of a job that also ran unbounded.

use std::collections::HashMap;

use serde::Serialize;

use crate::advice::{Work, did_similar_work};
use crate::history::{ApplicationHistory, QueryWindow, covered_seconds, observed_state};
use crate::math::{known_sum, median, ratio};
use crate::model::{LimitSource, ObservedState, Role};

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

/// One for each application. Only limited runs that were seen whole have one.
pub fn measured_slowdowns(applications: &[ApplicationHistory], window: QueryWindow) -> Vec<Option<MeasuredSlowdown>> {
    let is_whole = |each: &ApplicationHistory| observed_state(&each.parts, window) == ObservedState::Finished;
    let mut unbounded_runs = HashMap::<_, Vec<RunLength>>::new();
    for each in applications.iter().filter(|each| is_whole(each) && ran_unbounded(each)) {
        unbounded_runs.entry((&each.job.name, place(each))).or_default().push(length(each));
    }
    let measured = |each: &ApplicationHistory| {
        let runs_in = |place| unbounded_runs.get(&(&each.job.name, place));
        let is_comparable = is_whole(each) && ran_limited(each) && !each.job.may_be_shared;
        measure(&length(each), runs_in(place(each)).or(runs_in(None)).filter(|_| is_comparable)?)
    };
    applications.iter().map(measured).collect()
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
fn measure(limited: &RunLength, unbounded: &[RunLength]) -> Option<MeasuredSlowdown> {
    let all_have_drivers = unbounded.iter().chain([limited]).all(|run| run.with_driver_seconds.is_some());
    let seconds_of =
        |run: &RunLength| if all_have_drivers { run.with_driver_seconds } else { run.executors_only_seconds };
    // A run that was killed, or had other input, says nothing of the limit.
    let did_the_same = |run: &&RunLength| {
        let both = run.executor_cpu_seconds.zip(limited.executor_cpu_seconds);
        both.is_none_or(|(a, b)| did_similar_work(Work::CpuTime, a, b))
    };
    let baseline: Vec<f64> = unbounded.iter().filter(did_the_same).filter_map(seconds_of).collect();
    let unbounded_runs = baseline.len();
    let unbounded_seconds = median(baseline)?;
    Some(MeasuredSlowdown {
        slowdown: ratio(seconds_of(limited)?, unbounded_seconds)?,
        unbounded_seconds,
        unbounded_runs,
    })
}
