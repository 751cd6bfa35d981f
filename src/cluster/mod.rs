//! `cluster`: executors that are pending or never appear.

pub mod applications;
pub mod metrics;
pub mod sampler;
pub mod scheduler_message;
pub mod snapshot;
pub mod wait_reason;
