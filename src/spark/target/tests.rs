use super::*;
use crate::model::{CpuResources, LimitSource, PodContainer, PodTags, Role};

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn tags(pairs: Pairs) -> PodTags {
    pairs.iter().copied().collect()
}

fn container(name: &str, env: Pairs) -> PodContainer {
    let (name, id) = (name.to_owned(), format!("id-of-{name}"));
    PodContainer { name, id, env: tags(env), state: ContainerState::Running, ..Default::default() }
}

fn pod(labels: Pairs, containers: Vec<PodContainer>) -> Pod {
    Pod { name: "the-pod".into(), uid: "the-uid".into(), labels: tags(labels), containers, ..Default::default() }
}

fn executor(more_labels: Pairs) -> Pod {
    let labels = [("spark-role", "executor"), ("spark-app-selector", "spark-1f"), ("spark-exec-id", "7")];
    pod(&[&labels, more_labels].concat(), vec![container("spark-kubernetes-executor", &[])])
}

fn workload(pod: &Pod) -> Workload {
    target(pod, false).unwrap().workload
}

#[test]
fn spark_2_has_no_name_label_and_another_container_name() {
    let mut pod = executor(&[]);
    pod.containers = vec![container("logs", &[]), container("executor", &[("SPARK_EXECUTOR_CORES", "4")])];
    let found = workload(&pod);
    assert_eq!((&*found.application_id, &*found.application_name, &*found.executor_id), ("spark-1f", "spark-1f", "7"));
    assert_eq!((&*found.container_id, found.executor_cores), ("id-of-executor", Some(4.0)));
    assert_eq!((&*found.resource_profile, found.request_cores), ("", None));
}

#[test]
fn a_driver_is_executor_driver() {
    let driver = container("spark-kubernetes-driver", &[("SPARK_EXECUTOR_CORES", "4")]);
    let found = workload(&pod(&[("spark-role", "driver")], vec![driver]));
    assert_eq!((found.role, &*found.executor_id, found.executor_cores), (Role::Driver, "driver", None));
}

#[test]
fn the_most_stable_name_wins() {
    let name = |labels: Pairs| {
        workload(&executor(&[labels, &[("spark-app-name", "run-0412"), ("app", "platform")]].concat())).application_name
    };
    let run = ("sparkoperator.k8s.io/app-name", "etl-1798198737");
    assert_eq!(name(&[]), "run-0412");
    assert_eq!(name(&[run]), "etl-1798198737");
    assert_eq!(name(&[run, ("sparkoperator.k8s.io/scheduled-app-name", "etl")]), "etl");
    assert_eq!(name(&[("spark.operator/name", "operator"), ("spark.operator/spark-app-name", "pi.v2")]), "pi-v2");
    assert_eq!(name(&[("radanalytics.io/SparkApplication", "My_App")]), "my-app");
    assert_eq!(name(&[("sparkoperator.k8s.io/app-name", "")]), "run-0412");
    assert_eq!(workload(&executor(&[("app", "platform")])).application_name, "spark-1f");
}

#[test]
fn emr_executors_count_but_not_their_sidecar_or_submitter() {
    let emr = |component| {
        let labels =
            [("emr-containers.amazonaws.com/job.id", "0003"), ("emr-containers.amazonaws.com/component", component)];
        pod(&labels, vec![container("emr-container-fluentd", &[]), container("main", &[])])
    };
    let found = workload(&emr("executor"));
    assert_eq!((&*found.container, &*found.application_id), ("main", "0003"));
    assert_eq!(target(&emr("job.submitter"), false), None);
}

#[test]
fn a_renamed_container_is_known_by_its_environment() {
    let mut pod = executor(&[]);
    pod.containers = vec![container("executor", &[]), container("work", &[("SPARK_EXECUTOR_ID", "7")])];
    assert_eq!(workload(&pod).container, "work");
}

#[test]
fn a_sidecar_never_stands_in_for_a_container_that_is_not_running() {
    for state in [ContainerState::Waiting, ContainerState::Terminated] {
        let mut pod = executor(&[]);
        pod.containers[0].state = state;
        pod.containers.push(container("logs", &[]));
        assert_eq!(target(&pod, true), None);
    }
}

#[test]
fn among_unknown_containers_only_the_default_one_counts() {
    let mut pod = pod(&[], vec![container("a", &[]), container("b", &[])]);
    assert_eq!(target(&pod, true), None);
    pod.annotations = tags(&[("kubectl.kubernetes.io/default-container", "b")]);
    assert_eq!(target(&pod, true).unwrap().workload.container, "b");
}

