use serde_json::{Value, json};

use super::*;
use crate::model::PodKey;

fn read(json: Value) -> Pod {
    serde_json::from_value::<PodJson>(json)
        .unwrap()
        .into_pod(&ChosenLabels { exported: "team".parse().unwrap(), ..ChosenLabels::default() })
}

fn captured(name: &str) -> Value {
    let path = format!("{}/tests/fixtures/pods/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn reads_a_running_executor() {
    let pod = read(captured("executor-limitrange"));
    assert_eq!((&*pod.namespace, &*pod.qos_class, &*pod.scheduler), ("spark", "Burstable", "default-scheduler"));
    assert_eq!(pod.labels.get(PodKey::SparkRole), Some("executor"));
    assert!(pod.annotations.has(PodKey::LimitRanger));
    assert_eq!(pod.created_at, Some(1_798_198_737.0));
    assert_eq!(pod.scheduling, Scheduling::Bound { at: pod.created_at });
    let container = &pod.containers[0];
    assert_eq!(container.id, "5fa6af9ec846deaa5d81cd5a310add1e4b6621beffa92dfcd62eb692e45f5e00");
    assert_eq!((container.state, container.started_at), (ContainerState::Running, Some(1_798_198_738.0)));
    assert_eq!(container.cpu, CpuResources { request: Some(0.5), limit: Some(1.0) });
    assert_eq!((container.enacted_request, container.limit_resized), (Some(0.5), false));
    assert_eq!(container.env.get(PodKey::EnvExecutorCores), Some("2"));
}

#[test]
fn reads_an_unschedulable_executor() {
    let pod = read(captured("executor-pending"));
    let Scheduling::Refused { reason, message } = &pod.scheduling else { panic!("{pod:?}") };
    assert_eq!(reason, "Unschedulable");
    assert!(message.contains("1 Insufficient cpu"));
    assert_eq!((pod.containers[0].state, &*pod.containers[0].id), (ContainerState::Waiting, ""));
}

#[test]
fn tells_a_resized_limit_from_other_resizes() {
    let resized = |limit: &str| {
        let mut json = captured("executor-limitrange");
        let container = json!({"f:resources": {"f:limits": {limit: {}}}});
        let fields = json!({"f:spec": {"f:containers": {r#"k:{"name":"spark-kubernetes-executor"}"#: container}}});
        json["metadata"]["managedFields"] = json!([{"subresource": "resize", "fieldsV1": fields}]);
        read(json).containers[0].limit_resized
    };
    assert!(resized("f:cpu"));
    assert!(!resized("f:memory"));
}

#[test]
fn keeps_no_secret() {
    let mut json = captured("executor-limitrange");
    json["metadata"]["labels"]["token"] = json!("hunter2");
    json["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = json!("hunter2");
    json["spec"]["containers"][0]["args"] = json!(["--password", "hunter2"]);
    json["spec"]["containers"][0]["env"][0] = json!({"name": "_SPARK_AUTH_SECRET", "value": "hunter2"});
    json["status"]["containerStatuses"][0]["state"] = json!({"terminated": {"message": "hunter2"}});
    assert!(!format!("{:?}", read(json)).contains("hunter2"));
}

#[test]
fn odd_values_are_unknown() {
    let pod = read(json!({
        "metadata": {"creationTimestamp": "yesterday", "labels": null},
        "spec": {"containers": [{"name": "a", "resources": {"requests": {"cpu": "1,5"}, "limits": {"cpu": "0"}}}]},
    }));
    assert_eq!((pod.created_at, pod.containers[0].cpu), (None, CpuResources::default()));
}

#[test]
fn an_executor_names_its_driver_by_owner_and_by_host() {
    let mut json = captured("executor-limitrange");
    let pod = read(json.clone());
    assert_eq!(pod.owner_pod_uid.as_deref(), Some("bb30dd0e-5ba2-40cc-bbcc-a4ea40c56ac5"));
    assert_eq!(pod.containers[0].driver_host.as_deref(), Some("limitrange-75aa12a2acfef1cf-driver-svc.spark.svc"));
    json["metadata"]["ownerReferences"][0]["kind"] = json!("StatefulSet");
    assert_eq!(read(json).owner_pod_uid, None);
}

#[test]
fn a_pod_in_the_nodes_network_has_no_address_of_its_own() {
    let mut json = captured("driver");
    assert_eq!(read(json.clone()).addresses, ["10.88.0.2"]);
    json["spec"]["hostNetwork"] = json!(true);
    assert_eq!(read(json).addresses, [""; 0]);
}

#[test]
fn any_one_sign_makes_a_pod_a_possible_driver_and_none_is_kept() {
    let container = |container: Value| json!({"spec": {"containers": [{"name": "proxy"}, container]}});
    for mut json in [
        container(json!({"image": "hunter2/pyspark-notebook"})),
        container(json!({"command": ["/hunter2/bin/kyuubi"]})),
        container(json!({"args": ["--conf", "spark.authenticate.secret=hunter2"]})),
        container(json!({"env": [{"name": "SPARK_DRIVER_URL", "value": "spark://ann:hunter2@lab:7078"}]})),
        json!({"spec": {"serviceAccountName": "hunter2-spark"}}),
        json!({"metadata": {"labels": {"dag_id": "hunter2"}}}),
        json!({"metadata": {"labels": {"component": "singleuser-server"}}}),
        json!({"metadata": {"labels": {"spark-role": "connect-server"}}}),
    ] {
        let pod = read(json.clone());
        assert!(pod.may_start_driver && !format!("{pod:?}").contains("hunter2"), "{json}");
        json["metadata"]["ownerReferences"] = json!([{"kind": "DaemonSet", "uid": "a"}]);
        assert!(!read(json).may_start_driver);
    }
    let plain = json!({"image": "nginx", "command": null, "env": [{"name": "THEME", "value": "spark"}]});
    assert!(!read(container(plain)).may_start_driver);
}
