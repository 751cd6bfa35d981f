//! How long a container's work stood frozen, from counters that are summed over CPUs.

use super::interval::Wait;
use super::{Interval, Throttling};
use crate::math::ratio;

/// Where PSI was read seldom, busy threads that move between CPUs lower it just as light ones do, and on a wide node
/// without bound. So it may then explain away only this many CPUs' throttled time.
const MOST_LIGHT_CPUS: f64 = 1.0;
const BISECTION_STEPS: u32 = 20;

#[derive(Debug, Clone, Copy)]
pub struct Freeze {
    /// The kernel's throttled time, counted once however many cgroups imposed it.
    pub throttled_cpu_seconds: f64,
    /// The CPUs that ran or were frozen, as a mean over the throttled periods.
    pub occupied_cpus: f64,
    /// The wall time in which its work was frozen.
    pub seconds: f64,
}

impl Freeze {
    pub fn new(interval: &Interval, throttling: &Throttling, wait: Option<Wait>) -> Self {
        let throttled_cpu_seconds = reconcile_levels(throttling, interval.usable_cpus(), wait);
        let occupied_cpus = throttling.occupied_cpus(throttled_cpu_seconds, interval.usable_cpus());
        let longest_seconds = throttling.frozen_seconds(throttled_cpu_seconds, interval.usable_cpus());
        let plain = Self { throttled_cpu_seconds, occupied_cpus, seconds: longest_seconds };

        let seconds = match wait {
            Some(Wait::Pressure { seconds }) if seconds < longest_seconds && !interval.has_short_slices() => {
                plain.without_light_threads(throttling, seconds)
            }
            Some(Wait::Pressure { seconds }) => seconds.min(longest_seconds),
            // The threads say how many CPUs had work, also where they queued for those or woke during a freeze.
            Some(Wait::Threads(path)) => path.time.queued.min(throttled_cpu_seconds / path.occupied_cpus(interval)),
            None => longest_seconds,
        };
        Self { seconds, ..plain }
    }

    /// The part of the throttled periods in which nothing ran. Beyond the freezes, they get a part of the interval's
    /// waiting that matches their part of its work.
    pub fn stopped_seconds(&self, interval: &Interval, throttling: &Throttling, wait: Option<Wait>) -> f64 {
        let queued_seconds = wait.map_or(0.0, |wait| (wait.seconds() - self.seconds).max(0.0));
        let share_of_work = ratio(throttling.cpu_seconds, interval.usage_seconds).map_or(1.0, |share| share.min(1.0));
        self.seconds + queued_seconds * share_of_work
    }

    /// The cores that the work used in the throttled periods whenever it did run.
    pub fn running_cores(&self, interval: &Interval, throttling: &Throttling, stopped_seconds: f64) -> f64 {
        let cores = ratio(throttling.cpu_seconds, throttling.length_seconds - stopped_seconds);
        cores.map_or(self.occupied_cpus, |cores| cores.clamp(self.occupied_cpus, interval.usable_cpus()))
    }

    /// The CPUs that had work during a freeze, on average.
    pub fn frozen_cpus(&self) -> Option<f64> {
        (self.seconds > 0.0).then(|| self.throttled_cpu_seconds / self.seconds)
    }

    /// A light thread that wakes on another CPU during a freeze adds to the throttled time like a busy one. It also
    /// lowers the stall, which is a mean over CPUs, each weighted by the time that it had work. This finds the frozen
    /// time, between the stall and the plain formula's, that explains both.
    fn without_light_threads(&self, throttling: &Throttling, stalled_seconds: f64) -> f64 {
        let is_too_short = |frozen_seconds: f64| {
            let busy_cpus = throttling.cpu_seconds / (throttling.length_seconds - frozen_seconds);
            let busy_weight = busy_cpus * throttling.length_seconds;
            let light_cpu_seconds = (self.throttled_cpu_seconds - busy_cpus * frozen_seconds).max(0.0);
            // A light thread wakes half-way through a freeze, on average.
            let light_stall_seconds = light_cpu_seconds.min(frozen_seconds / 2.0);
            let implied_stall_seconds = (busy_weight * frozen_seconds + light_cpu_seconds * light_stall_seconds)
                / (busy_weight + light_cpu_seconds);
            implied_stall_seconds < stalled_seconds || light_cpu_seconds > frozen_seconds * MOST_LIGHT_CPUS
        };
        let (mut too_short, mut long_enough) = (stalled_seconds, self.seconds.min(throttling.length_seconds));
        for _ in 0..BISECTION_STEPS {
            let middle = too_short.midpoint(long_enough);
            if is_too_short(middle) { too_short = middle } else { long_enough = middle }
        }
        long_enough
    }
}

/// Cgroups with equal quotas throttle in turn or at once, so the total lies between the largest and the sum.
fn reconcile_levels(throttling: &Throttling, cpus: f64, wait: Option<Wait>) -> f64 {
    let &Throttling { length_seconds, cpu_seconds, min_throttled_cpu_seconds: least, .. } = throttling;
    let most = throttling.max_throttled_cpu_seconds.min(cpus * length_seconds - cpu_seconds).max(least);
    let guess = match wait {
        Some(Wait::Threads(path)) => path.all_threads.queued,
        Some(Wait::Pressure { seconds }) if seconds < length_seconds => {
            seconds * (cpu_seconds / (length_seconds - seconds)).max(1.0)
        }
        Some(Wait::Pressure { .. }) => most,
        None => (least * most).sqrt(),
    };
    guess.clamp(least, most)
}
