//! Gives every moment of a run to exactly one of: waiting for executors, the driver, or the stages then running.

use crate::eventlog::LoggedRun;

/// Numbers of tasks are counted in whole thousandths, so that their sum returns to exactly zero.
const WEIGHT_OF_A_TASK: f64 = 1000.0;

#[derive(Default)]
pub struct Timeline {
    pub seconds: f64,
    pub waiting_seconds: f64,
    pub driver_seconds: f64,
    /// In the order of [`LoggedRun::stages`]. Stages that overlap share that time by their running tasks.
    pub stage_seconds: Vec<f64>,
}

/// Steps at the same moment are taken in this order, so that nothing ends before it begins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum TimelineStep {
    ExecutorAdded,
    ExecutorRemoved,
    StageBegins { stage: usize },
    StageEnds { stage: usize },
    TasksBegin { stage: usize, weight: u32 },
    TasksEnd { stage: usize, weight: u32 },
    RunEnds,
}

/// Shares time among whoever holds a weight. The reading advances by what one unit of weight is given, so a holder's
/// time follows from the readings at its start and its end, which saves visiting every holder at every step.
#[derive(Default)]
struct SharedClock {
    weight: u64,
    reading_seconds: f64,
}

impl SharedClock {
    fn advance(&mut self, seconds: f64) {
        self.reading_seconds += seconds / self.weight as f64;
    }

    fn join(&mut self, weight: u32, holders_seconds: &mut f64) {
        self.weight += u64::from(weight);
        *holders_seconds -= f64::from(weight) * self.reading_seconds;
    }

    fn leave(&mut self, weight: u32, holders_seconds: &mut f64) {
        self.weight -= u64::from(weight);
        *holders_seconds += f64::from(weight) * self.reading_seconds;
    }
}

pub fn build(run: &LoggedRun) -> Timeline {
    let start_ms = run.start_ms.unwrap_or(0);
    let end_ms = run.end_ms.unwrap_or(run.latest_ms).max(start_ms);
    let mut timeline = Timeline {
        seconds: seconds_between(start_ms, end_ms),
        stage_seconds: vec![0.0; run.stages.len()],
        ..Timeline::default()
    };
    let mut awaits_first_executor = asks_for_executors_at_start(run);
    let mut executors = 0_u64;
    let (mut by_tasks, mut by_stages) = (SharedClock::default(), SharedClock::default());
    let mut previous_ms = start_ms;
    for (at_ms, step) in steps(run, start_ms, end_ms) {
        let elapsed_seconds = seconds_between(previous_ms, at_ms);
        previous_ms = at_ms;
        if executors == 0 && (by_stages.weight > 0 || awaits_first_executor) {
            timeline.waiting_seconds += elapsed_seconds;
        } else if by_tasks.weight > 0 {
            by_tasks.advance(elapsed_seconds);
        } else if by_stages.weight > 0 {
            // No task is known to have run, so the stages that were open share the time equally.
            by_stages.advance(elapsed_seconds);
        } else {
            timeline.driver_seconds += elapsed_seconds;
        }
        let seconds = &mut timeline.stage_seconds;
        match step {
            TimelineStep::ExecutorAdded => {
                executors += 1;
                awaits_first_executor = false;
            }
            TimelineStep::ExecutorRemoved => executors -= 1,
            TimelineStep::StageBegins { stage } => by_stages.join(1, &mut seconds[stage]),
            TimelineStep::StageEnds { stage } => by_stages.leave(1, &mut seconds[stage]),
            TimelineStep::TasksBegin { stage, weight } => by_tasks.join(weight, &mut seconds[stage]),
            TimelineStep::TasksEnd { stage, weight } => by_tasks.leave(weight, &mut seconds[stage]),
            TimelineStep::RunEnds => {}
        }
    }
    // The clocks' rounding errors would show as time for a stage that had none.
    for seconds in
        timeline.stage_seconds.iter_mut().chain([&mut timeline.waiting_seconds, &mut timeline.driver_seconds])
    {
        *seconds = (*seconds * 1e7).round().abs() / 1e7;
    }
    timeline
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

/// Each step with its moment, in order. A log's moments may disagree, so they are moved to lie within the run.
fn steps(run: &LoggedRun, start_ms: u64, end_ms: u64) -> Vec<(u64, TimelineStep)> {
    let mut steps = vec![(end_ms, TimelineStep::RunEnds)];
    let within = |(least_ms, most_ms): (u64, u64), from_ms: u64, to_ms: Option<u64>| {
        let from_ms = from_ms.clamp(least_ms, most_ms);
        (from_ms, to_ms.unwrap_or(most_ms).clamp(from_ms, most_ms))
    };
    for executor in run.executors.values() {
        let (from_ms, to_ms) = within((start_ms, end_ms), executor.added_ms, executor.removed_ms);
        steps.extend([(from_ms, TimelineStep::ExecutorAdded), (to_ms, TimelineStep::ExecutorRemoved)]);
    }
    for (stage, attempt) in run.stages.values().enumerate() {
        // A stage with nothing to compute is never given a submission time.
        let Some(submitted_ms) = attempt.submitted_ms else { continue };
        let life_ms = within((start_ms, end_ms), submitted_ms, attempt.completed_ms);
        steps
            .extend([(life_ms.0, TimelineStep::StageBegins { stage }), (life_ms.1, TimelineStep::StageEnds { stage })]);
        for slice in attempt.load.slices() {
            // Nothing waits for a speculative task that outlives its stage.
            let (from_ms, to_ms) = within(life_ms, slice.from_ms, Some(slice.to_ms));
            let weight = (slice.tasks * WEIGHT_OF_A_TASK).ceil() as u32;
            steps.push((from_ms, TimelineStep::TasksBegin { stage, weight }));
            steps.push((to_ms, TimelineStep::TasksEnd { stage, weight }));
        }
    }
    steps.sort_unstable();
    steps
}

pub fn seconds_between(from_ms: u64, to_ms: u64) -> f64 {
    to_ms.saturating_sub(from_ms) as f64 / 1e3
}
