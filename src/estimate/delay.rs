//! The delay in one interval between two samples.

use std::ops::Range;

use super::WorkSpan;

/// The cpu_seconds still takes some time without a limit, which keeps the slowdown finite.
const LARGEST_DELAY_SHARE: f64 = 0.999;
/// Busy threads that move between CPUs lower the stall just as light ones do, and on a wide node without bound.
/// So the stall may explain away only this many CPUs' throttled time.
const MOST_LIGHT_CPUS: f64 = 1.0;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Interval {
    pub seconds: f64,
    /// CPU time used.
    pub usage_seconds: f64,
    /// The CPUs that the container may run on.
    pub cpus: f64,
    pub throttling: Option<Throttling>,
    /// PSI `full`: wall time in which the container had cpu_seconds and none of it ran.
    pub stalled_seconds: Option<f64>,
    /// The cores that the node would have given it without a limit.
    pub available: Option<f64>,
    /// The interval in finer parts, where those were measured.
    pub slices: Vec<WorkSpan>,
}

/// The periods of an interval in which the quota ran out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Throttling {
    pub period_seconds: f64,
    /// Their total length.
    pub length_seconds: f64,
    /// The CPU time that the container used in them.
    pub cpu_seconds: f64,
    /// Bounds on the throttled time, summed over CPUs. They are equal where the kernel has `cpu.stat.local`.
    pub min_throttled_cpu_seconds: f64,
    pub max_throttled_cpu_seconds: f64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Estimate {
    /// Throttled time, summed over CPUs.
    pub throttled: f64,
    pub limit_delay: f64,
    pub contention_delay: Option<f64>,
    /// The length of the throttled periods.
    length_seconds: f64,
    /// The interval's cpu_seconds, as it would have run without a limit.
    pub demand: Vec<WorkSpan>,
}

