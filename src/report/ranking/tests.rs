use super::*;
use crate::report::history::{Delays, Recorded, Waiting};

pub const WINDOW: Window = Window { end: 10_000.0, seconds: 10_000 };

/// A finished executor with 2 slots that used all of its limit of 1.
pub fn executor(start: f64, seconds: f64, delay: f64) -> Observation {
    Observation {
        role: Role::Executor,
        limit_source: Some(LimitSource::Spec),
        default_profile: true,
        started: Some(start),
        until: start + seconds,
        seconds,
        ended: true,
        delays: Delays { limit: Some(delay), ..Delays::default() },
        usage_cores: Some(1.0),
        limit_cores: Some(1.0),
        request_cores: Some(1.0),
        executor_cores: Some(2.0),
        recommended_limit_cores: Some(2.25),
        thread_cpu_seconds: None,
        jit_and_gc_cpu_seconds: None,
    }
}

pub fn unbounded(start: f64, seconds: f64) -> Observation {
    Observation { limit_source: Some(LimitSource::None), limit_cores: None, ..executor(start, seconds, 0.0) }
}

pub fn job(observations: Vec<Observation>) -> Application {
    let (name, namespace) = ("job".to_owned(), "etl".to_owned());
    Application { name, namespace, manager: Some(Manager::Kubernetes), observations, ..Application::default() }
}

fn lost(observations: Vec<Observation>) -> f64 {
    (examine(&job(observations), WINDOW).limit_delay_seconds.unwrap() * 1e6).round() / 1e6
}

fn change(application: &Application) -> String {
    let advice = examine(application, WINDOW).advice.unwrap();
    format!("{}={}", advice.setting.unwrap_or_default(), advice.value.unwrap_or_default())
}

#[test]
fn executors_side_by_side_lose_their_mean_and_in_turn_their_sum() {
    assert_eq!(lost(vec![executor(0.0, 100.0, 40.0), executor(0.0, 100.0, 20.0)]), 30.0);
    assert_eq!(lost(vec![executor(0.0, 100.0, 40.0), executor(300.0, 100.0, 20.0)]), 60.0);
}

#[test]
fn idle_executors_do_not_dilute_a_straggler() {
    let idle = Observation { usage_cores: Some(0.0), ..executor(0.0, 100.0, 0.0) };
    assert_eq!(lost(vec![executor(0.0, 100.0, 40.0), idle.clone(), idle]), 40.0);
}

#[test]
fn a_driver_counts_only_while_it_is_alone() {
    let driver = Observation { role: Role::Driver, ..executor(0.0, 100.0, 50.0) };
    let observations = vec![driver, unbounded(20.0, 70.0)];
    assert_eq!(lost(observations.clone()), 15.0);
    assert_eq!(change(&job(observations)), "spark.kubernetes.driver.limit.cores=2.3");
}

#[test]
fn the_rules_result_is_taken_only_where_it_covers_the_run() {
    let with_rules = |seconds| {
        let recorded = Some(Recorded { seconds, delays: Delays { limit: Some(33.0), ..Delays::default() } });
        let finding = examine(&Application { recorded, ..job(vec![executor(0.0, 100.0, 50.0)]) }, WINDOW);
        (finding.limit_delay_seconds, finding.wall_time_source)
    };
    assert_eq!(with_rules(100.0), (Some(33.0), WallSource::RecordingRules));
    assert_eq!(with_rules(60.0), (Some(50.0), WallSource::ContainerTotals));
}

#[test]
fn the_setting_follows_the_limits_origin() {
    let from = |source, manager, default_profile| {
        let executor = Observation { limit_source: Some(source), default_profile, ..executor(0.0, 100.0, 50.0) };
        change(&Application { manager: Some(manager), ..job(vec![executor]) })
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
        let delays = Delays { limit: Some(50.0), whatif, ..Delays::default() };
        let application = job(vec![Observation { delays, ..executor(0.0, 100.0, 0.0) }]);
        examine(&application, WINDOW).advice.unwrap().saving_seconds.unwrap()
    };
    assert_eq!(saving([None; 3]), 47.5);
    assert_eq!(saving([Some(20.0), Some(1.0), Some(0.0)]), 49.0);
}

