//! One run's breakdown, or two side by side.

use super::task_time::{chart, part_name, task_time};
use super::{queries, ranking, stages};
use crate::math::ratio;
use crate::output::document::{Block, Document};
use crate::output::figure::{duration, or_unknown, percent, slowdown};
use crate::report::runs::{RUN_NAMES, RunBreakdown, RunComparison, TimePart};

/// Shows the `top` stages: the longest of one run, or those that differ most between two.
pub fn document(comparison: &RunComparison, top: usize) -> Document {
    let runs = &comparison.runs;
    let mut names: Vec<&str> = runs.iter().map(|run| run.application_name.as_str()).collect();
    names.dedup();
    let headline = queries::headline(runs).unwrap_or_else(|| headline(runs));
    let mut blocks = vec![Block::Lead(format!("{headline} {}", comparison.verdict.explanation))];
    if !comparison.notes.is_empty() {
        blocks.push(Block::List(comparison.notes.clone()));
    }
    blocks.extend(queries::section(runs));
    let bars = runs.iter().zip(RUN_NAMES).map(|(run, name)| (format!("Run {name}"), &run.work.wall_seconds));
    blocks.extend([Block::Heading("Wall time"), chart(bars), wall_time(runs), Block::Heading("Runs"), facts(runs)]);
    blocks.extend(stages::section(&comparison.stages, top));
    blocks.extend(settings(comparison));
    let findings =
        || runs.iter().zip(RUN_NAMES).filter_map(|(run, name)| Some((format!("Run {name}"), run.agent.as_ref()?)));
    if findings().next().is_some() {
        blocks.extend([Block::Heading("Time lost, by the agent's estimate"), ranking::table(findings())]);
        blocks.extend(ranking::changes(findings()));
    }
    Document { title: names.join(" against "), blocks }
}

fn headline(runs: &[RunBreakdown]) -> String {
    let took = |run: &RunBreakdown| {
        format!("{} {}", if run.is_whole() { "took" } else { "has run for" }, duration(run.duration_seconds))
    };
    match runs {
        [a, b] if a.is_whole() && b.is_whole() && a.duration_seconds > 0.0 => {
            format!("A {} and B {}, {} as long.", took(a), took(b), slowdown(b.duration_seconds / a.duration_seconds))
        }
        [a, b] => format!("A {} and B {}.", took(a), took(b)),
        runs => runs.iter().map(|run| format!("The run {}.", took(run))).collect(),
    }
}

/// The header of a table that has a column for each run.
fn header(first: &'static str, run_count: usize) -> Vec<&'static str> {
    [&[first], &RUN_NAMES[..run_count]].concat()
}

fn wall_time(runs: &[RunBreakdown]) -> Block {
    let any_unmeasured = runs.iter().any(|run| run.work.wall_seconds.contains_key(&TimePart::Unmeasured));
    let mut rows = Vec::new();
    for &part in TimePart::ALL {
        let seconds_of = |run: &RunBreakdown| run.work.wall_seconds.get(&part).copied();
        if part != TimePart::Unmeasured {
            rows.push(wall_time_row(part_name(part), runs, seconds_of));
        } else if any_unmeasured {
            // Any other part that is absent is unknown, but this one is zero.
            rows.push(wall_time_row(part_name(part), runs, |run| seconds_of(run).or(Some(0.0))));
        }
    }
    rows.push(wall_time_row("Total", runs, |run| Some(run.duration_seconds)));
    let mut header = header("Part", runs.len());
    header.push(if runs.len() == 2 { "B - A" } else { "Share" });
    Block::table(&header, rows)
}

/// The last cell is the difference between two runs, or the share of a single one.
fn wall_time_row(label: &str, runs: &[RunBreakdown], seconds_of: impl Fn(&RunBreakdown) -> Option<f64>) -> Vec<String> {
    let mut row = vec![label.to_owned()];
    row.extend(runs.iter().map(|run| duration(seconds_of(run))));
    row.push(match runs {
        [a, b] => or_unknown(seconds_of(a).zip(seconds_of(b)), |(in_a, in_b)| signed_duration(in_b - in_a)),
        runs => percent(runs.first().and_then(|run| ratio(seconds_of(run)?, run.duration_seconds))),
    });
    row
}

fn signed_duration(seconds: f64) -> String {
    // Anything less is shown as 0.0 s, which takes no sign.
    let sign = if seconds >= 0.05 { "+" } else { "" };
    format!("{sign}{}", duration(seconds))
}

fn facts(runs: &[RunBreakdown]) -> Block {
    type LabelledFact = (&'static str, fn(&RunBreakdown) -> String);
    let facts: [LabelledFact; 14] = [
        ("Application ID", |run| or_unknown(run.application_id.clone(), String::from)),
        ("Spark", |run| or_unknown(run.spark_version.clone(), String::from)),
        ("Master", |run| or_unknown(run.master.clone(), String::from)),
        ("Executors", |run| run.executors.to_string()),
        ("Task slots in each", |run| or_unknown(run.slots_per_executor, |slots| slots.to_string())),
        ("First executor after", |run| duration(run.first_executor_seconds)),
        ("Last executor after", |run| duration(run.last_executor_seconds)),
        ("Tasks", |run| run.work.tasks.to_string()),
        ("Tasks at a time", |run| or_unknown(run.parallelism, |tasks| format!("{tasks:.1}"))),
        ("Task time, summed", |run| duration(run.work.all_task_seconds())),
        ("Task CPU time, summed", |run| duration(run.work.task_seconds.get(&TimePart::TaskCpu).copied())),
        ("First task in a slot", |run| task_time(run.work.first_task_seconds)),
        ("Later task", |run| task_time(run.work.later_task_seconds)),
        ("Records read / shuffled / written", |RunBreakdown { work, .. }| {
            format!("{} / {} / {}", work.input_records, work.shuffle_records, work.output_records)
        }),
    ];
    let rows =
        facts.into_iter().map(|(label, show)| [label.to_owned()].into_iter().chain(runs.iter().map(show)).collect());
    Block::table(&header("Fact", runs.len()), rows)
}

fn settings(comparison: &RunComparison) -> [Block; 2] {
    let run_count = comparison.runs.len();
    let rows = comparison.settings.iter().map(|setting| {
        let values = setting.values.iter().map(|value| value.clone().unwrap_or_else(|| "not set".to_owned()));
        [setting.name.clone()].into_iter().chain(values).collect()
    });
    let body = if comparison.settings.is_empty() {
        Block::Paragraph("None.".to_owned())
    } else {
        Block::table(&header("Setting", run_count), rows)
    };
    [Block::Heading(if run_count == 2 { "CPU settings that differ" } else { "CPU settings" }), body]
}
