//! One case for each rule. The promises that span them are tried in `recommend/tests`.

use super::*;
use crate::model::{AlertAdvice, CpuBounds, CpuLimit, DelaySeconds, LimitSource, Manager, ObservedState, Role};

/// An executor with 2 slots that uses all of its request and its limit of 1 for 100 s, and loses nothing.
fn executor() -> RoleEvidence {
    let limit = Some(CpuLimit { source: LimitSource::Spec, cores: Some(1.0) });
    RoleEvidence {
        kind: RoleKind::set_by_spark(Role::Executor),
        request_cores: Some(1.0),
        spark_cores: Some(2.0),
        declared_limit: limit,
        enforced_limit: limit,
        has_exclusive_cpus: false,
        bounds: CpuBounds::default(),
        node_cores: Some(16.0),
        peak_demand_cores: Some(1.0),
        mean_demand_cores: Some(1.0),
        least_request_cores: Some(1.0),
        losses: Losses { seconds: 100.0, limit: Some(0.0), contention: Some(0.0), ..Losses::default() },
        run_delays: DelaySeconds::default(),
        most_containers: 1,
        container_seconds: 100.0,
        used_core_seconds: None,
    }
}

fn throttled(peak: f64) -> RoleEvidence {
    RoleEvidence { losses: Losses { limit: Some(40.0), ..executor().losses }, ..wanting(1.0, peak) }
}

fn wanting(mean: f64, peak: f64) -> RoleEvidence {
    RoleEvidence {
        mean_demand_cores: Some(mean),
        peak_demand_cores: Some(peak),
        least_request_cores: Some(peak),
        ..executor()
    }
}

fn starved(mean: f64) -> RoleEvidence {
    RoleEvidence { losses: Losses { contention: Some(40.0), ..executor().losses }, ..wanting(mean, mean) }
}

fn set_to(request: f64, cores: Option<f64>, role: RoleEvidence) -> RoleEvidence {
    let limit = Some(CpuLimit { source: if cores.is_some() { LimitSource::Spec } else { LimitSource::None }, cores });
    RoleEvidence { request_cores: Some(request), declared_limit: limit, enforced_limit: limit, ..role }
}

fn enforced(source: LimitSource, cores: Option<f64>, role: RoleEvidence) -> RoleEvidence {
    RoleEvidence { enforced_limit: Some(CpuLimit { source, cores }), ..role }
}

fn runs(roles: &[RoleEvidence]) -> Vec<RunEvidence> {
    let run = |(index, role): (usize, &RoleEvidence)| RunEvidence {
        manager: Some(Manager::Kubernetes),
        start_unix_seconds: index as f64 * 3600.0,
        state: ObservedState::Finished,
        unseen_seconds: 0.0,
        losses: role.losses,
        wait_reason: None,
        was_slow_to_start: false,
        forecast: None,
        roles: vec![RoleEvidence {
            run_delays: DelaySeconds {
                limit: role.losses.limit,
                contention: role.losses.contention,
                ..role.run_delays
            },
            ..role.clone()
        }],
    };
    roles.iter().enumerate().map(run).collect()
}

fn of_job(runs: &[RunEvidence]) -> Judgement<'_> {
    judge(&JobEvidence { runs, min_runs: Some(3), ..JobEvidence::of_one_run(&runs[0], false) })
}

fn outcome(roles: &[RoleEvidence]) -> (JobStatus, f64, Option<f64>) {
    let runs = runs(roles);
    let judgement = of_job(&runs);
    let settings = judgement.roles[0].change.proposed();
    (judgement.status, settings.request_cores.unwrap(), settings.limit_cores)
}

fn proposed(role: RoleEvidence) -> (f64, Option<f64>) {
    let (_, request, limit) = outcome(&vec![role; 3]);
    (request, limit)
}

/// As the alerts' template joins the parts.
fn alerts(role: RoleEvidence) -> String {
    let print = |AlertAdvice { setting, cores, explanation, .. }| match &*setting {
        "" => explanation,
        _ => format!("Set {setting}={cores}. {explanation}"),
    };
    let runs = runs(&[role]);
    alert::advise(&judge(&JobEvidence::of_one_run(&runs[0], false)).roles[0]).into_iter().map(print).collect()
}

#[test]
fn a_job_that_loses_nothing_is_left_alone() {
    assert_eq!((outcome(&vec![executor(); 3]), alerts(executor())), ((JobStatus::Fine, 1.0, Some(1.0)), String::new()));
}

#[test]
fn a_new_limit_covers_the_bursts_and_has_a_core_for_each_slot() {
    assert_eq!([proposed(throttled(2.61)), proposed(throttled(1.7))], [(1.0, Some(2.7)), (1.0, Some(2.0))]);
    assert_eq!(
        proposed(set_to(0.2, Some(0.2), RoleEvidence { spark_cores: None, ..throttled(0.5) })),
        (0.2, Some(1.1))
    );
}

