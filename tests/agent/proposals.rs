//! What the agent learns of LimitRanges and of its node, and what its landing page shows.

use serde_json::{Value, json};

use crate::support::api_server::{ApiServer, Fault};
use crate::support::exporter::{Exporter, Scrape};
use crate::support::node::Node;
use crate::support::pods::running_executor;

fn limit_range(namespace: &str, max_cores: &str) -> Value {
    let metadata = json!({"name": "cpu", "namespace": namespace, "uid": namespace});
    json!({"kind": "LimitRange", "metadata": metadata, "spec": {"limits": [{"type": "Container", "max": {"cpu": max_cores}}]}})
}

fn bound(scrape: &Scrape, name: &str) -> Option<f64> {
    scrape.sum("run_proposal_bound", &[("bound", name)])
}

/// The agent of a node with one executor, in the namespace `spark`.
fn start(server: &ApiServer, node: &Node) -> Exporter {
    let mut pod = running_executor(1);
    pod["spec"]["containers"][0]["resources"] = json!({"requests": {"cpu": "1"}});
    node.run(&pod, 1);
    server.put(&pod);
    Exporter::start(node.agent(server).arg("--watch-policies"))
}

#[test]
fn bounds_follow_the_namespaces_limit_range_and_the_nodes_room() {
    let (server, node) = (ApiServer::start(), Node::new());
    server.put(&limit_range("spark", "6"));
    server.put(&limit_range("other", "2"));
    server.put(&json!({"kind": "Node", "metadata": {"uid": "n"}, "status": {"allocatable": {"cpu": "3920m"}}}));
    let mut resident = running_executor(2);
    resident["metadata"]["labels"] = json!({});
    resident["metadata"]["ownerReferences"] =
        json!([{"kind": "DaemonSet", "uid": "d", "name": "logs", "controller": true}]);
    resident["spec"]["containers"][0]["resources"] = json!({"requests": {"cpu": "500m"}});
    server.put(&resident);
    let agent = start(&server, &node);
    agent.until("both bounds", |scrape| {
        [bound(scrape, "max_limit_cores"), bound(scrape, "max_request_cores")] == [Some(6.0), Some(3.4)]
    });
    server.delete(&limit_range("spark", "6"));
    agent.until("the LimitRange to go", |scrape| bound(scrape, "max_limit_cores").is_none());
}

#[test]
fn a_pods_own_spec_and_its_sidecars_bound_a_proposal_and_its_labels_name_its_job() {
    let (server, node) = (ApiServer::start(), Node::new());
    let mut for_pods = limit_range("spark", "6");
    for_pods["spec"]["limits"][0]["type"] = json!("Pod");
    server.put(&for_pods);
    let mut pod = running_executor(1);
    let amounts = |request: &str, limit: &str| json!({"requests": {"cpu": request}, "limits": {"cpu": limit}});
    pod["spec"]["resources"] = json!({"requests": {"cpu": "1600m"}});
    pod["spec"]["containers"][0]["resources"] = amounts("1", "1750m");
    pod["spec"]["containers"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "istio-proxy", "resources": amounts("100m", "2")}));
    (pod["metadata"]["labels"]["dag_id"], pod["metadata"]["labels"]["task_id"]) = (json!("billing"), json!("load_all"));
    node.run(&pod, 1);
    server.put(&pod);
    server.put(&json!({"kind": "Node", "metadata": {"uid": "n"}, "status": {"allocatable": {"cpu": "16"}}}));
    let selector = |flags: &[&str], job_name, job_selector| {
        let agent = Exporter::start(node.agent(&server).arg("--watch-policies").args(flags));
        let scrape = agent.until("the LimitRange", |scrape| {
            [bound(scrape, "max_limit_cores"), bound(scrape, "max_request_cores")] == [Some(4.0), Some(1.5)]
        });
        assert_eq!(scrape.sum("run_declared_limit_cores", &[]), Some(1.75));
        scrape.sum(
            "run_declared_info",
            &[("job_name", job_name), ("job_selector", job_selector), ("limit_source", "limitrange")],
        )
    };
    assert_eq!(selector(&[], "billing-load-all", "dag_id=billing,task_id=load_all"), Some(1.0));
    assert_eq!(selector(&["--job-labels=task_id"], "load-all", "task_id=load_all"), Some(1.0));
}

