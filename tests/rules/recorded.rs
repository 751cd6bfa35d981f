//! A Prometheus that holds what the recording rules would have recorded from some samples.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Value, json};

use crate::prometheus::{Prometheus, Version};

/// A backfilled series has no mark at its end. With this, it is gone at the next evaluation, as a live one would be.
const LOOKBACK: &str = "--query.lookback-delta=59999ms";
/// The totals read their own results of an hour before.
const LONGEST_PASS_SECONDS: usize = 3600;

/// Every rule of a rule file.
pub fn rules_of(file: &str) -> Vec<Value> {
    let file: Value = serde_saphyr::from_str(file).unwrap();
    file["groups"].as_array().unwrap().iter().flat_map(|group| group["rules"].as_array().unwrap().clone()).collect()
}

/// The rules run within the Unix times of `uptime`. Each of `replicas` is the labels that one server adds to its results.
pub fn record(
    version: Version,
    samples: &str,
    rules: &[Value],
    uptime: &[Range<i64>],
    replicas: &[Value],
) -> Prometheus {
    let mut server = Prometheus::start(version, samples, &[LOOKBACK]);
    for span in uptime {
        for from in span.clone().step_by(LONGEST_PASS_SECONDS) {
            for pass in passes(rules).values() {
                let of_each_replica = replicas.iter().flat_map(|labels| pass.iter().map(|rule| labelled(rule, labels)));
                let group = json!({"name": "rules", "interval": "1m", "rules": Vec::from_iter(of_each_replica)});
                let to = span.end.min(from + LONGEST_PASS_SECONDS as i64);
                server.backfill_rules(&json!({"groups": [group]}).to_string(), from, to);
            }
        }
    }
    server
}

fn labelled(rule: &Value, labels: &Value) -> Value {
    let mut rule = rule.clone();
    for (name, value) in labels.as_object().unwrap() {
        rule["labels"][name] = value.clone();
    }
    rule
}

/// Each recording rule is backfilled in a later pass than those whose results it reads.
fn passes(rules: &[Value]) -> BTreeMap<usize, Vec<&Value>> {
    fn pass_of(rule: &Value, rules: &[Value]) -> usize {
        let is_read = |other: &&Value| {
            let is_named = other["record"].as_str().is_some_and(|name| rule["expr"].as_str().unwrap().contains(name));
            is_named && other["record"] != rule["record"]
        };
        rules.iter().filter(is_read).map(|other| pass_of(other, rules) + 1).max().unwrap_or(0)
    }
    let mut passes = BTreeMap::<usize, Vec<&Value>>::new();
    for rule in rules.iter().filter(|rule| rule["record"].is_string()) {
        passes.entry(pass_of(rule, rules)).or_default().push(rule);
    }
    passes
}
