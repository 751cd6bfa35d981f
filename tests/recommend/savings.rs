//! What `recommend` says before its list of jobs: a cause that many share, and what fixes have saved.

use serde_json::{Value, json};

use crate::fleet::Phase::{Busy, Idle, Throttled};
use crate::fleet::{Container, Fleet, executor};
use crate::scene::{Scene, assert_near, job, limit_range, nightly, oversized, quota, throttled};

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Each loses 50 s in each of three runs.
fn defaulted(namespace: &str, jobs: &[(&str, u32)]) -> Vec<Container> {
    let job = |&(name, slots): &(&str, u32)| {
        let fields = json!({"declared_limit": "limitrange", "limit_range": "seen", "executor_cores": slots});
        nightly((namespace, name), 0..3, |start| vec![throttled(start).with(fields.clone())])
    };
    jobs.iter().flat_map(job).collect()
}

#[test]
#[ignore = "needs prometheus"]
fn a_default_that_slows_many_jobs_is_named_first_with_the_default_to_set() {
    let own_limit = nightly(("etl", "own"), 0..3, |start| vec![throttled(start)]);
    let (many, few) =
        (defaulted("etl", &[("a", 2), ("b", 4), ("c", 2), ("huge", 30)]), defaulted("ml", &[("a", 2), ("b", 2)]));
    let fleet = Fleet::new([many, few, own_limit].concat());
    let scene = Scene::of(&fleet, fleet.end());
    let found = scene.json(&[])["limit_ranges"].take();
    assert_eq!((found.as_array().unwrap().len(), &found[0]["jobs"]), (1, &json!(["a", "b", "c", "huge"])), "{found}");
    assert_near(&found[0]["limit_delay_seconds"], 600.0);
    let text = on_one_line(&scene.text(&[]));
    let lead = "LimitRange etl/seen has a default CPU limit of 1 that slows 4 jobs, which lost 10m 00s to it. Set its \
        default.cpu to 4.";
    assert!(text.find(lead).is_some_and(|at| at < text.find("should change").unwrap()), "{text}");

    assert!(text.contains("Give huge a limit of its own"), "{text}");

    let today = |limits: Value| limit_range("etl", limits);
    let at_its_max =
        [today(json!({"type": "Container", "max": {"cpu": "1"}})), quota("etl", json!({"limits.cpu": "90"}))];
    let text = on_one_line(&scene.under(&at_its_max, &[]));
    for words in ["LimitRange etl/cpu has", "default.cpu to 4", "raise its max", "counts limits.cpu"] {
        assert!(text.contains(words), "{words}: {text}");
    }
    let mended = scene.under(&[today(json!({"type": "Container", "default": {"cpu": "4"}}))], &[]);
    assert!(!mended.contains("default CPU limit"), "{mended}");
}

#[test]
#[ignore = "needs prometheus"]
fn measured_savings_count_each_run_since_a_fix_and_add_up_by_team() {
    let changed =
        |name, team: &str, runs_after: i64, before: &dyn Fn(i64) -> Container, after: &dyn Fn(i64) -> Container| {
            let runs = [
                nightly(("etl", name), 0..3, |start| vec![before(start)]),
                nightly(("etl", name), 3..3 + runs_after, |start| vec![after(start)]),
            ];
            Vec::from_iter(runs.concat().into_iter().map(|each| each.with(json!({"pod_labels": {"label_team": team}}))))
        };
    let busy = |seconds, threads| move |start| executor(start, &[Busy(seconds, threads)]).limited_to(4);
    let jobs = [
        changed("fixed", "ads", 4, &throttled, &busy(50, 2)),
        changed("fixed-last-night", "ads", 1, &throttled, &busy(50, 2)),
        changed("made-worse", "search", 2, &throttled, &busy(120, 1)),
        changed("trimmed", "ml", 3, &|start| oversized(start, 1), &busy(100, 1)),
        // A second change does not take away what the first one saved.
        changed("fixed-twice", "twice", 2, &throttled, &|start| busy(60, 2)(start).limited_to(2)),
        nightly(("etl", "fixed-twice"), 5..6, |start| {
            vec![busy(50, 2)(start).with(json!({"pod_labels": {"label_team": "twice"}}))]
        }),
        // None of these is a fix: one had less to do, one less to wait for, and one was fine before.
        changed("less-waiting", "other", 3, &|start| executor(start, &[Throttled(40), Idle(100)]), &busy(20, 2)),
        changed("less-input", "other", 3, &throttled, &busy(20, 2)),
        changed("was-fine", "other", 3, &|start| busy(100, 1)(start).limited_to(2), &busy(95, 1)),
    ];
    let fleet = Fleet::new(jobs.concat());
    let scene = Scene::of(&fleet, fleet.end());
    let result = scene.json(&["--group-by=team"]);
    assert_near(&job(&result, "etl", "fixed")["measured"]["seconds_saved"], 200.0);
    assert_near(&result["totals"]["measured_seconds_saved"], 340.0);
    assert_near(&result["totals"]["measured_core_hours_saved"], (340.0 + 3.0 * 700.0) / 3600.0);
    assert_eq!(result["totals"]["jobs_fixed"], 5);
    let team = |name: &str| result["groups"].as_array().unwrap().iter().find(|group| group["name"] == name).unwrap();
    assert_near(&team("ads")["measured_seconds_saved"], 250.0);
    assert_near(&team("twice")["measured_seconds_saved"], 2.0 * 40.0 + 50.0);
    assert_near(&team("search")["measured_seconds_saved"], -40.0);
    assert_eq!([&team("ml")["measured_seconds_saved"], &team("other")["measured_core_hours_saved"]], [&Value::Null; 2]);

    let text = on_one_line(&scene.text(&["--group-by=team"]));
    for words in
        ["the fixes to 5 jobs have saved 5m 40s of run time and saved 0.67", "ads 2 4m 10s", "search 1 -40.0 s"]
    {
        assert!(text.contains(words), "{words}: {text}");
    }
}
