//! Splits the time that a container lost in one interval between its limit and its neighbours.

use super::freeze::Freeze;
use super::quiet_node::QuietRun;
use super::{Interval, Throttling, WorkSpan};
use crate::model::DemandEvidence;

/// The work still takes some time without a limit, which keeps the slowdown finite.
const LARGEST_DELAY_SHARE: f64 = 0.999;

#[derive(Debug, Clone, PartialEq)]
pub struct Estimate {
    /// Throttled time, summed over CPUs.
    pub throttled_cpu_seconds: f64,
    pub limit_delay_seconds: f64,
    pub contention_delay_seconds: Option<f64>,
    /// The total length of the throttled periods.
    throttled_periods_seconds: f64,
    /// The interval's work, as it would have run with no limit on a quiet node.
    pub demand: Vec<WorkSpan>,
    pub demand_evidence: DemandEvidence,
}

impl Estimate {
    /// The limit delay that would remain at `factor` times the limit, which shortens the throttled periods by as much.
    pub fn delay_at(&self, factor: f64) -> f64 {
        (self.limit_delay_seconds - self.throttled_periods_seconds * (1.0 - 1.0 / factor)).max(0.0)
    }
}

/// The cores that a container would have used in this interval with no limit on a quiet node.
pub fn wanted_cores(interval: &Interval) -> f64 {
    let waited_seconds = interval.waited_seconds();
    let freeze = interval.throttled().map(|throttling| Freeze::new(interval, &throttling, waited_seconds));
    interval.usage_seconds / QuietRun::new(interval, freeze).seconds.max(f64::MIN_POSITIVE)
}

/// Estimates one container's intervals, in order.
#[derive(Debug, Clone, Default)]
pub struct Estimator {
    /// Waiting that is not yet explained. Pressure counts a freeze as it happens and `cpu.stat` only when it ends,
    /// so up to a period of it belongs to the next interval.
    pending_wait_seconds: f64,
    /// Delay that did not fit its interval, because a freeze is reported whole and can be longer than that.
    pending_delay_seconds: f64,
}

impl Estimator {
    pub fn step(&mut self, interval: &Interval) -> Estimate {
        let period_seconds = interval.throttling.map_or(0.0, |throttling| throttling.period_seconds);
        let wait_with_carry_seconds = interval.waited_seconds().map(|waited| waited + self.pending_wait_seconds);
        let throttling = interval.throttled();
        let freeze = throttling.map(|throttling| Freeze::new(interval, &throttling, wait_with_carry_seconds));
        let by_limit_seconds = match throttling.zip(freeze) {
            Some((throttling, freeze)) => limit_delay_seconds(interval, &throttling, &freeze, wait_with_carry_seconds),
            None => 0.0,
        };
        let due_seconds = by_limit_seconds + self.pending_delay_seconds;
        let limit_delay_seconds = due_seconds.min(interval.seconds * LARGEST_DELAY_SHARE);
        self.pending_delay_seconds = (due_seconds - limit_delay_seconds).min(period_seconds);

        let lost_share = freeze.map_or(1.0, |freeze| freeze.lost_share);
        let unexplained_seconds =
            wait_with_carry_seconds.map(|waited| (waited * lost_share - by_limit_seconds).max(0.0));
        self.pending_wait_seconds = unexplained_seconds.unwrap_or(0.0).min(period_seconds);
        let quiet = QuietRun::new(interval, freeze);
        let contention_delay_seconds = unexplained_seconds.map(|unexplained| {
            let queued_seconds =
                behind_neighbours_seconds(interval, unexplained - self.pending_wait_seconds, limit_delay_seconds);
            (queued_seconds + quiet.doubling_up_delay_seconds).min(interval.seconds - limit_delay_seconds)
        });
        Estimate {
            throttled_cpu_seconds: freeze.map_or(0.0, |freeze| freeze.throttled_cpu_seconds),
            limit_delay_seconds,
            contention_delay_seconds,
            throttled_periods_seconds: throttling.map_or(0.0, |throttling| throttling.length_seconds),
            demand: quiet.spans(),
            demand_evidence: quiet.evidence(),
        }
    }
}

fn limit_delay_seconds(
    interval: &Interval,
    throttling: &Throttling,
    freeze: &Freeze,
    waited_seconds: Option<f64>,
) -> f64 {
    let &Throttling { length_seconds, cpu_seconds, .. } = throttling;
    let stopped_seconds = freeze.stopped_seconds(interval, throttling, waited_seconds);
    let usable_cores = freeze.running_cores(interval, throttling, stopped_seconds);
    // Unfrozen, the work would still run no faster than the node allows.
    let cores = interval.available_cores.unwrap_or(usable_cores).clamp(f64::MIN_POSITIVE, usable_cores);
    let recoverable_seconds = (length_seconds - cpu_seconds / cores).max(0.0);
    // Each thaw also puts the threads back in the queue behind their neighbours, so the saving lies between the
    // frozen time and the whole wait.
    let saved = |seconds: f64| (seconds * freeze.lost_share).min(recoverable_seconds);
    saved(freeze.seconds).midpoint(saved(stopped_seconds))
}

