//! Gives every moment of a run to exactly one of: waiting for executors, the driver, or the stages then running.

use crate::eventlog::Run;

#[derive(Default)]
pub struct Timeline {
    pub seconds: f64,
    pub waiting: f64,
    pub driver: f64,
    /// In the order of [`Run::stages`]. Stages that overlap share that time equally.
    pub stages: Vec<f64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    ExecutorAdded,
    ExecutorRemoved,
    StageBegins(usize),
    StageEnds(usize),
    End,
}

pub fn of(run: &Run) -> Timeline {
    let start = run.start_ms.unwrap_or(0);
    let end = run.end_ms.unwrap_or(run.latest_ms).max(start);
    let mut timeline =
        Timeline { seconds: seconds(start, end), stages: vec![0.0; run.stages.len()], ..Timeline::default() };
    // With a fixed number of executors, a new SparkContext waits for them before it runs any job.
    let mut starting =
        !run.settings.get("spark.dynamicAllocation.enabled").is_some_and(|on| on.eq_ignore_ascii_case("true"));
    let (mut executors, mut stages, mut since) = (0_u64, 0_u64, start);
    // What a stage that had run from the start would have been given by now.
    let mut share = 0.0;
    for (at, change) in changes(run, start, end) {
        let elapsed = seconds(since, at);
        since = at;
        match (executors, stages) {
            (0, 1..) => timeline.waiting += elapsed,
            (0, 0) if starting => timeline.waiting += elapsed,
            (_, 0) => timeline.driver += elapsed,
            _ => share += elapsed / stages as f64,
        }
        match change {
            Change::ExecutorAdded => (executors, starting) = (executors + 1, false),
            Change::ExecutorRemoved => executors -= 1,
            Change::StageBegins(index) => (stages, timeline.stages[index]) = (stages + 1, share),
            Change::StageEnds(index) => (stages, timeline.stages[index]) = (stages - 1, share - timeline.stages[index]),
            Change::End => {}
        }
    }
    timeline
}

/// In order, within the run, and with nothing ending before it begins.
fn changes(run: &Run, start: u64, end: u64) -> Vec<(u64, Change)> {
    let mut changes = vec![(end, Change::End)];
    let mut add = |from: u64, to: Option<u64>, begins, ends| {
        let from = from.clamp(start, end);
        changes.extend([(from, begins), (to.unwrap_or(end).clamp(from, end), ends)]);
    };
    for executor in run.executors.values() {
        add(executor.added_ms, executor.removed_ms, Change::ExecutorAdded, Change::ExecutorRemoved);
    }
    for (index, stage) in run.stages.values().enumerate() {
        // A stage with nothing to compute is never given a submission time.
        if let Some(submitted) = stage.submitted_ms {
            add(submitted, stage.completed_ms, Change::StageBegins(index), Change::StageEnds(index));
        }
    }
    changes.sort();
    changes
}

pub fn seconds(from_ms: u64, to_ms: u64) -> f64 {
    to_ms.saturating_sub(from_ms) as f64 / 1e3
}
