use super::finding::describe_run;
use super::*;
use crate::advice::Cause;
use crate::history::{ApplicationHistory, ExecutorWaits, RunLoss, RunPartHistory};
use crate::model::{CpuBounds, DelayKind, DelaySeconds, LimitSource, Manager, Role};

pub const WINDOW: QueryWindow = QueryWindow { end_unix_seconds: 10_000.0, seconds: 10_000 };

/// A finished executor with 2 slots that used all of its limit of 1.
pub fn executor(start: f64, seconds: f64, delay: f64) -> RunPartHistory {
    RunPartHistory {
        client_mode: false,
        limit_delay_is_upper_bound: delay > 0.0,
        role: Role::Executor,
        limit_source: Some(LimitSource::Spec),
        has_default_profile: true,
        started_unix_seconds: Some(start),
        until_unix_seconds: start + seconds,
        seconds,
        ended: true,
        observed_seconds: seconds,
        most_containers: 1,
        container_seconds: seconds,
        usage_seconds: Some(seconds),
        limit_delay_seconds: Some(delay),
        contention_delay_seconds: None,
        limit_cores: Some(1.0),
        declared_limit: None,
        request_cores: Some(1.0),
        executor_cores: Some(2.0),
        recommended_limit_cores: Some(2.25),
        least_request_cores: Some(2.25),
        bounds: CpuBounds::default(),
        node_cores: None,
        thread_cpu_seconds: None,
        jit_and_gc_cpu_seconds: None,
    }
}

/// The same with no limit, so that it used a core for each slot.
pub fn unbounded(start: f64, seconds: f64) -> RunPartHistory {
    let usage_seconds = Some(2.0 * seconds);
    RunPartHistory {
        limit_source: Some(LimitSource::None),
        limit_cores: None,
        usage_seconds,
        ..executor(start, seconds, 0.0)
    }
}

/// A run whose containers worked in turn, so that it lost all that each did.
pub fn job(containers: Vec<RunPartHistory>) -> ApplicationHistory {
    let (name, namespace) = ("job".to_owned(), "etl".to_owned());
    let mut loss = RunLoss::default();
    for (role, seconds) in containers.iter().filter_map(|part| Some((part.role, part.limit_delay_seconds?))) {
        loss.add(role, DelayKind::Limit, seconds);
    }
    ApplicationHistory {
        name,
        namespace,
        manager: Some(Manager::Kubernetes),
        parts: containers,
        loss,
        ..ApplicationHistory::default()
    }
}

/// A run with one executor and these delays.
pub fn losing(executor: RunPartHistory, delays: DelaySeconds) -> ApplicationHistory {
    let executor = RunPartHistory {
        limit_delay_seconds: delays.limit,
        contention_delay_seconds: delays.contention,
        limit_delay_is_upper_bound: delays.limit > Some(0.0) && delays.contention.is_none(),
        ..executor
    };
    ApplicationHistory { loss: RunLoss { by_executors: delays, ..RunLoss::default() }, ..job(vec![executor]) }
}

fn change(application: &ApplicationHistory) -> String {
    let advice = describe_run(application, WINDOW).advice.unwrap();
    format!("{}={}", advice.setting.unwrap_or_default(), advice.value.unwrap_or_default())
}

#[test]
fn the_advice_is_on_the_role_that_lost_most() {
    let driver = RunPartHistory { role: Role::Driver, ..executor(0.0, 100.0, 50.0) };
    assert_eq!(change(&job(vec![driver, executor(20.0, 70.0, 10.0)])), "spark.kubernetes.driver.limit.cores=2.3");
}

#[test]
fn a_stream_is_advised_but_promised_no_run_time() {
    let days_old =
        RunPartHistory { started_unix_seconds: Some(-200_000.0), ended: false, ..executor(0.0, 10_000.0, 5000.0) };
    let finding = describe_run(&job(vec![days_old]), WINDOW);
    let advice = finding.advice.unwrap();
    assert_eq!((finding.limit_delay_seconds, advice.value.as_deref()), (Some(5000.0), Some("2.3")));
    assert!(finding.streaming && advice.saving_seconds.is_none() && finding.whatif.is_empty());
}

#[test]
fn the_setting_follows_the_limits_origin() {
    let from = |source, manager, has_default_profile| {
        let executor = RunPartHistory { limit_source: Some(source), has_default_profile, ..executor(0.0, 100.0, 50.0) };
        change(&ApplicationHistory { manager: Some(manager), ..job(vec![executor]) })
    };
    let kubernetes = Manager::Kubernetes;
    assert_eq!(from(LimitSource::LimitRange, kubernetes, true), "spark.kubernetes.executor.limit.cores=2.3");
    assert_eq!(from(LimitSource::LimitRange, kubernetes, false), "LimitRange spec.limits[].default.cpu=2.3");
    assert_eq!(from(LimitSource::Pod, kubernetes, true), "pod template spec.resources.limits.cpu=2.3");
    assert_eq!(from(LimitSource::Ancestor, kubernetes, true), "=");
    assert!(from(LimitSource::Yarn, Manager::Yarn, true).ends_with("strict-resource-usage=false"));
    assert!(from(LimitSource::Ancestor, Manager::Yarn, true).ends_with("percentage-physical-cpu-limit=100"));
}

#[test]
fn the_saving_leaves_what_the_new_limit_would_still_cost() {
    let saving = |whatif| {
        let delays = DelaySeconds { limit: Some(50.0), whatif, ..DelaySeconds::default() };
        let application = losing(executor(0.0, 100.0, 0.0), delays);
        describe_run(&application, WINDOW).advice.unwrap().saving_seconds.unwrap()
    };
    assert_eq!(saving([None; 3]), 47.5);
    assert_eq!(saving([Some(20.0), Some(1.0), Some(0.0)]), 49.0);
}

