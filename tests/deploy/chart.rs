//! What the chart renders for each setting.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::helm::Rendered;
use crate::support::lab::Namespace;
use crate::support::shell::{Run, repository};

fn pod(workload: &Value) -> &Value {
    &workload["spec"]["template"]["spec"]
}

fn copy_of_chart(directory: &tempfile::TempDir) -> std::path::PathBuf {
    Command::new("cp").arg("-r").arg(repository("deploy/helm/throttlescope")).arg(directory.path()).run();
    directory.path().join("throttlescope")
}

#[test]
#[ignore = "needs helm"]
fn by_default_the_agent_is_this_version_and_sees_threads_without_any_privilege() {
    let rendered = Rendered::new(&json!({}));
    let agent = pod(rendered.only("DaemonSet"));
    assert_eq!(agent["containers"][0]["image"], concat!("localhost/throttlescope:", env!("CARGO_PKG_VERSION")));
    assert_eq!((&agent["hostPID"], &agent["securityContext"]["runAsNonRoot"]), (&json!(true), &json!(true)));
    assert_eq!(agent["containers"][0]["securityContext"]["capabilities"], json!({"drop": ["ALL"]}));
    assert_eq!(pod(Rendered::new(&json!({"hostPID": false})).only("DaemonSet"))["hostPID"], Value::Null);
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
fn the_chart_holds_no_symbolic_link_and_its_dashboards_are_current() {
    let mut directories = vec![repository("deploy/helm")];
    while let Some(directory) = directories.pop() {
        for path in std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
            assert!(!path.is_symlink(), "Flux would drop {}", path.display());
            directories.extend(path.is_dir().then_some(path));
        }
    }
    for name in ["application", "fleet", "node"] {
        let read = |directory: &str| std::fs::read(repository(&format!("{directory}/{name}.json"))).unwrap();
        assert!(read("dashboards") == read("deploy/helm/throttlescope/files/dashboards"), "run dashboards/generate.py");
    }
}

#[test]
#[ignore = "needs helm"]
fn the_agent_keeps_off_virtual_nodes_whatever_its_own_affinity() {
    let fargate = json!({"key": "eks.amazonaws.com/compute-type", "operator": "NotIn", "values": ["fargate"]});
    let kubelet = json!({"key": "type", "operator": "NotIn", "values": ["virtual-kubelet"]});
    let required =
        |terms: Value| json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}});
    let rendered = Rendered::new(&json!({"cluster": {"enabled": true}}));
    let real_nodes = required(json!([{"matchExpressions": [fargate, kubelet]}]));
    assert_eq!(pod(rendered.only("DaemonSet"))["affinity"], json!({"nodeAffinity": real_nodes}));
    assert_eq!(pod(rendered.only("Deployment"))["affinity"], Value::Null);

    let pool = json!({"key": "pool", "operator": "In", "values": ["spark"]});
    let name = json!({"key": "metadata.name", "operator": "In", "values": ["node-1"]});
    let affinity = |terms: Value| {
        let mut node = required(terms);
        node["preferredDuringSchedulingIgnoredDuringExecution"] =
            json!([{"weight": 1, "preference": {"matchExpressions": [pool]}}]);
        let apart = json!([{"topologyKey": "kubernetes.io/hostname"}]);
        json!({"nodeAffinity": node, "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": apart}})
    };
    let own = affinity(json!([{"matchExpressions": [pool]}, {"matchFields": [name]}, {}]));
    let narrowed = affinity(json!([
        {"matchExpressions": [pool, fargate, kubelet]},
        {"matchFields": [name], "matchExpressions": [fargate, kubelet]},
        {},
    ]));
    for (avoids, expected) in [(true, &narrowed), (false, &own)] {
        let rendered = Rendered::new(&json!({"affinity": own, "avoidVirtualNodes": avoids}));
        assert_eq!(pod(rendered.only("DaemonSet"))["affinity"], *expected);
    }
}

#[test]
#[ignore = "needs helm"]
fn the_agent_evicts_other_pods_only_when_asked_to() {
    let rendered = Rendered::new(&json!({}));
    assert!(rendered.all("PriorityClass").is_empty() && pod(rendered.only("DaemonSet"))["priorityClassName"].is_null());

    let rendered = Rendered::new(&json!({"priorityClass": {"create": true}, "cluster": {"enabled": true}}));
    let class = rendered.only("PriorityClass");
    assert_eq!(class["value"].as_u64(), Some(1_000_000));
    assert_eq!(pod(rendered.only("DaemonSet"))["priorityClassName"], class["metadata"]["name"]);
    assert_eq!(pod(rendered.only("Deployment"))["priorityClassName"], Value::Null);
}

