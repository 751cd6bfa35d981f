//! What the chart renders for each setting.

use serde_json::{Value, json};

use crate::harness::helm::Rendered;
use crate::support::lab::Namespace;
use crate::support::shell::{Run, repository};

fn pod(workload: &Value) -> &Value {
    &workload["spec"]["template"]["spec"]
}

#[test]
#[ignore = "needs helm"]
fn by_default_the_agent_is_this_version_and_sees_no_other_process() {
    let rendered = Rendered::new(&json!({}));
    let agent = pod(rendered.only("DaemonSet"));
    assert_eq!(agent["containers"][0]["image"], concat!("localhost/throttlescope:", env!("CARGO_PKG_VERSION")));
    assert_eq!(agent["hostPID"], Value::Null);
    assert_eq!(agent["containers"][0]["resources"]["limits"]["cpu"], Value::Null);
    assert_eq!(agent["tolerations"], json!([{"operator": "Exists"}]));
    assert!(rendered.all("Deployment").is_empty());
}

#[test]
#[ignore = "needs helm"]
fn pod_settings_reach_their_own_pod_only() {
    let digest = format!("sha256:{}", "ab".repeat(32));
    let rendered = Rendered::new(&json!({
        "image": {"tag": "ignored", "digest": digest},
        "imagePullSecrets": [{"name": "pull"}],
        "hostPID": true,
        "priorityClassName": "high",
        "extraArgs": ["--selector=team in (a, b): #1"],
        "podLabels": {"team": "data", "app.kubernetes.io/name": "not the selector's"},
        "scrapeAnnotations": {"enabled": true},
        "livenessProbe": {"periodSeconds": 30},
        "cluster": {"enabled": true, "nodeSelector": {"pool": "system"}},
    }));
    let (agent, cluster) = (pod(rendered.only("DaemonSet")), pod(rendered.only("Deployment")));
    for pod in [agent, cluster] {
        assert_eq!(pod["containers"][0]["image"], format!("localhost/throttlescope@{digest}"));
        assert_eq!(pod["imagePullSecrets"], json!([{"name": "pull"}]));
        assert_eq!(pod["containers"][0]["livenessProbe"]["periodSeconds"], 30);
    }
    assert_eq!(agent["priorityClassName"], "high");
    assert_eq!(agent["containers"][0]["args"].as_array().unwrap().last().unwrap(), "--selector=team in (a, b): #1");
    assert_eq!([&agent["nodeSelector"]["pool"], &cluster["nodeSelector"]["pool"]], [&Value::Null, &json!("system")]);
    for key in ["hostPID", "priorityClassName", "tolerations", "volumes"] {
        assert!(!agent[key].is_null() && cluster[key].is_null(), "{key}");
    }
    let metadata = &rendered.only("DaemonSet")["spec"]["template"]["metadata"];
    assert_eq!(metadata["labels"]["team"], "data");
    assert_eq!(metadata["labels"]["app.kubernetes.io/name"], "throttlescope");
    assert_eq!(metadata["annotations"]["prometheus.io/port"], "9763");
}

#[test]
#[ignore = "needs helm"]
fn openshift_chooses_the_user() {
    let rendered = Rendered::new(&json!({"openshift": {"enabled": true}, "hostPID": true}));
    let security = &pod(rendered.only("DaemonSet"))["securityContext"];
    assert_eq!(*security, json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}}));
    let constraints = rendered.only("SecurityContextConstraints");
    assert_eq!(constraints["users"], json!(["system:serviceaccount:watch:throttlescope"]));
    assert_eq!(constraints["runAsUser"], json!({"type": "MustRunAsRange"}));
    assert_eq!(constraints["allowHostPID"], true);
}

