//! For how long a run's busy executors would want how many cores, and so what any limit would cost.

use std::collections::BTreeMap;

use super::activity::{Period, Tasks};
use super::allowance::{Allowance, START_UP_CPU_SECONDS, START_UP_SECONDS, WARM_UP_WORK_SECONDS};
use crate::math::ratio;

/// Demands within this factor of each other are kept as one, so that a long run takes no more memory than a short one.
const LEVEL_FACTOR: f64 = 1.05;
/// No limit is as low as this.
const NEGLIGIBLE_CORES: f64 = 0.001;
const MOST_UNCOMPILED_PLANS: f64 = 3.0;
/// Tasks that use less mostly wait, and make code hot more slowly.
const LEAST_CORES_THAT_KEEP_THE_JIT_BUSY: f64 = 0.33;

#[derive(Debug, Clone)]
pub struct Demand {
    executor: Executor,
    allowance: Allowance,
    /// By the number of times that [`LEVEL_FACTOR`] goes into their cores.
    levels: BTreeMap<i32, Level>,
    /// The share of warming up that the mean executor has yet to do, and the plans that it has yet to compile.
    cold_share: f64,
    uncompiled_plans: f64,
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
    pub fn new(executor: Executor, allowance: Allowance) -> Self {
        let levels = BTreeMap::new();
        let mut demand =
            Self { executor, allowance, levels, cold_share: 1.0, uncompiled_plans: 0.0, used_core_seconds: 0.0 };
        if executor.is_awaited {
            demand.add_level(START_UP_SECONDS, START_UP_CPU_SECONDS);
        }
        demand
    }

    /// Takes a run's periods in order.
    pub fn add(&mut self, period: &Period) {
        let work_seconds = period.seconds * jvm_tasks(period.tasks, &self.allowance);
        let jit_seconds = self.compile(period, work_seconds);
        let (executor, allowance) = (self.executor, &self.allowance);
        let gc_cores = allowance.least_gc_cores.map_or(1.0, |cores| cores.max(executor.slots));
        // A pause stops every task of the executor, and each of them reports it.
        let gc_share = ratio(period.tasks.in_gc, period.tasks.running.max(1.0)).unwrap_or(0.0);
        let reserved_cores = (executor.cores_per_task - 1.0).max(0.0) * period.tasks.running;
        let thread_cores = if allowance.uses_reserved_cores { reserved_cores } else { 0.0 };
        let core_seconds = work_seconds * (1.0 + allowance.steady_share)
            + jit_seconds
            + period.seconds * (gc_share * gc_cores + worker_cores(period.tasks, allowance) + thread_cores);
        self.used_core_seconds += core_seconds * period.busy_executors;
        let share_of_time = if thread_cores > 0.0 { 1.0 } else { share_of_time_with_demand(period.tasks, allowance) };
        self.add_level(period.seconds * share_of_time, core_seconds);
    }

    /// The JIT's CPU seconds in the period. It compiles code as tasks run it, so it waits while they do.
    fn compile(&mut self, period: &Period, work_seconds: f64) -> f64 {
        let Allowance { warm_up_cpu_seconds, new_plan_cpu_seconds, jit_cores, .. } = self.allowance;
        let new_share = ratio(period.new_executors as f64, period.executors as f64).unwrap_or(0.0).min(1.0);
        self.cold_share += new_share * (1.0 - self.cold_share);
        let warmed_share = self.cold_share * (1.0 - (-work_seconds / WARM_UP_WORK_SECONDS).exp());
        self.cold_share -= warmed_share;
        let warm_up_seconds = warmed_share * warm_up_cpu_seconds;

        // Code that is no longer run is never compiled, so a long row of tiny queries leaves no great debt.
        self.uncompiled_plans = (self.uncompiled_plans + period.new_plans as f64).min(MOST_UNCOMPILED_PLANS);
        let at_work_seconds = period.seconds.min(work_seconds / LEAST_CORES_THAT_KEEP_THE_JIT_BUSY);
        let room_seconds = (jit_cores * at_work_seconds - warm_up_seconds).max(0.0);
        let compiled_plans = self.uncompiled_plans.min(room_seconds / new_plan_cpu_seconds);
        self.uncompiled_plans -= compiled_plans;
        warm_up_seconds + compiled_plans * new_plan_cpu_seconds
    }

    fn add_level(&mut self, seconds: f64, core_seconds: f64) {
        if let Some(cores) = ratio(core_seconds, seconds).filter(|&cores| cores > NEGLIGIBLE_CORES) {
            let level = self.levels.entry(cores.log(LEVEL_FACTOR).floor() as i32).or_default();
            *level = Level { seconds: level.seconds + seconds, core_seconds: level.core_seconds + core_seconds };
        }
    }

    /// Work that wants more than the limit takes as long as the limit needs to supply its CPU time.
    pub fn delay_seconds(&self, limit_cores: f64) -> f64 {
        let delays = self.levels.values().map(|level| (level.core_seconds / limit_cores - level.seconds).max(0.0));
        delays.fold(0.0, |sum, seconds| sum + seconds)
    }

    /// Of an executor that is busy whenever any is.
    pub fn core_seconds(&self) -> f64 {
        self.levels.values().map(|level| level.core_seconds).sum()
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
