use super::*;
use crate::model::{PodContainer, Role, Workload};

type Pairs<'a> = &'a [(&'a str, &'a str)];

const DRIVER_IP: &str = "10.0.0.7";

fn pod(name: &str, labels: Pairs) -> Pod {
    let (id, state) = (format!("id-of-{name}"), ContainerState::Running);
    Pod {
        namespace: "team".into(),
        name: name.into(),
        uid: format!("uid-of-{name}"),
        labels: labels.iter().copied().collect(),
        created_at: Some(100.0),
        containers: vec![PodContainer {
            name: "main".into(),
            id,
            state,
            started_at: Some(101.0),
            ..Default::default()
        }],
        ..Pod::default()
    }
}

fn notebook() -> Pod {
    Pod { addresses: vec![DRIVER_IP.into()], ..pod("lab", &[]) }
}

fn submitted_driver(name: &str, id: &str) -> Pod {
    let mut pod = pod(name, &[("spark-role", "driver"), ("spark-app-selector", id), ("spark-app-name", "main-py")]);
    pod.containers[0].env = [("SPARK_DRIVER_BIND_ADDRESS", "")].into_iter().collect();
    pod
}

/// It has the notebook's address, and no owner.
fn executor(id: &str, created_at: f64) -> Pod {
    let labels = [("spark-role", "executor"), ("spark-app-selector", id), ("spark-app-name", "load-2026-03-01")];
    let mut pod = Pod { created_at: Some(created_at), ..pod(&format!("{id}-at-{created_at}"), &labels) };
    pod.containers[0].driver_host = Some(DRIVER_IP.into());
    pod
}

fn owned(executor: Pod, driver: &Pod) -> Pod {
    Pod { owner_pod_uid: Some(driver.uid.clone()), ..executor }
}

fn shared(pods: &[&Pod]) -> Vec<Arc<Pod>> {
    pods.iter().map(|&pod| Arc::new(pod.clone())).collect()
}

fn run_of(pod: &Pod) -> String {
    target(pod, false).unwrap().workload.application_run
}

fn node() -> NodePods {
    NodePods::new(false, true)
}

/// What a node that holds only `pod` makes of it.
fn seen(node: &mut NodePods, pod: &Pod, executors_elsewhere: &[&Pod]) -> Option<Workload> {
    let links =
        executors_elsewhere.iter().filter_map(|pod| DriverLink::from_executor(&RecognisedPod::recognise(pod, false)?));
    let links: Vec<_> = links.collect();
    node.targets(&shared(&[pod]), &links, &[]).pop().map(|target| target.workload)
}

#[test]
fn runs_with_one_id_differ_and_each_agrees_with_executors_it_has_never_seen() {
    let drivers = [submitted_driver("first", "etl-0"), submitted_driver("second", "etl-0")];
    for driver in &drivers {
        assert_eq!(run_of(driver), run_of(&owned(executor("etl-0", 200.0), driver)));
    }
    assert_ne!(run_of(&drivers[0]), run_of(&drivers[1]));
    let others_executor = owned(executor("etl-0", 200.0), &drivers[1]);
    assert_eq!(seen(&mut node(), &drivers[0], &[&others_executor]).unwrap().application_run, run_of(&drivers[0]));
}

#[test]
fn drivers_with_no_id_do_not_merge_even_under_one_name() {
    let first = pod("driver", &[("spark-role", "driver")]);
    assert_ne!(run_of(&first), run_of(&Pod { uid: "another".into(), ..first.clone() }));
}

#[test]
fn a_submitted_driver_keeps_its_own_name_beside_its_executor() {
    let driver = submitted_driver("driver", "etl-0");
    let beside = seen(&mut node(), &driver, &[&owned(executor("etl-0", 200.0), &driver)]);
    assert_eq!(beside, seen(&mut node(), &driver, &[]));
}

#[test]
fn a_driver_labelled_by_hand_joins_executors_with_or_without_an_owner() {
    let driver = pod("driver", &[("spark-role", "driver"), ("spark-app-selector", "mine")]);
    let ownerless = executor("mine", 200.0);
    assert_eq!(run_of(&driver), run_of(&ownerless));
    for executor in [owned(ownerless.clone(), &driver), ownerless] {
        let mut node = node();
        for executors in [&[&executor][..], &[]] {
            let found = seen(&mut node, &driver, executors).unwrap();
            assert_eq!((found.application_run, found.outlives_run), (run_of(&executor), false));
        }
    }
}

#[test]
fn a_notebook_is_a_driver_only_while_a_run_has_executors() {
    let (mut node, lab) = (node(), notebook());
    let (first, second) = (executor("a", 200.0), executor("a", 300.0));
    assert_eq!(seen(&mut node, &lab, &[]), None);
    let found = seen(&mut node, &lab, &[&second, &first]).unwrap();
    assert_eq!((found.role, &*found.executor_id, &*found.application_id), (Role::Driver, "driver", "a"));
    assert_eq!((&*found.application_name, &*found.job_name), ("load-2026-03-01", "load"));
    assert_eq!((&found.application_run, found.outlives_run, found.started_at), (&run_of(&first), true, Some(200.0)));
    assert_eq!(seen(&mut node, &lab, &[]), None);
    assert_eq!(seen(&mut node, &lab, &[&second]), Some(found));

    let stopping = Pod { deleting: true, ..second };
    let next = seen(&mut node, &lab, &[&stopping, &executor("b", 400.0)]).unwrap();
    assert_eq!((&*next.application_id, next.started_at), ("b", Some(400.0)));
}

