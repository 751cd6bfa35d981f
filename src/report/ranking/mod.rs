//! Applications ranked by the wall time that they lost, from the agent's figures.

mod advice;
mod baseline;
mod wall;

pub use advice::Advice;
pub use baseline::Measured;
use serde::Serialize;
use wall::Wall;

use super::history::{Application, History, Observation, Window};
use crate::math::{known_max, known_sum, ratio};
use crate::model::{LIMIT_FACTORS, LimitSource, Manager, Role, label_enum};

/// A cause counts from this share of the run, and this many seconds.
const NOTABLE_SHARE: f64 = 0.05;
const NOTABLE_SECONDS: f64 = 1.0;
/// Every pod takes a few seconds to start, which is no finding.
const NOTABLE_WAIT_SECONDS: f64 = 30.0;
/// A container with no end time that has not been scraped for this long has lost its agent.
const SILENCE_SECONDS: f64 = 150.0;
/// Scrapes and the window's edges do not line up exactly.
const SLACK_SECONDS: f64 = 15.0;

label_enum!(Verdict {
    Limit = "limit",
    Neighbours = "neighbours",
    Waiting = "waiting",
    Neither = "neither",
    Unknown = "unknown",
});

label_enum!(State {
    Running = "running",
    Finished = "finished",
    /// Seen in part: it began before the window or the agent did, or its agent went away.
    Partial = "partial",
    /// Only `cluster` saw it.
    Unobserved = "unobserved",
});

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WallSource {
    RecordingRules,
    ContainerTotals,
}

#[derive(Debug, Serialize)]
pub struct Ranking {
    pub start_time_seconds: f64,
    pub end_time_seconds: f64,
    pub applications: Vec<Finding>,
    pub warnings: Vec<String>,
}

/// Seconds are the application's wall time unless their name says otherwise.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub application_name: String,
    pub application_id: String,
    pub namespace: String,
    pub manager: Option<Manager>,
    pub state: State,
    pub verdict: Verdict,
    pub duration_seconds: Option<f64>,
    pub lost_seconds: Option<f64>,
    pub limit_delay_seconds: Option<f64>,
    pub contention_delay_seconds: Option<f64>,
    pub waiting_seconds: Option<f64>,
    pub pending_reason: Option<String>,
    pub limit_delay_executor_seconds: Option<f64>,
    pub limit_delay_driver_seconds: Option<f64>,
    pub capped_delay_seconds: Option<f64>,
    pub wall_time_source: WallSource,
    pub estimated_slowdown: Option<f64>,
    pub measured: Option<Measured>,
    /// The role that lost more to its limit. The fields from here to `whatif` describe it.
    pub role: Role,
    pub limit_source: Option<LimitSource>,
    pub limit_cores: Option<f64>,
    pub request_cores: Option<f64>,
    pub executor_cores: Option<f64>,
    pub usage_cores: Option<f64>,
    pub jit_and_gc_share: Option<f64>,
    pub whatif: Vec<WhatIf>,
    pub advice: Option<Advice>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct WhatIf {
    pub limit_factor: f64,
    pub saving_seconds: f64,
}

/// Worst first.
pub fn rank(history: History, window: Window) -> Ranking {
    let mut findings: Vec<Finding> = history.applications.iter().map(|each| examine(each, window)).collect();
    baseline::compare(&history.applications, &mut findings);
    findings.sort_by(|a, b| b.lost_seconds.unwrap_or(-1.0).total_cmp(&a.lost_seconds.unwrap_or(-1.0)));
    let mut warnings = history.warnings;
    let blind = history.applications.iter().filter(|each| each.observations.iter().any(|it| it.delays.limit.is_none()));
    if let count @ 1.. = blind.count() {
        warnings.push(format!(
            "Applications with a container that has no limit delay in Prometheus: {count}. Check the agent's log, and \
             that no relabelling drops throttlescope_limit_delay_seconds_total."
        ));
    }
    Ranking { start_time_seconds: window.start(), end_time_seconds: window.end, applications: findings, warnings }
}

