//! Reads a container's usage between two sweeps, so that bursts shorter than a sample show.

use crate::cgroup::CgroupChain;
use crate::model::{CpuReading, UsageAt};

#[derive(Default)]
pub struct Slices {
    is_on: bool,
    taken: Vec<UsageAt>,
    throttled_periods: u64,
}

impl Slices {
    pub fn add(&mut self, chain: &CgroupChain, clock: f64) {
        if self.is_on {
            self.taken.extend(chain.usage_ns().map(|usage_ns| (clock, usage_ns)));
        }
    }

    /// Hands over what was read since the last sweep, and reads no more until [`Self::resume`].
    pub fn take(&mut self) -> Vec<UsageAt> {
        self.is_on = false;
        std::mem::take(&mut self.taken)
    }

    /// A throttled container gets no slices, because the kernel's counters then say more than they would.
    pub fn resume(&mut self, reading: &CpuReading) {
        let throttled_periods = reading.levels.iter().map(|level| level.nr_throttled).fold(0, u64::wrapping_add);
        self.is_on = throttled_periods == self.throttled_periods;
        self.throttled_periods = throttled_periods;
    }
}
