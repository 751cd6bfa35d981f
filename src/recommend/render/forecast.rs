//! The page for people when the jobs were read from event logs.

use std::collections::BTreeMap;

use super::document::{fitted_table, groups, headline_figures, notes, totals};
use crate::advice::Outlook;
use crate::math::known_min;
use crate::output::document::{Block, Chart, Colour, Document, MAX_BARS, Note, StackedBar};
use crate::output::figure::{UNKNOWN, core_hours, cores_as_set, counted, duration, period, slowdown};
use crate::recommend::job::{Forecast, Job};
use crate::recommend::summary::{LogsRead, Recommendations};
use crate::spark::yarn_settings::YarnSetting;

const JOB_HEADER: [&str; 11] =
    ["Job", "Runs", "Takes", "Under", "Slowdown", "Range", "Outlook", "Request", "Limit", "Asked", "Used"];
const COLUMNS_IN_WORDS: &str = "Under is the executor limit, in cores, that the slowdown is forecast for. Request and Limit \
    are the cores to start with instead, and Would save is what they avoid. No limit at all is closer to YARN, where the \
    namespace allows that. Asked and Used are the executors' core-hours.";

/// With `columns`, names are shortened so that each table fits in that many.
pub fn document(result: &Recommendations, logs: &LogsRead, columns: Option<usize>) -> Document {
    let jobs: Vec<_> = result.jobs.iter().filter_map(|job| Some((job, job.forecast.as_ref()?))).collect();
    let starts = result.jobs.iter().map(|job| job.history.first().map(|run| run.start_time_seconds));
    let title = format!(
        "Forecast from {}, from {}",
        counted(logs.logs_read, "event log"),
        period(known_min(starts).unwrap_or(result.start_time_seconds), result.end_time_seconds)
    );
    let slowed = (logs.jobs_by_outlook.get(&Outlook::Slower).copied().unwrap_or(0), "jobs would be slowed");
    let mut blocks = vec![Block::Lead(lead(&logs.jobs_by_outlook)), headline_figures(result, slowed), chart(&jobs)];
    blocks.extend(totals(result));
    if let Some(label) = &result.group_by {
        blocks.extend([Block::Heading("Groups"), groups(result, label, columns)]);
    }
    let rows = jobs.iter().map(|(job, forecast)| row(job, forecast)).collect();
    blocks.extend([Block::Heading("Jobs"), Block::Paragraph(COLUMNS_IN_WORDS.to_owned())]);
    blocks.push(fitted_table(&JOB_HEADER, rows, columns));
    blocks.extend(notes(&result.jobs));
    blocks.extend(Block::notes_section("Settings that will not carry over", not_carried_over(&jobs)));
    blocks.extend(Block::section("Skipped", logs.skipped_logs.list()));
    blocks.extend(Block::section("This report may be incomplete", result.warnings.clone()));
    Document { title, blocks }
}

fn chart(jobs: &[(&Job, &Forecast)]) -> Block {
    let bar = |(job, forecast): &(&Job, &Forecast)| {
        let (seconds, range) = job.run_seconds.zip(forecast.slowdown)?;
        let parts = [1.0, range.likely - 1.0, range.high - range.likely].map(|share| Some(share * seconds));
        let label = format!("{}, limit {}", job.names.name, cores_as_set(forecast.limit_cores));
        let figure =
            format!("{} → {}, {}", duration(seconds), duration(forecast.run_seconds), likely_slowdown(forecast));
        Some(StackedBar { label, seconds: parts.to_vec(), figure: Some(figure) })
    };
    let mut bars: Vec<_> = jobs.iter().filter_map(bar).collect();
    let added_seconds = |bar: &StackedBar| bar.seconds[1].unwrap_or(0.0);
    bars.sort_by(|a, b| added_seconds(b).total_cmp(&added_seconds(a)));
    bars.truncate(MAX_BARS);
    let series = vec![
        ("Takes now", Colour::RunTime),
        ("Likely to be lost to the limit", Colour::Limit),
        ("At worst", Colour::LimitAtWorst),
    ];
    Block::Chart(Chart { title: "One run of each job, largest likely loss first", series, bars })
}

fn likely_slowdown(forecast: &Forecast) -> String {
    let bound = if forecast.slowdown_is_lower_bound && forecast.slowdown.is_some() { "≥" } else { "" };
    format!("{bound}{}", slowdown(forecast.slowdown.map(|range| range.likely)))
}

fn lead(jobs_by_outlook: &BTreeMap<Outlook, usize>) -> String {
    let count = |outlook| jobs_by_outlook.get(&outlook).copied().unwrap_or(0);
    let mut lead = format!(
        "A limit would slow {} of {}, and is safe for {}.",
        count(Outlook::Slower),
        counted(jobs_by_outlook.values().sum(), "job"),
        count(Outlook::Safe)
    );
    if count(Outlook::Unsure) > 0 {
        lead += &format!(" For {}, only the agent can tell.", count(Outlook::Unsure));
    }
    if count(Outlook::Unknown) > 0 {
        lead += &format!(" For {}, there is no run to go by.", count(Outlook::Unknown));
    }
    lead
}

fn row(job: &Job, forecast: &Forecast) -> Vec<String> {
    let settings = job.executor.map(|role| role.settings);
    vec![
        job.names.name.clone(),
        job.runs.to_string(),
        duration(job.run_seconds),
        cores_as_set(forecast.limit_cores),
        likely_slowdown(forecast),
        forecast.slowdown.map_or(UNKNOWN.to_owned(), |range| format!("{:.2}-{:.2}", range.low, range.high)),
        forecast.outlook.as_str().to_owned(),
        cores_as_set(settings.and_then(|each| each.request_cores.proposed)),
        cores_as_set(settings.and_then(|each| each.limit_cores.proposed)),
        core_hours(job.core_hours.requested_core_hours),
        core_hours(job.core_hours.used_core_hours),
    ]
}

/// Most of these come from the cluster's defaults, so each is told once and not for every job.
fn not_carried_over(jobs: &[(&Job, &Forecast)]) -> Vec<Note> {
    let mut names_by_setting = BTreeMap::<&YarnSetting, Vec<String>>::new();
    for (job, forecast) in jobs {
        for setting in &forecast.not_carried_over {
            names_by_setting.entry(setting).or_default().push(job.names.full_name());
        }
    }
    let note =
        |(each, subjects): (&YarnSetting, _)| Note { subjects, text: format!("{}. {}", each.setting, each.instead) };
    names_by_setting.into_iter().map(note).collect()
}