#[test]
#[ignore = "needs helm"]
fn both_programs_identify_jobs_by_the_same_labels() {
    let usual = "dag_id,task_id,map_index,sparkoperator.k8s.io/scheduled-app-name,workflow-name,task-name";
    for (mut values, keys) in
        [(json!({}), usual), (json!({"jobLabels": ["a.io/b"]}), "a.io/b"), (json!({"jobLabels": []}), "")]
    {
        values["cluster"] = json!({"enabled": true});
        let rendered = Rendered::new(&values);
        for kind in ["DaemonSet", "Deployment"] {
            let arguments = pod(rendered.only(kind))["containers"][0]["args"].as_array().unwrap();
            assert!(arguments.contains(&json!(format!("--job-labels={keys}"))), "{arguments:?}");
        }
    }
}

#[test]
#[ignore = "needs helm"]
fn both_programs_export_the_chosen_pod_labels() {
    for (labels, flags) in [(json!([]), vec![]), (json!(["team", "a.io/b"]), vec!["--pod-labels=team,a.io/b"])] {
        let rendered = Rendered::new(&json!({"podLabelsToExport": labels, "cluster": {"enabled": true}}));
        for kind in ["DaemonSet", "Deployment"] {
            let arguments = pod(rendered.only(kind))["containers"][0]["args"].as_array().unwrap().iter();
            let found: Vec<_> = arguments.filter_map(Value::as_str).filter(|a| a.starts_with("--pod-labels")).collect();
            assert_eq!(found, flags, "{kind}");
        }
    }
}

#[test]
#[ignore = "needs helm"]
fn the_agent_may_read_policies_only_while_it_watches_them() {
    for watches in [true, false] {
        let rendered = Rendered::new(&json!({"watchPolicies": watches}));
        let arguments = pod(rendered.only("DaemonSet"))["containers"][0]["args"].to_string();
        let rules = rendered.only("ClusterRole")["rules"].to_string();
        let found = [arguments.contains("--watch-policies"), rules.contains("limitranges"), rules.contains("nodes")];
        assert_eq!(found, [watches; 3]);
    }
}

/// `helm upgrade --reuse-values` leaves out every default that the installed chart did not have.
#[test]
#[ignore = "needs helm"]
fn the_chart_renders_with_only_the_first_releases_defaults() {
    let copy = tempfile::tempdir().unwrap();
    let chart = copy_of_chart(&copy);
    std::fs::copy(repository("tests/fixtures/released/values.yaml"), chart.join("values.yaml")).unwrap();
    let on = json!({"enabled": true});
    // These defaults have changed since.
    let at_once = json!({"for": "0s"});
    let alerts = json!({
        "evaluationInterval": "1m", "slowedByLimit": at_once, "slowedByLimitRange": at_once,
        "driverThrottled": at_once, "starvedByNeighbours": at_once,
    });
    let values = json!({"cluster": on, "podMonitor": on, "prometheusRule": on, "dashboards": on, "alerts": alerts});
    let rendered = Rendered::of_chart(&chart, &values).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(rendered.only("PrometheusRule")["spec"], Rendered::new(&values).only("PrometheusRule")["spec"]);
}

