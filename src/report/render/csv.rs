//! RFC 4180 rows for a spreadsheet. Numbers are plain seconds and cores, and an unknown one is an empty cell.

use crate::output::printable;
use crate::report::ranking::{Finding, Ranking};
use crate::report::runs::{Comparison, Part, RUN_NAMES, Work};

type Column = (&'static str, fn(&Finding) -> String);

const COLUMNS: &[Column] = &[
    ("application_name", |it| text(&it.application_name)),
    ("application_id", |it| text(&it.application_id)),
    ("namespace", |it| text(&it.namespace)),
    ("manager", |it| text(it.manager.map_or("", |manager| manager.as_str()))),
    ("state", |it| text(it.state.as_str())),
    ("verdict", |it| text(it.verdict.as_str())),
    ("duration_seconds", |it| number(it.duration_seconds)),
    ("lost_seconds", |it| number(it.lost_seconds)),
    ("limit_delay_seconds", |it| number(it.limit_delay_seconds)),
    ("contention_delay_seconds", |it| number(it.contention_delay_seconds)),
    ("waiting_seconds", |it| number(it.waiting_seconds)),
    ("capped_delay_seconds", |it| number(it.capped_delay_seconds)),
    ("estimated_slowdown", |it| number(it.estimated_slowdown)),
    ("measured_slowdown", |it| number(it.measured.map(|measured| measured.slowdown))),
    ("role", |it| text(it.role.as_str())),
    ("limit_source", |it| text(it.limit_source.map_or("", |source| source.as_str()))),
    ("limit_cores", |it| number(it.limit_cores)),
    ("setting", |it| text(it.advice.as_ref().and_then(|advice| advice.setting.as_deref()).unwrap_or(""))),
    ("value", |it| text(it.advice.as_ref().and_then(|advice| advice.value.as_deref()).unwrap_or(""))),
    ("saving_seconds", |it| number(it.advice.as_ref().and_then(|advice| advice.saving_seconds))),
    ("explanation", |it| text(it.advice.as_ref().map_or("", |advice| &advice.explanation))),
];

/// A row for each application.
pub fn ranking(ranking: &Ranking) -> String {
    let rows = ranking.applications.iter().map(|finding| line(COLUMNS.iter().map(|(_, cell)| cell(finding))));
    [line(COLUMNS.iter().map(|(name, _)| text(name)))].into_iter().chain(rows).collect()
}

/// A row for each run, with no stage, and then one for each of their stages.
pub fn runs(comparison: &Comparison) -> String {
    let names = ["run", "stage", "name", "tasks", "duration_seconds", "first_task_seconds", "later_task_seconds"];
    let parts = Part::ALL.iter().map(|part| format!("{}_seconds", part.as_str()));
    let mut csv = line(names.into_iter().map(text).chain(parts));
    let mut add = |run: &str, stage: String, name: &str, seconds: f64, work: &Work| {
        let times = [Some(seconds), work.first_task_seconds, work.later_task_seconds];
        let times = times.into_iter().chain(Part::ALL.iter().map(|part| work.wall_seconds.get(part).copied()));
        csv += &line([text(run), stage, text(name), work.tasks.to_string()].into_iter().chain(times.map(number)));
    };
    for (run, name) in comparison.runs.iter().zip(RUN_NAMES) {
        add(name, String::new(), &run.application_name, run.duration_seconds, &run.work);
    }
    for (stage, run) in comparison.stages.iter().flat_map(|row| row.runs.iter().zip(RUN_NAMES)) {
        if let Some(stage) = stage {
            add(run, stage.id.to_string(), &stage.name, stage.duration_seconds, &stage.work);
        }
    }
    csv
}

fn line(cells: impl Iterator<Item = String>) -> String {
    cells.collect::<Vec<_>>().join(",") + "\r\n"
}

fn number(value: Option<f64>) -> String {
    value.map(|value| format!("{value:.3}")).unwrap_or_default()
}

/// A spreadsheet would run text that begins like a formula, so that gets an apostrophe first.
fn text(value: &str) -> String {
    let guard = if value.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    let value = format!("{guard}{}", printable(value));
    if value.contains([',', '"', ';']) { format!("\"{}\"", value.replace('"', "\"\"")) } else { value }
}