#[test]
fn placeholders_are_left_out() {
    for key in ["internal.yunikorn.apache.org/placeholder", "yunikorn.apache.org/placeholder"] {
        assert_eq!(target(&Pod { annotations: tags(&[(key, "true")]), ..executor(&[]) }, true), None);
    }
    assert_eq!(target(&executor(&[("placeholder", "true")]), true), None);
    assert!(target(&executor(&[("placeholder", "false")]), false).is_some());
}

#[test]
fn unlabelled_pods_need_a_selector() {
    let mut pod = pod(&[("app", "Notebook")], vec![container("main", &[])]);
    assert_eq!(target(&pod, false), None);
    let found = target(&pod, true).unwrap().workload;
    assert_eq!((found.role, &*found.application_id, &*found.application_name), (Role::Executor, "the-pod", "notebook"));
    pod.containers = vec![container("main", &[("SPARK_DRIVER_BIND_ADDRESS", "")])];
    assert_eq!(target(&pod, true).unwrap().workload.role, Role::Driver);
}

#[test]
fn executors_of_a_stateful_set_do_not_share_an_id() {
    assert_eq!(workload(&executor(&[("spark-exec-id", "EXECID")])).executor_id, "the-pod");
}

#[test]
fn profile_and_queue_come_from_labels_or_annotations() {
    let found = workload(&executor(&[("spark-exec-resourceprofile-id", "2"), ("yunikorn.apache.org/queue", "root.a")]));
    assert_eq!((&*found.resource_profile, &*found.queue), ("2", "root.a"));

    let mut pod = executor(&[("queue", "root.b")]);
    assert_eq!(workload(&pod).queue, "");
    pod.scheduler = "yunikorn".into();
    assert_eq!(workload(&pod).queue, "root.b");
    pod.annotations = tags(&[("yunikorn.apache.org/queue", "root.c")]);
    assert_eq!(workload(&pod).queue, "root.c");
    pod.annotations = tags(&[("scheduling.volcano.sh/queue-name", "batch")]);
    assert_eq!(workload(&pod).queue, "batch");
}

#[test]
fn the_limit_is_traced_to_where_it_was_set() {
    let mut pod = executor(&[]);
    assert_eq!(workload(&pod).declared_limit, LimitSource::None);
    pod.cpu.limit = Some(4.0);
    assert_eq!(workload(&pod).declared_limit, LimitSource::Pod);
    pod.containers[0].cpu.limit = Some(1.0);
    assert_eq!(workload(&pod).declared_limit, LimitSource::Spec);
    let note = "LimitRanger plugin set: cpu limit for container spark-kubernetes-executor";
    pod.annotations = tags(&[("kubernetes.io/limit-ranger", note)]);
    assert_eq!(workload(&pod).declared_limit, LimitSource::LimitRange);
    pod.containers[0].limit_resized = true;
    assert_eq!(workload(&pod).declared_limit, LimitSource::Spec);
}

#[test]
fn a_limit_is_the_policys_only_while_it_is_the_one_that_the_policy_set() {
    let note =
        ("kubernetes.io/limit-ranger", "LimitRanger plugin set: cpu limit for container spark-kubernetes-executor");
    let traced = |cores, original| {
        let mut pod = executor(&[("throttlescope/raised-cpu-limit", "2.5")]);
        pod.containers[0].cpu.limit = Some(cores);
        pod.annotations = tags(&[note, ("throttlescope/original-cpu-limit", original)]);
        (workload(&pod).declared_limit, workload(&pod).original_limit_cores)
    };
    assert_eq!(traced(2.5, "500m"), (LimitSource::Policy, Some(0.5)));
    assert_eq!([traced(4.0, "500m"), traced(2.5, "half")], [(LimitSource::Spec, None); 2]);
}

#[test]
fn a_resize_counts_once_it_is_enacted() {
    let mut pod = executor(&[]);
    pod.containers[0].cpu = CpuResources { request: Some(8.0), limit: None };
    assert_eq!(workload(&pod).request_cores, Some(8.0));
    pod.containers[0].enacted_request = Some(1.0);
    assert_eq!(workload(&pod).request_cores, Some(1.0));
}

#[test]
fn a_static_pod_is_found_by_its_hash() {
    let mut pod = executor(&[]);
    assert_eq!(
        target(&pod, false).unwrap().location,
        Location::Pod { cgroup_id: "the-uid".into(), runtime_class: false }
    );
    pod.annotations = tags(&[("kubernetes.io/config.hash", "5d1c0e7a")]);
    let found = target(&pod, false).unwrap();
    assert_eq!(
        (found.location, &*found.workload.pod_uid),
        (Location::Pod { cgroup_id: "5d1c0e7a".into(), runtime_class: false }, "the-uid")
    );
}
