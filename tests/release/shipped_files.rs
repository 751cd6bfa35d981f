//! The chart's values, the alerts and the dashboards.

use serde_json::Value;

use crate::support::released::{assert_kept, field_paths};
use crate::support::shell::repository;

/// JSON is YAML too, so this reads the dashboards as well.
fn parse(path: &str) -> Value {
    serde_saphyr::from_str(&std::fs::read_to_string(repository(path)).unwrap()).unwrap()
}

/// The `alert` or `record` of every rule that the chart renders by default.
fn rule_names(kind: &str) -> Vec<String> {
    let file = parse("deploy/prometheus/rules.yaml");
    let rules = file["groups"].as_array().unwrap().iter().flat_map(|group| group["rules"].as_array().unwrap());
    rules.filter_map(|rule| Some(rule[kind].as_str()?.to_owned())).collect()
}

#[test]
fn the_chart_keeps_its_values() {
    assert_kept("helm values", field_paths([&parse("deploy/helm/throttlescope/values.yaml")]));
}

#[test]
fn every_alert_is_kept() {
    assert_kept("alerts", rule_names("alert"));
}

#[test]
fn every_documented_result_of_the_rules_is_still_recorded() {
    assert_kept("results of the rules", rule_names("record"));
}

#[test]
fn dashboards_keep_their_uids_and_variables() {
    let mut today = Vec::new();
    for name in ["application", "fleet", "node"] {
        let dashboard = parse(&format!("dashboards/{name}.json"));
        let uid = dashboard["uid"].as_str().unwrap();
        today.push(uid.to_owned());
        // Links to a dashboard name its variables.
        let variables = dashboard["templating"]["list"].as_array().unwrap();
        today.extend(variables.iter().map(|variable| format!("{uid}?var-{}", variable["name"].as_str().unwrap())));
    }
    assert_kept("dashboards", today);
}
