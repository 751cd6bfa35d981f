//! What a run's time, or the difference between two, is put down to.

use serde::Serialize;

use crate::model::label_enum;

label_enum!(RunCause {
    Limit = "limit",
    Neighbours = "neighbours",
    Waiting = "waiting",
    Driver = "driver",
    Parallelism = "parallelism",
    TaskCpu = "task_cpu",
    Gc = "gc",
    OffCpu = "off_cpu",
    ShuffleWait = "shuffle_wait",
    Scheduling = "scheduling",
    DifferentWork = "different_work",
    NoDifference = "no_difference",
    KeepsUp = "keeps_up",
    Unknown = "unknown",
});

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
