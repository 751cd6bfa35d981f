//! Whether streaming queries keep up.

use super::task_time::task_time;
use crate::output::document::Block;
use crate::output::figure::{duration, or_unknown};
use crate::report::runs::{Pace, QueryPace, RUN_NAMES, RunBreakdown};

/// `None` unless every run is a streaming job.
pub fn headline(runs: &[RunBreakdown]) -> Option<String> {
    let sentence = |(run, name): (&RunBreakdown, &str)| {
        let whose = if runs.len() == 1 { "The run" } else { name };
        Some(format!("{whose}'s batches {}.", pace_in_words(run.worst_query()?)))
    };
    Some(runs.iter().zip(RUN_NAMES).map(sentence).collect::<Option<Vec<_>>>()?.join(" "))
}

fn pace_in_words(query: &QueryPace) -> String {
    let typical = task_time(Some(query.median_batch_seconds));
    let verb = if query.pace == Pace::KeepsUp { "keep up with" } else { "fall behind" };
    match (query.trigger_seconds.zip(query.late_batches), query.pace) {
        (Some((seconds, late)), _) => format!(
            "{verb} their trigger of {}: they take {typical}, and {late} of {} overran it",
            duration(seconds),
            query.batches
        ),
        (None, Pace::KeepsUp) => format!("keep up with their input: they take {typical}, with time to spare between"),
        (None, Pace::FallsBehind) => format!("fall behind: they take {typical} with no pause, and are growing longer"),
        (None, Pace::NeverIdle) => {
            format!("take {typical} with no pause between, so if the query has a trigger interval, they overrun it")
        }
    }
}

pub fn section(runs: &[RunBreakdown]) -> Vec<Block> {
    let queries = runs.iter().zip(RUN_NAMES).flat_map(|(run, name)| run.streams.iter().map(move |query| (name, query)));
    let rows: Vec<_> = queries.map(|(run_name, query)| cells(run_name, query)).collect();
    if rows.is_empty() {
        return Vec::new();
    }
    let header = ["Run", "Batches", "Median", "Trigger", "Overran", "Pace", "Name"];
    vec![Block::Heading("Streaming queries"), Block::table(&header, rows)]
}

fn cells(run_name: &str, query: &QueryPace) -> Vec<String> {
    vec![
        run_name.to_owned(),
        query.batches.to_string(),
        task_time(Some(query.median_batch_seconds)),
        duration(query.trigger_seconds),
        or_unknown(query.late_batches, |count| count.to_string()),
        query.pace.as_str().replace('_', " "),
        or_unknown(query.name.clone(), String::from),
    ]
}