#[test]
fn a_limit_range_is_named_for_its_default_and_not_blamed_for_a_limit_that_was_overwritten() {
    let (server, node) = (ApiServer::start(), Node::new());
    let mut pod = running_executor(1);
    pod["spec"]["containers"][0]["resources"]["limits"]["cpu"] = json!("1500m");
    node.run(&pod, 1);
    server.put(&pod);
    let agent = Exporter::start(node.agent(&server).arg("--watch-policies"));
    // The pod was made in 2020.
    let steps = [("3", 2019, "spec", false), ("4", 2021, "limitrange", false), ("1.5", 2019, "limitrange", true)];
    for (default_cores, edited_year, source, is_named) in steps {
        let mut range = limit_range("spark", "6");
        range["spec"]["limits"][0]["default"] = json!({"cpu": default_cores});
        range["metadata"]["managedFields"] = json!([{"time": format!("{edited_year}-06-01T00:00:00Z")}]);
        server.put(&range);
        let scrape =
            agent.until("the default", |scrape| bound(scrape, "default_limit_cores") == default_cores.parse().ok());
        let found =
            [("limit_source", source), ("limit_range", "cpu")].map(|label| scrape.sum("run_declared_info", &[label]));
        assert_eq!(found, [Some(1.0), is_named.then_some(1.0)], "a default of {default_cores}");
    }

    pod["metadata"]["annotations"]["throttlescope/original-cpu-limit"] = json!("500m");
    pod["metadata"]["labels"]["throttlescope/raised-cpu-limit"] = json!("1.5");
    server.put(&pod);
    let scrape = agent.until("the raise", |scrape| scrape.sum("run_original_limit_cores", &[]) == Some(0.5));
    assert_eq!(scrape.sum("run_declared_info", &[("limit_source", "policy")]), Some(1.0));
}

#[test]
fn a_default_is_recognised_after_another_limit_range_has_overwritten_the_annotation() {
    let (server, node) = (ApiServer::start(), Node::new());
    let mut pod = running_executor(1);
    pod["spec"]["containers"][0]["resources"]["limits"]["cpu"] = json!("1500m");
    pod["metadata"]["annotations"]["kubernetes.io/limit-ranger"] =
        json!("LimitRanger plugin set: ephemeral-storage limit for container spark-kubernetes-executor");
    node.run(&pod, 1);
    server.put(&pod);
    let mut for_cpu = limit_range("spark", "6");
    for_cpu["spec"]["limits"][0]["default"] = json!({"cpu": "1500m"});
    server.put(&for_cpu);
    let agent = Exporter::start(node.agent(&server).arg("--watch-policies"));
    let has = |scrape: &Scrape, label| scrape.sum("run_declared_info", &[label]).is_some();
    let scrape = agent.until("the LimitRange to be blamed", |scrape| has(scrape, ("limit_source", "limitrange")));
    assert!(has(&scrape, ("limit_range", "cpu")));

    // The job chose the same value by itself, so the API server names the client that wrote it.
    let container = json!({"f:resources": {"f:limits": {"f:cpu": {}}}});
    let fields = json!({"f:spec": {"f:containers": {r#"k:{"name":"spark-kubernetes-executor"}"#: container}}});
    pod["metadata"]["managedFields"] = json!([{"manager": "fabric8-kubernetes-client", "fieldsV1": fields}]);
    server.put(&pod);
    agent.until("the job's own limit", |scrape| has(scrape, ("limit_source", "spec")));
}

#[test]
fn without_the_right_to_read_them_the_agent_says_so_and_works_on() {
    let (server, node) = (ApiServer::start(), Node::new());
    server.set_fault(Fault::Refuse(403, "limitranges"));
    let agent = start(&server, &node);
    agent.wait("the remedy", || {
        agent.log().lines().find(|line| line.contains("RBAC") && line.contains("limitranges")).map(drop)
    });
    let scrape = agent.until("a proposal", |scrape| scrape.sum("run_proposed_request_cores", &[]).is_some());
    assert_eq!((scrape.sum("pod_watch_up", &[]), agent.get("/readyz").0), (Some(1.0), 200));
    assert!(scrape.sum("errors_total", &[("reason", "pod_watch")]) > Some(0.0));
}

#[test]
fn the_landing_page_has_the_node_its_health_and_the_worst_containers_first() {
    let recording = crate::support::shell::repository("benches/recordings/spark/skew-two-executors.jsonl.gz");
    let mut replay = crate::support::exporter::throttlescope("agent");
    let agent = Exporter::start(replay.arg("--replay.speed=4").arg("--replay").arg(recording));
    let rows = agent.wait("throttled executors", || {
        let page = agent.get("/").1;
        let rows: Vec<String> = page.split("<tr>").map(str::to_owned).collect();
        (page.matches("<td>limit</td>").count() == 2 && page.contains("<td>driver</td>")).then_some(rows)
    });
    let position = |text: &str| rows.iter().position(|row| row.contains(text)).expect(text);
    assert!(
        rows[position(">Node<")].contains("lab-node") && rows[position(">Health<")].contains(">ready<"),
        "{rows:?}"
    );
    assert!(position("<td>limit</td>") < position("<td>driver</td>"), "{rows:?}");
}
