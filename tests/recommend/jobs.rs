//! What is said about each kind of job, and its price.

use serde_json::{Value, json};

use crate::fleet::Phase::{Busy, Starved, Throttled};
use crate::fleet::{EPOCH, Fleet, driver, executor};
use crate::prometheus::Version;
use crate::scene::{AWKWARD, Scene, after_all, assert_near, job, nightly, only_job, oversized, proposed, throttled};
use crate::support::results::{json, refusal};

const HOUR: f64 = 3600.0;

#[test]
#[ignore = "needs prometheus"]
fn runs_on_yarn_belong_to_the_job_that_moved_unless_two_have_its_name() {
    let on_yarn = |start| vec![executor(start, &[Busy(50, 2)]).on_yarn()];
    let moved = [
        nightly(("", "load"), 0..1, on_yarn),
        nightly(("etl", "load"), 1..4, |start| vec![throttled(start)]),
        nightly(("", "load"), 4..5, on_yarn),
    ];
    let job = after_all(Fleet::new(moved.concat()));
    assert_eq!(json!([job["namespace"], job["runs"], job["runs_under_current_settings"]]), json!(["etl", 5, 3]));
    assert_eq!((proposed(&job), &job["measured"]["moved"]), ([Some(1.0), Some(2.0)], &json!(true)));
    assert_near(&job["measured"]["seconds_saved_per_run"], -50.0);

    let fleet = Fleet::new([moved.concat(), nightly(("ml", "load"), 1..2, |start| vec![throttled(start)])].concat());
    assert_eq!(Scene::of(&fleet, fleet.end()).json(&[])["totals"]["jobs"], 3);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn each_job_has_one_row_and_the_most_at_stake_comes_first() {
    for version in Version::ALL {
        let result = Scene::usual_on(version).json(&[]);
        let row = |job: &Value| json!([job["namespace"], job["name"], job["runs"], job["status"], proposed(job)]);
        let expected = json!([
            ["ml", "idle", 3, "change", [1.1, 8.0]],
            ["etl", "load", 3, "change", [1.0, 2.0]],
            ["odd", AWKWARD, 3, "change", [1.0, 2.0]],
            ["tight", "capped", 3, "change", [1.0, 1.5]],
            ["etl", "fixed", 6, "already_applied", [1.0, 2.0]],
            ["etl", "steady", 3, "fine", [1.0, null]],
            ["ml", "load", 2, "too_little_data", [1.0, 1.0]],
        ]);
        assert_eq!(result["jobs"].as_array().unwrap().iter().map(row).collect::<Value>(), expected);
    }
}

#[test]
#[ignore = "needs prometheus"]
fn savings_and_core_hours_are_those_of_the_runs() {
    let result = Scene::usual().json(&["--price=0.5"]);
    let load = job(&result, "etl", "load");
    let keeps = json!({"current": 1.0, "proposed": 1.0});
    assert_eq!(load["driver"]["request_cores"], keeps);
    assert_eq!(load["driver"]["limit_cores"], json!({"current": null, "proposed": null}));
    assert_near(&load["seconds_saved_per_run"], 50.0);
    // Each run is a driver for 120 s and two executors for 100 s, which all end 50 s sooner.
    assert_near(&load["requested_core_hours"], 3.0 * 320.0 / HOUR);
    assert_near(&load["used_core_hours"], 3.0 * 320.0 / HOUR);
    assert_near(&load["core_hours_change"], -3.0 * 150.0 / HOUR);

    let idle = job(&result, "ml", "idle");
    assert_eq!((&idle["seconds_saved_per_run"], &idle["driver"]), (&json!(0.0), &Value::Null));
    assert_near(&idle["core_hours_change"], -3.0 * 690.0 / HOUR);
    assert_near(&idle["cost"]["change"], -1.5 * 690.0 / HOUR);
    // All the runs were within an hour.
    assert_eq!(json!([idle["per_30_days"]["core_hours_change"], idle["cost_per_30_days"]]), json!([null, null]));

    assert_near(&job(&result, "tight", "capped")["seconds_saved_per_run"], 100.0 - 100.0 / 1.5);
    assert_near(&job(&result, "etl", "fixed")["measured"]["seconds_saved_per_run"], 50.0);
    let few = job(&result, "ml", "load");
    assert!(few["seconds_saved_per_run"].is_null() && few["core_hours_change"].is_null(), "{few}");
}

#[test]
#[ignore = "needs prometheus"]
fn groups_add_up_to_the_totals_and_top_changes_neither() {
    let scene = Scene::usual();
    let all = scene.json(&[]);
    for (label, names) in [("namespace", json!(["ml", "etl", "odd", "tight"])), ("team", json!(["search", "", "ads"]))]
    {
        let result = scene.json(&["--group-by", label, "--top=1"]);
        let groups = result["groups"].as_array().unwrap();
        assert_eq!(groups.iter().map(|group| group["name"].clone()).collect::<Value>(), names);
        assert_eq!((result["jobs"].as_array().unwrap().len(), &result["totals"]), (1, &all["totals"]));
        for field in ["jobs", "runs", "seconds_saved", "requested_core_hours", "core_hours_change"] {
            assert_near(&all["totals"][field], groups.iter().filter_map(|group| group[field].as_f64()).sum());
        }
    }
    assert!(refusal(&mut scene.command("recommend", &["--group-by=owner"])).contains("label_team"));
}

#[test]
#[ignore = "needs prometheus"]
fn fail_above_judges_jobs_by_their_current_settings_and_report_by_every_run() {
    let scene = Scene::usual();
    let status = |subcommand, flags: &[&str]| scene.command(subcommand, flags).output().unwrap().status.code().unwrap();
    assert_eq!(status("recommend", &["--fail-above=1.5", "--top=1"]), 1);
    assert_eq!(status("recommend", &["--fail-above=2.5"]), 0);
    assert_eq!(status("recommend", &["--fail-above=1.5", "--application=fixed"]), 0);
    assert_eq!(status("report", &["--fail-above=1.5", "--application=fixed"]), 1);
    assert_eq!(status("report", &["--fail-above=2.5"]), 0);
    // A pipeline with a misspelt name must not pass.
    assert_eq!(status("recommend", &["--fail-above=1.5", "--application=fxied"]), 2);
    assert_eq!(status("report", &["--fail-above=1.5", "--application=fxied"]), 2);
    for subcommand in ["report", "recommend"] {
        assert_eq!(status(subcommand, &["--fail-above=2.5", "--application=fixed", "--application=fxied"]), 2);
    }
}

#[test]
#[ignore = "needs prometheus"]
fn a_request_is_sized_for_the_heaviest_run() {
    let threads = |start| [1, 3, 1, 1, 5, 1, 3, 1, 1, 1, 1, 1][start as usize / 150];
    let job = after_all(Fleet::new(nightly(("etl", "a"), 0..12, |start| vec![oversized(start, threads(start))])));
    assert_eq!(proposed(&job), [Some(5.5), Some(8.0)]);
}

#[test]
#[ignore = "needs prometheus"]
fn both_roles_and_both_causes_are_answered_at_once() {
    let small = json!({"request_cores": 0.5});
    let run = |start| {
        let starved = executor(start + 40, &[Throttled(40), Starved(40)]).with(small.clone());
        vec![driver(start, &[Throttled(40), Busy(80, 1)]), starved]
    };
    let job = after_all(Fleet::new(nightly(("etl", "a"), 0..3, run)));
    assert_eq!(proposed(&job), [Some(1.5), Some(2.0)]);
    assert!(job["driver"]["limit_cores"]["proposed"].as_f64() > Some(1.5), "{job}");
    assert_eq!(job["saving_is_upper_bound"], true);
}

#[test]
#[ignore = "needs prometheus"]
fn a_streaming_job_gets_a_limit_and_no_run_time() {
    let endless = nightly(("etl", "clicks"), 0..1, |start| vec![executor(start, &[Throttled(4000)])]);
    let job = only_job(&Fleet { scrape_seconds: 60, ..Fleet::new(endless) }, 3900, &["--since=62m"]);
    assert_eq!(json!([job["streaming"], job["status"], proposed(&job)]), json!([true, "change", [1.0, 2.0]]));
    assert!(job["seconds_saved_per_run"].is_null() && job["run_seconds"].is_null(), "{job}");
    assert_eq!(job["core_hours_change"], 0.0);
}

#[test]
#[ignore = "needs prometheus"]
fn an_idle_job_keeps_the_request_that_gives_it_exclusive_cpus() {
    let request_cores = |has_exclusive_cpus: bool| {
        let run = |start| {
            let idle = executor(start, &[Busy(100, 1)]).limited_to(8).with(json!({"request_cores": 8}));
            vec![if has_exclusive_cpus { idle.with_exclusive_cpus(8) } else { idle }]
        };
        proposed(&after_all(Fleet::new(nightly(("etl", "a"), 0..3, run))))[0].unwrap()
    };
    assert_eq!((request_cores(false) < 4.0, request_cores(true)), (true, 8.0));
}

#[test]
#[ignore = "needs prometheus"]
fn a_name_makes_a_stream_only_of_a_job_that_seldom_rests() {
    let is_streaming = |last_start: i64| {
        let runs = nightly(("etl", "click-stream"), 0..2, |start| {
            vec![executor(if start == 0 { 0 } else { last_start }, &[Throttled(4000)])]
        });
        only_job(&Fleet { scrape_seconds: 60, ..Fleet::new(runs) }, last_start + 3900, &[])["streaming"].clone()
    };
    assert_eq!([is_streaming(4200), is_streaming(20_000)], [true, false]);
}

#[test]
#[ignore = "needs prometheus"]
fn the_agent_report_and_recommend_give_one_number() {
    // Its bursts need 2 cores, and its slots 3.
    let fleet =
        Fleet::new(nightly(("etl", "a"), 0..3, |start| vec![throttled(start).with(json!({"executor_cores": 3}))]));
    let exported = fleet.samples();
    let last_value = |metric: &str| exported.lines().rfind(|line| line.starts_with(metric)).unwrap().rsplit(' ').nth(1);
    assert_eq!(last_value("throttlescope_run_proposed_limit_cores"), Some("3"));
    let scene = Scene::of(&fleet, fleet.end());
    assert_eq!(proposed(&scene.json(&[])["jobs"][0])[1], Some(3.0));
    let reported = json(&mut scene.command("report", &["--output=json"]));
    assert_eq!(reported["applications"][0]["advice"]["value"], "3");
}

#[test]
#[ignore = "needs prometheus"]
fn a_month_is_scaled_from_the_days_with_agents_and_not_from_those_with_runs() {
    let fleet = Fleet::new(nightly(("etl", "weekly"), 0..1, |start| vec![throttled(start)]));
    let sample = |time| format!("throttlescope_last_sample_timestamp_seconds{{node=\"old\"}} {time} {time}\n");
    let since = EPOCH - (6.9 * 24.0 * HOUR) as i64;
    let older_agent: String = (since..since + 12 * HOUR as i64).step_by(240).map(sample).collect();
    let scene = Scene::of_samples(&(older_agent + &fleet.samples()), fleet.end());
    let result = scene.json(&["--since=14d"]);
    assert_eq!(result["days_of_data"], 7.0);
    assert_near(&result["totals"]["per_30_days"]["requested_core_hours"], 30.0 / 7.0 * 100.0 / HOUR);
}
