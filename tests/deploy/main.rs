//! The image, the chart and the manifests, on the lab cluster with real Spark, Prometheus and Alertmanager.
//! `tests/lab/README.md` says how to run these tests.

mod chart;
mod harness;
mod install;
mod scraped_labels;
mod spark;
#[path = "../support/mod.rs"]
mod support;
mod systemd_node;