impl Estimate {
    /// The limit delay that would remain at `factor` times the limit.
    pub fn delay_at(&self, factor: f64) -> f64 {
        (self.limit_delay - self.length_seconds * (1.0 - 1.0 / factor)).max(0.0)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Estimator {
    /// Stalled time not yet explained. Pressure counts a freeze as it happens and `cpu.stat` only when it ends,
    /// so up to a period_seconds of it belongs to the next interval.
    pending_stall: f64,
    /// Delay that did not fit its interval, because a freeze is reported whole and can be longer than that.
    pending_delay: f64,
}

impl Estimator {
    pub fn step(&mut self, interval: &Interval) -> Estimate {
        let stalled_seconds = interval.stalled_seconds.map(|stalled_seconds| stalled_seconds + self.pending_stall);
        let mut estimate = match interval.throttling.filter(|throttling| throttling.length_seconds > 0.0) {
            Some(throttling) => throttled(interval, &throttling, stalled_seconds),
            None => Estimate { demand: unthrottled_demand(interval), ..Estimate::default() },
        };
        let unexplained = stalled_seconds.map(|stalled_seconds| (stalled_seconds - estimate.limit_delay).max(0.0));
        let period_seconds = interval.throttling.map_or(0.0, |throttling| throttling.period_seconds);
        self.pending_stall = unexplained.unwrap_or(0.0).min(period_seconds);
        let due = estimate.limit_delay + self.pending_delay;
        estimate.limit_delay = due.min(interval.seconds * LARGEST_DELAY_SHARE);
        self.pending_delay = (due - estimate.limit_delay).min(period_seconds);
        let rest = interval.seconds - estimate.limit_delay;
        estimate.contention_delay = unexplained.map(|unexplained| (unexplained - self.pending_stall).min(rest));
        estimate
    }
}

fn throttled(interval: &Interval, throttling: &Throttling, stalled_seconds: Option<f64>) -> Estimate {
    let &Throttling { length_seconds, cpu_seconds, .. } = throttling;
    let cpus = interval.cpus.max(1.0);
    let throttled = reconcile(throttling, cpus, stalled_seconds);

    // A group on P CPUs runs for cpu_seconds/P and is frozen for the rest, which the kernel counts P times.
    let parallelism = ((throttled + cpu_seconds) / length_seconds).clamp(1.0, cpus);
    let mut frozen = throttled / parallelism;
    if let Some(stalled_seconds) = stalled_seconds.filter(|&stalled_seconds| stalled_seconds < frozen) {
        frozen = without_light_threads(throttling, throttled, stalled_seconds..frozen.min(length_seconds));
    }

    // Unfrozen, the cpu_seconds would still run no faster than the node allows.
    let rate = interval.available.unwrap_or(cpus).clamp(f64::MIN_POSITIVE, parallelism);
    let recoverable = (length_seconds - cpu_seconds / rate).max(0.0);
    // Each thaw also puts the group back in the queue behind its neighbours, so the saving lies between the
    // frozen time and the whole stall.
    let stalled_seconds = stalled_seconds.map_or(frozen, |stalled_seconds| stalled_seconds.max(frozen));
    let limit_delay = frozen.min(recoverable).midpoint(stalled_seconds.min(recoverable));

    let busy = WorkSpan { seconds: length_seconds - limit_delay, cpu_seconds };
    let rest = WorkSpan {
        seconds: (interval.seconds - length_seconds).max(0.0),
        cpu_seconds: (interval.usage_seconds - cpu_seconds).max(0.0),
    };
    // Periods straddle samples, so the rest can seem to hold more cpu_seconds than the limit let through.
    let rest = WorkSpan { cpu_seconds: rest.cpu_seconds.min(rest.seconds * cpu_seconds / length_seconds), ..rest };
    Estimate { throttled, limit_delay, contention_delay: None, length_seconds, demand: vec![busy, rest] }
}

/// A light thread that wakes on another CPU during a freeze adds to the throttled time like a busy one. It also
/// lowers the stall, which is a mean over CPUs, each weighted by the time that it had cpu_seconds. This finds the frozen
/// time, between the stall and the plain formula's, that explains both.
fn without_light_threads(throttling: &Throttling, throttled: f64, bounds: Range<f64>) -> f64 {
    let &Throttling { length_seconds, cpu_seconds, .. } = throttling;
    let stalled_seconds = bounds.start;
    let is_too_short = |frozen: f64| {
        let busy_cpus = cpu_seconds / (length_seconds - frozen);
        let light = (throttled - busy_cpus * frozen).max(0.0);
        // A light thread wakes half-way through a freeze, on average.
        let implied_stall = (busy_cpus * length_seconds * frozen + light * light.min(frozen / 2.0))
            / (busy_cpus * length_seconds + light);
        implied_stall < stalled_seconds || light > frozen * MOST_LIGHT_CPUS
    };
    let narrowed = (0..20).fold(bounds, |Range { start, end }, _| {
        let middle = start.midpoint(end);
        if is_too_short(middle) { middle..end } else { start..middle }
    });
    narrowed.end
}

/// Levels with equal quotas throttle in turn or at once, so the total lies between the largest and the sum.
fn reconcile(throttling: &Throttling, cpus: f64, stalled_seconds: Option<f64>) -> f64 {
    let &Throttling { length_seconds, cpu_seconds, min_throttled_cpu_seconds, max_throttled_cpu_seconds, .. } =
        throttling;
    let max_throttled_cpu_seconds =
        max_throttled_cpu_seconds.min(cpus * length_seconds - cpu_seconds).max(min_throttled_cpu_seconds);
    let guess = match stalled_seconds {
        Some(stalled_seconds) if stalled_seconds < length_seconds => {
            stalled_seconds * (cpu_seconds / (length_seconds - stalled_seconds)).max(1.0)
        }
        Some(_) => max_throttled_cpu_seconds,
        None => (min_throttled_cpu_seconds * max_throttled_cpu_seconds).sqrt(),
    };
    guess.clamp(min_throttled_cpu_seconds, max_throttled_cpu_seconds)
}

fn unthrottled_demand(interval: &Interval) -> Vec<WorkSpan> {
    if interval.slices.is_empty() {
        vec![WorkSpan { seconds: interval.seconds, cpu_seconds: interval.usage_seconds }]
    } else {
        interval.slices.clone()
    }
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
            .limit_delay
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
        let total: f64 =
            [frozen, running, running, running].map(|it| estimator.step(&step(it)).limit_delay).iter().sum();
        assert!((total - 0.05).abs() < 1e-9);
    }
}
