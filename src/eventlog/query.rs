//! What is kept of a Structured Streaming query: when each of its batches ran.

use jiff::Timestamp;

use super::MAX_NAME_CHARS;
use super::events::QueryProgress;

#[derive(Debug, Default, PartialEq)]
pub struct LoggedQuery {
    pub name: Option<String>,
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
        let start_ms = progress.timestamp.parse::<Timestamp>().ok()?.as_millisecond().try_into().ok()?;
        Some(Self { start_ms, duration_ms: progress.durations.batch_ms.and(progress.durations.whole_ms)? })
    }

    pub fn end_ms(self) -> u64 {
        self.start_ms.saturating_add(self.duration_ms)
    }
}

impl LoggedQuery {
    pub(super) fn named(name: Option<&str>) -> Self {
        Self { name: name.map(|name| name.chars().take(MAX_NAME_CHARS).collect()), batches: Vec::new() }
    }
}
