//! The routes, metrics and labels of `agent` and `cluster`.

use serde_json::json;

use crate::agent_with_every_metric;
use crate::support::api_server::ApiServer;
use crate::support::exporter::{Exporter, Scrape, throttlescope};
use crate::support::pods::{driver, pending_executor, running_executor};
use crate::support::released::{assert_kept, field_paths, names};

/// Labels whose values are a fixed set of words, which users' queries name.
const ENUMERATED_LABELS: [&str; 11] = [
    "collector",
    "kind",
    "level",
    "limit_factor",
    "limit_source",
    "phase",
    "pressure",
    "reason",
    "role",
    "stage",
    "throttle_source",
];

/// `NAME is a TYPE` for each metric, and `NAME{LABEL}` or `NAME{LABEL="VALUE"}` for each of its labels.
fn metrics_and_labels(scrape: &Scrape) -> Vec<String> {
    let mut found = Vec::new();
    for line in scrape.0.lines() {
        if let Some(declaration) = line.strip_prefix("# TYPE ") {
            found.push(declaration.replace(' ', " is a "));
        } else if let Some((metric, rest)) = line.split_once('{').filter(|_| !line.starts_with('#')) {
            for pair in rest.rsplit_once("\"}").unwrap().0.split("\",") {
                let label = pair.split_once('=').unwrap().0;
                let kept = if ENUMERATED_LABELS.contains(&label) { &format!("{pair}\"") } else { label };
                found.push(format!("{metric}{{{kept}}}"));
            }
        }
    }
    found
}

fn assert_routes_kept(section: &str, exporter: &Exporter) {
    let answering = names(section).into_iter().filter(|route| exporter.get(route).0 == 200);
    assert_kept(section, answering.map(str::to_owned));
}

#[test]
fn the_agent_keeps_its_routes_metrics_and_snapshot() {
    let agent = agent_with_every_metric();
    assert_routes_kept("routes of agent", &agent);
    assert_kept("metrics of agent", metrics_and_labels(&agent.scrape()));
    let snapshot = serde_json::from_str(&agent.get("/api/v1/snapshot").1).unwrap();
    assert_kept("json of /api/v1/snapshot", field_paths([&snapshot]));
}

#[test]
fn cluster_keeps_its_routes_and_metrics() {
    let (mut lone_driver, mut queued) = (driver(), pending_executor(2));
    lone_driver["metadata"]["labels"]["spark-app-selector"] = json!("spark-alone");
    lone_driver["metadata"]["uid"] = json!("owns-no-executor");
    queued["metadata"]["labels"]["queue"] = json!("root.etl");
    queued["spec"]["schedulerName"] = json!("yunikorn");
    let server = ApiServer::start();
    for pod in [lone_driver, queued, running_executor(1), pending_executor(3)] {
        server.put(&pod);
    }
    let cluster = Exporter::start(throttlescope("cluster").arg("--kubeconfig").arg(server.kubeconfig()));
    let scrape = cluster.until("the pods", |scrape| scrape.sum("application_pending_executors", &[]) == Some(2.0));
    assert_routes_kept("routes of cluster", &cluster);
    assert_kept("metrics of cluster", metrics_and_labels(&scrape));
}
