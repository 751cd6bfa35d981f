//! Decides when a workload's threads are read. That takes far longer than reading its cgroup.

use std::path::Path;

use crate::agent::process::ThreadMeter;
use crate::model::{Location, ThreadUsage};

/// A little under ten seconds, so that jitter does not put a read off to the sweep after.
const INTERVAL_SECONDS: f64 = 9.95;
/// Without `hostPID` no pod ever shows a process, so looking again is all but useless.
const INTERVAL_WHILE_HIDDEN_SECONDS: f64 = 120.0;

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
        self.due_clock = clock + if is_hidden { INTERVAL_WHILE_HIDDEN_SECONDS } else { INTERVAL_SECONDS };
        self.meter.sample(procfs, pids)
    }
}
