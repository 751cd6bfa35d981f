//! The documented results of the rules keep the labels and the values that they were released with.

use serde_json::json;

use crate::promtool::test_rules;
use crate::{RULES, read, released};

#[test]
#[ignore = "needs promtool 2 and 3"]
fn released_results_keep_their_labels_and_values() {
    // Two limited executors side by side each lose half of 100 s. On YARN, a limit would add a quarter to one's 100 s.
    let limited = json!({
        "labels": {"application_id": "app-1", "application_name": "wordcount"},
        "limit_source": "spec",
        "end": 100,
        "rates": {
            "limit": 0.5, "limit_delay_container_seconds_total": 0.5,
            "contention": 0.05, "contention_delay_container_seconds_total": 0.05,
            "whatif": 0.25, "observed_container_seconds_total": 1,
        },
    });
    let unbounded = json!({
        "labels": {
            "manager": "yarn", "namespace": "", "application_id": "application_1_0001",
            "application_name": "wordcount", "application_run": "r2",
        },
        "limit_source": "none",
        "end": 100,
        "rates": {"limit": 0, "capped": 0.25},
    });
    let expectation = |line: &str| {
        let (series, value) = line.rsplit_once(' ').unwrap();
        let expr = format!("abs(sum({series}) - {value}) <= bool 0.001");
        json!({"expr": expr, "eval_time": "6m", "exp_samples": [{"labels": "{}", "value": 1}]})
    };
    let expectations: Vec<_> = released::names("values of the rules").into_iter().map(expectation).collect();
    let tests = json!({"tests": [{"parts": [limited, limited, unbounded], "promql_expr_test": expectations}]});
    test_rules(&read(RULES), &tests.to_string());
}

#[test]
#[ignore = "needs promtool 2 and 3"]
fn a_delay_that_a_node_cannot_measure_is_not_taken_for_zero() {
    let part =
        |role: &str, rates| json!({"labels": {"role": role}, "limit_source": "spec", "end": 100, "rates": rates});
    let parts = [
        part("executor", json!({"limit": 0.5})),
        part("executor", json!({})),
        part("driver", json!({"contention": 0})),
    ];
    let total = |kind| format!("sum(application:throttlescope_{kind}_delay_wall_seconds:total)");
    let expectations = json!([
        {"expr": total("limit"), "eval_time": "6m", "exp_samples": [{"labels": "{}", "value": 50}]},
        {"expr": total("contention"), "eval_time": "6m", "exp_samples": []},
    ]);
    test_rules(&read(RULES), &json!({"tests": [{"parts": parts, "promql_expr_test": expectations}]}).to_string());
}
