use super::*;
use crate::cluster::snapshot::ExecutorCounts;
use crate::model::{PodContainer, Scheduling, WaitReason};

fn created(role: &str, uid: &str, at: f64, more_labels: &[(&str, &str)]) -> Pod {
    let labels = [("spark-role", role), ("spark-app-selector", "spark-1f")];
    Pod {
        uid: uid.into(),
        labels: labels.iter().chain(more_labels).copied().collect(),
        created_at: Some(at),
        containers: vec![PodContainer::default()],
        ..Pod::default()
    }
}

fn executor(uid: &str, at: f64) -> Pod {
    created("executor", uid, at, &[])
}

fn bound(pod: Pod, at: f64) -> Pod {
    Pod { scheduling: Scheduling::Bound { at: Some(at) }, ..pod }
}

fn running(mut pod: Pod, at: f64) -> Pod {
    pod.containers[0] = PodContainer { state: ContainerState::Running, started_at: Some(at), ..Default::default() };
    pod
}

fn applications() -> Applications {
    Applications::new(Duration::from_secs(120))
}

fn all(applications: &mut Applications, pods: &[Pod], now: f64) -> Vec<ApplicationExecutors> {
    applications.update(&pods.iter().cloned().map(Arc::new).collect::<Vec<_>>(), &[], now, now);
    applications.accounts()
}

fn one(applications: &mut Applications, pods: &[Pod], now: f64) -> ApplicationExecutors {
    let [account] = all(applications, pods, now).try_into().unwrap();
    account
}

fn totals(account: ApplicationExecutors) -> (f64, f64, u64) {
    (account.scheduling_seconds, account.starting_seconds, account.started)
}

#[test]
fn a_cancelled_executor_waited_until_it_was_last_known_to_be_there() {
    let pending = executor("a", 0.0);
    let waited = |later: &[Pod], known_until: f64| {
        let mut applications = applications();
        one(&mut applications, std::slice::from_ref(&pending), 5.0);
        let later = Vec::from_iter(later.iter().cloned().map(Arc::new));
        applications.update(&later, &[], known_until, 52.0);
        applications.update(&later, &[], 100.0, 100.0);
        applications.accounts()[0].scheduling_seconds
    };
    let deleting = [Pod { deleting: true, ..pending.clone() }];
    assert_eq!([waited(&[], 52.0), waited(&deleting, 52.0)], [50.0, 50.0]);
    assert_eq!([waited(&[], 5.0), waited(&deleting, 5.0)], [3.0, 3.0], "it went at some time in an outage");
}

#[test]
fn executors_are_counted_by_profile_and_reason() {
    let gpu = |uid, at| created("executor", uid, at, &[("spark-exec-resourceprofile-id", "1")]);
    let placeholder = created("executor", "e", 1.0, &[("placeholder", "true")]);
    let cancelled = Pod { deleting: true, ..executor("f", 2.0) };
    let pods = [gpu("a", 30.0), gpu("b", 20.0), running(executor("c", 5.0), 6.0), placeholder, cancelled];
    let account = one(&mut applications(), &pods, 100.0);
    assert_eq!(account.by_profile["1"], ExecutorCounts { pending: 2, running: 0 });
    assert_eq!(account.by_profile[""], ExecutorCounts { pending: 0, running: 1 });
    let pending: Vec<_> = account.pending.iter().map(|(group, count)| (group.reason, *count)).collect();
    assert_eq!(pending, [(WaitReason::NotYetTried, 2)]);
    assert_eq!(account.oldest_pending_since, Some(20.0));
}

#[test]
fn a_wait_grows_while_it_lasts_and_ends_at_the_pods_own_times() {
    let (mut applications, pod) = (applications(), executor("a", 100.0));
    let mut step = |pod: &Pod, now| totals(one(&mut applications, std::slice::from_ref(pod), now));
    assert_eq!(step(&pod, 100.5), (0.0, 0.0, 0));
    assert_eq!(step(&pod, 130.9), (28.0, 0.0, 0));
    let pod = bound(pod, 130.0);
    assert_eq!(step(&pod, 140.0), (30.0, 8.0, 0));
    let pod = running(pod, 141.0);
    assert_eq!(step(&pod, 142.0), (30.0, 11.0, 1));
    assert_eq!(step(&pod, 900.0), (30.0, 11.0, 1));
}

#[test]
fn counters_outlive_pods_then_linger_then_go() {
    let mut applications = applications();
    one(&mut applications, &[executor("a", 0.0)], 12.0);
    assert_eq!(totals(one(&mut applications, &[executor("b", 10.0)], 17.0)), (15.0 + 5.0, 0.0, 0));
    let lingering = one(&mut applications, &[], 137.0);
    assert!(lingering.by_profile.is_empty() && lingering.pending.is_empty());
    assert_eq!((lingering.oldest_pending_since, lingering.scheduling_seconds), (None, 15.0 + 125.0));
    assert_eq!(all(&mut applications, &[], 138.0), []);
}

#[test]
fn counters_never_fall_when_the_clock_does() {
    let mut applications = applications();
    one(&mut applications, &[executor("a", 100.0)], 152.0);
    assert_eq!(totals(one(&mut applications, &[executor("a", 100.0)], 50.0)), (50.0, 0.0, 0));
}

