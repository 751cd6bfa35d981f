//! How the parts of a run's or a stage's time are shown.

use crate::output::document::{Block, Chart, Colour, StackedBar};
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

fn colour(part: TimePart) -> Colour {
    match part {
        TimePart::Waiting => Colour::Waiting,
        TimePart::Driver => Colour::Driver,
        TimePart::TaskCpu => Colour::TaskCpu,
        TimePart::Gc => Colour::Gc,
        TimePart::OffCpu => Colour::OffCpu,
        TimePart::ShuffleWait => Colour::ShuffleWait,
        TimePart::Scheduling => Colour::Scheduling,
        TimePart::Unmeasured => Colour::Unmeasured,
    }
}

pub(super) fn chart(title: &'static str, bars: impl Iterator<Item = (String, SecondsByPart)>) -> Block {
    let bar = |(label, parts): (String, SecondsByPart)| StackedBar {
        label,
        seconds: TimePart::ALL.iter().map(|part| parts.get(part).copied()).collect(),
        figure: None,
    };
    let series = TimePart::ALL.iter().map(|&part| (part_name(part), colour(part))).collect();
    Block::Chart(Chart { title, series, bars: bars.map(bar).collect() })
}

/// Tasks often take milliseconds.
pub(super) fn task_time(seconds: Option<f64>) -> String {
    or_unknown(seconds, |seconds| if seconds < 1.0 { format!("{:.0} ms", seconds * 1e3) } else { duration(seconds) })
}
