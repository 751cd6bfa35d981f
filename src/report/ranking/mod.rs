//! Applications ranked by the wall time that they lost, from the agent's figures.

mod baseline;
mod finding;

use std::collections::BTreeMap;

pub use finding::ApplicationFinding;
use serde::Serialize;

use crate::advice::Cause;
use crate::history::{FleetHistory, QueryWindow};
use crate::math::known_sum;

#[derive(Debug, Serialize)]
pub struct Ranking {
    pub start_time_seconds: f64,
    pub end_time_seconds: f64,
    pub totals: RankingTotals,
    pub applications: Vec<ApplicationFinding>,
    /// Each says that data is missing.
    pub warnings: Vec<String>,
}

/// Of all the runs, also those that `--top` leaves out.
#[derive(Debug, Serialize)]
pub struct RankingTotals {
    pub runs: usize,
    pub runs_that_lose: usize,
    pub duration_seconds: Option<f64>,
    pub limit_delay_seconds: Option<f64>,
    pub limit_delay_is_upper_bound: bool,
    pub contention_delay_seconds: Option<f64>,
    pub waiting_seconds: Option<f64>,
}

/// Puts the worst first, and those whose loss is unknown last.
pub fn rank(history: FleetHistory, window: QueryWindow, is_selected: impl Fn(usize) -> bool) -> Ranking {
    let (findings, warnings) = describe(history, window, is_selected);
    let mut applications = Vec::from_iter(findings.into_values());
    let lost_seconds = |finding: &ApplicationFinding| finding.lost_seconds.unwrap_or(f64::NEG_INFINITY);
    applications.sort_by(|a, b| lost_seconds(b).total_cmp(&lost_seconds(a)));
    Ranking {
        start_time_seconds: window.start_unix_seconds(),
        end_time_seconds: window.end_unix_seconds,
        totals: RankingTotals::sum(&applications),
        applications,
        warnings,
    }
}

/// The finding on each run by its index, and the warnings. Runs that `is_selected` refuses serve only as baselines.
pub fn describe(
    history: FleetHistory,
    window: QueryWindow,
    is_selected: impl Fn(usize) -> bool,
) -> (BTreeMap<usize, ApplicationFinding>, Vec<String>) {
    let FleetHistory { applications, mut warnings } = history;
    let measured = baseline::measured_slowdowns(&applications, window);
    let selected = || applications.iter().enumerate().filter(|(index, _)| is_selected(*index));
    let findings = selected().map(|(index, application)| {
        (index, ApplicationFinding { measured: measured[index], ..finding::describe_run(application, window) })
    });
    if let without_estimate @ 1.. = selected().filter(|(_, application)| application.lacks_an_estimate()).count() {
        warnings.push(format!(
            "Applications with a node that has no limit delay in Prometheus: {without_estimate}. Check the \
             agent's log, and that no relabelling drops throttlescope_run_delay_seconds_total."
        ));
    }
    (findings.collect(), warnings)
}

impl RankingTotals {
    fn sum(findings: &[ApplicationFinding]) -> Self {
        let sum = |figure: fn(&ApplicationFinding) -> Option<f64>| known_sum(findings.iter().map(figure));
        Self {
            runs: findings.len(),
            runs_that_lose: findings
                .iter()
                .filter(|each| !matches!(each.verdict, Cause::Neither | Cause::Unknown))
                .count(),
            duration_seconds: sum(|each| each.duration_seconds),
            limit_delay_seconds: sum(|each| each.limit_delay_seconds),
            limit_delay_is_upper_bound: findings.iter().any(|each| each.limit_delay_is_upper_bound),
            contention_delay_seconds: sum(|each| each.contention_delay_seconds),
            waiting_seconds: sum(|each| each.waiting_seconds),
        }
    }
}

#[cfg(test)]
pub mod tests;