#[test]
fn the_time_before_a_restart_is_not_a_wait() {
    let mut pod = running(bound(executor("a", 0.0), 3.0), 5000.0);
    pod.containers[0].restarted = true;
    assert_eq!(totals(one(&mut applications(), &[pod], 6000.0)), (3.0, 0.0, 1));
}

#[test]
fn a_driver_is_without_executors_since_its_start_or_the_last_one() {
    let mut applications = applications();
    let mut since = |pods: &[Pod], now| one(&mut applications, pods, now).without_executors_since;
    let driver = created("driver", "d", 0.0, &[]);
    assert_eq!(since(std::slice::from_ref(&driver), 1.0), None);
    let alone = [running(driver, 10.0)];
    assert_eq!(since(&alone, 50.0), Some(10.0));
    assert_eq!(since(&[alone[0].clone(), executor("a", 55.0)], 60.0), None);
    assert_eq!(since(&alone, 400.0), Some(400.0));
    assert_eq!(since(&alone, 500.0), Some(400.0));
    assert_eq!(since(&[Pod { finished: true, ..alone[0].clone() }], 501.0), None);
}

#[test]
fn nothing_is_claimed_about_the_time_before_watching() {
    let driver = running(created("driver", "d", 0.0, &[]), 10.0);
    assert_eq!(one(&mut applications(), &[driver], 9000.0).without_executors_since, Some(9000.0));
}

#[test]
fn the_executors_name_replaces_the_drivers_for_good() {
    let mut applications = applications();
    let driver = [created("driver", "d", 0.0, &[("spark-app-name", "job-py")])];
    assert_eq!(one(&mut applications, &driver, 1.0).application_name, "job-py");
    let both = [driver[0].clone(), created("executor", "a", 1.0, &[("spark-app-name", "wordcount")])];
    assert_eq!(one(&mut applications, &both, 2.0).application_name, "wordcount");
    assert_eq!(one(&mut applications, &driver, 3.0).application_name, "wordcount");
}

#[test]
fn namespaces_keep_equal_ids_apart() {
    let elsewhere = Pod { namespace: "other".into(), ..executor("b", 0.0) };
    assert_eq!(all(&mut applications(), &[executor("a", 0.0), elsewhere], 1.0).len(), 2);
}

/// A running pod with only these labels.
fn labelled(uid: &str, labels: &[(&str, &str)]) -> Pod {
    let pod = Pod { name: uid.into(), labels: labels.iter().copied().collect(), ..running(executor(uid, 0.0), 1.0) };
    Pod { namespace: "team".into(), ..pod }
}

fn executor_of(driver: &Pod, id: &str) -> Pod {
    let executor = labelled(&format!("of-{}", driver.uid), &[("spark-role", "executor"), ("spark-app-selector", id)]);
    Pod { owner_pod_uid: Some(driver.uid.clone()), ..executor }
}

#[test]
fn a_rerun_with_the_same_id_has_counters_of_its_own() {
    let labels = [("spark-role", "driver"), ("spark-app-selector", "etl-0"), ("spark.operator/spark-app-name", "etl")];
    let (mut applications, [first, second]) = (applications(), ["a", "b"].map(|uid| labelled(uid, &labels)));
    one(&mut applications, &[executor_of(&first, "etl-0"), first], 10.0);
    let runs = all(&mut applications, &[second], 20.0);
    let runs: Vec<_> =
        runs.iter().map(|run| (&*run.application_run, run.started, run.without_executors_since)).collect();
    assert_eq!(runs, [("etl-0.a", 1, None), ("etl-0.b", 0, Some(10.0))]);
}

#[test]
fn a_driver_labelled_by_hand_moves_to_its_executors_run_and_stays() {
    let mut applications = applications();
    let driver = [labelled("d", &[("spark-role", "driver"), ("spark-app-selector", "mine")])];
    assert_eq!(one(&mut applications, &driver, 10.0).without_executors_since, Some(10.0));
    let joined = one(&mut applications, &[executor_of(&driver[0], "mine"), driver[0].clone()], 20.0);
    assert_eq!((&*joined.application_run, joined.without_executors_since), ("mine.d", None));
    let alone = one(&mut applications, &driver, 30.0);
    assert_eq!((&*alone.application_run, alone.without_executors_since), ("mine.d", Some(30.0)));
}

#[test]
fn a_driver_without_its_executors_id_is_never_said_to_lack_them() {
    for id in ["", "made-up"] {
        let mut applications = applications();
        let driver = [labelled("d", &[("spark-role", "driver"), ("spark-app-selector", id)])];
        let joined = one(&mut applications, &[executor_of(&driver[0], "real"), driver[0].clone()], 10.0);
        assert_eq!((&*joined.application_id, joined.without_executors_since), ("real", None));
        assert!(all(&mut applications, &driver, 20.0).iter().all(|run| run.without_executors_since.is_none()));
    }
    let never_joined = one(&mut applications(), &[labelled("d", &[("spark-role", "driver")])], 10.0);
    assert_eq!(never_joined.without_executors_since, None);
}
