//! The page for people: totals first, then the jobs, and then each job's runs over time.

use crate::advice::{CoresChange, JobStatus};
use crate::math::known_sum;
use crate::output::document::{
    Block, Chart, Colour, Document, MAX_BARS, Note, SUB_ROW, StackedBar, Timeline, TimelineBar, Total,
};
use crate::output::figure::{UNKNOWN, at_most, core_hours, cores_as_set, counted, duration, money, period, shortened};
use crate::recommend::job::{Job, RunPoint};
use crate::recommend::price::{CoreHours, Cost};
use crate::recommend::summary::{Group, Recommendations, Totals};

const JOB_HEADER: [&str; 9] = ["Job", "Runs", "Status", "Request", "Limit", "Saves", "Requested", "Used", "Change"];
const COLUMNS_IN_WORDS: &str = "Request and limit are an executor's cores, and Saves is for one run. The last three \
    columns are core-hours in the window.";
const LEAST_NAME_COLUMNS: usize = 12;
const COLUMN_GAP: usize = 2;

/// With `columns`, names are shortened so that each table fits in that many.
pub fn document(result: &Recommendations, columns: Option<usize>) -> Document {
    let title =
        format!("CPU settings of Spark jobs, from {}", period(result.start_time_seconds, result.end_time_seconds));
    let mut blocks = Vec::new();
    if result.jobs.is_empty() {
        let lead = "No Spark job was found. Widen --since, drop the filters, or check that Prometheus scrapes the \
                    agents. Only runs since they were installed are seen.";
        blocks.push(Block::Lead(lead.to_owned()));
    } else {
        let to_change = (result.totals.jobs_to_change, "jobs should change");
        blocks.extend(result.limit_ranges.iter().map(|default| Block::Lead(default.in_words())));
        blocks.push(Block::Lead(lead(result)));
        blocks.extend(unjudged(result).map(Block::Lead));
        blocks.extend(measured_savings(result).map(Block::Lead));
        blocks.push(headline_figures(result, to_change));
        blocks.extend(totals(result));
        blocks.push(losses_chart(&result.jobs));
        if let Some(label) = &result.group_by {
            blocks.extend([Block::Heading("Groups"), groups(result, label, columns)]);
            blocks.extend(fixes_by_group(result, label, columns));
        }
        blocks.extend([
            Block::Heading("Jobs"),
            Block::Paragraph(COLUMNS_IN_WORDS.to_owned()),
            fitted_table(&JOB_HEADER, result.jobs.iter().flat_map(job_rows).collect(), columns),
        ]);
        blocks.extend(notes(&result.jobs));
        blocks.push(Block::Timelines(result.jobs.iter().filter(|job| !job.streaming).map(timeline).collect()));
    }
    blocks.extend(Block::section("This report may be incomplete", result.warnings.clone()));
    Document { title, blocks }
}

/// The words for a period, and what the proposals would do in it: 30 days if that is known, or else the runs themselves.
fn outcome(totals: &Totals) -> (&'static str, Option<f64>, CoreHours, Option<Cost>) {
    match totals.per_30_days.core_hours_change {
        Some(_) => ("30 days", totals.seconds_saved_per_30_days, totals.per_30_days, totals.cost_per_30_days),
        None => ("these runs", totals.seconds_saved, totals.core_hours, totals.cost),
    }
}

/// The first is how many of the jobs the words hold for.
pub fn headline_figures(result: &Recommendations, (jobs, words): (usize, &str)) -> Block {
    let (totals, is_bound) = (&result.totals, result.totals.saving_is_upper_bound);
    let (period, seconds, hours, cost) = outcome(totals);
    let figures = [
        Some((format!("{} of {}", jobs, totals.jobs), words.to_owned())),
        seconds
            .map(|seconds| (saving(Some(seconds), is_bound), format!("run time that the proposals save in {period}"))),
        hours
            .core_hours_change
            .map(|hours| (hours_change(Some(hours), is_bound), format!("change in core-hours requested in {period}"))),
        cost.map(|cost| (money_change(cost, is_bound, result), "change in their cost".to_owned())),
    ];
    Block::Totals(figures.into_iter().flatten().map(|(figure, label)| Total::new(figure, &label, None)).collect())
}

