//! Gives every moment of a run to exactly one of: waiting for executors, the driver, or the stages then running.

use crate::eventlog::LoggedRun;

#[derive(Default)]
pub struct Timeline {
    pub seconds: f64,
    pub waiting_seconds: f64,
    pub driver_seconds: f64,
    /// In the order of [`LoggedRun::stages`]. Stages that overlap share that time equally.
    pub stage_seconds: Vec<f64>,
}

/// Steps at the same moment are taken in this order, so that nothing ends before it begins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum TimelineStep {
    ExecutorAdded,
    ExecutorRemoved,
    StageBegins { index: usize },
    StageEnds { index: usize },
    RunEnds,
}

pub fn of(run: &LoggedRun) -> Timeline {
    let start_ms = run.start_ms.unwrap_or(0);
    let end_ms = run.end_ms.unwrap_or(run.latest_ms).max(start_ms);
    let mut timeline = Timeline {
        seconds: seconds_between(start_ms, end_ms),
        stage_seconds: vec![0.0; run.stages.len()],
        ..Timeline::default()
    };
    // With a fixed number of executors, a new SparkContext waits for them before it runs any job.
    let mut awaits_first_executor = !has_dynamic_allocation(run);
    let mut executors = 0_u64;
    let mut running_stages = 0_u64;
    let mut previous_ms = start_ms;
    // This clock advances by the time that each running stage is given. A stage's time is the difference between
    // the readings at its end and its start, which saves visiting every running stage at every step.
    let mut stage_clock_seconds = 0.0;
    let mut clock_at_stage_start = vec![0.0; run.stages.len()];
    for (at_ms, step) in steps(run, start_ms, end_ms) {
        let elapsed_seconds = seconds_between(previous_ms, at_ms);
        previous_ms = at_ms;
        if executors == 0 && (running_stages > 0 || awaits_first_executor) {
            timeline.waiting_seconds += elapsed_seconds;
        } else if running_stages == 0 {
            timeline.driver_seconds += elapsed_seconds;
        } else {
            stage_clock_seconds += elapsed_seconds / running_stages as f64;
        }
        match step {
            TimelineStep::ExecutorAdded => {
                executors += 1;
                awaits_first_executor = false;
            }
            TimelineStep::ExecutorRemoved => executors -= 1,
            TimelineStep::StageBegins { index } => {
                running_stages += 1;
                clock_at_stage_start[index] = stage_clock_seconds;
            }
            TimelineStep::StageEnds { index } => {
                running_stages -= 1;
                timeline.stage_seconds[index] = stage_clock_seconds - clock_at_stage_start[index];
            }
            TimelineStep::RunEnds => {}
        }
    }
    timeline
}

fn has_dynamic_allocation(run: &LoggedRun) -> bool {
    run.settings.get("spark.dynamicAllocation.enabled").is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

/// Each step with its moment, in order. A log's moments may disagree, so they are moved to lie within the run.
fn steps(run: &LoggedRun, start_ms: u64, end_ms: u64) -> Vec<(u64, TimelineStep)> {
    let mut steps = vec![(end_ms, TimelineStep::RunEnds)];
    let mut add_span = |from_ms: u64, to_ms: Option<u64>, begins, ends| {
        let from_ms = from_ms.clamp(start_ms, end_ms);
        let to_ms = to_ms.unwrap_or(end_ms).clamp(from_ms, end_ms);
        steps.extend([(from_ms, begins), (to_ms, ends)]);
    };
    for executor in run.executors.values() {
        add_span(executor.added_ms, executor.removed_ms, TimelineStep::ExecutorAdded, TimelineStep::ExecutorRemoved);
    }
    for (index, stage) in run.stages.values().enumerate() {
        // A stage with nothing to compute is never given a submission time.
        if let Some(submitted_ms) = stage.submitted_ms {
            add_span(
                submitted_ms,
                stage.completed_ms,
                TimelineStep::StageBegins { index },
                TimelineStep::StageEnds { index },
            );
        }
    }
    steps.sort();
    steps
}

pub fn seconds_between(from_ms: u64, to_ms: u64) -> f64 {
    to_ms.saturating_sub(from_ms) as f64 / 1e3
}
