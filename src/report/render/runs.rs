//! One run's breakdown, or two side by side.

use super::ranking;
use crate::output::document::{Block, Chart, Document};
use crate::output::figure::{UNKNOWN, duration, or_unknown};
use crate::report::runs::{Breakdown, Comparison, Part, Parts, RUN_NAMES, StageBreakdown, StageRow};

const MAX_CHARTED_STAGES: usize = 10;

/// Shows the `top` stages: the longest of one run, or those that differ most between two.
pub fn document(comparison: &Comparison, top: usize) -> Document {
    let runs = &comparison.runs;
    let mut names: Vec<&str> = runs.iter().map(|run| run.application_name.as_str()).collect();
    names.dedup();
    let mut blocks = vec![Block::Lead(format!("{} {}", headline(runs), comparison.verdict.explanation))];
    if !comparison.notes.is_empty() {
        blocks.push(Block::List(comparison.notes.clone()));
    }
    let bars = runs.iter().zip(RUN_NAMES).map(|(run, name)| (format!("Run {name}"), &run.work.wall_seconds));
    blocks.extend([Block::Heading("Wall time"), chart(bars), wall_time(runs), Block::Heading("Runs"), facts(runs)]);
    blocks.extend(stages(&comparison.stages, top));
    blocks.extend(settings(comparison));
    let seen =
        || runs.iter().zip(RUN_NAMES).filter_map(|(run, name)| Some((format!("Run {name}"), run.agent.as_ref()?)));
    if seen().next().is_some() {
        blocks.extend([Block::Heading("Time lost, by the agent's estimate"), ranking::table(seen())]);
        blocks.extend(ranking::changes(seen()));
    }
    Document { title: names.join(" against "), blocks }
}

fn headline(runs: &[Breakdown]) -> String {
    let took = |run: &Breakdown| {
        format!("{} {}", if run.finished { "took" } else { "has run for" }, duration(run.duration_seconds))
    };
    match runs {
        [a, b] if a.finished && b.finished && a.duration_seconds > 0.0 => {
            format!("A {} and B {}, {:.2}x as long.", took(a), took(b), b.duration_seconds / a.duration_seconds)
        }
        [a, b] => format!("A {} and B {}.", took(a), took(b)),
        runs => runs.iter().map(|run| format!("The run {}.", took(run))).collect(),
    }
}

fn name(part: Part) -> &'static str {
    match part {
        Part::Waiting => "Waiting for executors",
        Part::Driver => "Driver, no stage running",
        Part::TaskCpu => "Task CPU",
        Part::Gc => "GC",
        Part::OffCpu => "Off the CPU",
        Part::ShuffleWait => "Shuffle wait",
        Part::Scheduling => "Scheduling",
        Part::Unmeasured => "Unmeasured",
    }
}

fn chart<'a>(bars: impl Iterator<Item = (String, &'a Parts)>) -> Block {
    let bars = bars.map(|(label, parts)| (label, Part::ALL.iter().map(|part| parts.get(part).copied()).collect()));
    Block::Chart(Chart { series: Part::ALL.iter().copied().map(name).collect(), bars: bars.collect() })
}