#[test]
fn neighbours_call_for_a_larger_request() {
    let delays = Delays { limit: Some(0.0), contention: Some(60.0), ..Delays::default() };
    let application = job(vec![Observation { delays, ..unbounded(0.0, 100.0) }]);
    assert_eq!(examine(&application, WINDOW).verdict, Verdict::Neighbours);
    assert_eq!(change(&application), "spark.kubernetes.executor.request.cores=2.5");
}

#[test]
fn an_ordinary_start_is_no_finding_and_a_long_wait_is() {
    let verdict = |scheduling_seconds| {
        let waiting = Some(Waiting { scheduling_seconds, ..Waiting::default() });
        examine(&Application { waiting, ..job(vec![unbounded(0.0, 60.0), unbounded(0.0, 60.0)]) }, WINDOW).verdict
    };
    assert_eq!([verdict(40.0), verdict(80.0)], [Verdict::Neither, Verdict::Waiting]);
}

#[test]
fn a_missing_estimate_is_unknown_and_not_zero() {
    let application = job(vec![Observation { delays: Delays::default(), ..executor(0.0, 100.0, 0.0) }]);
    let ranking = rank(History { applications: vec![application], warnings: vec![] }, WINDOW);
    assert_eq!((ranking.applications[0].verdict, ranking.applications[0].lost_seconds), (Verdict::Unknown, None));
    assert_eq!(ranking.warnings.len(), 1);
}

#[test]
fn executors_with_no_estimate_do_not_dilute_the_others_and_are_warned_of() {
    let unknown = Observation { delays: Delays::default(), ..executor(0.0, 100.0, 0.0) };
    let application = job(vec![executor(0.0, 100.0, 50.0), unknown.clone(), unknown]);
    let ranking = rank(History { applications: vec![application], warnings: vec![] }, WINDOW);
    assert_eq!((ranking.applications[0].limit_delay_seconds, ranking.warnings.len()), (Some(50.0), 1));
}

#[test]
fn other_limits_are_those_of_the_role_that_is_advised_on() {
    let limited = |role, start, seconds, limit: f64| {
        let delays = Delays { limit: Some(limit), whatif: [Some(limit / 2.0); 3], ..Delays::default() };
        Observation { role, delays, ..executor(start, seconds, 0.0) }
    };
    let application = job(vec![limited(Role::Driver, 0.0, 200.0, 80.0), limited(Role::Executor, 100.0, 100.0, 60.0)]);
    let finding = examine(&application, WINDOW);
    assert_eq!((finding.role, finding.limit_delay_driver_seconds), (Role::Executor, Some(80.0)));
    assert!((finding.whatif[0].saving_seconds - 30.0).abs() < 1e-9, "{finding:?}");
}

#[test]
fn only_whole_runs_of_the_same_job_are_baselines() {
    let applications = vec![
        job(vec![executor(0.0, 100.0, 50.0)]),
        job(vec![unbounded(0.0, 40.0)]),
        job(vec![unbounded(0.0, 60.0)]),
        job(vec![Observation { started: Some(-500.0), ..unbounded(0.0, 5.0) }]),
        job(vec![Observation { ended: false, ..unbounded(9_990.0, 5.0) }]),
        Application { namespace: "other".to_owned(), ..job(vec![unbounded(0.0, 5.0)]) },
    ];
    let ranking = rank(History { applications, warnings: vec![] }, WINDOW);
    let measured = ranking.applications[0].measured.unwrap();
    assert_eq!((measured.slowdown, measured.unbounded_runs), (2.0, 2));
}
