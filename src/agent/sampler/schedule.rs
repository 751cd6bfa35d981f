//! When to read: a sweep every interval, and usage alone a few times in between.

use std::time::{Duration, Instant};

/// This is the default CFS period, so a slice shows what a limit would have had to let through in one period.
const SLICE_LENGTH: Duration = Duration::from_millis(100);
const MOST_SLICES: u32 = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tick {
    Sweep,
    Slice,
}

pub struct Schedule {
    step: Duration,
    steps_per_sweep: u32,
    steps_taken: u32,
    due: Instant,
}

impl Schedule {
    /// The first tick is a sweep, due at once.
    pub fn new(interval: Duration) -> Self {
        let steps_per_sweep = (interval.div_duration_f64(SLICE_LENGTH).round() as u32).clamp(1, MOST_SLICES);
        Self { step: interval / steps_per_sweep, steps_per_sweep, steps_taken: 0, due: Instant::now() }
    }

    pub fn until_next_tick(&self) -> Duration {
        self.due.saturating_duration_since(Instant::now())
    }

    /// Makes the next tick a sweep, at its usual time. Waking up costs CPU even when there is nothing to read.
    pub fn skip_slices(&mut self) {
        self.due += self.step * ((self.steps_per_sweep - self.steps_taken) % self.steps_per_sweep);
        self.steps_taken = 0;
    }

    pub fn advance(&mut self) -> Tick {
        let now = Instant::now();
        // After a stall, sweep at once and do not make up for the ticks that were missed.
        if now > self.due + self.step {
            (self.due, self.steps_taken) = (now, 0);
        }
        let tick = if self.steps_taken == 0 { Tick::Sweep } else { Tick::Slice };
        self.due += self.step;
        self.steps_taken = (self.steps_taken + 1) % self.steps_per_sweep;
        tick
    }
}
