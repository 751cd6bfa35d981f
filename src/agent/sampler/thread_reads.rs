//! Decides when a workload's threads are read. That takes far longer than reading its cgroup.

use std::path::Path;

use super::SECONDS_BETWEEN_LOOKS_AT_HIDDEN_THREADS;
use crate::agent::process::ThreadMeter;
use crate::model::{Location, ThreadUsage};

/// A little under ten seconds, so that jitter does not put a read off to the sweep after.
const INTERVAL_SECONDS: f64 = 9.95;

#[derive(Default)]
pub struct ThreadReads {
    meter: ThreadMeter,
    due_clock: f64,
}

impl ThreadReads {
    pub fn is_due(&self, clock: f64) -> bool {
        clock >= self.due_clock
    }

    pub fn read(&mut self, procfs: &Path, pids: &[i32], location: &Location, clock: f64) -> Option<ThreadUsage> {
        let is_hidden = pids.is_empty() && matches!(location, Location::Pod { .. });
        self.due_clock = clock + if is_hidden { SECONDS_BETWEEN_LOOKS_AT_HIDDEN_THREADS } else { INTERVAL_SECONDS };
        self.meter.sample(procfs, pids)
    }
}
