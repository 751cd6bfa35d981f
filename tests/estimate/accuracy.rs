//! Replays the benchmark's recordings of real runs. A change to the estimator that moves these must republish
//! benches/results/accuracy.md.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::exporter::throttlescope;
use crate::support::results::json;

/// The rows of the page's table of every point: by case and limit, the measured and the estimated slowdown.
fn published() -> BTreeMap<String, Vec<[f64; 3]>> {
    let table = include_str!("../../benches/results/accuracy-cases.md").split("<!-- points -->").nth(1).unwrap();
    let mut cases = BTreeMap::<_, Vec<_>>::new();
    for row in table.split("<!-- end -->").next().unwrap().trim().lines().skip(2) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let case = cells[1].trim_end_matches(" (tuning)").to_owned();
        cases.entry(case).or_default().push([2, 5, 6].map(|column| cells[column].parse().unwrap()));
    }
    cases
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Of each Spark run at this limit, the slowdown of the most delayed container; and of those, the median.
fn spark_estimate(replayed: &Value, measured: &Value, limit: f64) -> f64 {
    let runs = measured["runs"].as_array().unwrap().iter().filter(|run| run["limit_cores"].as_f64() == Some(limit));
    let slowdown = |run: &Value| {
        let containers = replayed["snapshot"]["containers"].as_array().unwrap().iter();
        let own = containers.filter(|seen| run["lifetimes"].get(seen["container_id"].as_str().unwrap()).is_some());
        let totals =
            own.map(|seen| ["limit_delay_seconds", "observed_seconds"].map(|name| number(&seen["estimates"][name])));
        let [delay, observed] = totals.max_by(|a, b| a[0].total_cmp(&b[0])).unwrap();
        observed / (observed - delay)
    };
    let mut slowdowns: Vec<_> = runs.map(slowdown).collect();
    slowdowns.sort_by(f64::total_cmp);
    slowdowns[slowdowns.len() / 2].midpoint(slowdowns[(slowdowns.len() - 1) / 2])
}

#[test]
fn every_recording_replays_to_its_published_estimate() {
    let recordings = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/recordings");
    let files = fs::read_dir(&recordings).unwrap().flat_map(|group| fs::read_dir(group.unwrap().path()).unwrap());
    let recorded = files.filter(|file| file.as_ref().unwrap().path().extension().unwrap() == "gz").count();
    assert_eq!(published().len(), recorded, "no recording is left out");

    for (case, points) in published() {
        let replayed = json(throttlescope("replay").arg(recordings.join(format!("{case}.jsonl.gz"))));
        for [limit, _, expected] in points {
            let estimated = match replayed["comparison"]["limits"].as_array() {
                Some(limits) => {
                    number(&limits.iter().find(|at| number(&at["limit_cores"]) == limit).unwrap()["estimated_slowdown"])
                }
                None => {
                    let measured = fs::read(recordings.join(format!("{case}.json"))).unwrap();
                    spark_estimate(&replayed, &serde_json::from_slice(&measured).unwrap(), limit)
                }
            };
            assert!((estimated - expected).abs() < 0.0051, "{case} at {limit}: {estimated}, published as {expected}");
        }
    }
}

#[test]
fn work_that_the_limit_did_not_slow_reads_under_1_05() {
    let recordings = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/recordings");
    let unslowed: Vec<_> = published().into_keys().filter(|case| case.contains("unslowed")).collect();
    assert!(!unslowed.is_empty());
    for case in unslowed {
        let replayed = json(throttlescope("replay").arg(recordings.join(format!("{case}.jsonl.gz"))));
        let at_limit = &replayed["comparison"]["limits"][0];
        assert!(number(&at_limit["estimated_slowdown"]) < 1.05, "{case}: {at_limit}");
    }
}
