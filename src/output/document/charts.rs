//! What the charts hold.

use crate::model::label_enum;

label_enum!(
    /// Each is named for what it means, which is the same on every page. The labels are the style sheet's classes.
    Colour {
        Limit = "limit",
        LimitAtWorst = "limit-at-worst",
        Neighbours = "neighbours",
        Waiting = "waiting",
        RunTime = "run-time",
        Executors = "executors",
        Driver = "driver",
        TaskCpu = "task-cpu",
        Gc = "gc",
        OffCpu = "off-cpu",
        ShuffleWait = "shuffle-wait",
        Scheduling = "scheduling",
        Unmeasured = "unmeasured",
    }
);

/// Stacked bars on one scale.
pub struct Chart {
    pub title: &'static str,
    pub series: Vec<(&'static str, Colour)>,
    pub bars: Vec<StackedBar>,
}

pub struct StackedBar {
    pub label: String,
    /// A value for each of the chart's series.
    pub seconds: Vec<Option<f64>>,
    /// What stands at its end, if not the sum of those.
    pub figure: Option<String>,
}

/// One run from left to right. Times are seconds from the start of its log.
pub struct TimeAxis {
    pub title: String,
    /// What the scale covers, which two runs have in common, and the part of that which this run does.
    pub scale_seconds: (f64, f64),
    pub span_seconds: (f64, f64),
    pub levels: Vec<Level>,
    pub lanes: Vec<Lane>,
}

/// Something that rises and falls over the run.
pub struct Level {
    pub label: &'static str,
    pub colour: Colour,
    /// From 0 to 1, for each of the run's equal columns.
    pub heights: Vec<f64>,
    /// What a height of 1 stands for.
    pub top: String,
    pub figure: String,
}

/// Something that was under way at times.
pub struct Lane {
    pub label: String,
    pub colour: Colour,
    pub spans_seconds: Vec<(f64, f64)>,
    /// The share of its time that the limit cost.
    pub lost_share: Option<f64>,
    pub figure: String,
}

/// One job's runs, oldest first.
pub struct Timeline {
    pub label: String,
    pub bars: Vec<TimelineBar>,
}

pub struct TimelineBar {
    pub unix_seconds: f64,
    pub seconds: f64,
    /// The parts of `seconds` that the limit and the neighbours cost.
    pub limit_delay_seconds: Option<f64>,
    pub limit_delay_is_upper_bound: bool,
    pub contention_delay_seconds: Option<f64>,
    /// The settings changed before this run.
    pub is_marked: bool,
}
