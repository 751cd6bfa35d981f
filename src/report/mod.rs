//! Says where Spark applications' time went and what to change. No files, clock or network.

pub mod history;
pub mod ranking;
pub mod render;
pub mod runs;