/// Threads' waits, unlike PSI `full`, include the time behind the container's own other threads. That is taken out.
fn behind_neighbours_seconds(interval: &Interval, waited_seconds: f64, limit_delay_seconds: f64) -> f64 {
    if interval.stalled_seconds.is_some() {
        return waited_seconds;
    }
    let on_all_cpus_seconds = interval.usage_seconds / interval.usable_cpus();
    let most_seconds = (interval.seconds - limit_delay_seconds - on_all_cpus_seconds).max(0.0);
    waited_seconds.min(most_seconds).min(interval.neighbours_cpu_seconds().unwrap_or(f64::INFINITY))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The limit delay in a second of throttled periods on an idle node of 64 CPUs.
    fn delay(limit: f64, throttled: f64, stalled_seconds: f64) -> f64 {
        let throttling = Throttling {
            period_seconds: 0.1,
            length_seconds: 1.0,
            cpu_seconds: limit,
            min_throttled_cpu_seconds: throttled,
            max_throttled_cpu_seconds: throttled,
        };
        let interval = Interval { seconds: 1.0, usage_seconds: limit, cpus: 64.0, ..Interval::default() };
        Estimator::default()
            .step(&Interval { throttling: Some(throttling), stalled_seconds: Some(stalled_seconds), ..interval })
            .limit_delay_seconds
    }

    #[test]
    fn a_light_thread_is_not_taken_for_a_busy_one() {
        // One busy thread is frozen for 0.5 s, and a light one on another CPU for 0.25 s.
        assert!((delay(0.5, 0.75, 0.45) - 0.5).abs() < 0.001);
    }

    #[test]
    fn threads_that_move_between_cpus_do_not_hide_a_freeze() {
        // Eight busy threads are frozen for 0.5 s, but spread over forty CPUs the mean stall is a fifth of that.
        assert!((0.45..=0.5).contains(&delay(4.0, 4.0, 0.1)));
    }

    /// A second under a limit of 2, read in short slices, in which 5 CPUs were frozen for 0.4 s.
    fn delay_with_slots(task_slots: f64) -> f64 {
        let (min_throttled_cpu_seconds, max_throttled_cpu_seconds) = (2.0, 2.0);
        let throttling = Throttling {
            period_seconds: 0.1,
            length_seconds: 1.0,
            cpu_seconds: 2.0,
            min_throttled_cpu_seconds,
            max_throttled_cpu_seconds,
        };
        let interval = Interval {
            seconds: 1.0,
            usage_seconds: 2.0,
            cpus: 64.0,
            task_slots: Some(task_slots),
            throttling: Some(throttling),
            stalled_seconds: Some(0.4),
            slices: vec![WorkSpan { seconds: 0.02, cpu_seconds: 0.04 }; 50],
            ..Interval::default()
        };
        Estimator::default().step(&interval).limit_delay_seconds
    }

    #[test]
    fn tasks_that_wait_for_io_during_a_freeze_lose_less_than_its_length() {
        assert!((delay_with_slots(4.0) - 0.4).abs() < 1e-9, "every task was frozen");
        assert!((delay_with_slots(6.0) - 2.0 / 6.0).abs() < 1e-9, "one of six was waiting anyway");
    }

    #[test]
    fn a_freeze_longer_than_the_interval_is_carried_over() {
        let frozen = Throttling {
            period_seconds: 0.1,
            length_seconds: 0.1,
            cpu_seconds: 0.05,
            min_throttled_cpu_seconds: 0.05,
            max_throttled_cpu_seconds: 0.05,
        };
        let running = Throttling {
            length_seconds: 0.0,
            cpu_seconds: 0.0,
            min_throttled_cpu_seconds: 0.0,
            max_throttled_cpu_seconds: 0.0,
            ..frozen
        };
        let mut estimator = Estimator::default();
        let step = |throttling| Interval {
            seconds: 0.02,
            usage_seconds: 0.01,
            cpus: 1.0,
            throttling: Some(throttling),
            ..Interval::default()
        };
        let total: f64 = [frozen, running, running, running]
            .map(|throttling| estimator.step(&step(throttling)).limit_delay_seconds)
            .iter()
            .sum();
        assert!((total - 0.05).abs() < 1e-9);
    }
}