#[test]
fn a_task_pod_is_its_first_runs_from_birth_to_end() {
    let (mut node, task) = (node(), Pod { never_restarts: true, ..pod("task", &[]) });
    let found = seen(&mut node, &task, &[&owned(executor("a", 200.0), &task)]).unwrap();
    assert_eq!((found.outlives_run, found.started_at), (false, Some(101.0)));
    assert_eq!(seen(&mut node, &task, &[]), Some(found));

    let second = seen(&mut node, &task, &[&owned(executor("b", 300.0), &task)]).unwrap();
    assert_eq!((&*second.application_id, second.outlives_run, second.started_at), ("b", true, Some(300.0)));
    assert_eq!(seen(&mut node, &Pod { finished: true, ..task }, &[]), None);
}

#[test]
fn a_pod_that_drives_two_runs_at_once_belongs_to_neither() {
    let (mut node, server) = (node(), Pod { never_restarts: true, ..notebook() });
    let (a, b) = (executor("a", 200.0), owned(executor("b", 300.0), &server));
    assert!(!seen(&mut node, &server, &[&a]).unwrap().outlives_run);
    assert_eq!(seen(&mut node, &server, &[&a, &b]), None);
    assert_eq!(seen(&mut node, &server, &[]), None);
    assert!(seen(&mut node, &server, &[&a]).unwrap().outlives_run);
}

#[test]
fn an_address_misleads_in_no_known_way() {
    let finds = |lab: &Pod, executor: &Pod| seen(&mut node(), lab, &[executor]).is_some();
    assert!(finds(&notebook(), &executor("a", 200.0)));
    assert!(!finds(&notebook(), &executor("a", 99.0)), "the address was another pod's then");
    assert!(!finds(&notebook(), &owned(executor("a", 200.0), &pod("other", &[]))), "the owner decides");
    assert!(!finds(&notebook(), &Pod { namespace: "other".into(), ..executor("a", 200.0) }));
    let mut restarted = notebook();
    (restarted.containers[0].restarted, restarted.containers[0].started_at) = (true, Some(250.0));
    assert!(!finds(&restarted, &owned(executor("a", 200.0), &restarted)), "its driver died in the restart");
    assert!(finds(&restarted, &executor("b", 260.0)));
}

#[test]
fn a_sidecar_is_never_guessed_to_be_the_driver() {
    let mut lab = notebook();
    lab.containers.insert(0, PodContainer { name: "git-sync".into(), ..lab.containers[0].clone() });
    assert_eq!(seen(&mut node(), &lab, &[&executor("a", 200.0)]), None);
    lab.annotations = [("kubectl.kubernetes.io/default-container", "main")].into_iter().collect();
    assert_eq!(seen(&mut node(), &lab, &[&executor("a", 200.0)]).unwrap().container, "main");
}

#[test]
fn a_drivers_own_annotation_and_labels_come_before_its_executors() {
    let labels = |pairs: Pairs| pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let annotations = [("throttlescope/job-name", "Month End")].into_iter().collect();
    let lab = Pod { annotations, exported_labels: labels(&[("label_a", "own")]), ..notebook() };
    let executor = Pod {
        annotations: [("throttlescope/alerts", "false")].into_iter().collect(),
        exported_labels: labels(&[("label_a", "theirs"), ("label_b", "theirs")]),
        ..executor("a", 200.0)
    };
    let found = seen(&mut node(), &lab, &[&executor]).unwrap();
    assert_eq!((&*found.job_name, found.alerts_muted), ("month-end", true));
    assert_eq!(found.pod_labels, labels(&[("label_a", "own"), ("label_b", "theirs")]));
}

#[test]
fn a_labelled_notebook_is_not_counted_from_birth_again_between_runs() {
    let (mut node, lab) = (node(), pod("lab", &[("spark-role", "driver")]));
    assert_eq!(seen(&mut node, &lab, &[&owned(executor("a", 200.0), &lab)]).unwrap().application_id, "a");
    let between = seen(&mut node, &lab, &[]).unwrap();
    assert_eq!((&*between.application_id, between.outlives_run), ("lab", true));
}

#[test]
fn only_a_labelled_driver_waits_for_the_first_list_of_executors() {
    let (by_hand, submitted) = (pod("by-hand", &[("spark-role", "driver")]), submitted_driver("submitted", "etl-0"));
    let pods = shared(&[&by_hand, &submitted, &executor("a", 200.0)]);
    let names =
        |awaited| Vec::from_iter(node().targets(&pods, [], awaited).into_iter().map(|found| found.workload.pod));
    assert_eq!(names(&["team"]), ["submitted", "a-at-200"]);
    assert_eq!(names(&["other"]), ["by-hand", "submitted", "a-at-200"]);
}

#[test]
fn namespaces_are_searched_for_known_drivers_and_then_for_the_newest_candidates() {
    let placed = |namespace: &str, at, pod| Pod { namespace: namespace.into(), created_at: Some(at), ..pod };
    let likely = |pod| Pod { may_start_driver: true, ..pod };
    let mut waiting = likely(pod("waiting", &[]));
    waiting.containers[0].state = ContainerState::Waiting;
    let pods = [
        placed("plain", 1.0, pod("web", &[])),
        placed("waiting", 1.0, waiting),
        placed("submitted", 1.0, likely(submitted_driver("driver", "etl-0"))),
        placed("old", 2.0, likely(pod("a", &[]))),
        placed("new", 3.0, likely(pod("b", &[]))),
        placed("new", 1.0, likely(pod("c", &[]))),
        placed("labelled", 1.0, pod("d", &[("spark-role", "driver")])),
        placed("executors", 1.0, likely(executor("e", 1.0))),
        notebook(),
        executor("a", 200.0),
    ];
    assert_eq!(node().namespaces_to_search(&pods.map(Arc::new)), ["team", "labelled", "new", "old"]);
}
