//! Applications ranked by the wall time that they lost, from the agent's figures.

mod baseline;
mod evidence;
mod finding;
mod verdict;

pub use finding::ApplicationFinding;
use serde::Serialize;

use crate::history::{ApplicationHistory, FleetHistory, QueryWindow, RunPartHistory};

#[derive(Debug, Serialize)]
pub struct Ranking {
    pub start_time_seconds: f64,
    pub end_time_seconds: f64,
    pub applications: Vec<ApplicationFinding>,
    pub warnings: Vec<String>,
}

/// Puts the worst first, and those whose loss is unknown last. Runs whose index `is_selected` refuses serve only as
/// baselines.
pub fn rank(history: FleetHistory, window: QueryWindow, is_selected: impl Fn(usize) -> bool) -> Ranking {
    let FleetHistory { applications, mut warnings } = history;
    let mut findings: Vec<_> =
        applications.iter().map(|application| finding::describe_run(application, window)).collect();
    baseline::add_measured_slowdowns(&applications, &mut findings);
    let selected = findings.into_iter().enumerate().filter(|(index, _)| is_selected(*index));
    let mut findings: Vec<_> = selected.map(|(_, finding)| finding).collect();
    let lost_seconds = |finding: &ApplicationFinding| finding.lost_seconds.unwrap_or(f64::NEG_INFINITY);
    findings.sort_by(|a, b| lost_seconds(b).total_cmp(&lost_seconds(a)));

    let without_estimate = applications.iter().filter(|application| lacks_an_estimate(application)).count();
    if without_estimate > 0 {
        warnings.push(format!(
            "Applications with a node that has no limit delay in Prometheus: {without_estimate}. Check the \
             agent's log, and that no relabelling drops throttlescope_run_delay_seconds_total."
        ));
    }
    Ranking {
        start_time_seconds: window.start_unix_seconds(),
        end_time_seconds: window.end_unix_seconds,
        applications: findings,
        warnings,
    }
}

fn lacks_an_estimate(application: &ApplicationHistory) -> bool {
    let is_unknown =
        |part: &RunPartHistory| part.limit_delay_seconds.and(application.loss.due_to(part.role).limit).is_none();
    application.parts.iter().any(is_unknown)
}

#[cfg(test)]
pub mod tests;
