//! `check`: the resources that Spark's pods will get, and whether they are admitted.

pub mod judge;
pub mod live_policies;
pub mod read;
pub mod render;
pub mod spark_settings;
pub mod types;
