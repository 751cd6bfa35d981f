//! What a run's time, or the difference between two, is put down to.

use serde::Serialize;

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunCause {
    Limit,
    Neighbours,
    Waiting,
    Driver,
    Parallelism,
    TaskCpu,
    Gc,
    OffCpu,
    ShuffleWait,
    Scheduling,
    DifferentWork,
    NoDifference,
    KeepsUp,
    Unknown,
}

#[derive(Debug, Serialize)]
pub struct RunVerdict {
    pub cause: RunCause,
    pub explanation: String,
}

impl RunVerdict {
    pub(super) fn new(cause: RunCause, explanation: impl Into<String>) -> Self {
        Self { cause, explanation: explanation.into() }
    }
}