#[test]
fn a_stall_is_scraped_as_stale_before_the_liveness_probe_ends_it() {
    let values = std::fs::read_to_string(repository("deploy/helm/throttlescope/values.yaml")).unwrap();
    let values: Value = serde_saphyr::from_str(&values).unwrap();
    let number = |pointer| values.pointer(pointer).unwrap().as_u64().unwrap();
    let restart_seconds = (number("/livenessProbe/failureThreshold") - 1) * number("/livenessProbe/periodSeconds");
    let scrape_seconds = humantime::parse_duration(values["scrape"]["interval"].as_str().unwrap()).unwrap().as_secs();
    assert!(restart_seconds >= number("/alerts/agentBlind/staleSeconds") + 2 * scrape_seconds);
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
    let rendered = Rendered::new(&json!({"prometheusRule": {"enabled": true}, "podLabelsToExport": ["team"]}));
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
fn dashboards_look_for_the_exported_namespace_where_labels_are_not_honoured() {
    // The chart is copied so that the test can give it a dashboard with each likeness of the text to replace.
    let copy = tempfile::tempdir().unwrap();
    let chart = copy_of_chart(&copy);
    let dashboard = |label: &str| json!([{"name": "namespace_label", "query": label}, {"name": "namespace", "query": "namespaces"}]);
    std::fs::write(chart.join("files/dashboards/application.json"), format!("{:#}", dashboard("namespace"))).unwrap();
    for (mut values, label) in [
        (json!({}), "namespace"),
        (json!({"scrape": {"honorLabels": false}}), "exported_namespace"),
        (json!({"podMonitoring": {"enabled": true}}), "exported_namespace"),
    ] {
        values["dashboards"] = json!({"enabled": true});
        let rendered = Rendered::of_chart(&chart, &values).unwrap();
        let text = rendered.all("ConfigMap")[0]["data"]["throttlescope-application.json"].as_str().unwrap();
        assert_eq!(serde_json::from_str::<Value>(text).unwrap(), dashboard(label), "{values}");
    }
}

#[test]
#[ignore = "needs helm"]
fn google_gets_a_monitor_for_each_program_named_as_its_job() {
    let tls = json!({"serverName": "throttlescope", "ca": {"secret": {"name": "web", "key": "ca.crt"}}});
    let own_step = json!({"action": "drop", "sourceLabels": ["role"], "regex": "driver"});
    let rendered = Rendered::new(&json!({
        "fullnameOverride": "other",
        "cluster": {"enabled": true},
        "podMonitoring": {"enabled": true, "tls": tls},
        "scrape": {"scheme": "https", "essentialMetricsOnly": true, "metricRelabelings": [own_step]},
    }));
    let monitors = rendered.all("PodMonitoring");
    assert_eq!(monitors.len(), 2);
    let programs =
        [("DaemonSet", "throttlescope", json!(["node"])), ("Deployment", "throttlescope-cluster", json!([]))];
    for (monitor, (kind, job, target_labels)) in monitors.into_iter().zip(programs) {
        assert_eq!(monitor["metadata"]["name"], job);
        assert_eq!(monitor["spec"]["selector"], rendered.only(kind)["spec"]["selector"]);
        assert_eq!(monitor["spec"]["targetLabels"]["metadata"], target_labels);
        let mut endpoint = monitor["spec"]["endpoints"][0].clone();
        let steps = endpoint.as_object_mut().unwrap().remove("metricRelabeling").unwrap();
        assert_eq!(
            endpoint,
            json!({"port": "metrics", "scheme": "https", "interval": "15s", "timeout": "10s", "tls": tls})
        );
        let steps = steps.as_array().unwrap();
        assert_eq!((&steps[0]["action"], steps.last().unwrap()), (&json!("keep"), &own_step));
        // Google's schema refuses a step that writes to one of these.
        let protected = ["project_id", "location", "cluster", "namespace", "job", "instance"];
        assert!(steps.iter().all(|step| protected.iter().all(|label| step["targetLabel"] != *label)));
    }
}

#[test]
#[ignore = "needs helm"]
fn google_gets_the_same_rules_in_the_fields_that_it_knows() {
    let rendered = Rendered::new(&json!({"clusterRules": {"enabled": true}, "prometheusRule": {"enabled": true}}));
    let rules = rendered.only("ClusterRules");
    assert_eq!(rules["spec"], rendered.only("PrometheusRule")["spec"]);
    let has_only =
        |object: &Value, known: &[&str]| object.as_object().unwrap().keys().all(|key| known.contains(&&**key));
    for group in rules["spec"]["groups"].as_array().unwrap() {
        assert!(has_only(group, &["name", "interval", "rules"]), "{}", group["name"]);
        for rule in group["rules"].as_array().unwrap() {
            assert!(has_only(rule, &["record", "alert", "expr", "for", "labels", "annotations"]), "{rule}");
        }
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
        (json!({"podMonitor": {"enabled": true}, "serviceMonitor": {"enabled": true}}), "stored twice"),
        (json!({"podMonitor": {"enabled": true}, "podMonitoring": {"enabled": true}}), "stored twice"),
        (json!({"priorityClass": {"create": true}, "priorityClassName": "high"}), "not both"),
        (json!({"podLabelsToExport": ["team,owner"]}), "podLabelsToExport"),
        (json!({"alerts": {"keepLabels": ["topology.kubernetes.io/zone"]}}), "keepLabels"),
        (json!({"prometheusRule": {"enabled": true}, "alerts": {"keepLabels": ["namespace"]}}), "keepLabels"),
        (json!({"clusterName": "eu"}), "clusterName works through a monitor"),
        (json!({"clusterName": "eu", "podMonitoring": {"enabled": true}}), "remove clusterName"),
        (
            json!({"podMonitoring": {"enabled": true}, "scrape": {"tlsConfig": {"serverName": "a"}}}),
            "podMonitoring.tls",
        ),
        (
            json!({"podMonitoring": {"enabled": true}, "scrape": {"relabelings": [{"action": "drop"}]}}),
            "cannot relabel",
        ),
        (json!({"clusterRules": {"enabled": true}, "alerts": {"labels": {"cluster": "eu"}}}), "alerts.labels"),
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
        "priorityClass": {"create": true},
        "serviceMonitor": {"enabled": true},
        "networkPolicy": {"enabled": true, "from": [{"podSelector": {"matchLabels": {"app": "prometheus"}}}]},
        "rulesConfigMap": {"enabled": true},
        "dashboards": {"enabled": true},
        "updateStrategy": {"type": "OnDelete"},
        "extraEnv": [{"name": "THROTTLESCOPE_LINGER", "value": "5m"}],
        "extraVolumes": [{"name": "extra", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "extra", "mountPath": "/extra"}],
    }));
    for kind in ["DaemonSet", "Deployment", "Service", "NetworkPolicy", "ConfigMap", "PriorityClass"] {
        let mut items: Vec<Value> = rendered.all(kind).into_iter().cloned().collect();
        for item in &mut items {
            item["metadata"]["namespace"] = json!(namespace.name);
        }
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
        let created = namespace.kubectl("create --dry-run=server --validate=strict --filename -").input(&list).run();
        assert!(created.contains("created"), "no {kind}");
    }
}
