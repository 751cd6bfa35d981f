//! The estimator on recordings of real runs.

mod accuracy;
mod evidence;
#[path = "../support/mod.rs"]
mod support;
