//! What is kept of a Structured Streaming query: when each of its batches ran.

use super::MAX_NAME_CHARS;
use super::events::{QueryProgress, unix_ms};

#[derive(Debug, Default, PartialEq)]
pub struct LoggedStream {
    pub name: Option<String>,
    /// Its place among the run's queries.
    pub query: usize,
    pub batches: Vec<Batch>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Batch {
    pub start_ms: u64,
    pub duration_ms: u64,
}

impl Batch {
    /// `None` for a trigger that found no data.
    pub(super) fn from_progress(progress: &QueryProgress) -> Option<Self> {
        Some(Self {
            start_ms: unix_ms(&progress.timestamp)?,
            duration_ms: progress.durations.batch_ms.and(progress.durations.whole_ms)?,
        })
    }

    pub fn end_ms(self) -> u64 {
        self.start_ms.saturating_add(self.duration_ms)
    }
}

impl LoggedStream {
    pub(super) fn named(name: Option<&str>, query: usize) -> Self {
        Self { name: name.map(|name| name.chars().take(MAX_NAME_CHARS).collect()), query, batches: Vec::new() }
    }
}
