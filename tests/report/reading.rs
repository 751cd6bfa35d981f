//! Logs as Spark writes them, and as copying leaves them.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::*;

fn plain() -> String {
    fs::read_to_string(fixture("limited")).unwrap()
}

fn rolling_copy() -> TempDir {
    let copy = TempDir::new().unwrap();
    for entry in fs::read_dir(fixture("eventlog_v2_limited")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    copy
}

#[test]
fn the_figures_are_those_of_the_events() {
    let events: Vec<Value> = plain().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let sum = |kind: &str, field: &str| -> f64 {
        let of_kind = events.iter().filter(|event| event["Event"] == format!("SparkListener{kind}"));
        of_kind.map(|event| event.pointer(field).unwrap().as_f64().unwrap()).sum()
    };
    let start = sum("ApplicationStart", "/Timestamp");
    let cpu = sum("TaskEnd", "/Task Metrics/Executor CPU Time")
        + sum("TaskEnd", "/Task Metrics/Executor Deserialize CPU Time");
    let run = &report_json(&[&fixture("limited")])["runs"][0];
    assert_near(&run["duration_seconds"], (sum("ApplicationEnd", "/Timestamp") - start) / 1e3, 1e-6);
    let first_executor = events.iter().find(|event| event["Event"] == "SparkListenerExecutorAdded").unwrap();
    let waited = (first_executor["Timestamp"].as_f64().unwrap() - start) / 1e3;
    assert_near(&run["wall_seconds"]["waiting_for_executors"], waited, 1e-6);
    assert_near(&run["task_seconds"]["task_cpu"], cpu / 1e9, 1e-3);
    assert_near(&run["task_seconds"]["gc"], sum("TaskEnd", "/Task Metrics/JVM GC Time") / 1e3, 1e-3);
    assert_near(
        &run["shuffle_records"],
        sum("TaskEnd", "/Task Metrics/Shuffle Write Metrics/Shuffle Records Written"),
        0.0,
    );
}

#[test]
fn spark_2_3_and_4_are_read_and_their_parts_add_up() {
    for (name, version, tasks) in
        [("spark-2.4.8.lz4", "2.4.8", 6), ("spark-3.5.3.zstd", "3.5.3", 6), ("limited", "4.0.1", 14)]
    {
        let run = &report_json(&[&fixture(name)])["runs"][0];
        let facts = ["spark_version", "tasks", "slots_per_executor", "finished", "truncated"].map(|field| &run[field]);
        assert_eq!(json!(facts), json!([version, tasks, 2, true, false]));
        let parts = run["wall_seconds"].as_object().unwrap().values().map(|seconds| seconds.as_f64().unwrap());
        assert_near(&run["duration_seconds"], parts.sum(), 1e-6);
        assert!(run["task_seconds"]["task_cpu"].as_f64() > Some(0.0));
    }
}

#[test]
fn every_codec_and_a_rolling_directory_give_the_same_report() {
    let expected = report_json(&[&fixture("limited")]);
    for name in ["limited.zstd", "limited.lz4", "limited.snappy", "limited.lzf", "eventlog_v2_limited"] {
        assert_eq!(report_json(&[&fixture(name)]), expected, "{name}");
    }
}

#[test]
fn a_closed_rolling_log_without_its_last_part_does_not_pass_for_a_running_one() {
    let copy = rolling_copy();
    fs::remove_file(copy.path().join("events_11_limited.zstd")).unwrap();
    let notes = || report_json(&[text(copy.path())])["notes"].to_string();
    assert!(notes().contains("copy the directory again"), "{}", notes());
    fs::rename(copy.path().join("appstatus_limited"), copy.path().join("appstatus_limited.inprogress")).unwrap();
    assert!(notes().contains("is unfinished"), "{}", notes());
}

#[test]
fn copies_give_the_same_report() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(plain().as_bytes()).unwrap();
    let windows = format!("\u{feff}{}", plain().replace('\n', "\r\n\r\n"));
    let renamed = fs::read(fixture("limited.lz4")).unwrap();
    let expected = report(&[&fixture("limited")]);
    for copy in [gzip.finish().unwrap(), windows.into(), plain().trim_end().into(), renamed] {
        assert_eq!(report(&[save(copy).path()]), expected);
    }
    let piped = command(&["-"]).stdin(fs::File::open(fixture("limited.snappy")).unwrap()).output().unwrap();
    assert_eq!(succeeded(piped), expected);
}

#[test]
fn all_ten_flushed_events_of_an_open_zstd_frame_are_read() {
    let ten = save(plain().split_inclusive('\n').take(10).collect::<String>());
    let mut open = report_json(&[&fixture("open-frame.zstd.inprogress")]);
    assert_eq!(open["runs"][0]["finished"], false);
    open["runs"][0]["truncated"] = false.into();
    assert_eq!(open, report_json(&[ten.path()]));
    assert!(report(&[&fixture("open-frame.zstd.inprogress")]).contains("unfinished"));
}

