//! Gives every moment of a run to exactly one of: waiting for executors, the stages then running, the queries then under
//! way, or the driver.

use crate::eventlog::changes::{Change, Edge, Subject, changes};
use crate::eventlog::{LoggedRun, StageAttempt};
use crate::math::ratio;

/// Numbers of tasks are counted in whole thousandths, so that their sums return to exactly zero.
const WEIGHT_OF_A_TASK: f64 = 1000.0;

/// A stretch of a run in which nothing began or ended.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub from_ms: u64,
    pub to_ms: u64,
    pub phase: Phase,
    pub executors: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Phase {
    Waiting,
    Tasks(TaskMix),
    /// The driver works, or waits for something outside Spark.
    NoTasks,
    /// Tasks may have run that an unfinished log does not hold yet.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TaskMix {
    pub busy_executors: f32,
    /// The share of the tasks' time in which they were not on a CPU, and the part of that outside their own run.
    pub paused_share: f32,
    pub scheduling_share: f32,
}

/// How much of some amount, such as time, each part of a run had.
#[derive(Default)]
pub struct Shares {
    pub waiting: f64,
    /// With no query under way.
    pub driver: f64,
    /// In the order of [`LoggedRun::attempts`]. Stages that overlap share by their running tasks.
    pub stages: Vec<f64>,
    /// What each query had with no stage running. Queries that overlap share equally.
    pub between_stages: Vec<f64>,
}

/// Shares an amount among whoever holds a weight. The reading advances by what one unit of weight is given, so a holder's
/// share follows from the readings at its start and its end, which saves visiting every holder at every step.
#[derive(Default)]
struct SharedMeter {
    weight: i64,
    reading: f64,
}

impl SharedMeter {
    fn advance(&mut self, amount: f64) {
        self.reading += amount / self.weight as f64;
    }

    /// A holder leaves with the negative of the weight that it joined with.
    fn join(&mut self, weight: i64, holders_share: &mut f64) {
        self.weight += weight;
        *holders_share -= weight as f64 * self.reading;
    }
}

/// Sums over the tasks that are running.
#[derive(Default)]
struct RunningTasks {
    executors: i64,
    paused_weight: f64,
    scheduling_weight: f64,
}

impl RunningTasks {
    fn add(&mut self, stage: &StageAttempt, weight: i64, executors: i64) {
        let share = |seconds: f64| ratio(seconds, stage.tasks.seconds).unwrap_or(0.0);
        self.executors += executors;
        self.paused_weight += weight as f64 * (1.0 - share(stage.tasks.cpu_seconds));
        self.scheduling_weight += weight as f64 * share(stage.tasks.scheduling_seconds);
    }

    fn mix(&self, weight: i64, live_executors: i64) -> TaskMix {
        let share = |part: f64| (part / weight as f64).clamp(0.0, 1.0) as f32;
        let at_most = self.executors.min(live_executors) as f64;
        TaskMix {
            busy_executors: (weight as f64 / WEIGHT_OF_A_TASK).min(at_most).max(1.0) as f32,
            paused_share: share(self.paused_weight),
            scheduling_share: share(self.scheduling_weight),
        }
    }
}

impl Moment {
    pub fn seconds(&self) -> f64 {
        seconds_between(self.from_ms, self.to_ms)
    }
}

/// Asks for the amount of each moment in turn, and adds it to whoever that moment belongs to.
pub fn share_out(run: &LoggedRun, mut amount_in: impl FnMut(&Moment) -> f64) -> Shares {
    let stages = Vec::from_iter(run.attempts());
    let mut shares = Shares {
        stages: vec![0.0; stages.len()],
        between_stages: vec![0.0; run.queries.all.len()],
        ..Shares::default()
    };
    let (mut awaits_first_executor, is_local) = (asks_for_executors_at_start(run), run.is_local());
    let (mut executors, mut tasks) = (0_i64, RunningTasks::default());
    let [mut by_tasks, mut by_stages, mut by_queries] = <[SharedMeter; 3]>::default();
    let mut unfinished_stages = 0;
    let mut from_ms = run.span_ms().0;
    for Change { at_ms, edge, subject } in changes(run) {
        if at_ms > from_ms {
            // In local mode the driver runs the tasks, so there is no executor to wait for.
            let phase = if executors == 0 && !is_local && (by_stages.weight > 0 || awaits_first_executor) {
                Phase::Waiting
            } else if by_tasks.weight > 0 {
                Phase::Tasks(tasks.mix(by_tasks.weight, executors))
            } else if unfinished_stages > 0 {
                Phase::Unknown
            } else {
                Phase::NoTasks
            };
            let amount = amount_in(&Moment { from_ms, to_ms: at_ms, phase, executors: executors as u32 });
            match phase {
                Phase::Waiting => shares.waiting += amount,
                Phase::Tasks(_) => by_tasks.advance(amount),
                // No task is known to have run, so the stages that were open share equally.
                _ if by_stages.weight > 0 => by_stages.advance(amount),
                _ if by_queries.weight > 0 => by_queries.advance(amount),
                _ => shares.driver += amount,
            }
            from_ms = at_ms;
        }
        let sign = if edge == Edge::Begins { 1 } else { -1 };
        match subject {
            Subject::Run => {}
            Subject::Executor { .. } => (executors, awaits_first_executor) = (executors + sign, false),
            Subject::Query { query } => by_queries.join(sign, &mut shares.between_stages[query]),
            Subject::Stage { stage } => {
                by_stages.join(sign, &mut shares.stages[stage]);
                unfinished_stages += sign * i64::from(stages[stage].is_running());
            }
            Subject::Tasks { stage, slice } => {
                let load = &stages[stage].load.slices()[slice];
                let weight = sign * i64::from((load.tasks * WEIGHT_OF_A_TASK).ceil() as u32);
                by_tasks.join(weight, &mut shares.stages[stage]);
                tasks.add(stages[stage], weight, sign * load.executors as i64);
            }
        }
    }
    // The meters' rounding errors would show as time for a stage that had none.
    let each = shares.stages.iter_mut().chain(&mut shares.between_stages);
    for share in each.chain([&mut shares.waiting, &mut shares.driver]) {
        *share = (*share * 1e7).round().abs() / 1e7;
    }
    shares
}

/// A new SparkContext asks for its executors and waits for them, unless dynamic allocation starts from none.
pub fn asks_for_executors_at_start(run: &LoggedRun) -> bool {
    const STARTING_COUNTS: [&str; 3] = [
        "spark.dynamicAllocation.initialExecutors",
        "spark.dynamicAllocation.minExecutors",
        "spark.executor.instances",
    ];
    let is_dynamic =
        run.settings.get("spark.dynamicAllocation.enabled").is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let mut counts = STARTING_COUNTS.iter().filter_map(|name| run.settings.get(*name)?.parse::<u32>().ok());
    !is_dynamic || counts.any(|count| count > 0)
}

pub fn seconds_between(from_ms: u64, to_ms: u64) -> f64 {
    to_ms.saturating_sub(from_ms) as f64 / 1e3
}
