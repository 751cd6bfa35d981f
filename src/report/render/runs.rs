//! One run's breakdown, or two side by side.

use super::task_time::{chart, part_name, task_time};
use super::{queries, ranking, stages, streams, time_axis};
use crate::math::ratio;
use crate::output::document::{Block, Colour, Document, Total};
use crate::output::figure::{duration, or_unknown, percent, signed_duration, slowdown};
use crate::report::runs::{RUN_NAMES, RunBreakdown, RunComparison, TimePart};

/// Shows the `top` queries and stages: those of one run that lost or took most, or those that differ most between two.
pub fn document(comparison: &RunComparison, top: Option<usize>) -> Document {
    let (runs, ranked_queries) = (&comparison.runs, queries::ranked(comparison));
    let mut names: Vec<&str> = runs.iter().map(|run| run.application_name.as_str()).collect();
    names.dedup();
    let mut lead =
        vec![streams::headline(runs).unwrap_or_else(|| headline(runs)), comparison.verdict.explanation.clone()];
    lead.extend(queries::headline(runs, &ranked_queries));
    let mut blocks = vec![Block::Lead(lead.join(" ")), Block::Totals(totals(runs))];
    if !comparison.notes.is_empty() {
        blocks.push(Block::List(comparison.notes.clone()));
    }
    let name_of = |name: &str| if runs.len() == 1 { "This run".to_owned() } else { format!("Run {name}") };
    let findings = || runs.iter().zip(RUN_NAMES).filter_map(|(run, name)| Some((name_of(name), run.agent.as_ref()?)));
    blocks.extend(time_axis::blocks(runs, &ranked_queries));
    blocks.extend(ranking::changes(findings()));
    blocks.extend(streams::section(runs));
    blocks.extend(queries::section(runs, &ranked_queries, top));
    blocks.extend(stages::section(comparison, top.unwrap_or(queries::DEFAULT_ROWS)));
    let bars = runs.iter().zip(RUN_NAMES).map(|(run, name)| (name_of(name), run.work.wall_seconds.clone()));
    blocks.extend([Block::Heading("Wall time"), chart("Where the time went", bars), wall_time(runs)]);
    blocks.extend([Block::Heading("Runs"), facts(runs)]);
    blocks.extend(settings(comparison));
    if findings().next().is_some() {
        blocks.push(Block::Heading("Time lost, by the agent's estimate"));
        blocks.extend(ranking::table(findings()));
    }
    Document { title: names.join(" against "), blocks }
}

fn totals(runs: &[RunBreakdown]) -> Vec<Total> {
    if let [a, b] = runs {
        let difference = signed_duration(b.duration_seconds - a.duration_seconds);
        let took =
            [(a, "run A"), (b, "run B")].map(|(run, label)| Total::new(duration(run.duration_seconds), label, None));
        let lost =
            [(a, "lost to A's CPU limit"), (b, "lost to B's CPU limit")].into_iter().filter_map(|(run, label)| {
                let time = Some(run.total_time()).filter(|time| time.limit_delay_seconds.is_some())?;
                Some(Total::new(queries::lost(run, time), label, Colour::Limit))
            });
        return took.into_iter().chain([Total::new(difference, "B against A", None)]).chain(lost).collect();
    }
    let of_run = |run: &RunBreakdown| {
        let took = Total::new(duration(run.duration_seconds), "run time, by its log", None);
        let start_up = Total::new(duration(run.outside_queries.start_up.seconds), "start-up", Colour::Waiting);
        let agent = run.agent.as_ref();
        let to_limit = agent.and_then(|agent| agent.limit_delay_seconds).map(|_| queries::lost(run, run.total_time()));
        let to_neighbours = agent.and_then(|agent| agent.contention_delay_seconds).map(duration);
        [
            Some(took),
            to_limit.map(|figure| Total::new(figure, "lost to the CPU limit", Colour::Limit)),
            to_neighbours.map(|figure| Total::new(figure, "lost to neighbours", Colour::Neighbours)),
            Some(start_up),
        ]
    };
    runs.iter().flat_map(of_run).flatten().collect()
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
    let total = wall_time_row("Total", runs, |run| Some(run.duration_seconds));
    let mut header = header("Part", runs.len());
    header.push(if runs.len() == 2 { "B - A" } else { "Share" });
    Block::table_with_total(&header, rows, Some(total))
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
