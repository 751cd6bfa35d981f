//! `agent`: samples this node's Spark containers and serves what it finds.

pub mod live;
pub mod metrics;
pub mod process;
pub mod recording;
pub mod sampler;
pub mod tracker;
pub mod yarn;
