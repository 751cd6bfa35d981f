//! The page for people when the jobs were read from event logs.

use std::collections::BTreeMap;

use super::document::{fitted_table, groups, notes, timeline, totals};
use crate::advice::Outlook;
use crate::math::known_min;
use crate::output::document::{Block, Document};
use crate::output::figure::{UNKNOWN, core_hours, cores_as_set, duration, moment, or_unknown, slowdown};
use crate::recommend::job::{Forecast, Job};
use crate::recommend::summary::{LogsRead, Recommendations};
use crate::spark::yarn_settings::YarnSetting;

const JOB_HEADER: [&str; 11] =
    ["Job", "Runs", "Takes", "Under", "Slowdown", "Range", "Outlook", "Request", "Limit", "Asked", "Used"];
const EXPLANATION: &str = "Slowdown is for an executor limit of Under cores, and Time saved is against that limit. Request and Limit are the executor's cores \
    to start with; no limit at all is closer to YARN, where the namespace allows that. Asked and Used are the \
    executors' core-hours.";
/// The rest are counted, and JSON has them all.
const NAMED_JOBS: usize = 3;
const LISTED_LOGS: usize = 20;

/// With `columns`, names are shortened so that each table fits in that many.
pub fn document(result: &Recommendations, logs: &LogsRead, columns: Option<usize>) -> Document {
    let jobs: Vec<_> = result.jobs.iter().filter_map(|job| Some((job, job.forecast.as_ref()?))).collect();
    let starts = result.jobs.iter().map(|job| job.history.first().map(|run| run.start_time_seconds));
    let title = format!(
        "Forecast from {}, from {} to {}",
        counted(logs.logs_read, "event log"),
        or_unknown(known_min(starts), moment),
        moment(result.end_time_seconds)
    );
    let mut blocks = vec![Block::Lead(lead(&logs.jobs_by_outlook))];
    blocks.extend(totals(result));
    if let Some(label) = &result.group_by {
        blocks.extend([Block::Heading("Groups"), groups(result, label, columns)]);
    }
    let rows = jobs.iter().map(|(job, forecast)| row(job, forecast)).collect();
    blocks.extend([Block::Heading("Jobs"), fitted_table(&JOB_HEADER, rows, columns)]);
    blocks.push(Block::Paragraph(EXPLANATION.to_owned()));
    blocks.extend(notes(&result.jobs));
    let lists = [
        ("Settings that will not carry over", not_carried_over(&jobs)),
        ("Skipped", skipped(logs)),
        ("This report may be incomplete", result.warnings.clone()),
    ];
    for (heading, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        blocks.extend([Block::Heading(heading), Block::List(items)]);
    }
    blocks.push(Block::Timelines(result.jobs.iter().filter(|job| !job.streaming).map(timeline).collect()));
    Document { title, blocks }
}

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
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
        slowdown(job.slowdown),
        forecast.slowdown.map_or(UNKNOWN.to_owned(), |range| format!("{:.2}-{:.2}", range.low, range.high)),
        forecast.outlook.as_str().to_owned(),
        cores_as_set(settings.and_then(|each| each.request_cores.proposed)),
        cores_as_set(settings.and_then(|each| each.limit_cores.proposed)),
        core_hours(job.core_hours.requested_core_hours),
        core_hours(job.core_hours.used_core_hours),
    ]
}

/// Most of these come from the cluster's defaults, so each is told once and not for every job.
fn not_carried_over(jobs: &[(&Job, &Forecast)]) -> Vec<String> {
    let mut names_by_setting = BTreeMap::<&YarnSetting, Vec<&str>>::new();
    for (job, forecast) in jobs {
        forecast
            .not_carried_over
            .iter()
            .for_each(|each| names_by_setting.entry(each).or_default().push(&job.names.name));
    }
    let item = |(each, names): (&YarnSetting, Vec<&str>)| {
        let whose = match names.len() {
            count if count == jobs.len() && count > 1 => "every job".to_owned(),
            ..=NAMED_JOBS => names.join(", "),
            count => format!("{} and {} more", names[..NAMED_JOBS].join(", "), count - NAMED_JOBS),
        };
        format!("{} ({whose}): {}", each.setting, each.instead)
    };
    names_by_setting.into_iter().map(item).collect()
}

fn skipped(logs: &LogsRead) -> Vec<String> {
    let listed = logs.skipped_logs.iter().take(LISTED_LOGS).map(|log| format!("{}: {}", log.path, log.reason));
    let more = logs.skipped_logs.len().saturating_sub(LISTED_LOGS);
    listed.chain((more > 0).then(|| format!("And {more} more, which --output json lists."))).collect()
}
