//! The series by run that the agents of 0.1.0 left in Prometheus still open whole. `tests/report` has those by container.

use std::io::Read;

use serde_json::json;

use crate::fleet::Phase::{Busy, Idle, Starved, Throttled};
use crate::fleet::{Container, Fleet, driver, executor};
use crate::in_repository;
use crate::observed::{CLOSELY, Observed, assert_near};

/// Those agents were stopped at this second.
const UPGRADE: i64 = 1500;

/// What the agents of 0.1.0 watched until the upgrade, with 30 s scrapes. The fixture is their output.
fn containers() -> Vec<Container> {
    let nightly = |run: i64| {
        let start = run * 300;
        let executors = ["a", "b"].map(|node| executor(start + 20, &[Throttled(200), Starved(40)]).on(node));
        let all = executors.into_iter().chain([driver(start, &[Throttled(20), Idle(240)]).on("a")]);
        all.map(move |container| container.with(json!({"application_id": format!("nightly-{run}")})))
    };
    let others = [
        executor(900, &[Busy(100, 2)]).on_yarn().on("yarn"),
        executor(1200, &[Throttled(600)]).with(json!({"application_id": "across", "application_name": "long"})).on("b"),
    ];
    (0..3).flat_map(nightly).chain(others).collect()
}

#[test]
#[ignore = "needs Prometheus 2 and 3"]
fn runs_from_before_the_upgrade_and_across_it_are_reported_and_sized() {
    let fixture = std::fs::File::open(in_repository("tests/fixtures/released/series-by-run.txt.gz")).unwrap();
    let mut samples = String::new();
    flate2::read::GzDecoder::new(fixture).read_to_string(&mut samples).unwrap();
    let since_upgrade = Fleet { rollout: Some(-60..UPGRADE), outage: i64::MIN..UPGRADE, ..Fleet::new(containers()) };
    let observed = Observed::new("groups: []", &(samples + &since_upgrade.samples()), since_upgrade.end(), 0..0);

    for (run, field, truth, tolerance) in [
        ("nightly-1", "limit_delay_seconds", 110.0, CLOSELY),
        ("nightly-1", "limit_delay_executor_seconds", 200.0, CLOSELY),
        ("nightly-1", "contention_delay_seconds", 20.0, CLOSELY),
        ("nightly-1", "duration_seconds", 260.0, CLOSELY),
        ("application_1_0001", "capped_delay_seconds", 100.0, CLOSELY),
        // What came after the earlier agent's last scrape is unknown.
        ("across", "limit_delay_seconds", 300.0, 0.05),
    ] {
        let value = observed.reported(field, &["--application", run]);
        assert_eq!(value.as_array().unwrap().len(), 1, "{run}");
        assert_near(&format!("{run}'s {field}"), value[0].as_f64().unwrap(), truth, tolerance);
    }
    // The job has three runs on Kubernetes and one on YARN.
    let job = &observed.recommended(&["--application=wordcount", "--namespace=etl"])["jobs"][0];
    assert_eq!(
        json!([job["runs"], job["status"], job["executor"]["limit_cores"]["proposed"]]),
        json!([4, "change", 2.0])
    );
}
