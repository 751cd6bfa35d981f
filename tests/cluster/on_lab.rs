//! The `cluster` command against a real API server, scheduler and kubelet.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::exporter::{BINARY, Exporter};
use crate::support::lab::{Namespace, on_node};
use crate::support::shell::Run;

/// The one pod of an application, with more fields for its spec and its container.
fn pod(application: &str, role: &str, mut spec: Value, mut container: Value) -> Value {
    container["name"] = json!(format!("spark-kubernetes-{role}"));
    container["command"] = json!(["sleep", "600"]);
    container.as_object_mut().unwrap().entry("image").or_insert(json!("localhost/busybox:lab"));
    container["imagePullPolicy"] = json!("Never");
    spec["containers"] = json!([container]);
    spec["terminationGracePeriodSeconds"] = json!(0);
    let labels = json!({"spark-role": role, "spark-app-selector": application});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": application, "labels": labels}, "spec": spec})
}

#[test]
#[ignore = "needs the lab cluster and promtool"]
fn real_pods_wait_for_the_right_reasons() {
    let volume = |kind: &str, source| json!({"volumes": [{"name": "data", kind: source}]});
    let mounted = json!({"volumeMounts": [{"name": "data", "mountPath": "/data"}]});
    let waiting = [
        ("cpu", "insufficient_cpu", json!({}), json!({"resources": {"requests": {"cpu": "4000"}}})),
        ("memory", "insufficient_memory", json!({}), json!({"resources": {"requests": {"memory": "400Ti"}}})),
        ("gpu", "other", json!({}), json!({"resources": {"limits": {"example.com/gpu": "1"}}})),
        ("selector", "affinity", json!({"nodeSelector": {"pool": "none"}}), json!({})),
        ("claim", "volume", volume("persistentVolumeClaim", json!({"claimName": "none"})), mounted.clone()),
        ("mount", "volume", volume("configMap", json!({"name": "none"})), mounted),
        ("scheduler", "not_yet_tried", json!({"schedulerName": "none"}), json!({})),
        ("image", "image_pull", json!({}), json!({"image": "localhost/none:lab"})),
    ];
    let namespace = Namespace::create("waiting");
    let cluster = Exporter::start(on_node("sh").args([
        "-c",
        r#"exec "$0" cluster --kubeconfig "$KUBECONFIG" "$@""#,
        BINARY,
        "--namespace",
        &namespace.name,
    ]));
    cluster.until_watch_is(true);
    let mut pods = vec![pod("fine", "executor", json!({}), json!({})), pod("alone", "driver", json!({}), json!({}))];
    pods.extend(waiting.iter().map(|(id, _, spec, container)| pod(id, "executor", spec.clone(), container.clone())));
    namespace.apply(&json!({"apiVersion": "v1", "kind": "List", "items": pods}));

    let until = |metric: &str, id: &str, labels: &[(&str, &str)]| {
        let labels = [labels, &[("application_id", id)]].concat();
        cluster.until(&format!("{metric} of {id}"), |scrape| scrape.sum(metric, &labels) > Some(0.0))
    };
    for (id, reason, ..) in waiting {
        until("application_pending_executors", id, &[("reason", reason)]);
    }
    until("application_executor_wait_seconds_total", "cpu", &[("stage", "scheduling")]);
    until("application_executor_wait_seconds_total", "image", &[("stage", "starting")]);
    until("application_without_executors_since_timestamp_seconds", "alone", &[]);
    until("application_executors", "fine", &[("phase", "running")]);
    let scrape = until("application_executors_started_total", "fine", &[]);
    assert_eq!(scrape.sum("errors_total", &[]), Some(0.0), "{}", cluster.log());

    Command::new("promtool").args(["check", "metrics"]).input(&scrape.0).run();
}
