//! Runs, teams and clusters are told apart, in the rules and in `report`.

use serde_json::json;

use crate::fleet::Phase::{Busy, Throttled};
use crate::fleet::{Container, Fleet, driver, executor};
use crate::observed::{CLOSELY, Observed, assert_near, observe};
use crate::{RULES, read, rendered_rules};

const TOTAL: &str = "application:throttlescope_limit_delay_wall_seconds:total";
const RATE: &str = "namespace:throttlescope_limit_delay_wall_seconds:rate5m";
const ALERT: &str = "ThrottlescopeSlowedByLimit";

fn of_run(container: Container, namespace: &str, driver_uid: &str) -> Container {
    let run = format!("etl-0.{driver_uid}");
    container.with(json!({"namespace": namespace, "application_id": "etl-0", "application_run": run}))
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn runs_with_one_id_stay_apart() {
    let observed = observe(&Fleet::new([
        of_run(executor(0, &[Throttled(100)]), "prod", "first").on("shared"),
        of_run(executor(110, &[Throttled(40)]), "prod", "second").on("shared"),
        of_run(executor(0, &[Busy(150, 1)]), "dev", "third").on("shared"),
    ]));
    let totals = observed.evaluate(TOTAL, 450, 450);
    assert_eq!(totals.iter().map(|[series, _]| series.values[0].round()).collect::<Vec<_>>(), [50.0, 20.0, 0.0]);
    assert_eq!(observed.labels_at(300, ALERT, "application_run"), ["etl-0.first"]);
    assert_eq!(observed.reported("application_run", &[]), json!(["etl-0.first", "etl-0.second", "etl-0.third"]));
    assert_eq!(observed.reported("verdict", &["--namespace=dev"]), json!(["neither"]));
    assert_eq!(observed.reported("namespace", &["--application=etl-0.second"]), json!(["prod"]));
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn drivers_with_no_id_stay_apart() {
    let local = |name, phase| {
        let names = json!({"manager": "standalone", "namespace": "", "application_id": "", "application_name": name});
        driver(0, &[phase]).with(names).on("shared")
    };
    let observed = observe(&Fleet::new([local("fine", Busy(120, 1)), local("slow", Throttled(120))]));
    assert_eq!(observed.labels_at(300, "ThrottlescopeDriverThrottled", "application_name"), ["slow"]);
    assert_eq!(observed.reported("application_name", &[]), json!(["slow", "fine"]));
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_run_has_its_executors_name_and_its_drivers_labels() {
    let submitted = json!({"application_name": "submitted-as", "pod_labels": {"label_team": "ads"}});
    let observed = observe(&Fleet::new([driver(2, &[Busy(600, 1)]).with(submitted), executor(22, &[Throttled(120)])]));
    for (time, rule) in [(300, ALERT), (300, TOTAL), (780, TOTAL)] {
        assert_eq!(observed.labels_at(time, rule, "application_name"), ["wordcount"]);
        assert_eq!(observed.labels_at(time, rule, "label_team"), ["ads"]);
    }
    for flag in ["--application=submitted-as", "--application=wordcount", r#"--match=label_team="ads""#] {
        assert_eq!(observed.reported("application_name", &[flag]), json!(["wordcount"]), "{flag}");
        assert_eq!(observed.reported("driver_seen", &[flag]), json!([true]), "{flag}");
    }
    assert_eq!(observed.reported("application_name", &[r#"--match=label_team!="ads""#]), json!([]));
    assert!(observed.report(&["--output=csv"]).ends_with(",ads\r\n"));
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn an_annotation_on_the_driver_alone_silences_the_run() {
    let muted = driver(2, &[Throttled(200)]).with(json!({"alerts_muted": true}));
    let other = executor(10, &[Throttled(180)]).with(json!({"application_id": "app-2"}));
    let observed = observe(&Fleet::new([muted, executor(10, &[Throttled(180)]), other]));
    assert_eq!(observed.labels_at(330, ALERT, "application_id"), ["app-2"]);
    assert!(observed.evaluate("ThrottlescopeDriverThrottled", 0, 560).is_empty());
    assert_eq!(observed.labels_at(330, TOTAL, "application_id"), ["app-1", "app-2"]);
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn a_driver_that_was_not_seen_is_said_to_be_unknown() {
    let observed = observe(&Fleet::new([executor(0, &[Throttled(60)])]));
    assert_eq!(observed.reported("driver_seen", &[]), json!([false]));
    assert_eq!(observed.reported("limit_delay_driver_seconds", &[]), json!([null]));
    assert!(observed.report(&[]).contains("wordcount: the driver was not seen"));
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn the_runs_of_a_dated_job_measure_each_other() {
    let on_day =
        |day: u32| json!({"application_id": format!("app-{day}"), "application_name": format!("load-2026-03-0{day}")});
    let observed = observe(&Fleet::new([
        executor(0, &[Busy(50, 2)]).unbounded().with(on_day(1)),
        executor(100, &[Throttled(100)]).with(on_day(2)),
    ]));
    assert_eq!(observed.reported("job_name", &["--application=load"]), json!(["load", "load"]));
    let measured = observed.reported("measured", &["--application=load-2026-03-02"]);
    assert_near("the measured slowdown", measured[0]["slowdown"].as_f64().unwrap(), 2.0, CLOSELY);
}

#[test]
#[ignore = "needs helm, and Prometheus 2 and 3"]
fn two_clusters_share_a_store_and_their_labels_survive_every_rule() {
    // Even the run's id and the node's name are the same in both.
    let in_cluster = |labels, seconds| {
        let labelled = json!({"pod_labels": {"label_cost_centre": "7"}});
        let alone = driver(0, &[Throttled(seconds)]).with(json!({"application_id": "app-2"}));
        let containers = [alone, executor(0, &[Throttled(seconds)])].map(|container| container.with(labelled.clone()));
        Fleet { target_labels: vec![labels], ..Fleet::new(containers) }.samples()
    };
    let samples = in_cluster(r#"cluster="eu",region="west""#, 360) + &in_cluster(r#"cluster="us",region="east""#, 330);
    let rules = rendered_rules(&["--set=alerts.keepLabels={region}", "--set=podLabelsToExport={costCentre}"]);
    let observed = Observed::new(&rules, &samples, 600, 0..0);
    let recorded = rules.lines().filter_map(|line| line.trim().strip_prefix("- record: "));
    for rule in recorded.filter(|rule| !rule.contains("capped")).chain([ALERT, "ThrottlescopeDriverThrottled"]) {
        let distinct = |label| {
            let mut values = observed.labels_at(360, rule, label);
            values.sort();
            values.dedup();
            values
        };
        assert_eq!([distinct("cluster"), distinct("region")], [["eu", "us"], ["east", "west"]], "{rule}");
        if !rule.starts_with("namespace:") && !rule.ends_with("counted_time_seconds:max") {
            assert_eq!(distinct("label_cost_centre"), ["7"], "{rule}");
        }
    }
    assert_eq!(observed.reported("cluster", &[]), json!(["eu", "eu", "us", "us"]));
    assert_eq!(observed.reported("duration_seconds", &[r#"--match=cluster="us""#]), json!([330.0, 330.0]));
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn labels_that_were_not_honoured_still_name_sparks_namespace() {
    let in_namespace = |namespace| executor(0, &[Throttled(120)]).with(json!({"namespace": namespace}));
    let samples = Fleet::new([in_namespace("etl"), in_namespace("ml")]).samples();
    let samples = samples.replace(",namespace=", r#",namespace="throttlescope",exported_namespace="#);
    let observed = Observed::new(&read(RULES), &samples, 360, 0..0);
    for rule in [TOTAL, RATE, ALERT] {
        assert_eq!(observed.labels_at(300, rule, "exported_namespace"), ["etl", "ml"], "{rule}");
    }
    assert_eq!(observed.reported("namespace", &["--namespace=ml"]), json!(["ml"]));
}
