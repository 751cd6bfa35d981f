//! What becomes of one real recording when the agent has less to go by.

use std::io::read_to_string;
use std::path::Path;

use flate2::read::GzDecoder;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::support::exporter::throttlescope;
use crate::support::results::json;
use crate::support::shell::Run;

const WAITS_FOR_IO: &str = "benches/recordings/threads-2/7-tasks-mostly-waiting.jsonl.gz";

fn without(fields: &[&str]) -> NamedTempFile {
    let recording = std::fs::File::open(Path::new(env!("CARGO_MANIFEST_DIR")).join(WAITS_FOR_IO)).unwrap();
    let mut lines = String::new();
    for line in read_to_string(GzDecoder::new(recording)).unwrap().lines() {
        let mut record: Value = serde_json::from_str(line).unwrap();
        for reading in record.pointer_mut("/sample/readings").and_then(Value::as_array_mut).into_iter().flatten() {
            reading["cpu"].as_object_mut().unwrap().retain(|field, _| !fields.contains(&field.as_str()));
        }
        lines += &format!("{record}\n");
    }
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, lines).unwrap();
    file
}

/// The error in seconds lost, and whether the figure is given as an upper bound in the JSON, the table and the advice.
fn error_and_marks(recording: &NamedTempFile) -> (f64, [bool; 3]) {
    let replayed = json(throttlescope("replay").arg(recording.path()));
    let (comparison, limited) = (&replayed["comparison"], &replayed["comparison"]["limits"][0]);
    let number = |value: &Value| value.as_f64().unwrap();
    let lost_seconds = number(&limited["seconds"]) - number(&comparison["unbounded_seconds"]);
    let marks = [
        limited["limit_delay_is_upper_bound"] == true,
        throttlescope("replay").arg(recording.path()).run().contains('≤'),
        replayed["snapshot"]["stays"].to_string().contains("The loss is an upper bound"),
    ];
    (number(&limited["limit_delay_seconds"]) / lost_seconds - 1.0, marks)
}

#[test]
fn the_threads_alone_are_enough_for_work_that_waits_for_io() {
    for hidden in [&[][..], &["pressure"]] {
        let (error, marks) = error_and_marks(&without(hidden));
        assert!(error.abs() < 0.05 && marks == [false; 3], "{hidden:?}: {error} {marks:?}");
    }
}

#[test]
fn with_neither_threads_nor_psi_the_figure_is_an_upper_bound_and_says_so() {
    let (error, marks) = error_and_marks(&without(&["pressure", "thread_times"]));
    assert!(error > 0.0 && marks == [true; 3], "{error} {marks:?}");
    assert_eq!(error_and_marks(&without(&["thread_times"])).1, [false; 3], "PSI is enough for an estimate");
}
