//! The estimator on recordings of real runs.

mod accuracy;
#[path = "../support/mod.rs"]
mod support;
