//! Splits the time that a container lost in one interval between its limit and its neighbours.

use super::critical_path::CriticalPath;
use super::freeze::Freeze;
use super::interval::Wait;
use super::quiet_node::QuietRun;
use super::{Interval, Throttling, WorkSpan};
use crate::math::ratio;
use crate::model::DemandEvidence;

/// The work still takes some time without a limit, which keeps the slowdown finite.
const LARGEST_DELAY_SHARE: f64 = 0.999;

#[derive(Debug, Clone, PartialEq)]
pub struct Estimate {
    /// Throttled time, summed over CPUs.
    pub throttled_cpu_seconds: f64,
    pub limit_delay_seconds: f64,
    /// Absent with neither threads nor PSI. The limit delay is then an upper bound.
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
    let wait = Wait::best(CriticalPath::through(interval), interval.stalled_seconds);
    let freeze = interval.throttled().map(|throttling| Freeze::new(interval, &throttling, wait));
    interval.usage_seconds / QuietRun::new(interval, wait, freeze).seconds.max(f64::MIN_POSITIVE)
}

/// Estimates one container's intervals, in order.
#[derive(Debug, Clone, Default)]
pub struct Estimator {
    /// It stands in for one interval at whose end the threads had exited.
    last_path: Option<PastPath>,
    /// Pressure that is not yet explained. It counts a freeze as it happens and `cpu.stat` only when it ends, so up to
    /// a period of it belongs to the next interval.
    pending_stall_seconds: f64,
    /// Delay that did not fit its interval, because a freeze is reported whole and can be longer than that.
    pending_delay_seconds: f64,
}

#[derive(Debug, Clone, Copy)]
struct PastPath {
    path: CriticalPath,
    usage_seconds: f64,
    throttled_cpu_seconds: f64,
}

impl Estimator {
    pub fn step(&mut self, interval: &Interval) -> Estimate {
        let period_seconds = interval.throttling.map_or(0.0, |throttling| throttling.period_seconds);
        let path = self.path_in(interval);
        let pending_stall_seconds = std::mem::take(&mut self.pending_stall_seconds);
        let wait = Wait::best(path, interval.stalled_seconds.map(|seconds| seconds + pending_stall_seconds));
        let throttling = interval.throttled();
        let freeze = throttling.map(|throttling| Freeze::new(interval, &throttling, wait));
        let by_limit_seconds = match throttling.zip(freeze) {
            Some((throttling, freeze)) => limit_delay_seconds(interval, &throttling, &freeze, wait),
            None => 0.0,
        };
        let due_seconds = by_limit_seconds + self.pending_delay_seconds;
        let limit_delay_seconds = due_seconds.min(interval.seconds * LARGEST_DELAY_SHARE);
        self.pending_delay_seconds = (due_seconds - limit_delay_seconds).min(period_seconds);

        let quiet = QuietRun::new(interval, Wait::best(path, interval.stalled_seconds), freeze);
        let rest_seconds = wait.map(|wait| match wait {
            Wait::Threads(path) => {
                path.avoidable_wait_seconds(interval.usable_cpus(), interval.seconds) - by_limit_seconds
            }
            Wait::Pressure { seconds } => {
                self.pending_stall_seconds = (seconds - by_limit_seconds).clamp(0.0, period_seconds);
                (seconds - by_limit_seconds - self.pending_stall_seconds).max(0.0) + quiet.doubling_up_delay_seconds
            }
        });
        let unbounded_seconds = interval.seconds - limit_delay_seconds;
        Estimate {
            throttled_cpu_seconds: freeze.map_or(0.0, |freeze| freeze.throttled_cpu_seconds),
            limit_delay_seconds,
            contention_delay_seconds: rest_seconds
                .map(|seconds| seconds.min(most_lost_to_neighbours(interval, unbounded_seconds)).max(0.0)),
            throttled_periods_seconds: throttling.map_or(0.0, |throttling| throttling.length_seconds),
            demand: quiet.spans(),
            demand_evidence: quiet.evidence(),
        }
    }

