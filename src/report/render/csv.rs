//! `report`'s rows for a spreadsheet.

use super::ranking::pod_label_names;
use crate::output::csv::{number, text, write};
use crate::report::listing::{RunListing, RunSummary};
use crate::report::ranking::{ApplicationFinding, Ranking};
use crate::report::runs::{RUN_NAMES, RunComparison, StageRow, TimePart, WorkTotals};

/// A column's name, and how to get its cell.
type RankingColumn = (&'static str, fn(&ApplicationFinding) -> String);

const COLUMNS: &[RankingColumn] = &[
    ("application_name", |finding| text(&finding.application_name)),
    ("application_id", |finding| text(&finding.application_id)),
    ("namespace", |finding| text(&finding.namespace)),
    ("manager", |finding| text(finding.manager.map_or("", |manager| manager.as_str()))),
    ("state", |finding| text(finding.state.as_str())),
    ("verdict", |finding| text(finding.verdict.as_str())),
    ("duration_seconds", |finding| number(finding.duration_seconds)),
    ("lost_seconds", |finding| number(finding.lost_seconds)),
    ("limit_delay_seconds", |finding| number(finding.limit_delay_seconds)),
    ("contention_delay_seconds", |finding| number(finding.contention_delay_seconds)),
    ("waiting_seconds", |finding| number(finding.waiting_seconds)),
    ("capped_delay_seconds", |finding| number(finding.capped_delay_seconds)),
    ("estimated_slowdown", |finding| number(finding.estimated_slowdown)),
    ("measured_slowdown", |finding| number(finding.measured.map(|measured| measured.slowdown))),
    ("role", |finding| text(finding.role.as_str())),
    ("limit_source", |finding| text(finding.limit_source.map_or("", |source| source.as_str()))),
    ("limit_cores", |finding| number(finding.limit_cores)),
    ("setting", |finding| text(finding.advice.as_ref().and_then(|advice| advice.setting.as_deref()).unwrap_or(""))),
    ("value", |finding| text(finding.advice.as_ref().and_then(|advice| advice.value.as_deref()).unwrap_or(""))),
    ("saving_seconds", |finding| number(finding.advice.as_ref().and_then(|advice| advice.saving_seconds))),
    ("explanation", |finding| text(finding.advice.as_ref().map_or("", |advice| &advice.explanation))),
    ("application_run", |finding| text(&finding.application_run)),
    ("job_name", |finding| text(&finding.job_name)),
    ("cluster", |finding| text(&finding.cluster)),
    ("start_time_seconds", |finding| number(finding.start_time_seconds)),
    ("driver_seen", |finding| finding.driver_seen.to_string()),
    ("saving_is_upper_bound", |finding| {
        finding.advice.as_ref().map(|advice| advice.saving_is_upper_bound.to_string()).unwrap_or_default()
    }),
    ("limit_delay_is_upper_bound", |finding| finding.limit_delay_is_upper_bound.to_string()),
];

/// A row for each application. Each exported pod label has a column after the fixed ones.
pub fn ranking(ranking: &Ranking) -> String {
    let pod_labels = pod_label_names(ranking.applications.iter());
    let header = COLUMNS.iter().map(|(name, _)| name).chain(&pod_labels).map(|name| text(name)).collect();
    let row = |finding: &ApplicationFinding| {
        let labels = pod_labels.iter().map(|name| text(finding.pod_labels.get(*name).map_or("", String::as_str)));
        COLUMNS.iter().map(|(_, cell_of)| cell_of(finding)).chain(labels).collect()
    };
    write(header, ranking.applications.iter().map(row))
}

/// A row for each run, with no stage, and then one for each of their stages.
pub fn runs(comparison: &RunComparison) -> String {
    let names = ["run", "stage", "name", "tasks", "duration_seconds", "first_task_seconds", "later_task_seconds"];
    let mut header = names.map(text).to_vec();
    header.extend(TimePart::ALL.iter().map(|part| format!("{}_seconds", part.as_str())));
    header.extend(["limit_delay_seconds", "query", "operators"].map(text));
    let of_runs = RUN_NAMES.into_iter().zip(&comparison.runs).map(|(run_name, run)| {
        let mut row = work_row(run_name, None, &run.application_name, run.duration_seconds, &run.work);
        row.extend([number(run.total_time().limit_delay_seconds), String::new(), String::new()]);
        row
    });
    let of_stages = comparison.stages.iter().flat_map(StageRow::present).map(|(run, stage)| {
        let mut row = work_row(RUN_NAMES[run], Some(stage.id), stage.name(), stage.time.seconds, &stage.work());
        let query = &comparison.runs[run].queries[stage.query()];
        row.extend([number(stage.time.limit_delay_seconds), text(&query.description), text(stage.operators())]);
        row
    });
    write(header, of_runs.chain(of_stages))
}

/// A row for each run of many.
pub fn listing(listing: &RunListing) -> String {
    type ListingColumn = (&'static str, fn(&RunSummary) -> String);
    let columns: [ListingColumn; 11] = [
        ("application_name", |run| text(&run.application_name)),
        ("application_id", |run| text(run.application_id.as_deref().unwrap_or_default())),
        ("path", |run| text(&run.path)),
        ("start_time_seconds", |run| number(Some(run.start_time_seconds))),
        ("finished", |run| run.finished.to_string()),
        ("duration_seconds", |run| number(Some(run.duration_seconds))),
        ("limit_delay_seconds", |run| number(run.limit_delay_seconds())),
        ("limit_delay_is_upper_bound", |run| run.limit_delay_is_upper_bound().to_string()),
        ("verdict", |run| text(run.verdict.cause.as_str())),
        ("longest_query", |run| text(run.longest_query.as_ref().map_or("", |query| &query.description))),
        ("longest_query_seconds", |run| number(run.longest_query.as_ref().map(|query| query.time.seconds))),
    ];
    let row = |run: &RunSummary| columns.iter().map(|(_, cell_of)| cell_of(run)).collect();
    write(columns.iter().map(|(name, _)| text(name)).collect(), listing.logs.iter().map(row))
}

fn work_row(
    run_name: &str,
    stage_id: Option<i64>,
    name: &str,
    duration_seconds: f64,
    work: &WorkTotals,
) -> Vec<String> {
    let stage_id = stage_id.map(|id| id.to_string()).unwrap_or_default();
    let mut row = vec![text(run_name), stage_id, text(name), work.tasks.to_string()];
    row.extend([Some(duration_seconds), work.first_task_seconds, work.later_task_seconds].map(number));
    row.extend(TimePart::ALL.iter().map(|part| number(work.wall_seconds.get(part).copied())));
    row
}