#[test]
fn neighbours_call_for_a_larger_request() {
    let delays = DelaySeconds { limit: Some(0.0), contention: Some(60.0), ..DelaySeconds::default() };
    let application = losing(RunPartHistory { usage_seconds: Some(100.0), ..unbounded(0.0, 100.0) }, delays);
    assert_eq!(describe_run(&application, WINDOW).verdict, Cause::Neighbours);
    assert_eq!(change(&application), "spark.kubernetes.executor.request.cores=2.5");
}

#[test]
fn an_ordinary_start_is_no_finding_and_a_long_wait_is() {
    let verdict = |scheduling_seconds| {
        let waiting = Some(ExecutorWaits { scheduling_seconds, ..ExecutorWaits::default() });
        describe_run(&ApplicationHistory { waiting, ..job(vec![unbounded(0.0, 60.0), unbounded(0.0, 60.0)]) }, WINDOW)
            .verdict
    };
    assert_eq!([verdict(40.0), verdict(80.0)], [Cause::Neither, Cause::Waiting]);
}

#[test]
fn a_missing_estimate_is_unknown_and_not_zero() {
    let application = losing(executor(0.0, 100.0, 0.0), DelaySeconds::default());
    let ranking = rank(FleetHistory { applications: vec![application], warnings: vec![] }, WINDOW, |_| true);
    assert_eq!((ranking.applications[0].verdict, ranking.applications[0].lost_seconds), (Cause::Unknown, None));
    assert_eq!(ranking.warnings.len(), 1);
}

#[test]
fn executors_with_no_estimate_are_warned_of() {
    let unknown = RunPartHistory { limit_delay_seconds: None, ..executor(0.0, 100.0, 0.0) };
    let application = job(vec![executor(0.0, 100.0, 50.0), unknown.clone(), unknown]);
    let ranking = rank(FleetHistory { applications: vec![application], warnings: vec![] }, WINDOW, |_| true);
    assert_eq!((ranking.applications[0].limit_delay_seconds, ranking.warnings.len()), (Some(50.0), 1));
}

#[test]
fn other_limits_are_those_of_the_role_that_is_advised_on() {
    let lost =
        |limit: f64| DelaySeconds { limit: Some(limit), whatif: [Some(limit / 2.0); 3], ..DelaySeconds::default() };
    let parts = vec![RunPartHistory { role: Role::Driver, ..executor(0.0, 200.0, 80.0) }, executor(100.0, 100.0, 60.0)];
    let loss = RunLoss { by_driver: lost(40.0), by_executors: lost(60.0), ..RunLoss::default() };
    let application = ApplicationHistory { loss, ..job(parts) };
    let finding = describe_run(&application, WINDOW);
    assert_eq!((finding.role, finding.limit_delay_driver_seconds), (Role::Executor, Some(80.0)));
    assert!((finding.whatif[0].saving_seconds - 30.0).abs() < 1e-9, "{finding:?}");
}

#[test]
fn only_whole_runs_of_the_same_job_are_baselines() {
    let applications = vec![
        job(vec![executor(0.0, 100.0, 50.0)]),
        job(vec![unbounded(0.0, 40.0)]),
        job(vec![unbounded(0.0, 60.0)]),
        job(vec![RunPartHistory { started_unix_seconds: Some(-500.0), ..unbounded(0.0, 5.0) }]),
        job(vec![RunPartHistory { ended: false, ..unbounded(9_990.0, 5.0) }]),
        ApplicationHistory { namespace: "other".to_owned(), ..job(vec![unbounded(0.0, 5.0)]) },
    ];
    let ranking = rank(FleetHistory { applications, warnings: vec![] }, WINDOW, |_| true);
    let measured = ranking.applications[0].measured.unwrap();
    assert_eq!((measured.slowdown, measured.unbounded_runs), (2.0, 2));
}

#[test]
fn a_run_that_was_killed_is_no_baseline() {
    let measured = |unbounded_seconds| {
        let applications = vec![job(vec![executor(0.0, 100.0, 50.0)]), job(vec![unbounded(200.0, unbounded_seconds)])];
        rank(FleetHistory { applications, warnings: vec![] }, WINDOW, |_| true).applications[0].measured
    };
    assert!(measured(45.0).is_some() && measured(12.0).is_none());
}

#[test]
fn a_run_loses_no_more_time_than_it_ran() {
    let waiting = Some(ExecutorWaits { scheduling_seconds: 95.0, ..ExecutorWaits::default() });
    let driver = RunPartHistory { role: Role::Driver, ..unbounded(0.0, 100.0) };
    let lost_of_ran = |parts| {
        let finding = describe_run(&ApplicationHistory { waiting: waiting.clone(), ..job(parts) }, WINDOW);
        (finding.lost_seconds.unwrap(), finding.duration_seconds.unwrap())
    };
    assert_eq!(lost_of_ran(vec![driver, executor(0.0, 100.0, 50.0)]), (100.0, 100.0));
    assert_eq!(lost_of_ran(vec![executor(0.0, 100.0, 50.0)]), (145.0, 195.0));
}

#[test]
fn every_material_cause_gets_its_change() {
    let delays = DelaySeconds { limit: Some(30.0), contention: Some(20.0), ..DelaySeconds::default() };
    let finding = describe_run(&losing(executor(0.0, 100.0, 0.0), delays), WINDOW);
    let changes = finding.advice.iter().chain(&finding.further_advice);
    let changes: Vec<_> =
        changes.map(|each| format!("{}={}", each.setting.as_ref().unwrap(), each.value.as_ref().unwrap())).collect();
    assert_eq!(changes, ["spark.kubernetes.executor.limit.cores=2.3", "spark.kubernetes.executor.request.cores=2"]);
}
