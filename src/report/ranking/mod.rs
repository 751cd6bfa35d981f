//! Applications ranked by the wall time that they lost, from the agent's figures.

mod baseline;
mod finding;

pub use finding::ApplicationFinding;
use serde::Serialize;

use crate::history::{FleetHistory, QueryWindow};

#[derive(Debug, Serialize)]
pub struct Ranking {
    pub start_time_seconds: f64,
    pub end_time_seconds: f64,
    pub applications: Vec<ApplicationFinding>,
    /// Each says that data is missing.
    pub warnings: Vec<String>,
}

/// Puts the worst first, and those whose loss is unknown last. Runs whose index `is_selected` refuses serve only as
/// baselines.
pub fn rank(history: FleetHistory, window: QueryWindow, is_selected: impl Fn(usize) -> bool) -> Ranking {
    let FleetHistory { applications, mut warnings } = history;
    let with_measured = applications.iter().zip(baseline::measured_slowdowns(&applications, window)).enumerate();
    let selected: Vec<_> = with_measured.filter(|(index, _)| is_selected(*index)).map(|(_, each)| each).collect();
    let describe =
        |&(application, measured)| ApplicationFinding { measured, ..finding::describe_run(application, window) };
    let mut findings: Vec<_> = selected.iter().map(describe).collect();
    let lost_seconds = |finding: &ApplicationFinding| finding.lost_seconds.unwrap_or(f64::NEG_INFINITY);
    findings.sort_by(|a, b| lost_seconds(b).total_cmp(&lost_seconds(a)));

    let without_estimate = selected.iter().filter(|(application, _)| application.lacks_an_estimate()).count();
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

#[cfg(test)]
pub mod tests;
