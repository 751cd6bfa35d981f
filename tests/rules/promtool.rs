//! Runs rule tests through `promtool`, which also keeps the alerts' timing and renders their annotations.
//!
//! A test is in promtool's form, with one addition. Each entry of `parts` stands for the series of a part that works
//! throughout: `labels`, a `limit_source`, the seconds `from` and `until` which it is exported, the seconds that its
//! counters gain each second in `rates`, and `gauges`. With `rates_until`, its delays stop growing then. With `busy`,
//! it works for only that share of the time.

use serde_json::{Value, json};

use crate::prometheus::{Version, succeed};

const SCRAPE_SECONDS: u64 = 15;

/// `tests` is the text of a test file that names no rule files.
pub fn test_rules(rules: &str, tests: &str) {
    let mut file: Value = serde_saphyr::from_str(tests).unwrap();
    file["rule_files"] = json!(["rules.yaml"]);
    // promtool ignores the groups' own intervals.
    file["evaluation_interval"] = json!("1m");
    file["group_eval_order"] = json!(["throttlescope.minutes", "throttlescope.totals", "throttlescope.alerts"]);
    for test in file["tests"].as_array_mut().unwrap() {
        test["interval"] = json!(format!("{SCRAPE_SECONDS}s"));
        if let Some(Value::Array(parts)) = test.as_object_mut().unwrap().remove("parts") {
            test["input_series"] = parts.iter().enumerate().flat_map(|(index, part)| series_of(part, index)).collect();
        }
    }
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("rules.yaml"), rules).unwrap();
    std::fs::write(directory.path().join("test.yaml"), file.to_string()).unwrap();
    for version in Version::ALL {
        succeed(version.command("promtool").current_dir(&directory).args(["test", "rules", "test.yaml"]));
    }
}

fn series_of(part: &Value, index: usize) -> Vec<Value> {
    let seconds = |key: &str, default: u64| part[key].as_u64().unwrap_or(default);
    let (from, until) = (seconds("from", 0), seconds("until", 600));
    let (end, rates_until) = (seconds("end", until), seconds("rates_until", until));
    let mut labels = json!({
        "manager": "kubernetes", "namespace": "etl", "application_id": "a1", "application_name": "wc",
        "application_run": "r1", "job_name": "wc", "role": "executor",
        "node": format!("n{index}"), "observation": format!("o{index}"),
    });
    labels.as_object_mut().unwrap().extend(part["labels"].as_object().cloned().unwrap_or_default());
    let labels: Vec<_> = labels.as_object().unwrap().iter().map(|(name, value)| format!("{name}={value}")).collect();

    let mut series = Vec::new();
    // A name may end in labels of its own, such as `containers{limit_source="spec"}`.
    let mut add = |name: &str, value_at: &dyn Fn(u64) -> f64| {
        let (name, own_labels) = name.trim_end_matches('}').split_once('{').unwrap_or((name, ""));
        let scrapes = (0..=until).step_by(SCRAPE_SECONDS as usize);
        let minutes = scrapes.map(|time| time.saturating_sub(1) / 60 * 60);
        let values =
            minutes.map(|time| if time <= from { "_".to_owned() } else { value_at(time.min(end)).to_string() });
        series.push(json!({
            "series": format!("throttlescope_run_{name}{{{},{own_labels}}}", labels.join(",")),
            "values": format!("{} stale", values.collect::<Vec<_>>().join(" ")),
        }));
    };
    add(&format!("containers{{limit_source={}}}", part["limit_source"]), &|_| 1.0);
    add("pod_labels", &|_| 0.0);
    add("first_observed_time_seconds", &|_| from as f64);
    add("last_observed_time_seconds", &|time| time as f64);
    add("busy_containers", &|_| 1.0);
    add("observed_seconds_total", &|time| (time - from) as f64);
    add("busy_seconds_total", &|time| part["busy"].as_f64().unwrap_or(1.0) * (time - from) as f64);
    for (name, rate) in part["rates"].as_object().unwrap() {
        let name = match name.as_str() {
            "whatif" => r#"delay_seconds_total{kind="whatif",limit_factor="2"}"#,
            "limit" | "contention" | "capped" => &format!(r#"delay_seconds_total{{kind="{name}"}}"#),
            other => other,
        };
        add(name, &|time| rate.as_f64().unwrap() * (time.min(rates_until) - from) as f64);
    }
    for (name, value) in part["gauges"].as_object().into_iter().flatten() {
        add(name, &|_| value.as_f64().unwrap());
    }
    series
}
