//! From containers' delays to the application's lost wall time, by the method of the recording rules.
//!
//! An application waits for its busiest executor. So each second with executors loses that executor's CPU usage times
//! all executors' delay per CPU second, and never more than the worst one's own delay. The driver's delay counts before
//! the first executor and after the last. The rules apply this to every scrape, so their result is taken where it
//! covers the run. Otherwise each container's delay and usage are spread evenly over its life.

use std::collections::BTreeSet;

use serde::Serialize;

use super::overlap::{LifeBoundary, boundaries, covered_seconds, most_at_once};
use crate::math::{known_sum, ratio};
use crate::model::Role;
use crate::report::history::{ApplicationHistory, ContainerHistory, DelayKind, DelaySeconds};

/// The share of a run that the rules must have recorded for their result to be taken.
const MIN_RECORDED_SHARE: f64 = 0.9;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WallTimeSource {
    RecordingRules,
    ContainerTotals,
}

/// How long an application ran, and how much of that it lost.
pub struct WallTime {
    pub seconds: Option<f64>,
    pub delays: DelaySeconds,
    pub source: WallTimeSource,
    pub peak_executors: usize,
    /// These two always come from the containers' totals, and serve to split `delays` between the roles.
    driver_delays: DelaySeconds,
    executor_delays: DelaySeconds,
}

impl WallTime {
    pub fn of(application: &ApplicationHistory) -> Self {
        let executors: Vec<_> = application.with_role(Role::Executor).collect();
        let boundaries = boundaries(executors.iter().copied());
        let executor_delays = DelaySeconds::from_fn(|kind| lost_by_executors(&executors, &boundaries, kind));
        let driver_delays = DelaySeconds::from_fn(|kind| lost_by_driver(application, &boundaries, kind));

        let seconds = covered_seconds(&application.containers);
        let (mut delays, source) = match (application.recorded, seconds) {
            (Some(recorded), Some(seconds)) if recorded.seconds >= MIN_RECORDED_SHARE * seconds => {
                (recorded.delays, WallTimeSource::RecordingRules)
            }
            _ => {
                let of_both_roles = |kind| known_sum([driver_delays.get(kind), executor_delays.get(kind)]);
                (DelaySeconds::from_fn(of_both_roles), WallTimeSource::ContainerTotals)
            }
        };
        // A role that lost time but has no what-if figure must not read as having saved it all.
        for of_role in [executor_delays, driver_delays] {
            for (whatif, whatif_of_role) in delays.whatif.iter_mut().zip(of_role.whatif) {
                if of_role.limit > Some(0.0) && whatif_of_role.is_none() {
                    *whatif = None;
                }
            }
        }
        Self { seconds, delays, source, peak_executors: most_at_once(&boundaries), driver_delays, executor_delays }
    }

    /// How many times as long the application took as it would have with no limit.
    pub fn slowdown(&self) -> Option<f64> {
        let seconds = self.seconds?;
        ratio(seconds, seconds - self.delays.limit?)
    }

    pub fn role_that_lost_most(&self, kind: DelayKind) -> Role {
        if self.driver_delays.get(kind) > self.executor_delays.get(kind) { Role::Driver } else { Role::Executor }
    }

    /// The seconds of one of the application's delays that are due to a role.
    pub fn due_to(&self, role: Role, kind: DelayKind) -> Option<f64> {
        let (of_driver, of_executors) = (self.driver_delays.get(kind), self.executor_delays.get(kind));
        let of_role = if role == Role::Driver { of_driver } else { of_executors };
        let share = ratio(of_role?, known_sum([of_driver, of_executors])?).unwrap_or(0.0);
        Some(self.delays.get(kind)? * share)
    }
}

fn lost_by_driver(
    application: &ApplicationHistory,
    executor_boundaries: &[LifeBoundary],
    kind: DelayKind,
) -> Option<f64> {
    let lost_seconds =
        |driver: &ContainerHistory| Some(driver.delays.get(kind)? * share_alone(driver, executor_boundaries));
    known_sum(application.with_role(Role::Driver).map(lost_seconds))
}

/// The share of a driver's time that lay before the first executor or after the last.
fn share_alone(driver: &ContainerHistory, executor_boundaries: &[LifeBoundary]) -> f64 {
    let (Some(first), Some(last)) = (executor_boundaries.first(), executor_boundaries.last()) else { return 1.0 };
    let accompanied_seconds =
        driver.until_unix_seconds.min(last.unix_seconds) - driver.since_unix_seconds().max(first.unix_seconds);
    1.0 - ratio(accompanied_seconds, driver.observed_seconds).unwrap_or(0.0).clamp(0.0, 1.0)
}

/// Adds up the loss between each boundary and the next, during which the same executors ran.
fn lost_by_executors(executors: &[&ContainerHistory], boundaries: &[LifeBoundary], kind: DelayKind) -> Option<f64> {
    if executors.iter().all(|executor| executor.delays.get(kind).is_none()) {
        return None;
    }
    // If one's usage is unknown, all count as equally busy, so that the application loses their mean delay.
    let has_usage = executors.iter().all(|executor| executor.usage_cores.is_some());
    let mut delay_shares = SumAndMax::default();
    let mut usage_cores = SumAndMax::default();
    let mut previous_unix_seconds = 0.0;
    let mut lost_seconds = 0.0;
    for boundary in boundaries {
        lost_seconds += share_lost(&delay_shares, &usage_cores) * (boundary.unix_seconds - previous_unix_seconds);
        previous_unix_seconds = boundary.unix_seconds;
        let executor = executors[boundary.container_index];
        let delay_seconds = executor.delays.get(kind);
        // An executor that the agent has no estimate for must not pass for one that lost nothing.
        if delay_seconds.is_none() && executor.delays.limit.is_none() {
            continue;
        }
        delay_shares.apply(boundary, delay_seconds.unwrap_or(0.0) / executor.observed_seconds);
        usage_cores.apply(boundary, executor.usage_cores.filter(|_| has_usage).unwrap_or(1.0));
    }
    Some(lost_seconds)
}

/// The share of each second that the application loses while these executors run.
fn share_lost(delay_shares: &SumAndMax, usage_cores: &SumAndMax) -> f64 {
    let of_worst = delay_shares.max();
    let of_busiest = ratio(delay_shares.sum * usage_cores.max(), usage_cores.sum).unwrap_or(of_worst);
    of_busiest.min(of_worst).max(0.0)
}

/// The sum and the largest of one value of the running executors, of which there may be thousands.
#[derive(Default)]
struct SumAndMax {
    sum: f64,
    /// Each value's bits and its executor's index. The bits of floats that are not negative sort as the floats do.
    sorted: BTreeSet<(u64, usize)>,
}

impl SumAndMax {
    /// Adds the value at its executor's start, and takes it out at its end.
    fn apply(&mut self, boundary: &LifeBoundary, value: f64) {
        let value = value.abs();
        let entry = (value.to_bits(), boundary.container_index);
        if boundary.is_start {
            self.sorted.insert(entry);
            self.sum += value;
        } else {
            self.sorted.remove(&entry);
            self.sum -= value;
        }
    }

    fn max(&self) -> f64 {
        self.sorted.last().map_or(0.0, |&(bits, _)| f64::from_bits(bits))
    }
}
