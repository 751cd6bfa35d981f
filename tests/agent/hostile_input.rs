//! Labels stay text, and secrets stay secret.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::api_server::{ApiServer, TOKEN};
use crate::support::exporter::{Exporter, throttlescope};
use crate::support::node::{Node, usage};
use crate::support::pods::{pending_executor, running_executor};

const SECRET: &str = "hunter2";
const HOSTILE: &str = "a\"} 1\nforged 1\n<script>\\ \u{1b}[2J очередь";
const ESCAPED: &str = "a\\\"} 1\\nforged 1\\n<script>\\\\ \u{1b}[2J очередь";

fn cluster(server: &ApiServer) -> Exporter {
    Exporter::start(throttlescope("cluster").arg("--log.level=debug").arg("--kubeconfig").arg(server.kubeconfig()))
}

#[test]
fn hostile_labels_stay_text() {
    let (server, node) = (ApiServer::start(), Node::new());
    let mut pods = [running_executor(1), pending_executor(2)];
    node.run(&pods[0], 1);
    for pod in &mut pods {
        pod["metadata"]["labels"]["spark-app-selector"] = json!(HOSTILE);
        pod["metadata"]["annotations"]["yunikorn.apache.org/queue"] = json!(HOSTILE);
        server.put(pod);
    }
    let (agent, cluster) = (Exporter::start(&mut node.agent(&server)), cluster(&server));
    for (exporter, metric) in [(&agent, "container_info"), (&cluster, "application_pending_executors")] {
        let scrape = exporter.until(metric, |scrape| scrape.sum(metric, &[]).is_some());
        assert_eq!(scrape.sum(metric, &[("application_id", ESCAPED), ("queue", ESCAPED)]), Some(1.0), "{}", scrape.0);
        assert!(!scrape.0.contains("\nforged") && !exporter.log().contains("\nforged"));
        assert!(!exporter.get("/").1.contains("<script>") && !exporter.log().contains('\u{1b}'));
    }
    let snapshot: Value = serde_json::from_str(&agent.get("/api/v1/snapshot").1).unwrap();
    assert_eq!(snapshot["containers"][0]["queue"], HOSTILE);
}

#[test]
fn a_pods_secrets_appear_nowhere() {
    let (server, node, mut pod) = (ApiServer::start(), Node::new(), running_executor(1));
    pod["metadata"]["labels"]["token"] = json!(SECRET);
    pod["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = json!(SECRET);
    pod["spec"]["containers"][0]["args"] = json!(["--conf", format!("spark.ssl.keyPassword={SECRET}")]);
    pod["spec"]["containers"][0]["env"][0] = json!({"name": "_SPARK_AUTH_SECRET", "value": SECRET});
    node.run(&pod, 1);
    server.put(&pod);
    let directory = TempDir::new().unwrap();
    let recording = directory.path().join("samples.jsonl");
    let agent = Exporter::start(node.agent(&server).arg("--log.level=debug").arg("--record").arg(&recording));
    agent.until("the executor", |scrape| usage(scrape, &pod).is_some());
    let exporters = [agent, cluster(&server)];
    for exporter in &exporters {
        exporter.until_watch_is(true);
    }

    // A JSON parser's error would quote this value.
    pod["spec"]["containers"][0]["env"] = json!(SECRET);
    server.announce("MODIFIED", &pod);
    assert!(TOKEN.contains(SECRET));
    for mut exporter in exporters {
        exporter.wait("the complaint", || exporter.log().find("not Kubernetes JSON"));
        let pages = ["/", "/metrics", "/api/v1/snapshot", "/healthz", "/readyz"].map(|path| exporter.get(path).1);
        assert!(exporter.stop().success());
        assert!(!(pages.concat() + &exporter.log()).contains(SECRET));
    }
    let recorded = fs::read_to_string(recording).unwrap();
    assert!(recorded.contains("pod-1") && !recorded.contains(SECRET));
}

#[test]
fn a_bad_kubeconfig_is_named_but_not_quoted() {
    let server = ApiServer::refusing_connections();
    let mut failing_plugin: Value = serde_json::from_slice(&fs::read(server.kubeconfig()).unwrap()).unwrap();
    failing_plugin["users"][0]["user"] = json!({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "/bin/sh",
        "args": ["-c", format!("echo {SECRET}; echo {SECRET} >&2; exit 1")],
    }});
    for (text, cause) in [
        (format!("current-context: a\nusers: {SECRET}\n"), "line 2"),
        (String::new(), "no current-context"),
        (failing_plugin.to_string(), "no usable credentials"),
    ] {
        fs::write(server.kubeconfig(), text).unwrap();
        let output = throttlescope("cluster").arg("--kubeconfig").arg(server.kubeconfig()).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(stderr.contains(server.kubeconfig().to_str().unwrap()) && stderr.contains(cause), "{stderr}");
        assert!(!stderr.contains(SECRET), "{stderr}");
    }
}
