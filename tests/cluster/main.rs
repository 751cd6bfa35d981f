//! `throttlescope cluster`: against a scripted API server for faults, and the lab cluster for the rest.

mod on_lab;
mod scripted;
#[path = "../support/mod.rs"]
mod support;
