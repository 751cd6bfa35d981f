//! Rules, dashboards and docs agree on names. A query for a misspelt metric is no error, only ever empty.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::recorded::rules_of;
use crate::{CHART, RULES, read};

const FLEET: &str = "dashboards/fleet.json";
const DASHBOARDS: [&str; 3] = [FLEET, "dashboards/application.json", "dashboards/node.json"];
const PREFIX: &str = "throttlescope_";

fn words(paths: &[&str]) -> BTreeSet<String> {
    words_of(&paths.iter().map(|path| read(path)).collect::<Vec<_>>().join("\n"))
}

fn words_of(text: &str) -> BTreeSet<String> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"_:".contains(c)).map(str::to_owned).collect()
}

fn used(paths: &[&str], wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let names: BTreeSet<_> = words(paths).into_iter().filter(|word| wanted(word)).collect();
    assert!(!names.is_empty());
    names
}

fn declared(path: &str, key: &str) -> BTreeSet<String> {
    let names: BTreeSet<_> =
        read(path).lines().filter_map(|line| line.trim().strip_prefix(key)).map(Into::into).collect();
    assert!(!names.is_empty());
    names
}

fn assert_all(names: BTreeSet<String>, found: impl Fn(&str) -> bool, place: &str) {
    let missing: Vec<_> = names.iter().filter(|name| !found(name)).collect();
    assert!(missing.is_empty(), "not in {place}: {missing:#?}");
}

#[test]
fn every_metric_used_is_documented() {
    let documented = words(&["docs/metrics.md", "docs/cluster.md"]);
    let metrics = used(&[&DASHBOARDS[..], &[RULES]].concat(), |word| word.starts_with(PREFIX));
    let found = |name: &str| documented.contains(name) || documented.contains(&name[PREFIX.len()..]);
    assert_all(metrics, found, "docs/metrics.md or docs/cluster.md");
}

#[test]
fn the_essential_metrics_serve_the_rules_and_the_fleet_dashboard() {
    let essential = words(&[&format!("{CHART}/files/essential-metrics.txt")]);
    let metrics = used(&[RULES, FLEET], |word| word.starts_with(PREFIX));
    assert_all(metrics, |name| essential.contains(name), "essential-metrics.txt");
}

#[test]
fn the_fleet_dashboard_and_the_pickers_read_no_metric_of_single_containers() {
    let mut text = read(FLEET);
    for path in DASHBOARDS {
        text += &serde_json::from_str::<Value>(&read(path)).unwrap()["templating"].to_string();
    }
    let metrics = words_of(&text).into_iter().filter(|word| word.starts_with(PREFIX)).collect();
    let is_cheap = |name: &str| {
        ["run_", "application_", "node_", "build_"].iter().any(|kind| name[PREFIX.len()..].starts_with(kind))
    };
    assert_all(metrics, is_cheap, "the metrics of runs and nodes");
}

#[test]
fn every_recorded_series_used_is_recorded_and_every_one_recorded_is_documented() {
    let recorded = declared(RULES, "- record: ");
    let pages = ["docs/metrics.md", "deploy/prometheus/README.md"];
    let users = [&DASHBOARDS[..], &[RULES, "README.md", "docs/runbook.md"], &pages].concat();
    assert_all(used(&users, |word| word.contains(":throttlescope_")), |name| recorded.contains(name), RULES);
    let documented = words(&pages);
    assert_all(recorded, |name| documented.contains(name), &pages.join(" or "));
}

#[test]
fn the_rules_can_be_read_and_fit_the_managed_services() {
    assert!(read(RULES).len() < 25_000, "{} bytes", read(RULES).len());
    let file: Value = serde_saphyr::from_str(&read(RULES)).unwrap();
    for group in file["groups"].as_array().unwrap() {
        assert!(group["interval"] == "1m" && group["rules"].as_array().unwrap().len() <= 20, "{}", group["name"]);
    }
    for alert in rules_of(&read(RULES)).iter().filter(|rule| rule["alert"].is_string()) {
        assert!(alert["expr"].as_str().unwrap().lines().count() <= 10, "{alert}");
    }
}

/// Some stores refuse them, and Prometheus warns of them.
#[test]
fn no_function_for_gauges_is_used_on_a_counter() {
    let expressions = rules_of(&read(RULES)).into_iter().map(|rule| rule["expr"].as_str().unwrap().to_owned());
    let functions = words_of(&expressions.collect::<Vec<_>>().join("\n"));
    for function in ["delta", "idelta", "deriv", "predict_linear", "holt_winters", "double_exponential_smoothing"] {
        assert!(!functions.contains(function), "{function}");
    }
}

/// VictoriaMetrics refuses 16 KiB. The rest is room for the choices that replace the variables.
#[test]
fn every_panels_query_is_under_12_kib() {
    for path in DASHBOARDS {
        let dashboard: Value = serde_json::from_str(&read(path)).unwrap();
        for panel in dashboard["panels"].as_array().unwrap() {
            for target in panel["targets"].as_array().unwrap() {
                let bytes = target["expr"].as_str().unwrap().len();
                assert!(bytes < 12 * 1024, "{path}: {} has {bytes} bytes", panel["title"]);
            }
        }
    }
}

#[test]
fn every_alert_has_a_runbook_section() {
    let alerts = declared(RULES, "- alert: ");
    assert_eq!(declared("docs/runbook.md", "## "), alerts);
}

#[test]
fn every_panel_has_a_description_a_unit_and_the_chosen_data_source() {
    for path in DASHBOARDS {
        let dashboard: Value = serde_json::from_str(&read(path)).unwrap();
        for panel in dashboard["panels"].as_array().unwrap() {
            let place = format!("{path}: {}", panel["title"]);
            assert!(panel["description"].as_str().is_some_and(|text| text.ends_with('.')), "{place}");
            assert!(panel["type"] == "table" || panel["fieldConfig"]["defaults"]["unit"].is_string(), "{place}");
            assert_eq!(panel["datasource"]["uid"], "${datasource}", "{place}");
        }
    }
}
