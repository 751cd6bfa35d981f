//! How much a container has been doing lately, which decides how closely it is watched.

use crate::model::{CpuReading, Level};

/// Below this much CPU, and this much waiting for it, a container has nothing to lose.
const IDLE_CORES: f64 = 0.01;
const IDLE_WAITING_SHARE: f64 = 0.02;
/// A container is watched closely for this long after it last worked, so that its next burst is seen in slices.
const WATCHFUL_SECONDS: f64 = 30.0;
/// An idle container still has all its files read after this many sweeps or this many seconds, whichever comes first.
const SWEEPS_PER_FULL_READ: u32 = 10;
const SECONDS_PER_FULL_READ: f64 = 10.0;

#[derive(Default)]
pub struct Activity {
    last_full_read: Option<(f64, CpuReading)>,
    /// The clock and the usage in the last sweep, whether or not that read every file.
    last_clock: f64,
    last_usage_ns: u64,
    sweeps_since_full_read: u32,
    last_active_clock: Option<f64>,
    is_idle: bool,
    is_waiting: bool,
}

impl Activity {
    /// False until two readings have shown it.
    pub fn is_idle(&self) -> bool {
        self.is_idle
    }

    /// Its threads spend a noticeable share of their time frozen or queued.
    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    pub fn has_pressure(&self) -> bool {
        self.last_full_read.as_ref().and_then(|(_, reading)| reading.pressure?.full_us).is_some()
    }

    pub fn note_full_read(&mut self, clock: f64, reading: &CpuReading) {
        self.is_waiting = true;
        if let Some((earlier_clock, earlier)) = &self.last_full_read {
            self.is_waiting = has_waited(earlier, reading, clock - earlier_clock);
            if self.is_waiting || !self.has_barely_run(clock, reading.usage_ns) {
                self.last_active_clock = Some(clock);
            }
            self.is_idle = self.last_active_clock.is_none_or(|active_clock| clock - active_clock >= WATCHFUL_SECONDS);
        }
        self.last_full_read = Some((clock, reading.clone()));
        self.last_clock = clock;
        self.last_usage_ns = reading.usage_ns;
        self.sweeps_since_full_read = 0;
    }

    /// For an idle container that still is: its last full reading, brought up to date from its usage alone.
    pub fn reading_from_usage(
        &mut self,
        clock: f64,
        read_usage_ns: impl FnOnce() -> Option<u64>,
    ) -> Option<CpuReading> {
        self.sweeps_since_full_read += 1;
        let (full_read_clock, full_reading) = self.last_full_read.as_ref()?;
        let is_due =
            self.sweeps_since_full_read >= SWEEPS_PER_FULL_READ || clock - full_read_clock >= SECONDS_PER_FULL_READ;
        if !self.is_idle || is_due {
            return None;
        }
        let usage_ns = read_usage_ns().filter(|&usage_ns| self.has_barely_run(clock, usage_ns))?;
        let mut reading = CpuReading { usage_ns, ..full_reading.clone() };
        // A level whose usage seemed to catch up later would be taken for one that holds other work too.
        for level in reading.levels.iter_mut().filter(|level| level.level != Level::Ancestor && level.usage_ns > 0) {
            level.usage_ns = level.usage_ns.saturating_add(usage_ns - full_reading.usage_ns);
        }
        self.last_clock = clock;
        self.last_usage_ns = usage_ns;
        Some(reading)
    }

    fn has_barely_run(&self, clock: f64, usage_ns: u64) -> bool {
        let used_ns = usage_ns.checked_sub(self.last_usage_ns);
        used_ns.is_some_and(|used_ns| (used_ns as f64 / 1e9) < IDLE_CORES * (clock - self.last_clock))
    }
}

fn has_waited(earlier: &CpuReading, later: &CpuReading, seconds: f64) -> bool {
    let throttled_periods =
        |reading: &CpuReading| reading.levels.iter().map(|level| level.nr_throttled).fold(0, u64::wrapping_add);
    let waited_seconds = |reading: &CpuReading| reading.pressure.map_or(0.0, |pressure| pressure.some_us as f64 / 1e6);
    throttled_periods(later) != throttled_periods(earlier)
        || waited_seconds(later) - waited_seconds(earlier) > IDLE_WAITING_SHARE * seconds
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Pressure;

    const MILLISECOND_NS: u64 = 1_000_000;

    fn after_two_seconds(usage_ms: u64, waited_ms: u64) -> Activity {
        let mut activity = Activity::default();
        for second in 0..2 {
            let pressure = Some(Pressure { some_us: second * waited_ms * 1000, full_us: None });
            let reading =
                CpuReading { usage_ns: second * usage_ms * MILLISECOND_NS, pressure, ..CpuReading::default() };
            activity.note_full_read(second as f64, &reading);
        }
        activity
    }

    #[test]
    fn an_idle_container_is_read_in_full_only_now_and_then() {
        let mut activity = after_two_seconds(1, 0);
        let mut usage_ns = |second: u64| {
            activity.reading_from_usage(second as f64, || Some(second * MILLISECOND_NS)).map(|reading| reading.usage_ns)
        };
        assert!((2..=10).all(|second| usage_ns(second) == Some(second * MILLISECOND_NS)));
        assert_eq!(usage_ns(11), None);
    }

    #[test]
    fn work_a_falling_counter_and_a_failed_read_each_bring_a_full_read_at_once() {
        for usage_ns in [Some(50 * MILLISECOND_NS), Some(0), None] {
            assert_eq!(after_two_seconds(1, 0).reading_from_usage(2.0, || usage_ns), None, "{usage_ns:?}");
        }
    }

    #[test]
    fn a_container_that_has_worked_is_idle_only_after_half_a_minute() {
        let mut activity = after_two_seconds(500, 0);
        let mut is_idle_at = |clock| {
            activity.note_full_read(clock, &CpuReading { usage_ns: 500 * MILLISECOND_NS, ..CpuReading::default() });
            activity.is_idle()
        };
        assert_eq!([2.0, 30.0, 31.0].map(&mut is_idle_at), [false, false, true]);
    }

    #[test]
    fn a_starved_container_is_not_idle_however_little_it_runs() {
        assert!(!after_two_seconds(1, 900).is_idle());
    }
}
