//! `check` and `recommend` against Kubeflow's Spark operator, on the lab cluster. `.ci/run operator` runs these tests.

mod cases;
mod check;
#[allow(dead_code, reason = "the tests of the chart use the rest")]
#[path = "../deploy/harness/mod.rs"]
mod harness;
mod policy;
mod schedule;
#[path = "../support/mod.rs"]
mod support;
mod watched;
