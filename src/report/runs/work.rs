//! Splits the time of a run or a stage into parts that add up to it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::eventlog::{StageAttempt, TaskTotals};
use crate::math::ratio;
use crate::model::label_enum;

label_enum!(TimePart {
    Waiting = "waiting_for_executors",
    Driver = "driver",
    TaskCpu = "task_cpu",
    Gc = "gc",
    OffCpu = "off_cpu",
    ShuffleWait = "shuffle_wait",
    Scheduling = "scheduling",
    Unmeasured = "unmeasured",
});

/// A part that the log does not give is absent.
pub type SecondsByPart = BTreeMap<TimePart, f64>;

/// A stage's attempt, and the wall time that the run's timeline gives it.
#[derive(Debug)]
pub struct TimedAttempt<'a> {
    pub stage: &'a StageAttempt,
    pub wall_seconds: f64,
}

#[derive(Debug, Serialize)]
pub struct WorkTotals {
    /// Adds up to the duration.
    pub wall_seconds: SecondsByPart,
    /// Summed over tasks.
    pub task_seconds: SecondsByPart,
    pub tasks: u64,
    pub failed_tasks: u64,
    /// Means over the stages that had both tasks that were first in their slot and later ones.
    pub first_task_seconds: Option<f64>,
    pub later_task_seconds: Option<f64>,
    pub input_records: u64,
    pub shuffle_records: u64,
    pub output_records: u64,
}

impl WorkTotals {
    pub(super) fn sum<'a, 'b: 'a>(attempts: impl IntoIterator<Item = &'a TimedAttempt<'b>>) -> Self {
        let mut all_tasks = TaskTotals::default();
        let mut wall_seconds = SecondsByPart::new();
        let mut warm_up = WarmUpTotals::default();
        for attempt in attempts {
            all_tasks += attempt.stage.tasks;
            add_wall_time(&mut wall_seconds, attempt);
            warm_up.add(attempt.stage);
        }
        Self {
            wall_seconds,
            task_seconds: known_parts(&all_tasks),
            tasks: all_tasks.count,
            failed_tasks: all_tasks.failed,
            first_task_seconds: ratio(warm_up.first_task_seconds, warm_up.first_tasks),
            later_task_seconds: ratio(warm_up.later_task_seconds, warm_up.first_tasks),
            input_records: all_tasks.input_records as u64,
            shuffle_records: all_tasks.shuffle_records as u64,
            output_records: all_tasks.output_records as u64,
        }
    }

    pub fn all_task_seconds(&self) -> f64 {
        self.task_seconds.values().sum()
    }

    pub fn task_share(&self, part: TimePart) -> Option<f64> {
        ratio(*self.task_seconds.get(&part)?, self.all_task_seconds())
    }
}

/// The time of the tasks that were first in their slot, and the time that as many later tasks took.
#[derive(Default)]
struct WarmUpTotals {
    first_tasks: f64,
    first_task_seconds: f64,
    later_task_seconds: f64,
}

impl WarmUpTotals {
    /// Both sums take the same number of tasks from each stage, so that a stage with long tasks skews neither.
    fn add(&mut self, &StageAttempt { tasks, first_tasks, first_task_seconds, .. }: &StageAttempt) {
        let later_tasks = (tasks.count - first_tasks) as f64;
        let Some(mean_later_seconds) = ratio(tasks.seconds - first_task_seconds, later_tasks) else { return };
        self.first_tasks += first_tasks as f64;
        self.first_task_seconds += first_task_seconds;
        self.later_task_seconds += mean_later_seconds * first_tasks as f64;
    }
}

/// A stage's wall time is split in the same proportions as its tasks' time.
fn add_wall_time(wall_seconds: &mut SecondsByPart, attempt: &TimedAttempt<'_>) {
    if let Some(wall_per_task_second) = ratio(attempt.wall_seconds, attempt.stage.tasks.seconds) {
        for (part, task_seconds) in known_parts(&attempt.stage.tasks) {
            *wall_seconds.entry(part).or_default() += task_seconds * wall_per_task_second;
        }
    } else if attempt.wall_seconds > 0.0 {
        *wall_seconds.entry(TimePart::Unmeasured).or_default() += attempt.wall_seconds;
    }
}

fn known_parts(tasks: &TaskTotals) -> SecondsByPart {
    let mut parts = SecondsByPart::new();
    let has_cpu_time = tasks.cpu_seconds + tasks.off_cpu_seconds > 0.0;
    if has_cpu_time {
        parts.insert(TimePart::TaskCpu, tasks.cpu_seconds);
        parts.insert(TimePart::OffCpu, tasks.off_cpu_seconds);
    }
    let has_metrics = tasks.unmeasured_seconds < tasks.seconds;
    if has_metrics {
        parts.insert(TimePart::Gc, tasks.gc_seconds);
        parts.insert(TimePart::ShuffleWait, tasks.shuffle_wait_seconds);
        parts.insert(TimePart::Scheduling, tasks.scheduling_seconds);
    }
    if tasks.unmeasured_seconds > 0.0 {
        parts.insert(TimePart::Unmeasured, tasks.unmeasured_seconds);
    }
    parts
}
