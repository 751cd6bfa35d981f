//! When to read: a sweep every interval, and slices in between.

use std::time::{Duration, Instant};

/// While every container runs freely, a slice is as long as the default CFS period. It then shows what a limit would
/// have had to let through in one period.
pub const LONG_SLICE: Duration = Duration::from_millis(100);
/// While one waits and its threads cannot be seen, PSI is read this often, so that threads which move do not dilute it.
pub const SHORT_SLICE: Duration = Duration::from_millis(20);
/// A longer interval between sweeps makes slices longer, because it asks for less cost.
const MOST_SLICES: u32 = 100;
/// A sweep that is later than this share of the interval is followed by a whole interval, and not by a short one.
const LATE_SHARE: f64 = 0.2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tick {
    Sweep,
    Slice,
}

pub struct Schedule {
    interval: Duration,
    next_sweep: Instant,
    next_tick: Instant,
    /// Absent while there is nothing to read between sweeps. Waking up costs CPU even then.
    slice: Option<Duration>,
}

impl Schedule {
    /// The first tick is a sweep, due at once.
    pub fn new(interval: Duration) -> Self {
        let now = Instant::now();
        Self { interval, next_sweep: now, next_tick: now, slice: None }
    }

    pub fn until_next_tick(&self) -> Duration {
        self.next_tick.saturating_duration_since(Instant::now())
    }

    /// Says what is due. After a stall that is a sweep, and the ticks that were missed are not made up for.
    pub fn advance(&mut self) -> Tick {
        let now = Instant::now();
        let tick = if now >= self.next_sweep { Tick::Sweep } else { Tick::Slice };
        if tick == Tick::Sweep {
            if now > self.next_sweep + self.interval.mul_f64(LATE_SHARE) {
                self.next_sweep = now;
            }
            self.next_sweep += self.interval;
        }
        self.plan_next_tick(now);
        tick
    }

    /// Holds from now until it is set again.
    pub fn set_slice_length(&mut self, slice: Option<Duration>) {
        self.slice = slice.map(|slice| slice.max(self.interval / MOST_SLICES));
        self.plan_next_tick(Instant::now());
    }

    fn plan_next_tick(&mut self, now: Instant) {
        self.next_tick = match self.slice {
            // A slice just before a sweep would tell nothing that the sweep does not.
            Some(slice) if now + slice + slice / 2 < self.next_sweep => now + slice,
            _ => self.next_sweep,
        };
    }
}