fn examine(application: &Application, window: Window) -> Finding {
    let wall = Wall::of(application);
    let (duration, limit) = (wall.seconds, wall.delays.limit);
    let waiting = waiting_seconds(application, &wall);
    let role = wall.role_that_lost_most(|delays| delays.limit);
    let of_role = || with_role(application, role);
    let worst = worst(application, role, |each| each.delays.limit);
    let threads = known_sum(of_role().map(|each| each.thread_cpu_seconds));
    let whatif = LIMIT_FACTORS.into_iter().enumerate().filter_map(|(index, limit_factor)| {
        let remaining = wall.due_to(role, &|delays| delays.whatif[index])?;
        Some(WhatIf { limit_factor, saving_seconds: (wall.due_to(role, &|delays| delays.limit)? - remaining).max(0.0) })
    });
    let mut finding = Finding {
        application_name: application.name.clone(),
        application_id: application.id.clone(),
        namespace: application.namespace.clone(),
        manager: application.manager,
        state: state(&application.observations, window),
        verdict: verdict(&wall, waiting),
        duration_seconds: duration,
        lost_seconds: known_sum([limit, wall.delays.contention, waiting]),
        limit_delay_seconds: limit,
        contention_delay_seconds: wall.delays.contention,
        waiting_seconds: waiting,
        pending_reason: application.waiting.as_ref().and_then(|waiting| waiting.reason.clone()),
        limit_delay_executor_seconds: known_sum(with_role(application, Role::Executor).map(|each| each.delays.limit)),
        limit_delay_driver_seconds: known_sum(with_role(application, Role::Driver).map(|each| each.delays.limit)),
        capped_delay_seconds: wall.delays.capped,
        wall_time_source: wall.source,
        estimated_slowdown: duration.zip(limit).and_then(|(duration, limit)| ratio(duration, duration - limit)),
        measured: None,
        role,
        limit_source: worst.and_then(|worst| worst.limit_source),
        limit_cores: worst.and_then(|worst| worst.limit_cores),
        request_cores: worst.and_then(|worst| worst.request_cores),
        executor_cores: worst.and_then(|worst| worst.executor_cores),
        usage_cores: worst.and_then(|worst| worst.usage_cores),
        jit_and_gc_share: known_sum(of_role().map(|each| each.jit_and_gc_cpu_seconds))
            .zip(threads)
            .and_then(|(part, whole)| ratio(part, whole)),
        whatif: whatif.collect(),
        advice: None,
    };
    finding.advice = advice::advise(application, &wall, &finding);
    finding
}

fn with_role(application: &Application, role: Role) -> impl Iterator<Item = &Observation> {
    application.observations.iter().filter(move |each| each.role == role)
}

fn worst(application: &Application, role: Role, delay: fn(&Observation) -> Option<f64>) -> Option<&Observation> {
    with_role(application, role).max_by(|a, b| delay(a).unwrap_or(-1.0).total_cmp(&delay(b).unwrap_or(-1.0)))
}

/// Executors wait side by side, so their summed wait is spread over as many as the application had at once.
fn waiting_seconds(application: &Application, wall: &Wall) -> Option<f64> {
    let waiting = application.waiting.as_ref()?;
    let executors = known_max([waiting.executors, Some(wall.most_executors as f64)])?;
    Some((waiting.scheduling_seconds + waiting.starting_seconds) / executors.max(1.0))
}

fn verdict(wall: &Wall, waiting: Option<f64>) -> Verdict {
    let least = NOTABLE_SECONDS.max(NOTABLE_SHARE * wall.seconds.unwrap_or(0.0));
    let causes = [
        (Verdict::Waiting, waiting.filter(|&seconds| seconds >= NOTABLE_WAIT_SECONDS)),
        (Verdict::Neighbours, wall.delays.contention),
        (Verdict::Limit, wall.delays.limit),
    ];
    let notable = causes.into_iter().filter_map(|(cause, seconds)| Some((cause, seconds.filter(|&s| s >= least)?)));
    match notable.max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((cause, _)) => cause,
        None if wall.delays.limit.is_some() => Verdict::Neither,
        None => Verdict::Unknown,
    }
}

fn state(observations: &[Observation], window: Window) -> State {
    let whole = |each: &Observation| {
        each.ended && each.started.is_some_and(|start| each.until - each.seconds < start + SLACK_SECONDS)
    };
    if observations.is_empty() {
        State::Unobserved
    } else if observations.iter().any(|each| !each.ended && each.until > window.end - SILENCE_SECONDS) {
        State::Running
    } else if observations.iter().all(whole) {
        State::Finished
    } else {
        State::Partial
    }
}

#[cfg(test)]
pub mod tests;
