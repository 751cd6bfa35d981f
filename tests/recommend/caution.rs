//! Histories from which the obvious advice would do harm.

use serde_json::{Value, json};

use crate::fleet::Phase::{Busy, Idle, Starved, Throttled};
use crate::fleet::{Container, Fleet, driver, executor};
use crate::scene::{Scene, after_all, assert_near, nightly, oversized, proposed, throttled};
use crate::support::shell::Run;

const JOB: (&str, &str) = ("etl", "a");

fn after(periods: &[Vec<Container>]) -> Value {
    after_all(Fleet::new(periods.concat()))
}

fn requesting(cores: f64, container: Container) -> Vec<Container> {
    vec![container.limited_to(8).with(json!({"request_cores": cores}))]
}

#[track_caller]
fn assert_noted(job: &Value, words: &str) {
    assert!(job["notes"].to_string().contains(words), "{job}");
}

#[test]
#[ignore = "needs prometheus"]
fn one_node_with_neither_threads_nor_psi_makes_every_figure_an_upper_bound() {
    for is_bound in [true, false] {
        let on_two_nodes =
            |each: Container| [each.clone(), if is_bound { each.without_psi() } else { each }.on("node-b")];
        let fleet = Fleet::new(nightly(JOB, 0..3, |start| vec![throttled(start)]).into_iter().flat_map(on_two_nodes));
        let scene = Scene::of(&fleet, fleet.end());
        let result = scene.json(&[]);
        let report: Value = serde_json::from_str(&scene.command("report", &["--output=json"]).run()).unwrap();
        let (job, run) = (&result["jobs"][0], &report["applications"][0]);
        let flags = [
            &job["slowdown_is_upper_bound"],
            &job["saving_is_upper_bound"],
            &result["totals"]["saving_is_upper_bound"],
            &run["limit_delay_is_upper_bound"],
            &run["advice"]["saving_is_upper_bound"],
        ];
        assert_eq!(flags, [is_bound; 5]);
        assert_eq!(proposed(job)[1], Some(2.0), "a higher limit is harmless");
        for text in [scene.text(&[]), scene.command("report", &[]).run()] {
            let text = Vec::from_iter(text.split_whitespace()).join(" ");
            assert_eq!([text.contains('≤'), text.contains("save up to")], [is_bound; 2], "{text}");
        }
    }
}

#[test]
#[ignore = "needs prometheus"]
fn runs_that_were_killed_at_their_start_do_not_make_a_job_look_idle() {
    let killed = |start| requesting(8.0, executor(start, &[Idle(5)]));
    let job = after(&[nightly(JOB, 0..1, |start| vec![oversized(start, 7)]), nightly(JOB, 1..13, killed)]);
    assert_eq!((proposed(&job), &job["status"]), ([Some(8.0), Some(8.0)], &json!("too_little_data")));
}

#[test]
#[ignore = "needs prometheus"]
fn one_killed_run_with_other_settings_hides_nothing() {
    let killed = |start| requesting(8.0, executor(start, &[Idle(5)]));
    let job = after(&[nightly(JOB, 0..3, |start| vec![throttled(start)]), nightly(JOB, 3..4, killed)]);
    assert_eq!(proposed(&job), [Some(1.0), Some(2.0)]);
}

#[test]
#[ignore = "needs prometheus"]
fn runs_that_fail_after_a_change_are_neither_a_gain_nor_a_reason_to_trim() {
    let failing = |start| requesting(2.0, executor(start, &[Busy(5, 1), Idle(65)]));
    let job = after(&[nightly(JOB, 0..3, |start| vec![throttled(start)]), nightly(JOB, 3..6, failing)]);
    assert_eq!((proposed(&job)[0], &job["measured"]["seconds_saved_per_run"]), (Some(2.0), &Value::Null));
    assert_noted(&job, "whether they fail");
}

#[test]
#[ignore = "needs prometheus"]
fn short_lived_executors_that_do_the_work_set_the_request() {
    let long_and_idle = nightly(JOB, 0..3, |start| requesting(2.0, executor(start, &[Busy(2, 1), Idle(138)])));
    let short_and_busy = nightly(JOB, 0..3, |start| requesting(2.0, executor(start + 50, &[Busy(20, 2)])));
    let job = after(&[long_and_idle, short_and_busy.into_iter().map(|each| each.on("node-b")).collect()]);
    assert_eq!(proposed(&job)[0], Some(2.0));
}

#[test]
#[ignore = "needs prometheus"]
fn a_busy_executor_among_idle_ones_on_its_node_sets_the_request() {
    let run = |start| [vec![oversized(start, 7)], vec![oversized(start, 0); 5]].concat();
    assert_eq!(proposed(&after(&[nightly(JOB, 0..3, run)]))[0], Some(8.0));
}

