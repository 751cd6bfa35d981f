//! How the parts of a run's or a stage's time are shown.

use crate::output::document::{Block, Chart, StackedBar};
use crate::output::figure::{duration, or_unknown};
use crate::report::runs::{SecondsByPart, TimePart};

pub(super) fn part_name(part: TimePart) -> &'static str {
    match part {
        TimePart::Waiting => "Waiting for executors",
        TimePart::Driver => "Driver, no stage running",
        TimePart::TaskCpu => "Task CPU",
        TimePart::Gc => "GC",
        TimePart::OffCpu => "Off the CPU",
        TimePart::ShuffleWait => "Shuffle wait",
        TimePart::Scheduling => "Scheduling",
        TimePart::Unmeasured => "Unmeasured",
    }
}

pub(super) fn chart<'a>(bars: impl Iterator<Item = (String, &'a SecondsByPart)>) -> Block {
    let bar = |(label, parts): (String, &SecondsByPart)| StackedBar {
        label,
        seconds: TimePart::ALL.iter().map(|part| parts.get(part).copied()).collect(),
    };
    Block::Chart(Chart {
        series: TimePart::ALL.iter().copied().map(part_name).collect(),
        bars: bars.map(bar).collect(),
    })
}

/// Tasks often take milliseconds.
pub(super) fn task_time(seconds: Option<f64>) -> String {
    or_unknown(seconds, |seconds| if seconds < 1.0 { format!("{:.0} ms", seconds * 1e3) } else { duration(seconds) })
}
