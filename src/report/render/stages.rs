//! The stages of one run, or of two side by side.

use super::task_time::{chart, task_time};
use crate::math::known_sum;
use crate::output::document::Block;
use crate::output::figure::{UNKNOWN, duration};
use crate::report::runs::{StageBreakdown, StageRow, TimePart};

const MAX_CHARTED_STAGES: usize = 10;
const HEADER: [&str; 12] = [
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

pub fn section(all: &[StageRow], top: usize) -> Vec<Block> {
    let Some(first) = all.first() else { return Vec::new() };
    let heading = if first.runs.len() == 2 { "Stages, largest difference first" } else { "Stages, longest first" };
    let mut rows: Vec<&StageRow> = all.iter().collect();
    rows.sort_by(|a, b| ranking_seconds(b).total_cmp(&ranking_seconds(a)));
    let leading = |count: usize| rows.iter().take(count).flat_map(|row| row.present());
    let bars = leading(top.min(MAX_CHARTED_STAGES))
        .map(|(run, stage)| (format!("{run} {}: {}", stage.id, stage.name), &stage.work.wall_seconds));
    let table = Block::table(&HEADER, leading(top).map(|(run, stage)| cells(run, stage)));
    let mut blocks = vec![Block::Heading(heading), chart(bars), table];
    if all.len() > top {
        blocks.push(Block::Paragraph(format!("Showing {top} of {} stages; --top shows more.", all.len())));
    }
    blocks
}

fn cells(run: &str, stage: &StageBreakdown) -> Vec<String> {
    let seconds_of = |part| stage.work.wall_seconds.get(&part).copied();
    let other_seconds = known_sum([TimePart::Scheduling, TimePart::Unmeasured].map(seconds_of));
    let mut row =
        vec![run.to_owned(), stage.id.to_string(), stage.work.tasks.to_string(), duration(stage.duration_seconds)];
    row.extend(
        [TimePart::TaskCpu, TimePart::Gc, TimePart::OffCpu, TimePart::ShuffleWait].map(seconds_of).map(duration),
    );
    row.extend([
        duration(other_seconds),
        task_time(stage.work.first_task_seconds),
        task_time(stage.work.later_task_seconds),
    ]);
    row.push(if stage.name.is_empty() { UNKNOWN.to_owned() } else { stage.name.clone() });
    row
}

/// The stage's time in a single run, or the difference between its times in two.
fn ranking_seconds(row: &StageRow) -> f64 {
    if row.runs.len() == 2 { (row.seconds_in(1) - row.seconds_in(0)).abs() } else { row.seconds_in(0) }
}