#[test]
#[ignore = "needs prometheus"]
fn one_run_that_hung_hides_neither_the_others_nor_their_slowdown() {
    let short = nightly(JOB, 0..4, |start| vec![executor(start, &[Throttled(45)])]);
    let job = after(&[short, nightly(JOB, 4..5, |start| vec![executor(start, &[Throttled(45), Idle(1200)])])]);
    assert_eq!((proposed(&job)[1], &job["runs_under_current_settings"]), (Some(2.0), &json!(5)));
    assert_near(&job["slowdown"], 2.0);
}

#[test]
#[ignore = "needs prometheus"]
fn a_proposal_is_for_the_declared_limit_and_not_for_the_kernels() {
    let declaring = |cores: f64| json!({"declared_limit": "spec", "declared_limit_cores": cores, "request_cores": 0.5});
    let halved = after(&[nightly(JOB, 0..3, |start| vec![throttled(start).with(declaring(2.0))])]);
    assert_eq!(
        json!([halved["executor"]["limit_cores"], halved["executor"]["enforced_limit_cores"]]),
        json!([{"current": 2.0, "proposed": 4.0}, 1.0])
    );
    let unenforced = |start| vec![executor(start, &[Starved(100)]).unbounded().with(declaring(0.5))];
    assert_eq!(proposed(&after(&[nightly(JOB, 0..3, unenforced)])), [Some(1.0), Some(1.1)]);
}

#[test]
#[ignore = "needs prometheus"]
fn a_trim_that_starved_the_job_is_undone_and_not_proposed_again() {
    let roomy = |nights| nightly(JOB, nights, |start| requesting(4.0, executor(start, &[Busy(50, 1)])));
    let trimmed = nightly(JOB, 3..6, |start| requesting(1.1, executor(start, &[Starved(100)])));
    let job = after(&[roomy(0..3), trimmed.clone()]);
    assert_eq!((proposed(&job)[0], &job["status"]), (Some(4.0), &json!("change")));
    assert_noted(&job, "the earlier one");
    assert_eq!(proposed(&after(&[roomy(0..3), trimmed, roomy(6..9)]))[0], Some(4.0));
}

#[test]
#[ignore = "needs prometheus"]
fn a_minority_of_bad_runs_raises_the_limit_and_keeps_the_request() {
    let quiet = nightly(JOB, 0..4, |start| vec![executor(start, &[Busy(20, 1), Idle(20)]).limited_to(1)]);
    let job = after(&[quiet, nightly(JOB, 4..7, |start| vec![executor(start, &[Throttled(140)])])]);
    assert_eq!(proposed(&job)[1], Some(2.0));
    assert_near(&job["seconds_saved_per_run"], 3.0 * 70.0 / 7.0);
    assert_near(&job["slowdown"], 580.0 / 370.0);

    let starved = nightly(JOB, 4..7, |start| requesting(8.0, executor(start, &[Starved(100)])));
    assert_eq!(proposed(&after(&[nightly(JOB, 0..4, |start| vec![oversized(start, 1)]), starved]))[0], Some(8.0));
}

#[test]
#[ignore = "needs prometheus"]
fn a_client_mode_driver_is_told_of_its_own_pod_and_never_trimmed() {
    let notebook = json!({"client_mode": true, "request_cores": 1});
    let run = |start| {
        vec![
            driver(start, &[Throttled(40), Idle(80)]).with(notebook.clone()),
            executor(start + 40, &[Busy(80, 1)]).unbounded(),
        ]
    };
    let fleet = Fleet::new(nightly(JOB, 0..3, run));
    let scene = Scene::of(&fleet, fleet.end());
    let job = &scene.json(&[])["jobs"][0];
    assert_eq!((&job["status"], scene.text(&["--output=conf"])), (&json!("change"), String::new()));
    assert_noted(job, "the driver pod's resources.limits.cpu=");
    assert!(!job["notes"].to_string().contains("not seen"), "{job}");
}

#[test]
#[ignore = "needs prometheus"]
fn runs_that_got_no_executors_are_pointed_out() {
    let alone = |start| vec![driver(start, &[Busy(130, 1)]).unbounded()];
    let whole = |start| [alone(start), vec![throttled(start)]].concat();
    assert_noted(&after(&[nightly(JOB, 0..3, whole), nightly(JOB, 3..5, alone)]), "in its last 2 runs");

    let fleet = Fleet::new(nightly(JOB, 0..3, alone));
    let scene = Scene::of(&fleet, fleet.end());
    assert_eq!(scene.json(&[])["jobs"][0]["status"], "too_little_data");
    for subcommand in ["report", "recommend"] {
        assert_eq!(scene.command(subcommand, &["--fail-above=2"]).output().unwrap().status.code(), Some(2));
    }
}