#[test]
fn a_larger_request_takes_the_declared_limit_with_it_whatever_is_enforced() {
    assert_eq!(proposed(starved(2.42)), (2.5, Some(2.5)));
    assert_eq!(proposed(enforced(LimitSource::None, None, starved(2.42))), (2.5, Some(2.5)));
    assert_eq!(proposed(enforced(LimitSource::Ancestor, Some(0.5), starved(2.42))), (2.5, Some(2.5)));
    assert_eq!(proposed(set_to(1.0, None, starved(2.42))), (2.5, None));
    let of_unknown_size = Some(CpuLimit { source: LimitSource::Spec, cores: None });
    let unknown = RoleEvidence { declared_limit: of_unknown_size, ..enforced(LimitSource::None, None, starved(2.42)) };
    assert_eq!(proposed(unknown), (2.5, Some(2.5)));
    assert!(alerts(starved(3.0)).ends_with("Set spark.kubernetes.executor.limit.cores=3 with it."));
}

#[test]
fn a_node_that_enforces_less_than_is_declared_is_allowed_for() {
    let scaled = |cores| enforced(LimitSource::Spec, Some(cores), set_to(2.0, Some(2.0), throttled(4.0)));
    assert_eq!(outcome(&[scaled(1.6), scaled(2.7), scaled(2.3)]), (JobStatus::Change, 2.0, Some(5.0)));
    let undeclared = enforced(LimitSource::Spec, Some(1.0), set_to(1.0, None, throttled(4.0)));
    assert!(alerts(undeclared).starts_with("The pod declares no limit"));
}

#[test]
fn a_job_that_no_setting_helps_must_still_change() {
    let bounds = CpuBounds { max_limit_cores: Some(1.05), max_request_cores: Some(1.0), ..CpuBounds::default() };
    for (role, words) in
        [(throttled(4.0), "higher max"), (set_to(1.0, None, starved(2.0)), "add nodes"), (starved(0.11), "less busy")]
    {
        let role = RoleEvidence { bounds, ..role };
        let history = runs(&[vec![set_to(0.5, Some(0.5), throttled(4.0)); 3], vec![role; 3]].concat());
        let judgement = of_job(&history);
        assert_eq!((judgement.status, judgement.roles[0].change.is_any()), (JobStatus::Change, false));
        assert!(judgement.notes.concat().contains(words), "{:?}", judgement.notes);
    }
}

#[test]
fn a_job_that_waits_for_executors_is_not_fine() {
    let mut runs = runs(&vec![executor(); 3]);
    runs.iter_mut().for_each(|run| run.losses.waiting = Some(40.0));
    assert_eq!((of_job(&runs).status, of_job(&runs).cause), (JobStatus::Change, Cause::Waiting));
}

#[test]
fn a_limit_stays_within_the_limit_ranges_max_and_ratio() {
    let under = |bounds| RoleEvidence { bounds, ..throttled(4.0) };
    assert_eq!(proposed(under(CpuBounds { max_limit_cores: Some(1.125), ..CpuBounds::default() })), (1.0, Some(1.125)));
    let ratio = CpuBounds { max_limit_ratio: Some(2.0), ..CpuBounds::default() };
    assert_eq!(proposed(under(ratio)), (2.0, Some(4.0)));
    assert_eq!(proposed(under(CpuBounds { max_request_cores: Some(1.2), ..ratio })), (1.2, Some(2.4)));
    assert!(alerts(under(ratio)).ends_with("Set spark.kubernetes.executor.request.cores=2 with it."));
}

#[test]
fn a_limit_that_is_held_back_saves_only_its_part() {
    let role = RoleEvidence {
        bounds: CpuBounds { max_limit_cores: Some(2.5), ..CpuBounds::default() },
        losses: Losses { limit: Some(75.0), ..executor().losses },
        run_delays: DelaySeconds { whatif: [41.7, 25.0, 0.0].map(Some), ..DelaySeconds::default() },
        ..throttled(4.0)
    };
    let saving_seconds = of_job(&runs(&vec![role; 3])).roles[0].advice[0].saving_seconds.unwrap();
    assert!((saving_seconds - 60.0).abs() < 1e-6, "{saving_seconds}");
}

#[test]
fn room_for_only_a_little_more_leaves_a_request_as_it_is() {
    assert_eq!([most_request_cores(0.75, 0.35, 2.0), most_request_cores(0.75, 0.5, 2.0)], [0.75, 1.0]);
}

#[test]
fn an_unused_request_is_lowered_but_keeps_room_for_bursts() {
    let idle = |mean, peak| proposed(set_to(4.0, Some(4.0), wanting(mean, peak))).0;
    assert_eq!([idle(0.5, 0.5), idle(0.5, 3.0), idle(3.0, 3.5), idle(0.0, 0.1)], [0.6, 3.0, 4.0, 0.1]);
}

