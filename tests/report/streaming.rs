//! Real Structured Streaming runs with a trigger of 2 s. One's batches take 0.2 s of work, and the other's 2.5 s.

use serde_json::json;

use crate::support::*;

#[test]
fn a_stream_that_keeps_up_is_not_blamed_for_its_idle_driver() {
    let log = fixture("stream-on-time.zstd");
    let result = report_json(&[&log]);
    let query = &result["runs"][0]["queries"][0];
    assert_eq!(json!([query["name"], query["pace"], query["trigger_seconds"]]), json!(["ticks", "keeps_up", 2.0]));
    assert_eq!((&query["description"], result["runs"][0]["queries"].as_array().unwrap().len()), (&json!("ticks"), 1));
    assert_eq!(result["verdict"]["cause"], "keeps_up");
    assert!(report(&[&log]).contains("The run's batches keep up with their trigger of 2.0 s"));
}

#[test]
fn a_stream_that_never_pauses_falls_behind_the_trigger_that_the_other_run_shows() {
    let (on_time, late) = (fixture("stream-on-time.zstd"), fixture("stream-late.zstd"));
    assert_eq!(report_json(&[&late])["runs"][0]["queries"][0]["pace"], "never_idle");
    let result = report_json(&[&on_time, &late]);
    let query = &result["runs"][1]["queries"][0];
    assert_eq!((&query["pace"], &query["late_batches"]), (&json!("falls_behind"), &query["batches"]));
    assert_eq!(result["verdict"]["cause"], "off_cpu");
    assert!(!report(&[&on_time, &late]).contains("as long"));
}

#[test]
fn a_pipeline_is_gated_on_the_batches_and_not_on_when_the_runs_were_stopped() {
    let (on_time, late) = (fixture("stream-on-time.zstd"), fixture("stream-late.zstd"));
    let status = |a: &str, b: &str| command(&[a, b, "--fail-above=2"]).output().unwrap().status.code();
    assert_eq!([status(&on_time, &late), status(&late, &on_time)], [Some(1), Some(0)]);
}
