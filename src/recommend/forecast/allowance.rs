//! The CPU time that executors use and that no event log shows. `python3 -m benches.yarn --part calibration` measures
//! it, and README.md beside this file has the reasons.

use crate::advice::Range;

/// Warming up slows by a factor of e for each this many CPU seconds of an executor's tasks.
pub const WARM_UP_WORK_SECONDS: f64 = 4.0;
/// What an executor uses between its launch and its registration, and how long that takes with no limit.
pub const START_UP_CPU_SECONDS: f64 = 5.4;
pub const START_UP_SECONDS: f64 = 3.1;

#[derive(Debug, Clone, Copy)]
pub struct Allowance {
    /// What the JIT compiler uses, in all, to warm one executor up.
    pub warm_up_cpu_seconds: f64,
    /// What it uses for the code of each further plan, and the cores that it keeps busy until it has.
    pub new_plan_cpu_seconds: f64,
    pub jit_cores: f64,
    /// What the JVM's other threads go on using, as a share of its tasks' CPU time.
    pub steady_share: f64,
    /// The cores at work in a pause for GC, if that is more than the executor has task slots. `None` is one core.
    pub least_gc_cores: Option<f64>,
    /// The CPU time of Python workers, for each second that their tasks are off the CPU. `None` is a whole core
    /// for each task.
    pub python_share: Option<f64>,
    /// The CPU time that some other thread or process uses for each second that any other task is off the CPU.
    pub off_cpu_share: f64,
    /// How much of their time the tasks that report no CPU time are on the CPU.
    pub unmeasured_share: f64,
    /// An executor's tasks compute at the same moments and wait at the same moments, where they might take turns.
    pub tasks_keep_step: bool,
    /// Threads that a task starts use all the further cores that `spark.task.cpus` sets aside for it.
    pub uses_reserved_cores: bool,
}

pub const ALLOWANCES: Range<Allowance> = Range {
    low: Allowance {
        warm_up_cpu_seconds: 3.0,
        new_plan_cpu_seconds: 1.0,
        jit_cores: 0.3,
        steady_share: 0.0,
        least_gc_cores: None,
        python_share: Some(0.0),
        off_cpu_share: 0.0,
        unmeasured_share: 0.0,
        tasks_keep_step: false,
        uses_reserved_cores: false,
    },
    likely: Allowance {
        warm_up_cpu_seconds: 6.0,
        new_plan_cpu_seconds: 4.0,
        jit_cores: 0.65,
        steady_share: 0.05,
        least_gc_cores: Some(2.0),
        python_share: Some(0.8),
        off_cpu_share: 0.0,
        unmeasured_share: 0.5,
        tasks_keep_step: false,
        uses_reserved_cores: false,
    },
    high: Allowance {
        warm_up_cpu_seconds: 13.0,
        new_plan_cpu_seconds: 8.0,
        jit_cores: 2.0,
        steady_share: 0.1,
        least_gc_cores: Some(8.0),
        python_share: None,
        off_cpu_share: 1.0,
        unmeasured_share: 1.0,
        tasks_keep_step: true,
        uses_reserved_cores: true,
    },
};
