//! The Prometheus rules, run by the real `promtool`, and the names that rules and dashboards rely on.

mod alerts;
mod migration;
mod names;
mod promtool;
#[path = "../support/released.rs"]
#[allow(dead_code, reason = "the rules have no JSON")]
mod released;
mod results;
mod scenario;
mod totals;

use std::path::{Path, PathBuf};

const CHART: &str = "deploy/helm/throttlescope";
const ALERTING_RULES: &str = "deploy/helm/throttlescope/files/alerting-rules.yaml";
const RECORDING_RULES: &str = "deploy/helm/throttlescope/files/recording-rules.yaml";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
}
