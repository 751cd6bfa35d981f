//! The stages of one run, or of two side by side.

use super::queries::{lost, weight_seconds};
use super::task_time::{chart, task_time};
use crate::math::known_sum;
use crate::output::document::{Block, SUB_ROW};
use crate::output::figure::{UNKNOWN, duration, shortened};
use crate::report::runs::{RUN_NAMES, RunBreakdown, RunComparison, StageBreakdown, StageRow, TimePart};

const MAX_CHARTED_STAGES: usize = 10;
/// The table of queries has their whole names.
pub const QUERY_CHARS: usize = 40;
const FIGURES: [&str; 7] = ["Task CPU", "GC", "Off CPU", "Shuffle", "Other", "First task", "Later task"];

pub fn section(comparison: &RunComparison, top: usize) -> Vec<Block> {
    let RunComparison { runs, stages, .. } = comparison;
    if stages.is_empty() {
        return Vec::new();
    }
    let has_loss = runs.iter().any(|run| run.outside_queries.outside_the_log.is_some());
    let heading = match (runs.len(), has_loss) {
        (1, true) => "Stages, most time lost first",
        (1, false) => "Stages, longest first",
        _ => "Stages, largest difference first",
    };
    let mut rows = Vec::from_iter(stages);
    rows.sort_by(|a, b| ranking_seconds(b).total_cmp(&ranking_seconds(a)));
    rows.truncate(top);

    let run_name = |run: usize| if runs.len() == 1 { String::new() } else { format!("{} ", RUN_NAMES[run]) };
    let bars = rows.iter().take(MAX_CHARTED_STAGES).flat_map(|row| row.present()).map(|(run, stage)| {
        (format!("{}{}: {}", run_name(run), stage.id, what(&runs[run], stage)), stage.work().wall_seconds)
    });
    let loss_header = if has_loss { &["Lost to limit"][..] } else { &[] };
    let header = [&["Stage", "Tasks", "Wall"], loss_header, &FIGURES, &["What it does"]].concat();
    let table_rows = rows.iter().flat_map(|row| row.present().enumerate()).map(|(nth, (run, stage))| {
        let name = format!("{}{}{}", if nth == 0 { "" } else { SUB_ROW }, run_name(run), stage.id);
        [vec![name], cells(&runs[run], stage, has_loss)].concat()
    });
    let mut blocks =
        vec![Block::Heading(heading), chart("Where their time went", bars), Block::table(&header, table_rows)];
    if stages.len() > top {
        blocks.push(Block::Paragraph(format!("Showing {top} of {} stages; --top shows more.", stages.len())));
    }
    blocks
}

fn cells(run: &RunBreakdown, stage: &StageBreakdown, has_loss: bool) -> Vec<String> {
    let work = stage.work();
    let seconds_of = |part| work.wall_seconds.get(&part).copied();
    let other_seconds = known_sum([TimePart::Scheduling, TimePart::Unmeasured].map(seconds_of));
    let mut row = vec![work.tasks.to_string(), duration(stage.time.seconds)];
    row.extend(has_loss.then(|| lost(run, stage.time)));
    row.extend(
        [TimePart::TaskCpu, TimePart::Gc, TimePart::OffCpu, TimePart::ShuffleWait].map(seconds_of).map(duration),
    );
    row.extend([
        duration(other_seconds),
        task_time(work.first_task_seconds),
        task_time(work.later_task_seconds),
        what(run, stage),
    ]);
    row
}

/// Its query, unless that is named for the stage or is the only one, and its own part in it.
fn what(run: &RunBreakdown, stage: &StageBreakdown) -> String {
    let label = if stage.label().is_empty() { UNKNOWN } else { stage.label() };
    match &*run.queries[stage.query()].description {
        query if query == label || run.queries.len() == 1 => label.to_owned(),
        query => format!("{}: {label}", shortened(query, QUERY_CHARS)),
    }
}

/// The stage's loss or time in a single run, or the difference between its times in two.
fn ranking_seconds(row: &StageRow) -> f64 {
    match &row.runs[..] {
        [Some(only)] => weight_seconds(only.time),
        _ => (row.seconds_in(1) - row.seconds_in(0)).abs(),
    }
}
