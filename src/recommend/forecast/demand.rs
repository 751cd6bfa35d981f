//! For how long a run's busy executors would want how many cores, and so what any limit would cost.

use std::collections::BTreeMap;

use super::activity::{Period, Tasks};
use super::allowance::{Allowance, START_UP_CPU_SECONDS, START_UP_SECONDS, WARM_UP_WORK_SECONDS};
use crate::math::ratio;

/// Demands within this factor of each other are kept as one, so that a long run takes no more memory than a short one.
const LEVEL_FACTOR: f64 = 1.05;
/// No limit is as low as this.
const NEGLIGIBLE_CORES: f64 = 0.001;

#[derive(Debug, Clone)]
pub struct Demand {
    levels: Vec<Level>,
    /// Of all the executors together, without their start-up.
    pub used_core_seconds: f64,
}

#[derive(Debug, Default, Clone, Copy)]
struct Level {
    seconds: f64,
    core_seconds: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Executor {
    pub slots: f64,
    pub cores_per_task: f64,
    /// The run had to wait for its JVM to start.
    pub is_awaited: bool,
}

impl Demand {
    pub fn new(periods: &[Period], executor: Executor, allowance: &Allowance) -> Self {
        let mut levels = BTreeMap::<i32, Level>::new();
        let mut add = |seconds: f64, core_seconds: f64| {
            if let Some(cores) = ratio(core_seconds, seconds).filter(|&cores| cores > NEGLIGIBLE_CORES) {
                let level = levels.entry(cores.log(LEVEL_FACTOR).floor() as i32).or_default();
                *level = Level { seconds: level.seconds + seconds, core_seconds: level.core_seconds + core_seconds };
            }
        };
        if executor.is_awaited {
            add(START_UP_SECONDS, START_UP_CPU_SECONDS);
        }
        let mut used_core_seconds = 0.0;
        // The share of warming up that the mean executor has yet to do.
        let mut cold_share = 1.0;
        for period in periods {
            let new_share = ratio(period.new_executors as f64, period.executors as f64).unwrap_or(0.0).min(1.0);
            cold_share += new_share * (1.0 - cold_share);
            let work_seconds = period.seconds * jvm_tasks(period.tasks, allowance);
            let warmed_share = cold_share * (1.0 - (-work_seconds / WARM_UP_WORK_SECONDS).exp());
            cold_share -= warmed_share;

            let gc_cores = allowance.least_gc_cores.map_or(1.0, |cores| cores.max(executor.slots));
            // A pause stops every task of the executor, and each of them reports it.
            let gc_share = ratio(period.tasks.in_gc, period.tasks.running.max(1.0)).unwrap_or(0.0);
            let reserved_cores = (executor.cores_per_task - 1.0).max(0.0) * period.tasks.running;
            let thread_cores = if allowance.uses_reserved_cores { reserved_cores } else { 0.0 };
            let core_seconds = work_seconds * (1.0 + allowance.steady_share)
                + warmed_share * allowance.warm_up_cpu_seconds
                + period.seconds * (gc_share * gc_cores + worker_cores(period.tasks, allowance) + thread_cores);
            used_core_seconds += core_seconds * period.busy_executors;
            let share_of_time =
                if thread_cores > 0.0 { 1.0 } else { share_of_time_with_demand(period.tasks, allowance) };
            add(period.seconds * share_of_time, core_seconds);
        }
        Self { levels: levels.into_values().collect(), used_core_seconds }
    }

    /// Work that wants more than the limit takes as long as the limit needs to supply its CPU time.
    pub fn delay_seconds(&self, limit_cores: f64) -> f64 {
        let delays = self.levels.iter().map(|level| (level.core_seconds / limit_cores - level.seconds).max(0.0));
        delays.fold(0.0, |sum, seconds| sum + seconds)
    }

    /// Of an executor that is busy whenever any is.
    pub fn core_seconds(&self) -> f64 {
        self.levels.iter().map(|level| level.core_seconds).sum()
    }
}

fn jvm_tasks(tasks: Tasks, allowance: &Allowance) -> f64 {
    tasks.on_cpu + allowance.unmeasured_share * tasks.unmeasured
}

/// What works for the tasks outside their own threads. A Python worker also runs while its task prepares the next rows.
fn worker_cores(tasks: Tasks, allowance: &Allowance) -> f64 {
    let python_cores = allowance.python_share.map_or(tasks.with_python, |share| share * tasks.off_cpu_with_python);
    python_cores + allowance.off_cpu_share * tasks.off_cpu_otherwise
}

fn share_of_time_with_demand(tasks: Tasks, allowance: &Allowance) -> f64 {
    let working_tasks = jvm_tasks(tasks, allowance) + tasks.in_gc + worker_cores(tasks, allowance);
    let share = ratio(working_tasks, tasks.running).filter(|_| allowance.tasks_keep_step);
    share.unwrap_or(1.0).min(1.0)
}