fn losses_chart(jobs: &[Job]) -> Block {
    let bar = |job: &Job| {
        let sum = |loss: fn(&RunPoint) -> Option<f64>| known_sum(job.history.iter().map(loss));
        let seconds = vec![sum(|run| run.limit_delay_seconds), sum(|run| run.contention_delay_seconds)];
        let all_seconds = known_sum(seconds.iter().copied()).filter(|&seconds| seconds > 0.0)?;
        let figure = saving(Some(all_seconds), job.history.iter().any(|run| run.limit_delay_is_upper_bound));
        Some((all_seconds, StackedBar { label: job.names.full_name(), seconds, figure: Some(figure) }))
    };
    let mut bars: Vec<_> = jobs.iter().filter(|job| !job.streaming).filter_map(bar).collect();
    bars.sort_by(|a, b| b.0.total_cmp(&a.0));
    Block::Chart(Chart {
        title: "The jobs that lost most in the window",
        series: vec![("CPU limit", Colour::Limit), ("Neighbours", Colour::Neighbours)],
        bars: bars.into_iter().take(MAX_BARS).map(|(_, bar)| bar).collect(),
    })
}

fn lead(result: &Recommendations) -> String {
    let totals = &result.totals;
    let to_change = format!("{} of {} should change.", totals.jobs_to_change, counted(totals.jobs, "job"));
    let (period, seconds, hours, cost) = outcome(totals);
    let (seconds, change) = (seconds.filter(|&seconds| seconds > 0.0), hours.core_hours_change.unwrap_or(0.0));
    if seconds.is_none() && change == 0.0 {
        return to_change;
    }
    let bound = |words| if totals.saving_is_upper_bound { words } else { "" };
    let worth = cost.and_then(|cost| cost.change).map(|cost| money(cost.abs(), result.currency.as_deref()));
    let time = seconds.map(|seconds| format!("save {}{} of run time and ", bound("up to "), duration(seconds)));
    let (at_most, direction) = if change > 0.0 { (bound("at least "), "more") } else { (bound("up to "), "fewer") };
    format!(
        "{to_change} In {period} that would {}request {at_most}{} {direction} core-hours{}.",
        time.unwrap_or_default(),
        core_hours(change.abs()),
        worth.map(|amount| format!(", worth {amount}")).unwrap_or_default()
    )
}

/// Without this, "0 of 1 job should change" would read as an all-clear.
fn unjudged(result: &Recommendations) -> Option<String> {
    let count = result.jobs.iter().filter(|job| job.status == JobStatus::TooLittleData).count();
    (count > 0).then(|| {
        let jobs = counted(count, "job");
        format!(
            "{jobs} cannot be judged yet, for too few finished runs or missing data. A run counts a minute or two \
             after its end."
        )
    })
}

/// A fix that made its job slower, or larger, counts against the others.
fn measured_savings(result: &Recommendations) -> Option<String> {
    let totals = &result.totals;
    let verb = |amount: f64| if amount < 0.0 { "cost" } else { "saved" };
    let time = totals
        .measured_seconds_saved
        .map(|seconds| format!("{} {} of run time", verb(seconds), duration(seconds.abs())));
    let capacity = totals.measured_core_hours_saved.map(|hours| {
        let worth = result.price_per_core_hour.map(|price| money(price * hours.abs(), result.currency.as_deref()));
        let worth = worth.map(|amount| format!(", worth {amount}")).unwrap_or_default();
        format!("{} {} requested core-hours{worth}", verb(hours), core_hours(hours.abs()))
    });
    let results: Vec<_> = time.into_iter().chain(capacity).collect();
    (totals.jobs_fixed > 0).then(|| {
        format!("As measured, the fixes to {} have {}.", counted(totals.jobs_fixed, "job"), results.join(" and "))
    })
}