#[test]
#[ignore = "needs helm"]
fn a_service_monitor_finds_the_agents_and_keeps_their_labels() {
    let rendered = Rendered::new(&json!({"serviceMonitor": {"enabled": true, "labels": {"release": "stack"}}}));
    let (monitor, service) = (rendered.only("ServiceMonitor"), rendered.only("Service"));
    assert_eq!(monitor["metadata"]["labels"]["release"], "stack");
    assert_eq!(monitor["spec"]["endpoints"][0]["honorLabels"], true);
    assert_eq!(monitor["spec"]["endpoints"][0]["port"], service["spec"]["ports"][0]["name"]);
    for (label, value) in monitor["spec"]["selector"]["matchLabels"].as_object().unwrap() {
        assert_eq!(service["metadata"]["labels"][label], *value);
    }
    assert_eq!(service["spec"]["selector"], rendered.only("DaemonSet")["spec"]["selector"]["matchLabels"]);
}

#[test]
#[ignore = "needs helm"]
fn the_prometheus_rule_holds_the_plain_rule_file() {
    let plain = std::fs::read_to_string(repository("deploy/prometheus/rules.yaml")).unwrap();
    let rendered = Rendered::new(&json!({"prometheusRule": {"enabled": true}}));
    assert_eq!(rendered.only("PrometheusRule")["spec"], serde_saphyr::from_str::<Value>(&plain).unwrap());
}

#[test]
#[ignore = "needs helm"]
fn each_dashboard_is_offered_to_the_sidecar_unchanged() {
    let rendered = Rendered::new(&json!({"dashboards": {"enabled": true, "namespace": "grafana"}}));
    let maps = rendered.all("ConfigMap");
    assert_eq!(maps.len(), 3);
    for (map, name) in maps.into_iter().zip(["application", "fleet", "node"]) {
        assert_eq!(map["metadata"]["namespace"], "grafana");
        assert_eq!(map["metadata"]["labels"]["grafana_dashboard"], "1");
        let committed = std::fs::read_to_string(repository(&format!("dashboards/{name}.json"))).unwrap();
        assert!(map["data"][format!("throttlescope-{name}.json")].as_str().unwrap().trim() == committed.trim());
    }
}

#[test]
#[ignore = "needs helm"]
fn mistaken_values_are_refused_with_their_cause() {
    for (values, cause) in [
        (json!({"hostPid": true}), "hostPid"),
        (json!({"cluster": {"replicas": 2}}), "replicas"),
        (json!({"image": {"digest": "latest"}}), "digest"),
        (json!({"scrape": {"interval": 15}}), "interval"),
        (json!({"podMonitor": {"enabled": true}, "serviceMonitor": {"enabled": true}}), "counts twice"),
        (json!({"scrape": {"essentialMetricsOnly": true}}), "enable podMonitor or serviceMonitor"),
    ] {
        let error = Rendered::attempt(&values).err().unwrap_or_else(|| panic!("{values} was accepted"));
        assert!(error.contains(cause), "{values}: {error}");
    }
}

#[test]
#[ignore = "needs the lab cluster and helm"]
fn the_api_server_accepts_every_optional_object_of_a_kind_it_knows() {
    let namespace = Namespace::create("optional");
    let rendered = Rendered::new(&json!({
        "cluster": {"enabled": true},
        "serviceMonitor": {"enabled": true},
        "networkPolicy": {"enabled": true, "from": [{"podSelector": {"matchLabels": {"app": "prometheus"}}}]},
        "rulesConfigMap": {"enabled": true},
        "dashboards": {"enabled": true},
        "updateStrategy": {"type": "OnDelete"},
        "extraEnv": [{"name": "THROTTLESCOPE_LINGER", "value": "5m"}],
        "extraVolumes": [{"name": "extra", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "extra", "mountPath": "/extra"}],
    }));
    for kind in ["DaemonSet", "Deployment", "Service", "NetworkPolicy", "ConfigMap"] {
        let mut items: Vec<Value> = rendered.all(kind).into_iter().cloned().collect();
        for item in &mut items {
            item["metadata"]["namespace"] = json!(namespace.name);
        }
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
        let created = namespace.kubectl("create --dry-run=server --validate=strict --filename -").input(&list).run();
        assert!(created.contains("created"), "no {kind}");
    }
}
