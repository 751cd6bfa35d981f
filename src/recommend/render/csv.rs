//! A row for each job.

use std::collections::BTreeSet;

use crate::advice::SettingsChange;
use crate::model::Role;
use crate::output::csv::{number, text, write};
use crate::recommend::job::{Forecast, Job};
use crate::recommend::summary::Recommendations;

/// A column's name, and how to get its cell.
type Column<T> = (&'static str, fn(&T) -> String);

const JOB_COLUMNS: &[Column<Job>] = &[
    ("name", |job| text(&job.names.name)),
    ("cluster", |job| text(&job.names.cluster)),
    ("namespace", |job| text(&job.names.namespace)),
    ("status", |job| text(job.status.as_str())),
    ("runs", |job| job.runs.to_string()),
    ("run_seconds", |job| number(job.run_seconds)),
    ("slowdown", |job| number(job.slowdown)),
    ("seconds_saved_per_run", |job| number(job.seconds_saved_per_run)),
    ("measured_seconds_saved_per_run", |job| {
        number(job.measured.as_ref().and_then(|change| change.seconds_saved_per_run))
    }),
    ("requested_core_hours", |job| number(job.core_hours.requested_core_hours)),
    ("used_core_hours", |job| number(job.core_hours.used_core_hours)),
    ("core_hours_change", |job| number(job.core_hours.core_hours_change)),
    ("requested_core_hours_per_30_days", |job| number(job.per_30_days.requested_core_hours)),
    ("used_core_hours_per_30_days", |job| number(job.per_30_days.used_core_hours)),
    ("core_hours_change_per_30_days", |job| number(job.per_30_days.core_hours_change)),
    ("cost_change", |job| number(job.cost.and_then(|cost| cost.change))),
    ("cost_change_per_30_days", |job| number(job.cost_per_30_days.and_then(|cost| cost.change))),
    ("notes", |job| text(&job.notes.join(" "))),
];

/// These come after the roles' columns, so that those keep their places.
const LATER_COLUMNS: &[Column<Job>] = &[
    ("saving_is_upper_bound", |job| job.saving_is_upper_bound.to_string()),
    ("cause", |job| text(job.cause.as_str())),
    ("reason", |job| text(&job.reason)),
    ("selector", |job| text(&job.names.selector)),
    ("slowdown_is_upper_bound", |job| job.slowdown_is_upper_bound.to_string()),
    ("measured_seconds_saved", |job| number(job.measured.as_ref().and_then(|change| change.by_fixes.seconds_saved))),
    ("measured_core_hours_saved", |job| {
        number(job.measured.as_ref().and_then(|change| change.by_fixes.core_hours_saved))
    }),
];

const FORECAST_COLUMNS: &[Column<Forecast>] = &[
    ("outlook", |forecast| text(forecast.outlook.as_str())),
    ("executor_cores", |forecast| number(forecast.executor_cores)),
    ("forecast_limit_cores", |forecast| number(forecast.limit_cores)),
    ("slowdown_low", |forecast| number(forecast.slowdown.map(|range| range.low))),
    ("slowdown_high", |forecast| number(forecast.slowdown.map(|range| range.high))),
    ("forecast_run_seconds", |forecast| number(forecast.run_seconds)),
    ("queue", |forecast| text(forecast.queue.as_deref().unwrap_or_default())),
    ("not_carried_over", |forecast| {
        text(&Vec::from_iter(forecast.not_carried_over.iter().map(|each| each.setting)).join(" "))
    }),
];

/// An empty cell is unknown, so no limit is `none`.
const ROLE_COLUMNS: &[Column<SettingsChange>] = &[
    ("request_cores", |change| number(change.request_cores.current)),
    ("proposed_request_cores", |change| number(change.request_cores.proposed)),
    ("limit_cores", |change| limit(change.limit_cores.current)),
    ("proposed_limit_cores", |change| limit(change.limit_cores.proposed)),
];
const ROLES: [Role; 2] = [Role::Executor, Role::Driver];

fn limit(cores: Option<f64>) -> String {
    cores.map_or("none".to_owned(), |cores| number(Some(cores)))
}

pub fn rows(result: &Recommendations) -> String {
    let pod_labels: BTreeSet<_> = result.jobs.iter().flat_map(|job| job.names.pod_labels.keys()).collect();
    let mut header: Vec<_> = JOB_COLUMNS.iter().map(|(name, _)| text(name)).collect();
    for role in ROLES {
        header.extend(ROLE_COLUMNS.iter().map(|(name, _)| format!("{}_{name}", role.as_str())));
    }
    header.extend(FORECAST_COLUMNS.iter().filter(|_| result.logs.is_some()).map(|(name, _)| text(name)));
    header.extend(LATER_COLUMNS.iter().map(|(name, _)| text(name)));
    header.extend(pod_labels.iter().map(|name| text(name)));
    let row = |job: &Job| {
        let mut cells: Vec<_> = JOB_COLUMNS.iter().map(|(_, cell_of)| cell_of(job)).collect();
        for change in ROLES.map(|role| job.role(role)) {
            cells.extend(
                ROLE_COLUMNS
                    .iter()
                    .map(|(_, cell_of)| change.map(|change| cell_of(&change.settings)).unwrap_or_default()),
            );
        }
        cells.extend(FORECAST_COLUMNS.iter().filter_map(|(_, cell_of)| job.forecast.as_ref().map(cell_of)));
        cells.extend(LATER_COLUMNS.iter().map(|(_, cell_of)| cell_of(job)));
        cells.extend(pod_labels.iter().map(|name| text(job.names.pod_labels.get(*name).map_or("", String::as_str))));
        cells
    };
    write(header, result.jobs.iter().map(row))
}