fn fixes_by_group(result: &Recommendations, label: &str, columns: Option<usize>) -> Option<Block> {
    let rows = result.groups.iter().filter(|group| group.totals.jobs_fixed > 0).map(|group| {
        let seconds = group.totals.measured_seconds_saved;
        let sign = if seconds.is_some_and(|seconds| seconds < 0.0) { "-" } else { "" };
        vec![
            group_name(group),
            group.totals.jobs_fixed.to_string(),
            format!("{sign}{}", duration(seconds.map(f64::abs))),
            core_hours(group.totals.measured_core_hours_saved),
        ]
    });
    let header = [label, "Jobs fixed", "Measured time saved", "Measured core-hours saved"];
    (result.totals.jobs_fixed > 0).then(|| fitted_table(&header, rows.collect(), columns))
}

fn group_name(group: &Group) -> String {
    if group.name.is_empty() { UNKNOWN.to_owned() } else { group.name.clone() }
}

pub fn totals(result: &Recommendations) -> Vec<Block> {
    let (totals, is_bound) = (&result.totals, result.totals.saving_is_upper_bound);
    let row = |period: &str, runs: String, seconds, hours| {
        [vec![period.to_owned(), runs, saving(seconds, is_bound)], core_hour_cells(hours, is_bound)].concat()
    };
    let has_a_day = result.days_of_data >= 1.0;
    let mut rows =
        vec![row("The window, in core-hours", totals.runs.to_string(), totals.seconds_saved, totals.core_hours)];
    rows.extend(
        totals.per_30_days.requested_core_hours.map(|_| {
            row("30 days, in core-hours", String::new(), totals.seconds_saved_per_30_days, totals.per_30_days)
        }),
    );
    for (period, cost) in [("The window, in money", totals.cost), ("30 days, in money", totals.cost_per_30_days)] {
        let Some(cost) = cost else { continue };
        let amount = |amount: Option<f64>| money(amount, result.currency.as_deref());
        let amounts = [amount(cost.requested), amount(cost.used), money_change(cost, is_bound, result)];
        rows.push([[period.to_owned(), String::new(), String::new()], amounts].concat());
    }
    let remarks = [
        (!has_a_day).then(|| "There is less than a day of data, which is too little to scale to 30 days.".to_owned()),
        (totals.jobs_with_unknown_use > 0).then(|| {
            format!(
                "Used leaves out {} of the {} jobs, whose CPU time is unknown.",
                totals.jobs_with_unknown_use, totals.jobs
            )
        }),
    ];
    let table = Block::table(&["Total for", "Runs", "Would save", "Requested", "Used", "Change"], rows);
    [table].into_iter().chain(remarks.into_iter().flatten().map(Block::Paragraph)).collect()
}

pub fn groups(result: &Recommendations, label: &str, columns: Option<usize>) -> Block {
    let mut header = vec![label, "Jobs", "To change", "Runs", "Would save", "Requested", "Used", "Change"];
    header.extend(result.price_per_core_hour.map(|_| "Money"));
    let rows = result.groups.iter().map(|group| {
        let totals = &group.totals;
        let mut row = vec![group_name(group)];
        row.extend([totals.jobs, totals.jobs_to_change, totals.runs].map(|count| count.to_string()));
        row.push(saving(totals.seconds_saved, totals.saving_is_upper_bound));
        row.extend(core_hour_cells(totals.core_hours, totals.saving_is_upper_bound));
        row.extend(totals.cost.map(|cost| money_change(cost, totals.saving_is_upper_bound, result)));
        row
    });
    fitted_table(&header, rows.collect(), columns)
}

