//! Stores the known fleet in Prometheus, and has the tests in `grafana/` open the dashboards on it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::fixed_fleet;
use crate::fleet::{EPOCH, until};
use crate::known_fleet::{self, END, START};
use crate::large_fleet;
use crate::prometheus::{Prometheus, Version, succeed};
use crate::recorded::{record, rules_of};
use crate::{CHART, RULES, in_repository, read, victoria};

/// A Prometheus with these samples, and with what each of two replicas would have recorded from them.
fn store(version: Version, samples: &str) -> Prometheus {
    store_until(version, samples, END)
}

fn store_until(version: Version, samples: &str, end: i64) -> Prometheus {
    let replicas = ["a", "b"].map(|replica| json!({"replica": replica}));
    record(version, samples, &rules_of(&read(RULES)), std::slice::from_ref(&(START..end)), &replicas)
}

/// Runs these files of `grafana/` on the dashboards in a directory.
fn open_in_grafana(address: &str, dashboards: &Path, tests: &[&str]) {
    println!("{}", succeed(&mut grafana_tests(address, dashboards, tests)));
}

fn grafana_tests(address: &str, dashboards: &Path, tests: &[&str]) -> Command {
    let directory = in_repository("tests/rules/grafana");
    assert!(directory.join("node_modules").exists(), "run `npm ci` in {}", directory.display());
    let mut node = Command::new("node");
    // One process for all of them, because Grafana's libraries take seconds to load.
    node.current_dir(directory).args(["--require=tsx/cjs", "--test-reporter=spec", "main.ts"]).args(tests);
    node.env("PROMETHEUS_URL", format!("http://{address}")).env("DASHBOARDS", dashboards);
    node.env("EPOCH", EPOCH.to_string());
    node
}

const EVERY_TEST: [&str; 5] = ["pickers", "fleet", "application", "node", "links"];

#[test]
#[ignore = "needs Prometheus 2, Python, Node and `npm ci` in tests/rules/grafana"]
fn the_dashboards_show_the_known_fleet() {
    let prometheus = store(Version::Two, &known_fleet::samples());
    open_in_grafana(&prometheus.address, &in_repository("dashboards"), &EVERY_TEST);

    let check = |until: i64| {
        let mut check = Command::new("python3");
        check.arg(in_repository("dashboards/check.py")).arg(format!("--until={until}"));
        check.arg(format!("--prometheus=http://{}", prometheus.address));
        check
    };
    // The agents are scraped until this long before the rules have settled.
    succeed(&mut check(END - 150));
    assert_eq!(check(START).output().unwrap().status.code(), Some(1), "check.py must miss the data before it begins");
}

#[test]
#[ignore = "needs helm, Prometheus 3, Node and `npm ci` in tests/rules/grafana"]
fn the_charts_dashboards_show_the_same_where_labels_are_not_honoured() {
    let mut helm = Command::new("helm");
    helm.args(["template", "--show-only=templates/dashboards.yaml", "--set=dashboards.enabled=true"]);
    helm.args(["--set=image.repository=x", "--set=podMonitor.enabled=true", "--set=scrape.honorLabels=false"]);
    let directory = tempfile::tempdir().unwrap();
    for config_map in serde_saphyr::from_multiple::<Value>(&succeed(helm.arg(in_repository(CHART)))).unwrap() {
        for (name, text) in config_map["data"].as_object().unwrap() {
            fs::write(directory.path().join(name), text.as_str().unwrap()).unwrap();
        }
    }
    let samples = known_fleet::samples().replace(",namespace=", r#",namespace="throttlescope",exported_namespace="#);
    open_in_grafana(&store(Version::Three, &samples).address, directory.path(), &EVERY_TEST);
}

#[test]
#[ignore = "needs Prometheus 2, Node and `npm ci` in tests/rules/grafana"]
fn the_essential_metrics_are_enough_for_the_pickers_fleet_and_report() {
    let names = read(&format!("{CHART}/files/essential-metrics.txt"));
    let is_kept = |name: &str| names.lines().any(|essential| essential == name);
    let all = known_fleet::samples();
    let kept: String = all.split_inclusive('\n').filter(|line| is_kept(line.split('{').next().unwrap())).collect();
    assert!(kept.len() < all.len());
    let essential = store(Version::Two, &kept);
    open_in_grafana(&essential.address, &in_repository("dashboards"), &["pickers", "fleet"]);

    let report = |prometheus: &Prometheus| -> Value {
        let mut report = Command::new(env!("CARGO_BIN_EXE_throttlescope"));
        report.env_clear().args(["report", "--output=json", "--prometheus", &prometheus.address, &until(END - EPOCH)]);
        serde_json::from_str(&succeed(&mut report)).unwrap()
    };
    let from_all = report(&store(Version::Two, &all));
    assert!(from_all["applications"].as_array().unwrap().len() >= 9, "{from_all:#}");
    assert_eq!(report(&essential), from_all);
}

#[test]
#[ignore = "needs Prometheus 2 and 3, Node and `npm ci` in tests/rules/grafana"]
fn fleet_advises_fixes_and_measures_what_they_saved() {
    let samples = fixed_fleet::samples();
    for version in Version::ALL {
        let prometheus = store_until(version, &samples, EPOCH + fixed_fleet::NOW);
        open_on_fixed_fleet(&prometheus.address);
    }
}

/// Gives the tests what `recommend` measures on the same store, to hold Fleet's savings against.
fn open_on_fixed_fleet(address: &str) {
    let mut recommend = Command::new(env!("CARGO_BIN_EXE_throttlescope"));
    recommend.env_clear().args(["recommend", "--output=json", "--group-by=team", "--prometheus", address]);
    let result: Value = serde_json::from_str(&succeed(recommend.arg(until(fixed_fleet::NOW)))).unwrap();
    let sums = json!({"totals": result["totals"], "groups": result["groups"]});
    let mut tests = grafana_tests(address, &in_repository("dashboards"), &["savings", "advice"]);
    println!("{}", succeed(tests.env("RECOMMENDED", sums.to_string())));
}

#[test]
#[ignore = "needs victoria-metrics, vmalert, Node and `npm ci` in tests/rules/grafana"]
fn fleet_advises_and_measures_the_same_on_victoriametrics() {
    let store = victoria::store(&fixed_fleet::samples(), fixed_fleet::NOW);
    open_on_fixed_fleet(&store.address);
}

/// `.ci/run dashboards` runs this, and the other stages skip it by its name.
#[test]
#[ignore = "needs Chromium, Prometheus 2, Node and `npm ci` in tests/rules/grafana"]
fn drawn_in_chromium_no_panel_is_empty_and_no_text_is_clipped() {
    let uptime = START..EPOCH + large_fleet::NOW + 300;
    let prometheus = record(Version::Two, &large_fleet::samples(), &rules_of(&read(RULES)), &[uptime], &[json!({})]);
    open_in_grafana(&prometheus.address, &in_repository("dashboards"), &["drawn"]);
}
