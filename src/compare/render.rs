//! The results of `compare`, `demo` and `replay`.

use super::comparison::Comparison;
use crate::estimate::slowdown;
use crate::model::{Container, Snapshot};
use crate::output::figure::{self, at_most, cores, duration, or_unknown, percent};
use crate::output::table;

pub fn comparison(comparison: &Comparison) -> String {
    let header = [
        "CPU LIMIT",
        "TIME",
        "SPREAD",
        "MEASURED",
        "ESTIMATED",
        "ERROR",
        "LOST TO LIMIT",
        "TO NEIGHBOURS",
        "PERIODS THROTTLED",
        "NEEDS",
    ];
    let unbounded =
        vec!["none".to_owned(), duration(comparison.unbounded_seconds), percent(comparison.unbounded_spread)];
    let limited = comparison.limits.iter().map(|at| {
        vec![
            at.limit_cores.to_string(),
            duration(at.seconds),
            percent(at.spread),
            figure::slowdown(at.measured_slowdown),
            at_most(at.limit_delay_is_upper_bound, figure::slowdown(at.estimated_slowdown)),
            or_unknown(at.error, |error| format!("{:+.1}%", error * 100.0)),
            at_most(at.limit_delay_is_upper_bound, duration(at.limit_delay_seconds)),
            duration(at.contention_delay_seconds),
            percent(at.throttled_period_ratio),
            cores(at.recommended_limit_cores),
        ]
    });
    let mut text = table(&header, std::iter::once(unbounded).chain(limited))
        + "\nMEASURED is the slowdown against the unbounded runs. ESTIMATED comes from the limited runs alone.\n";
    if !comparison.warnings.is_empty() {
        text += &format!("\n{}\nMeasure again on a quieter machine.\n", comparison.warnings.join("\n"));
    }
    text
}

/// Each container's totals, oldest first.
pub fn totals(snapshot: &Snapshot) -> String {
    let header = [
        "APPLICATION",
        "EXECUTOR",
        "LIMIT FROM",
        "OBSERVED",
        "SLOWDOWN",
        "LOST TO LIMIT",
        "TO NEIGHBOURS",
        "PERIODS THROTTLED",
        "NEEDS",
    ];
    let mut containers: Vec<_> = snapshot.containers.iter().collect();
    containers.sort_by(|a, b| a.start_time_seconds.unwrap_or(0.0).total_cmp(&b.start_time_seconds.unwrap_or(0.0)));
    let row = |Container { workload, limit_source, estimates, counters, .. }: &Container| {
        let ratio = estimates.limit_delay_seconds.and_then(|delay| slowdown(estimates.observed_seconds, delay));
        vec![
            workload.application_name.clone(),
            workload.executor_id.clone(),
            limit_source.as_str().to_owned(),
            duration(estimates.observed_seconds),
            at_most(estimates.limit_delay_is_upper_bound, figure::slowdown(ratio)),
            at_most(estimates.limit_delay_is_upper_bound, duration(estimates.limit_delay_seconds)),
            duration(estimates.contention_delay_seconds),
            percent(counters.throttled_period_ratio()),
            cores(estimates.recommended_limit_cores),
        ]
    };
    table(&header, containers.into_iter().map(row))
}
