//! What a container's threads do, and who spent its CPU time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Collector, ThreadKind, label_enum};

/// Threads that use this share of a container's CPU time between them may go unread.
pub const UNREAD_THREADS_SHARE: f64 = 0.1;

label_enum!(
    /// What a thread's name says of it, as far as that decides who waits for it.
    ThreadRole {
        Task = "task",
        /// Computes the rows that a task sends to a Python worker or a pipe.
        Writer = "writer",
        Python = "python",
        /// One of the collector's threads that work side by side while the program is paused.
        PauseWorker = "pause_worker",
        /// Runs every pause, and does all the work of the Serial collector.
        Vm = "vm",
        ConcurrentGc = "concurrent_gc",
        Jit = "jit",
        Other = "other",
    }
);

impl ThreadRole {
    pub fn kind(self) -> ThreadKind {
        match self {
            Self::Task | Self::Writer => ThreadKind::Task,
            Self::Python => ThreadKind::Python,
            Self::PauseWorker | Self::Vm | Self::ConcurrentGc => ThreadKind::Gc,
            Self::Jit => ThreadKind::Jit,
            Self::Other => ThreadKind::Other,
        }
    }
}

/// From a thread's `schedstat`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadTime {
    pub ran_ns: u64,
    /// Time in which it could have run, but was frozen or behind other threads.
    pub queued_ns: u64,
    /// Absent where no thread of the container has a JVM's name, and in the recordings of 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<ThreadRole>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ThreadUsage {
    /// Totals that never fall. [`ThreadKind::Other`] is left out, and so is a kind that thread names do not reveal.
    pub seconds: BTreeMap<ThreadKind, f64>,
    pub collector: Option<Collector>,
}
