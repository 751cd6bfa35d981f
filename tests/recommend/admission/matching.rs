//! Which pods the API server changes under the policy, and how.

use serde_json::{Value, json};

use super::api_server::{AppliedPolicy, dry_run, limits, pod};
use super::{policy, slow};
use crate::fleet::Phase::Busy;
use crate::fleet::{Container, Fleet, executor};
use crate::scene::{Scene, nightly};
use crate::support::lab::Namespace;

fn with_metadata(mut pod: Value, field: &str, tags: Value) -> Value {
    tags.as_object().unwrap().iter().for_each(|(key, value)| pod["metadata"][field][key] = value.clone());
    pod
}

fn with_cpu(mut pod: Value, request: &str, limit: Option<&str>) -> Value {
    let limits = limit.map_or(json!({}), |limit| json!({"cpu": limit}));
    pod["spec"]["containers"][0]["resources"] = json!({"requests": {"cpu": request}, "limits": limits});
    pod
}

fn jobs(namespace: &str) -> Fleet {
    let declared = |name: &str, selector: &str| {
        slow((namespace, name), json!({"application_name": "arrow-spark", "job_selector": selector}))
    };
    let called = |job: &str, names: [&str; 3], containers: Vec<Container>| -> Vec<Container> {
        let fields = |name| json!({"application_name": name, "job_name": job});
        containers.into_iter().zip(names).map(|(each, name)| each.with(fields(name))).collect()
    };
    let slow_called = |job, names| called(job, names, slow((namespace, job), json!({})));
    let fine = |job| nightly((namespace, job), 0..3, |start| vec![executor(start, &[Busy(100, 0), Busy(20, 1)])]);
    let mapped = json!({"job_selector": "dag_id=Billing.v2,task_id=load_all,map_index=1"});
    let jobs = [
        slow((namespace, "load"), json!({})),
        slow((namespace, "plan"), json!({"role": "driver", "resource_profile": ""})),
        slow_called("compact", ["compact-5f3a9c1e", "compact-09bd77a2", "compact-c41e8b60"]),
        fine("compact-eu"),
        slow_called("etl", ["etl20260301", "etl20260302", "etl20260303"]),
        slow_called("nightly-v2", ["nightly-v2"; 3]),
        declared("billing-v2-load-all", "dag_id=Billing.v2,task_id=load_all"),
        fine("billing-v2-load-all-1").into_iter().map(|each| each.with(mapped.clone())).collect(),
        declared("month-end", "throttlescope/job-name=month-end"),
    ];
    Fleet::new(jobs.concat())
}

#[test]
#[ignore = "needs the lab cluster and prometheus"]
fn a_jobs_next_pod_is_raised_however_it_is_named_and_no_other_pod_is() {
    let (namespace, elsewhere) = (Namespace::create("matching"), Namespace::create("elsewhere"));
    let fleet = jobs(&namespace.name);
    let text = policy(&Scene::of(&fleet, fleet.end()), &[], &[]);
    let named = |name| pod(&namespace.name, name);
    let labelled = |name, labels| with_metadata(named(name), "labels", labels);
    let annotated = |name, annotations| with_metadata(named(name), "annotations", annotations);
    let load = "load-2026-04-01";
    let under_pod_limit = |cores: &str| {
        let mut pod = named(load);
        pod["spec"]["resources"] = json!({"limits": {"cpu": cores}});
        pod
    };
    let mut behind_sidecar = named(load);
    behind_sidecar["spec"]["containers"][0]["name"] = json!("renamed");
    let resources = behind_sidecar["spec"]["containers"][0]["resources"].clone();
    let sidecar = json!({"name": "logs", "image": "logs", "resources": resources});
    behind_sidecar["spec"]["containers"].as_array_mut().unwrap().insert(0, sidecar);

    let raised = [
        named(load),
        named("load-2026-04-01t02-00-00z"),
        with_cpu(named(load), "1000m", Some("1.0")),
        annotated(load, json!({"team": "ads", "throttlescope/policy": "true"})),
        labelled(load, json!({"spark-exec-resourceprofile-id": "0"})),
        labelled("plan-2026-04-01", json!({"spark-role": "driver"})),
        named("compact-bxwzn"),
        named("etl20260401"),
        labelled("anything", json!({"sparkoperator.k8s.io/app-name": "Nightly.v2"})),
        labelled(
            "x",
            json!({"sparkoperator.k8s.io/app-name": "x-1", "sparkoperator.k8s.io/scheduled-app-name": "nightly-v2"}),
        ),
        labelled("arrow-spark", json!({"dag_id": "Billing.v2", "task_id": "load_all"})),
        annotated("arrow-spark", json!({"throttlescope/job-name": " Month end! "})),
        under_pod_limit("2"),
    ];
    let untouched = [
        pod(&elsewhere.name, load),
        named("load-eu-2026-04-01"),
        named("reload-2026-04-01"),
        named("plan-2026-04-01"),
        named("compact-eu-2026-04-01"),
        named("arrow-spark"),
        named(""),
        labelled(load, json!({"spark-role": "driver"})),
        labelled(load, json!({"spark-role": "connect-server"})),
        labelled(load, json!({"spark-exec-resourceprofile-id": "1"})),
        labelled("arrow-spark", json!({"dag_id": "Billing-v2", "task_id": "load_all"})),
        labelled("arrow-spark", json!({"dag_id": "Billing.v2", "task_id": "load_all", "map_index": "7"})),
        annotated(load, json!({"throttlescope/job-name": "backfill"})),
        annotated(load, json!({"throttlescope/policy": "false"})),
        annotated(load, json!({"throttlescope/policy": " False"})),
        with_cpu(named(load), "1", Some("1500m")),
        with_cpu(named(load), "1", Some("4")),
        with_cpu(named(load), "500m", Some("1")),
        with_cpu(named(load), "1", None),
        under_pod_limit("1500m"),
    ];
    let all = [&raised[..], &untouched, &[behind_sidecar]].concat();
    let essence = |pods: Vec<Option<Value>>| -> Vec<Value> {
        let of_one = |pod: Value| {
            let (annotations, labels) = (&pod["metadata"]["annotations"], &pod["metadata"]["labels"]);
            json!({"limits": limits(&pod), "annotations": annotations, "raised": labels["throttlescope/raised-cpu-limit"]})
        };
        pods.into_iter().map(Option::unwrap).map(of_one).collect()
    };
    let before = essence(dry_run(&all));
    let mut wanted = before.clone();
    for index in (0..raised.len()).chain([all.len() - 1]) {
        *wanted[index]["limits"].as_array_mut().unwrap().last_mut().unwrap() = json!("2");
        wanted[index]["annotations"]["throttlescope/original-cpu-limit"] = json!("1");
        wanted[index]["raised"] = json!("2");
    }

    // The second turn shows that a policy that was deleted can be applied again.
    for _ in 0..2 {
        let applied = AppliedPolicy::new(&text, named(load));
        for ((pod, found), wanted) in all.iter().zip(essence(dry_run(&all))).zip(&wanted) {
            assert_eq!(found, *wanted, "{pod}\n{text}");
        }
        drop(applied);
        assert_eq!(essence(dry_run(&all)), before);
    }
}