fn header(first: &'static str, runs: usize) -> Vec<&'static str> {
    [first].into_iter().chain(RUN_NAMES.into_iter().take(runs)).collect()
}

fn wall_time(runs: &[Breakdown]) -> Block {
    let row = |label: &str, value: &dyn Fn(&Breakdown) -> Option<f64>| {
        let last = match runs {
            [a, b] => or_unknown(value(a).zip(value(b)), |(a, b)| {
                format!("{}{}", if b - a >= 0.05 { "+" } else { "" }, duration(b - a))
            }),
            runs => {
                let share = runs
                    .first()
                    .filter(|run| run.duration_seconds > 0.0)
                    .and_then(|run| Some(value(run)? / run.duration_seconds));
                or_unknown(share, |share| format!("{:.0}%", share * 100.0))
            }
        };
        [label.to_owned()].into_iter().chain(runs.iter().map(|run| duration(value(run)))).chain([last]).collect()
    };
    let any_unmeasured = runs.iter().any(|run| run.work.wall_seconds.contains_key(&Part::Unmeasured));
    let parts = Part::ALL.iter().filter(|&&part| part != Part::Unmeasured || any_unmeasured).map(|&part| {
        row(name(part), &|run| run.work.wall_seconds.get(&part).copied().or((part == Part::Unmeasured).then_some(0.0)))
    });
    let mut header = header("Part", runs.len());
    header.push(if runs.len() == 2 { "B - A" } else { "Share" });
    Block::table(&header, parts.chain([row("Total", &|run| Some(run.duration_seconds))]))
}

fn facts(runs: &[Breakdown]) -> Block {
    type Fact = (&'static str, fn(&Breakdown) -> String);
    let facts: [Fact; 14] = [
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
        ("Task CPU time, summed", |run| duration(run.work.task_seconds.get(&Part::TaskCpu).copied())),
        ("First task in a slot", |run| task_time(run.work.first_task_seconds)),
        ("Later task", |run| task_time(run.work.later_task_seconds)),
        ("Records read / shuffled / written", |Breakdown { work, .. }| {
            format!("{} / {} / {}", work.input_records, work.shuffle_records, work.output_records)
        }),
    ];
    let rows =
        facts.into_iter().map(|(label, show)| [label.to_owned()].into_iter().chain(runs.iter().map(show)).collect());
    Block::table(&header("Fact", runs.len()), rows)
}

/// Tasks often take milliseconds.
fn task_time(value: Option<f64>) -> String {
    or_unknown(value, |value| if value < 1.0 { format!("{:.0} ms", value * 1e3) } else { duration(value) })
}

fn stages(all: &[StageRow], top: usize) -> Vec<Block> {
    if all.is_empty() {
        return Vec::new();
    }
    let weight = |row: &StageRow| {
        let seconds = row.runs.iter().map(|stage| stage.as_ref().map_or(0.0, |stage| stage.duration_seconds));
        seconds.reduce(|a, b| (b - a).abs()).unwrap_or(0.0)
    };
    let mut rows: Vec<&StageRow> = all.iter().collect();
    rows.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    let shown = |count: usize| {
        let stages = rows.iter().take(count).flat_map(|row| row.runs.iter().zip(RUN_NAMES));
        stages.filter_map(|(stage, run)| Some((run, stage.as_ref()?)))
    };
    let bars = shown(top.min(MAX_CHARTED_STAGES))
        .map(|(run, stage)| (format!("{run} {}: {}", stage.id, stage.name), &stage.work.wall_seconds));
    let header = [
        "Run",
        "Stage",
        "Tasks",
        "Wall",
        "Task CPU",
        "GC",
        "Off CPU",
        "Shuffle",
        "Other",
        "First task",
        "Later task",
        "Name",
    ];
    let mut blocks = vec![
        Block::Heading(if all[0].runs.len() == 2 {
            "Stages, largest difference first"
        } else {
            "Stages, longest first"
        }),
        chart(bars),
        Block::table(&header, shown(top).map(|(run, stage)| stage_row(run, stage))),
    ];
    if all.len() > top {
        blocks.push(Block::Paragraph(format!("Showing {top} of {} stages; --top shows more.", all.len())));
    }
    blocks
}

fn stage_row(run: &str, stage: &StageBreakdown) -> Vec<String> {
    let part = |part| stage.work.wall_seconds.get(&part).copied();
    let other = [Part::Scheduling, Part::Unmeasured].into_iter().filter_map(part).reduce(|a, b| a + b);
    let mut row =
        vec![run.to_owned(), stage.id.to_string(), stage.work.tasks.to_string(), duration(stage.duration_seconds)];
    row.extend([Part::TaskCpu, Part::Gc, Part::OffCpu, Part::ShuffleWait].map(part).map(duration));
    row.extend([duration(other), task_time(stage.work.first_task_seconds), task_time(stage.work.later_task_seconds)]);
    row.push(if stage.name.is_empty() { UNKNOWN.to_owned() } else { stage.name.clone() });
    row
}

fn settings(comparison: &Comparison) -> [Block; 2] {
    let runs = comparison.runs.len();
    let rows = comparison.settings.iter().map(|setting| {
        let values = setting.values.iter().map(|value| value.clone().unwrap_or_else(|| "not set".to_owned()));
        [setting.name.clone()].into_iter().chain(values).collect()
    });
    let body = if comparison.settings.is_empty() {
        Block::Paragraph("None.".to_owned())
    } else {
        Block::table(&header("Setting", runs), rows)
    };
    [Block::Heading(if runs == 2 { "CPU settings that differ" } else { "CPU settings" }), body]
}