/// A driver has a row of its own only if it should change, or is all that there is.
fn job_rows(job: &Job) -> Vec<Vec<String>> {
    let status = match job.status {
        JobStatus::AlreadyApplied => "applied",
        JobStatus::TooLittleData => "few runs",
        status => status.as_str(),
    };
    let mut first = vec![job.names.full_name(), job.runs.to_string(), status.to_owned()];
    first.extend(match job.executor {
        Some(role) => [setting(role.settings.request_cores, UNKNOWN), setting(role.settings.limit_cores, "none")],
        None => [UNKNOWN; 2].map(str::to_owned),
    });
    first
        .push(saving(job.seconds_saved_per_run.filter(|_| job.status == JobStatus::Change), job.saving_is_upper_bound));
    first.extend(core_hour_cells(job.core_hours, job.saving_is_upper_bound));
    let driver = job.driver.map(|role| role.settings).filter(|settings| settings.is_any() || job.executor.is_none());
    let second = driver.map(|settings| {
        let mut row = vec![String::new(); JOB_HEADER.len()];
        (row[0], row[3], row[4]) = (
            format!("{SUB_ROW}its driver"),
            setting(settings.request_cores, UNKNOWN),
            setting(settings.limit_cores, "none"),
        );
        row
    });
    [first].into_iter().chain(second).collect()
}

fn setting(change: CoresChange, absent: &str) -> String {
    let current = change.current.map_or(absent.to_owned(), cores_as_set);
    change.new_value().map_or(current.clone(), |cores| format!("{current} → {}", cores_as_set(cores)))
}

fn saving(seconds: Option<f64>, is_upper_bound: bool) -> String {
    at_most(is_upper_bound, duration(seconds))
}

fn core_hour_cells(hours: CoreHours, saving_is_upper_bound: bool) -> Vec<String> {
    let change = hours_change(hours.core_hours_change, saving_is_upper_bound);
    vec![core_hours(hours.requested_core_hours), core_hours(hours.used_core_hours), change]
}

fn hours_change(hours: Option<f64>, saving_is_upper_bound: bool) -> String {
    change(hours, &core_hours(hours), saving_is_upper_bound)
}

fn money_change(cost: Cost, saving_is_upper_bound: bool, result: &Recommendations) -> String {
    change(cost.change, &money(cost.change, result.currency.as_deref()), saving_is_upper_bound)
}

/// A change counts the time saved, so where that is the most that can be saved, it is the least that it can be.
fn change(amount: Option<f64>, shown: &str, saving_is_upper_bound: bool) -> String {
    let bound = if saving_is_upper_bound && amount.is_some() { "≥" } else { "" };
    let sign = if amount > Some(0.0) && shown.contains(|c| ('1'..='9').contains(&c)) { "+" } else { "" };
    format!("{bound}{sign}{shown}")
}

/// The figures keep their width, and the first column gets the rest.
pub fn fitted_table(header: &[&str], mut rows: Vec<Vec<String>>, columns: Option<usize>) -> Block {
    if let Some(columns) = columns {
        let width =
            |index: usize| rows.iter().map(|row| row[index].chars().count()).fold(header[index].len(), usize::max);
        let figures_width: usize = (1..header.len()).map(|index| width(index) + COLUMN_GAP).sum();
        let name_width = columns.saturating_sub(figures_width).max(LEAST_NAME_COLUMNS);
        rows.iter_mut().for_each(|row| row[0] = shortened(&row[0], name_width));
    }
    Block::table(header, rows)
}

pub fn notes(jobs: &[Job]) -> Vec<Block> {
    let notes = Note::gather(jobs.iter().map(|job| {
        (
            job.names.full_name(),
            job.reason.as_str(),
            job.notes.iter().flat_map(|note| setting_and_reason(note)).collect(),
        )
    }));
    Block::notes_section("Notes", notes)
}

/// A note that opens with a setting goes on with its reason, which many jobs may share.
fn setting_and_reason(note: &str) -> Vec<String> {
    match note.split_once(". ") {
        Some((setting, reason)) if setting.contains('=') => vec![format!("{setting}."), reason.to_owned()],
        _ => vec![note.to_owned()],
    }
}

fn timeline(job: &Job) -> Timeline {
    let bars = job.history.iter().map(|run| TimelineBar {
        unix_seconds: run.start_time_seconds,
        seconds: run.run_seconds,
        limit_delay_seconds: run.limit_delay_seconds,
        limit_delay_is_upper_bound: run.limit_delay_is_upper_bound,
        contention_delay_seconds: run.contention_delay_seconds,
        is_marked: run.settings_changed,
    });
    Timeline { label: job.names.full_name(), bars: bars.collect() }
}