    fn path_in(&mut self, interval: &Interval) -> Option<CriticalPath> {
        let (path, usage_seconds) = (CriticalPath::through(interval), interval.usage_seconds);
        let throttled_cpu_seconds = interval.throttled().map_or(0.0, |throttling| throttling.min_throttled_cpu_seconds);
        let present = path.map(|path| PastPath { path, usage_seconds, throttled_cpu_seconds });
        let past = std::mem::replace(&mut self.last_path, present);
        path.or_else(|| {
            let past = past?;
            let ran_factor = ratio(usage_seconds, past.usage_seconds)?;
            let is_throttled = throttled_cpu_seconds + past.throttled_cpu_seconds > 0.0;
            let queued_factor =
                if is_throttled { ratio(throttled_cpu_seconds, past.throttled_cpu_seconds)? } else { ran_factor };
            Some(past.path.scaled(ran_factor, queued_factor, interval.seconds))
        })
    }
}

fn limit_delay_seconds(interval: &Interval, throttling: &Throttling, freeze: &Freeze, wait: Option<Wait>) -> f64 {
    let available_cores =
        interval.available_cores.unwrap_or(f64::INFINITY).clamp(f64::MIN_POSITIVE, interval.usable_cpus());
    // Unfrozen, the work would still run no faster than the node allows.
    let recoverable_on = |cores: f64| (throttling.length_seconds - throttling.cpu_seconds / cores).max(0.0);
    if let Some(Wait::Threads(path)) = wait {
        let cores = within_reach(interval, available_cores, path.occupied_cpus(interval));
        return path.avoidable_wait_seconds(cores, interval.seconds).min(freeze.seconds).min(recoverable_on(cores));
    }
    let stopped_seconds = freeze.stopped_seconds(interval, throttling, wait);
    let recoverable_seconds =
        recoverable_on(available_cores.min(freeze.running_cores(interval, throttling, stopped_seconds)));
    // Each thaw also puts the threads back in the queue behind their neighbours, so the saving lies between the
    // frozen time and the whole stall.
    freeze.seconds.min(recoverable_seconds).midpoint(stopped_seconds.min(recoverable_seconds))
}

/// A few threads get less than their share of a full node, because each shares its CPU with the neighbour's thread that
/// is there. The scheduler makes up for about half of that by moving those away.
fn within_reach(interval: &Interval, available_cores: f64, threads: f64) -> f64 {
    let Some(node) = interval.node else { return available_cores };
    let share = available_cores / interval.usable_cpus();
    let on_shared_cpus = share / (share / threads + (1.0 - share) / interval.usable_cpus());
    available_cores.midpoint(on_shared_cpus).max(available_cores.min(interval.usage_cores() + node.idle_cores))
}

/// A run is not its own neighbour. With the node to itself it would have had only the cores that others used, and
/// those of its containers that waited would have shared them.
fn most_lost_to_neighbours(interval: &Interval, unbounded_seconds: f64) -> f64 {
    let on_all_cpus_seconds = unbounded_seconds - interval.usage_seconds / interval.usable_cpus();
    let Some(neighbours_cores) = interval.neighbours_cores() else { return on_all_cpus_seconds };
    let run_cores = interval.usage_seconds / unbounded_seconds + interval.own_run.waiting_cores;
    let with_their_cores_seconds = unbounded_seconds * neighbours_cores / (run_cores + neighbours_cores).max(1.0);
    on_all_cpus_seconds.min(with_their_cores_seconds)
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

    #[test]
    fn empty_task_slots_are_not_taken_for_tasks_that_wait() {
        // Two busy tasks are frozen for half of the time, and light threads wake during each freeze.
        let throttling = Throttling {
            period_seconds: 0.1,
            length_seconds: 1.0,
            cpu_seconds: 1.0,
            min_throttled_cpu_seconds: 2.0,
            max_throttled_cpu_seconds: 2.0,
        };
        let interval = Interval {
            seconds: 1.0,
            usage_seconds: 1.0,
            cpus: 32.0,
            most_slots: Some(8.0),
            throttling: Some(throttling),
            stalled_seconds: Some(0.5),
            slices: vec![WorkSpan { seconds: 0.02, cpu_seconds: 0.02 }; 50],
            ..Interval::default()
        };
        assert_eq!(Estimator::default().step(&interval).limit_delay_seconds, 0.5);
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
