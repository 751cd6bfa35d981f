//! A run's queries, from its log alone. `tests/rules/queries.rs` adds what they lost.

use serde_json::{Value, json};

use crate::query_log::{CALL_SITE, QueryLog, Stage};
use crate::support::*;

fn log() -> QueryLog {
    QueryLog::new(EPOCH_SECONDS, 5.0..100.0)
}

fn result(logs: &[QueryLog]) -> Value {
    let files = Vec::from_iter(logs.iter().map(|log| save(log.text())));
    report_json(&Vec::from_iter(files.iter().map(Saved::path)))
}

fn column(result: &Value, field: &str) -> Value {
    result["runs"][0]["queries"].as_array().unwrap().iter().map(|query| query[field].clone()).collect()
}

#[test]
fn queries_start_up_and_the_driver_add_up_to_the_run() {
    let stages = [Stage::new("Scan", 12.0..20.0), Stage::new("Sort", 21.0..29.0)];
    let result = result(&[log().query("Q1", 10.0..30.0, &stages).job(&json!({}), &Stage::new("map", 50.0..80.0))]);
    assert_eq!(column(&result, "description"), json!(["Q1", CALL_SITE]));
    assert_eq!(column(&result, "seconds"), json!([20.0, 30.0]));
    assert_eq!(column(&result, "limit_delay_seconds"), json!([null, null]));
    let run = &result["runs"][0];
    let others = [&run["queries"][0]["between_stages"], &run["start_up"], &run["driver_time"]];
    assert_eq!(json!(others.map(|part| &part["seconds"])), json!([4.0, 5.0, 45.0]));
    let stage = &result["stages"][1]["runs"][0];
    assert_eq!(json!([stage["query"], stage["operators"], stage["name"]]), json!([0, "Sort", CALL_SITE]));
}

#[test]
fn a_query_goes_by_its_job_description_else_its_statement_else_its_call_site() {
    let name = |of_execution: &str, of_job: Option<&str>| {
        let (start, properties) = (json!({"description": of_execution}), json!({"spark.job.description": of_job}));
        let log = log().execution(start, &properties, 10.0..20.0, &[Stage::new("Scan", 10.0..20.0)]);
        column(&result(&[log]), "description")[0].take()
    };
    assert_eq!(name("SELECT 1", Some("TPC-H Q1")), "TPC-H Q1");
    assert_eq!(name("SELECT\n  1", None), "SELECT 1");
    assert_eq!(name(CALL_SITE, Some("broadcast exchange (runId 1f)")), CALL_SITE);
    assert_eq!(name("", Some(" ")), CALL_SITE);
    assert_eq!(name("SELECT *********(redacted)", Some("SELECT hunter2")), "SELECT *********(redacted)");
    assert_eq!(name(CALL_SITE, Some("SET fs.s3a.secret.key=hunter2")), "SET fs.s3a.secret.key…");
}

#[test]
fn where_statements_are_redacted_no_job_is_named_by_its_description() {
    let mut log = log().job(&json!({"spark.job.description": "SELECT 'hunter2'"}), &Stage::new("Scan", 10.0..20.0));
    let settings = json!({"spark.sql.redaction.string.regex": "hunter."});
    log.events.insert(0, json!({"Event": "SparkListenerEnvironmentUpdate", "Spark Properties": settings}));
    assert_eq!(column(&result(&[log]), "description"), json!([CALL_SITE]));
}

#[test]
fn an_execution_within_another_is_part_of_it() {
    let inner = json!({"description": "inner", "rootExecutionId": 1});
    let mut log = log().query("INSERT", 10.0..40.0, &[]).execution(
        inner,
        &json!({}),
        15.0..35.0,
        &[Stage::new("Scan", 20.0..30.0)],
    );
    let end_of_the_outer = log.events.remove(3);
    log.events.push(end_of_the_outer);
    let result = result(&[log]);
    assert_eq!([column(&result, "description"), column(&result, "seconds")], [json!(["INSERT"]), json!([30.0])]);
}

#[test]
fn queries_that_run_together_share_their_time() {
    let wide = Stage { tasks: 3, ..Stage::new("Scan", 20.0..60.0) };
    let log = log().with_executors(1..4).query("wide", 10.0..60.0, &[wide]).query(
        "narrow",
        10.0..80.0,
        &[Stage::new("Scan", 20.0..80.0)],
    );
    assert_eq!(column(&result(&[log]), "seconds"), json!([5.0 + 30.0, 5.0 + 10.0 + 20.0]));
}

#[test]
fn a_query_whose_end_was_lost_ends_with_its_last_stage() {
    let mut log = log().query("Q1", 10.0..30.0, &[Stage::new("Scan", 12.0..20.0)]);
    log.events.pop();
    assert_eq!(column(&result(&[log]), "seconds"), json!([10.0]));
}

#[test]
fn queries_are_paired_whatever_their_order_and_their_dates() {
    let with = |names: &[&str]| {
        names
            .iter()
            .zip(1..)
            .fold(log(), |log, (name, turn)| log.query(name, f64::from(turn)..f64::from(turn + 1), &[]))
    };
    let result = result(&[with(&["load 2026-03-01", "sum", "old"]), with(&["new", "sum", "load 2026-03-02"])]);
    assert_eq!(result["query_pairs"], json!([[0, 2], [1, 1], [2, null], [null, 0]]));
    let parts = ["part 1 of 2026-03-01", "part 2 of 2026-03-01", "part 2 of 2026-03-02", "part 1 of 2026-03-02"];
    assert_eq!(self::result(&[with(&parts[..2]), with(&parts[2..])])["query_pairs"], json!([[0, 1], [1, 0]]));
    let job = |name| log().job(&json!({"spark.job.description": name}), &Stage::new("map", 10.0..20.0));
    assert_eq!(self::result(&[job("run af1b"), job("run c0de")])["query_pairs"], json!([[0, 0]]));
}

#[test]
fn stages_are_paired_by_what_they_do_and_not_by_their_numbers() {
    let stage = |operator, records| Stage { records, ..Stage::new(operator, 10.0..20.0) };
    let a = [stage("Scan", 25), stage("Scan", 6000), stage("Range", 6000), stage("Scan", 1500)];
    // The next day two of the tables have grown.
    let b = [stage("Range", 6000), stage("Scan", 1550), stage("Scan", 6100), stage("Scan", 25)];
    let result = result(&[a, b].map(|stages| log().query("Q3", 10.0..20.0, &stages)));
    let records = |row: &Value| json!([0, 1].map(|run| &row["runs"][run]["input_records"]));
    let pairs: Value = result["stages"].as_array().unwrap().iter().map(records).collect();
    assert_eq!(pairs, json!([[25, 25], [6000, 6100], [6000, 6000], [1500, 1550]]));
}

#[test]
fn the_text_opens_with_the_query_that_matters_most_and_sums_up_those_that_it_leaves_out() {
    let run = |end| {
        save(log().query("short", 10.0..12.0, &[]).query("slow", 20.0..end, &[]).query("long", 50.0..99.0, &[]).text())
    };
    let words = |args: &[&str]| report(args).split_whitespace().collect::<Vec<_>>().join(" ");
    let one = words(&[run(30.0).path(), "--top=1"]);
    assert!(
        one.contains("longest query is “long”, at 49.0 s") && one.contains("The other 2; --top shows more 12.0 s"),
        "{one}"
    );
    assert!(words(&[run(30.0).path(), run(45.0).path()]).contains("differs most is “slow”: +15.0 s in B"));
}
