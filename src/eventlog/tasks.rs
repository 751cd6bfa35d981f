//! Splits a task's time into what it was spent on.

use std::ops::AddAssign;

use super::events::TaskEnd;

/// Sums over task attempts. The six parts from `cpu_seconds` to `unmeasured_seconds` add up to `seconds`.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct TaskTotals {
    pub count: u64,
    pub failed: u64,
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub gc_seconds: f64,
    pub shuffle_wait_seconds: f64,
    pub off_cpu_seconds: f64,
    pub scheduling_seconds: f64,
    /// The time of tasks that reported no CPU time, such as those of a lost executor.
    pub unmeasured_seconds: f64,
    /// Records are counted for successful attempts only.
    pub input_records: f64,
    pub shuffle_read_records: f64,
    pub shuffle_records: f64,
    pub output_records: f64,
    /// What they read from storage and sent to the driver.
    pub moved_bytes: f64,
}

impl TaskTotals {
    pub(super) fn from_task_end(end: &TaskEnd<'_>) -> Self {
        let seconds = end.info.finished_ms.saturating_sub(end.info.launched_ms) as f64 / 1e3;
        let succeeded = end.outcome.reason == "Success";
        let mut task = Self { count: 1, failed: u64::from(!succeeded), seconds, ..Self::default() };
        let Some(metrics) = &end.metrics else { return Self { unmeasured_seconds: seconds, ..task } };

        // The figures come from different clocks and overlap a little, so each takes no more than is left.
        let mut left_seconds = ((metrics.deserialize_ms + metrics.run_ms) / 1e3).clamp(0.0, seconds);
        task.scheduling_seconds = seconds - left_seconds;
        let mut take = |wanted_seconds: f64| {
            let taken_seconds = wanted_seconds.clamp(0.0, left_seconds);
            left_seconds -= taken_seconds;
            taken_seconds
        };
        // A killed or failed task reports its run time, but often a CPU time of zero.
        let cpu_ns = metrics.cpu_ns.filter(|&cpu_ns| succeeded || cpu_ns > 0.0);
        task.cpu_seconds = take(cpu_ns.map_or(0.0, |cpu_ns| (cpu_ns + metrics.deserialize_cpu_ns) / 1e9));
        task.gc_seconds = take(metrics.gc_ms / 1e3);
        task.shuffle_wait_seconds = take(metrics.shuffle_read.fetch_wait_ms / 1e3);
        if cpu_ns.is_some() {
            task.off_cpu_seconds = left_seconds;
        } else {
            task.unmeasured_seconds = left_seconds;
        }

        if succeeded {
            task.input_records = metrics.input.records;
            task.shuffle_read_records = metrics.shuffle_read.records;
            task.shuffle_records = metrics.shuffle_write.records;
            task.output_records = metrics.output.records;
            task.moved_bytes = metrics.input.read_bytes + metrics.result_bytes;
        }
        task
    }
}

impl AddAssign for TaskTotals {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.failed += other.failed;
        self.seconds += other.seconds;
        self.cpu_seconds += other.cpu_seconds;
        self.gc_seconds += other.gc_seconds;
        self.shuffle_wait_seconds += other.shuffle_wait_seconds;
        self.off_cpu_seconds += other.off_cpu_seconds;
        self.scheduling_seconds += other.scheduling_seconds;
        self.unmeasured_seconds += other.unmeasured_seconds;
        self.input_records += other.input_records;
        self.shuffle_read_records += other.shuffle_read_records;
        self.shuffle_records += other.shuffle_records;
        self.output_records += other.output_records;
        self.moved_bytes += other.moved_bytes;
    }
}
