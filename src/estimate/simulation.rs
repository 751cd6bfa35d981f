//! CFS bandwidth control in steps of a millisecond, for nodes wider than any that the benchmark has.

use super::delay::Estimate;
use super::{Demand, Estimator, Interval, Throttling, WorkSpan};

const STEP: f64 = 0.001;
const STEPS_PER_PERIOD: u32 = 100;
const STEPS_PER_SLICE: u32 = 20;
const STEPS_PER_SAMPLE: u32 = 1000;
const PERIOD: f64 = STEP * STEPS_PER_PERIOD as f64;

/// Threads that each need some CPU time, and then all sleep.
#[derive(Debug, Clone, Copy)]
pub struct SimulatedStage {
    pub threads: u32,
    pub work: f64,
    pub sleep: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct SimulatedNode {
    pub cpus: u32,
    /// What neighbours leave of them.
    pub available: f64,
    pub has_pressure: bool,
}

#[derive(Default)]
pub struct SimulatedRun {
    pub seconds: f64,
    pub estimates: Vec<Estimate>,
    pub demand: Demand,
}

impl SimulatedRun {
    pub fn total(&self, part: impl Fn(&Estimate) -> f64) -> f64 {
        self.estimates.iter().map(part).sum()
    }
}

#[derive(Default)]
struct SimulatedCounters {
    steps: u32,
    usage: f64,
    stalled: f64,
    throttled_periods: u32,
    throttled: f64,
    slices: Vec<WorkSpan>,
}

pub fn run(stages: &[SimulatedStage], node: SimulatedNode, limit: f64) -> SimulatedRun {
    let (mut outcome, mut estimator, mut counters) =
        (SimulatedRun::default(), Estimator::default(), SimulatedCounters::default());
    let (mut quota, mut frozen_cpu_time) = (limit * PERIOD, 0.0);
    let mut was_throttled = false;
    let mut sample = |counters: SimulatedCounters| {
        let span = f64::from(counters.throttled_periods) * PERIOD;
        let (min_throttled_cpu_seconds, max_throttled_cpu_seconds) = (counters.throttled, counters.throttled);
        let estimate = estimator.step(&Interval {
            seconds: f64::from(counters.steps) * STEP,
            usage_seconds: counters.usage,
            cpus: node.cpus.into(),
            throttling: Some(Throttling {
                period_seconds: PERIOD,
                length_seconds: span,
                cpu_seconds: span * limit,
                min_throttled_cpu_seconds,
                max_throttled_cpu_seconds,
            }),
            stalled_seconds: node.has_pressure.then_some(counters.stalled),
            available_cores: Some(node.available),
            slices: if std::mem::replace(&mut was_throttled, span > 0.0) { Vec::new() } else { counters.slices },
            ..Interval::default()
        });
        estimate.demand.iter().for_each(|&span| outcome.demand.add(span, estimate.demand_evidence));
        outcome.estimates.push(estimate);
        outcome.seconds += f64::from(counters.steps) * STEP;
    };
    for stage in stages {
        let (mut work, mut sleep) = (stage.work * f64::from(stage.threads), stage.sleep);
        let width = f64::from(stage.threads.min(node.cpus));
        let possible = width.min(node.available) * STEP;
        while work > 0.0 || sleep > 0.0 {
            if counters.steps % STEPS_PER_SLICE == 0 {
                counters.slices.push(WorkSpan::default());
            }
            let (used, slice) = (possible.min(quota).min(work), counters.slices.last_mut().unwrap());
            *slice = WorkSpan { seconds: slice.seconds + STEP, cpu_seconds: slice.cpu_seconds + used };
            if work > 0.0 {
                (work, quota, counters.usage) = (work - used, quota - used, counters.usage + used);
                if work > 0.0 {
                    counters.stalled += STEP - used / width;
                    frozen_cpu_time += width * STEP * (1.0 - used / possible);
                }
            } else {
                sleep -= STEP;
            }
            counters.steps += 1;
            if counters.steps % STEPS_PER_PERIOD == 0 {
                counters.throttled_periods += u32::from(frozen_cpu_time > 0.0);
                counters.throttled += std::mem::take(&mut frozen_cpu_time);
                quota = limit * PERIOD;
            }
            if counters.steps == STEPS_PER_SAMPLE {
                sample(std::mem::take(&mut counters));
            }
        }
    }
    sample(counters);
    outcome
}
