//! How long a container's tasks stood frozen, from counters that are summed over CPUs.

use super::{Interval, Throttling, WorkSpan};
use crate::math::ratio;

/// Where PSI was read seldom, busy threads that move between CPUs lower it just as light ones do, and on a wide node
/// without bound. So it may then explain away only this many CPUs' throttled time.
const MOST_LIGHT_CPUS: f64 = 1.0;
const BISECTION_STEPS: u32 = 20;
/// The slices on either side of one that lie within about the same period.
const NEARBY_SLICES: usize = 2;
/// The kernel counts CPU time at its ticks, so the rate in a shorter slice than this is mostly rounding.
const SHORTEST_SLICE_SECONDS: f64 = 0.01;
/// A thread with less than this share of an equal part of the CPU time is not one of the tasks.
const LIGHT_THREAD_SHARE: f64 = 0.05;

#[derive(Debug, Clone, Copy)]
pub struct Freeze {
    /// The kernel's throttled time, counted once however many cgroups imposed it.
    pub throttled_cpu_seconds: f64,
    /// The CPUs that ran or were frozen, as a mean over the throttled periods.
    pub occupied_cpus: f64,
    /// The wall time in which the container was frozen.
    pub seconds: f64,
    /// The share of that time that its tasks lost. They spent the rest waiting for I/O, which went on meanwhile.
    pub lost_share: f64,
}

impl Freeze {
    /// `waited_seconds` is from PSI or else from the threads.
    pub fn new(interval: &Interval, throttling: &Throttling, waited_seconds: Option<f64>) -> Self {
        let throttled_cpu_seconds = reconcile_levels(throttling, interval.usable_cpus(), waited_seconds);
        // Threads on P CPUs use up the quota and are frozen for the rest of a period, which the kernel counts P times.
        let occupied_cpus = (throttled_cpu_seconds + throttling.cpu_seconds) / throttling.length_seconds;
        let occupied_cpus = occupied_cpus.clamp(1.0, interval.usable_cpus());
        // That holds for threads that are always busy. Any that wake up during a freeze make it seem longer.
        let longest_seconds = throttled_cpu_seconds / occupied_cpus;
        let plain = Self { throttled_cpu_seconds, occupied_cpus, seconds: longest_seconds, lost_share: 1.0 };

        let has_pressure = interval.stalled_seconds.is_some();
        match waited_seconds {
            Some(waited) if has_pressure && waited >= longest_seconds => plain,
            Some(waited) if has_pressure && interval.has_short_slices() => {
                let measured = Self { seconds: waited, ..plain };
                Self { lost_share: measured.share_lost_by_tasks(throttling, interval.task_slots), ..measured }
            }
            Some(waited) if has_pressure => Self { seconds: plain.without_light_threads(throttling, waited), ..plain },
            // The mean wait is too low when threads take turns, as the tasks and the garbage collector do.
            Some(waited) if only_tasks_ran(interval) => Self { seconds: waited.min(longest_seconds), ..plain },
            _ if interval.has_short_slices() => {
                let running_seconds = throttling.cpu_seconds / plain.cores_in_slices(interval);
                Self { seconds: (throttling.length_seconds - running_seconds).clamp(0.0, longest_seconds), ..plain }
            }
            _ => plain,
        }
    }

    /// The part of the throttled periods in which nothing ran. Beyond the freezes, they get a part of the interval's
    /// waiting that matches their part of its work.
    pub fn stopped_seconds(&self, interval: &Interval, throttling: &Throttling, waited_seconds: Option<f64>) -> f64 {
        let queued_seconds = waited_seconds.map_or(0.0, |waited| (waited - self.seconds).max(0.0));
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

    /// If more CPUs were frozen than had been running, tasks came back from I/O during the freezes. About as many
    /// again are taken to have still been waiting, as far as Spark has slots for them, and those lost nothing.
    fn share_lost_by_tasks(&self, throttling: &Throttling, task_slots: Option<f64>) -> f64 {
        let running_seconds = throttling.length_seconds - self.seconds;
        let (Some(frozen_cpus), Some(task_slots), true) = (self.frozen_cpus(), task_slots, running_seconds > 0.0)
        else {
            return 1.0;
        };
        let woken_tasks = frozen_cpus - throttling.cpu_seconds / running_seconds;
        let tasks = task_slots.min(frozen_cpus + woken_tasks);
        if tasks > frozen_cpus { frozen_cpus / tasks } else { 1.0 }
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

    /// The cores in use while it was not frozen. Around each slice that is the highest rate nearby, or the tasks' if
    /// that is more, because a slice may not have been free of freezes from end to end.
    fn cores_in_slices(&self, interval: &Interval) -> f64 {
        let task_cores = interval.task_slots.map_or(self.occupied_cpus, |slots| slots.clamp(1.0, self.occupied_cpus));
        let slices: Vec<&WorkSpan> =
            interval.slices.iter().filter(|slice| slice.seconds > SHORTEST_SLICE_SECONDS).collect();
        let (mut cpu_seconds, mut running_seconds) = (0.0, 0.0);
        for (index, slice) in slices.iter().enumerate() {
            let nearby = &slices[index.saturating_sub(NEARBY_SLICES)..slices.len().min(index + NEARBY_SLICES + 1)];
            cpu_seconds += slice.cpu_seconds;
            running_seconds += slice.cpu_seconds / nearby.iter().map(|slice| slice.cores()).fold(task_cores, f64::max);
        }
        if running_seconds > 0.0 { cpu_seconds / running_seconds } else { self.occupied_cpus }
    }
}

/// Whether no more threads did real work than Spark has slots, and one more for the JIT.
pub fn only_tasks_ran(interval: &Interval) -> bool {
    interval.task_slots.is_some_and(|slots| {
        let least_seconds = LIGHT_THREAD_SHARE * interval.usage_seconds / slots.max(1.0);
        interval.threads.iter().filter(|thread| thread.ran > least_seconds).count() as f64 <= slots + 1.0
    })
}

/// Cgroups with equal quotas throttle in turn or at once, so the total lies between the largest and the sum.
fn reconcile_levels(throttling: &Throttling, cpus: f64, waited_seconds: Option<f64>) -> f64 {
    let &Throttling { length_seconds, cpu_seconds, min_throttled_cpu_seconds: least, .. } = throttling;
    let most = throttling.max_throttled_cpu_seconds.min(cpus * length_seconds - cpu_seconds).max(least);
    let guess = match waited_seconds {
        Some(waited) if waited < length_seconds => waited * (cpu_seconds / (length_seconds - waited)).max(1.0),
        Some(_) => most,
        None => (least * most).sqrt(),
    };
    guess.clamp(least, most)
}