#[test]
fn a_request_stays_where_it_buys_exclusive_cpus() {
    let idle = set_to(4.0, Some(4.0), wanting(0.5, 0.5));
    assert_eq!(proposed(RoleEvidence { has_exclusive_cpus: true, ..idle }), (4.0, Some(4.0)));
}

#[test]
fn a_request_stays_while_its_heaviest_run_may_be_unseen() {
    let light = set_to(4.0, None, wanting(0.5, 0.5));
    let request_after = |change: fn(&mut RunEvidence)| {
        let mut runs = runs(&vec![light.clone(); 30]);
        change(&mut runs[0]);
        of_job(&runs).roles[0].change.request_cores.proposed.unwrap()
    };
    assert_eq!(request_after(|_| ()), 0.6);
    assert_eq!(request_after(|run| run.roles[0].least_request_cores = Some(4.0)), 4.0);
    assert_eq!(request_after(|run| run.roles[0].least_request_cores = None), 4.0);
    assert_eq!(request_after(|run| run.unseen_seconds = 3000.0), 4.0);
    assert_eq!(request_after(|run| (run.unseen_seconds, run.losses.seconds) = (70.0, 30.0)), 0.6);
}

#[test]
fn drift_is_no_change_however_far_it_goes() {
    let drifting: Vec<_> =
        (0..12).map(|step| set_to(0.7 + 0.025 * f64::from(step), Some(1.0), throttled(2.0))).collect();
    assert_eq!(of_job(&runs(&drifting)).runs.current.len(), 12);
    let raised = [vec![executor(); 3], vec![set_to(1.0, Some(1.1), executor())]].concat();
    assert_eq!(outcome(&raised).0, JobStatus::TooLittleData);
}

#[test]
fn settings_that_take_turns_hide_no_loss_and_lower_nothing() {
    let (slow, roomy) = (throttled(2.0), set_to(4.0, Some(4.0), wanting(0.5, 0.5)));
    let turns = |a: &RoleEvidence| [a, &roomy, a, &roomy, a, &roomy].map(Clone::clone).to_vec();
    assert_eq!(outcome(&turns(&slow)), (JobStatus::Change, 1.0, Some(4.0)));
    let mended = [turns(&slow), turns(&set_to(1.0, Some(4.0), executor()))].concat();
    assert_eq!(outcome(&mended), (JobStatus::Fine, 4.0, Some(4.0)));
}

#[test]
fn one_bad_run_among_many_raises_the_limit() {
    assert_eq!(outcome(&[vec![throttled(3.0)], vec![executor(); 40]].concat()), (JobStatus::Change, 1.0, Some(3.0)));
}

#[test]
fn removal_is_better_where_the_limit_would_be_most_of_the_node_and_none_is_required() {
    let is_better = |peak, bounds| alerts(RoleEvidence { bounds, ..throttled(peak) }).contains("Removing the limit");
    assert_eq!([is_better(13.0, CpuBounds::default()), is_better(4.0, CpuBounds::default())], [true, false]);
    assert!(!is_better(13.0, CpuBounds { default_limit_cores: Some(1.0), ..CpuBounds::default() }));
}

#[test]
fn a_limit_that_sparks_settings_do_not_reach_is_set_where_it_comes_from() {
    let from = |source, kind| {
        alerts(RoleEvidence { kind, declared_limit: None, ..enforced(source, Some(1.0), throttled(4.0)) })
    };
    let usual = executor().kind;
    assert!(from(LimitSource::Pod, usual).starts_with("Set pod template spec.resources.limits.cpu=4. "));
    assert!(from(LimitSource::Spec, RoleKind { client_mode: true, ..usual }).starts_with("Set the driver pod's"));
    assert!(from(LimitSource::Yarn, usual).contains("strict-resource-usage=false. "));
    let custom = RoleKind { has_default_profile: false, ..usual };
    assert!(LimitSource::ALL.iter().all(|&source| !from(source, custom).contains("limit.cores")));
    assert_eq!(proposed(RoleEvidence { kind: custom, ..starved(2.0) }), (1.0, Some(1.0)));
}

#[test]
fn a_least_request_bounds_what_a_full_node_adds_even_to_short_bursts() {
    // 0.4 CPU seconds in each second take 0.1 s with a request of 4, and 0.2 s with one of 2.
    assert_eq!(least_request_cores(0.4, 0.45, Some(4.0)), 2.0);
    assert_eq!(least_request_cores(0.4, 2.8, Some(4.0)), 2.8);
    assert_eq!(least_request_cores(0.1, 0.1, None), 0.5);
    assert_eq!(least_request_cores(0.0, 0.1, Some(4.0)), 0.1);
}
