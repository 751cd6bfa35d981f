//! The rules, `report` and the dashboards on real Prometheus servers, and the names that they rely on.

mod alerts;
mod dashboards;
mod earlier;
mod fixed_fleet;
#[path = "../support/fleet.rs"]
mod fleet;
mod identity;
mod known_fleet;
mod large_fleet;
mod names;
mod observed;
mod oracle;
#[path = "../support/prometheus.rs"]
mod prometheus;
mod promtool;
mod queries;
#[path = "../support/query_log.rs"]
mod query_log;
mod recorded;
#[path = "../support/released.rs"]
#[allow(dead_code, reason = "the rules have no JSON")]
mod released;
mod results;
#[path = "../support/shell.rs"]
#[allow(dead_code, reason = "the servers here need no watching")]
mod shell;
mod totals;
mod victoria;

use std::path::{Path, PathBuf};
use std::process::Command;

const CHART: &str = "deploy/helm/throttlescope";
/// What the chart renders, with `team` as the pod label to export.
const RULES: &str = "deploy/prometheus/rules.yaml";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
}

/// The rule file that the chart renders with these flags of `helm`.
fn rendered_rules(flags: &[&str]) -> String {
    let mut helm = Command::new("helm");
    helm.args(["template", "--show-only=templates/rules-configmap.yaml", "--set=rulesConfigMap.enabled=true"]);
    let config_map = prometheus::succeed(helm.arg("--set=image.repository=x").args(flags).arg(in_repository(CHART)));
    config_map.split_once("throttlescope.rules.yaml: |").unwrap().1.to_owned()
}