#[test]
fn a_log_cut_within_an_event_is_read_up_to_it() {
    let log = plain();
    let result = report_json(&[save(&log[..log.rfind("SparkListenerTaskEnd").unwrap() + 100]).path()]);
    let run = &result["runs"][0];
    assert_eq!(json!([run["tasks"], run["finished"], run["truncated"]]), json!([13, false, true]));
}

#[test]
fn a_missing_part_of_a_rolling_log_is_named() {
    let copy = rolling_copy();
    fs::remove_file(copy.path().join("events_7_limited.zstd")).unwrap();
    refused(&[text(copy.path())], &["part 7", "missing"]);
}

#[test]
fn a_compacted_file_replaces_the_parts_up_to_its_own() {
    let copy = rolling_copy();
    let head: Vec<u8> =
        (1..=3).flat_map(|n| fs::read(copy.path().join(format!("events_{n}_limited.zstd"))).unwrap()).collect();
    fs::write(copy.path().join("events_3_limited.zstd.compact"), head).unwrap();
    fs::remove_file(copy.path().join("events_1_limited.zstd")).unwrap();
    let result = report_json(&[text(copy.path())]);
    assert_eq!(json!([result["runs"][0]["tasks"], result["runs"][0]["compacted"]]), json!([14, true]));
    assert_eq!(result["verdict"]["cause"], "unknown");
}

#[test]
fn a_line_over_the_limit_is_refused_until_the_limit_is_raised() {
    let log = save(format!("{{\"Event\":\"plan\",\"text\":\"{}\"}}\n{}", "x".repeat(1 << 20), plain()));
    refused(&[log.path(), "--max-line-mib", "1"], &[log.path(), "line 1", "1 MiB", "--max-line-mib"]);
    assert_eq!(report(&[log.path(), "--max-line-mib", "2"]), report(&[&fixture("limited")]));
}

#[test]
fn what_is_not_one_log_is_refused_with_the_remedy() {
    let mut damaged = fs::read(fixture("limited.lz4")).unwrap();
    damaged[40] ^= 1;
    let cases: [(Vec<u8>, &str); 8] = [
        (plain().replace('\n', "\r").into(), "one JSON event a line"),
        (vec![], "no application"),
        (b"26/01/01 INFO SparkContext: Running\n".into(), "line 1 is not a Spark event"),
        (b"PK\x03\x04rest".into(), "unzip"),
        (b"\xff\xfe{\0".into(), "UTF-16"),
        (plain().repeat(2).into(), "second application"),
        (plain().replacen("\"Launch Time\"", "\"Lunch Time\"", 1).into(), "missing field `Launch Time`"),
        (damaged, "damaged"),
    ];
    for (content, words) in cases {
        let file = save(content);
        refused(&[file.path()], &[file.path(), words]);
    }
    refused(&["absent"], &["absent", "No such file"]);
    refused(&["s3a://logs/app-1"], &["only local files"]);
    refused(&[&fixture("eventlog_v2_limited/events_5_limited.zstd")], &["give the directory"]);
    refused(&[], &["RUN"]);
    refused(&[&fixture("limited"), "--since", "1s"], &["no log fits --since"]);
}

#[test]
fn secrets_in_the_settings_are_never_shown() {
    let settings = vec![
        ("spark.hadoop.fs.s3a.secret.key", "hunter2"),
        ("spark.master", "k8s://https://ann:hunter2@api"),
        ("spark.executor.extraJavaOptions", "-Dpassword=hunter2 -XX:ActiveProcessorCount=4"),
    ];
    let shown = report_json(&[Job { settings, ..Job::default() }.save().path()]).to_string();
    assert!(shown.contains("-XX:ActiveProcessorCount=4") && !shown.contains("hunter2"), "{shown}");
    let malformed = save("{\"Event\":\"SparkListenerEnvironmentUpdate\",\"Spark Properties\":\"hunter2\"}\n");
    assert!(!refused(&[malformed.path()], &["line 1"]).contains("hunter2"));
}

#[test]
fn bytes_that_are_not_utf_8_are_reported_with_file_and_line_and_cost_no_figure() {
    let log = save([b"{\"Event\":\"plan\"}\n{\"Event\":\"plan\",\"text\":\"caf\xe9\"}\n", plain().as_bytes()].concat());
    let output = command(&[log.path()]).output().unwrap();
    let warning = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(warning.contains(log.path()) && warning.contains("line 2 has bytes that are not UTF-8"), "{warning}");
    assert_eq!(succeeded(output), report(&[save(plain()).path()]));
}

#[test]
fn utf_16_is_refused_in_either_byte_order_with_or_without_its_mark() {
    for text in [plain(), format!("\u{feff}{}", plain())] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let log = save(text.encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>());
            refused(&[log.path()], &[log.path(), "line ", "UTF-8, not UTF-16"]);
        }
    }
}

#[test]
fn a_last_line_cut_within_a_character_is_only_truncated() {
    let log = format!("{}{{\"Event\":\"plan\",\"text\":\"café", plain());
    let result = report_json(&[save(&log.as_bytes()[..log.len() - 1]).path()]);
    assert_eq!(json!([result["runs"][0]["tasks"], result["runs"][0]["truncated"]]), json!([14, true]));
}
