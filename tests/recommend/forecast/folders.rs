//! Logs as they lie in a history server's folder, and in its downloads.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use super::{Log, folder, json, recommend};
use crate::scene::assert_near;
use crate::support::results::refusal;
use crate::support::shell::{Run, repository};

fn save(folder: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), text).unwrap();
    }
}

fn save_zipped(path: &Path, files: &[(&str, &str)]) {
    let mut zip = zip::ZipWriter::new(File::create(path).unwrap());
    for (name, text) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
}

fn halves(text: &str) -> (&str, &str) {
    text.split_at(text.find("\n{\"Event\":\"SparkListenerTaskEnd").unwrap() + 1)
}

fn skipped(result: &Value) -> Vec<&str> {
    let paths = result["skipped_logs"].as_array().unwrap().iter().map(|log| log["path"].as_str().unwrap());
    paths.map(|path| path.rsplit('/').next().unwrap()).collect()
}

#[test]
fn every_layout_gives_the_same_result_zipped_or_not() {
    let logs = vec![Log::full("load", 1.0); 3];
    let expected = json(folder(&logs), &[]);
    let texts = [0, 1, 2].map(|day| logs[0].text(day));
    let (rolling, databricks) = (halves(&texts[1]), halves(&texts[2]));
    let files = [
        ("2026/03/application_1_0", texts[0].as_str()),
        ("2026/03/.application_1_0.crc", "crc"),
        ("__MACOSX/application_1_0", "a resource fork"),
        ("eventlog_v2_application_1_1/events_1_application_1_1", rolling.0),
        ("eventlog_v2_application_1_1/events_2_application_1_1", rolling.1),
        ("eventlog_v2_application_1_1/appstatus_application_1_1", ""),
        ("cluster/eventlog-2026-03-01--06-00", databricks.0),
        ("cluster/eventlog", databricks.1),
    ];
    let (plain, zipped) = (folder(&[]), folder(&[]));
    save(plain.path(), &files);
    std::os::unix::fs::symlink(plain.path(), plain.path().join("2026/loop")).unwrap();
    save_zipped(&zipped.path().join("download"), &files);
    for path in [plain.path(), zipped.path(), &zipped.path().join("download")] {
        assert_eq!(json(path, &[]), expected);
    }
}

#[test]
fn a_bad_log_is_listed_and_skipped() {
    let folder = folder(&[Log::full("load", 1.0)]);
    let bad = [("a-note", "hello\n"), ("b-empty", ""), ("c-cut.zip", "PK\x03\x04"), ("d-rolling/events_2_x", "")];
    save(folder.path(), &bad);
    std::os::unix::fs::symlink("gone", folder.path().join("e-link")).unwrap();
    let result = json(&folder, &[]);
    assert_eq!(skipped(&result), ["a-note", "b-empty", "c-cut.zip", "d-rolling", "e-link"]);
    assert_eq!(json!([result["logs_read"], result["totals"]["runs"]]), json!([1, 1]));
    assert!(recommend(&folder, &[]).run().contains("line 1 is not a Spark event"));
}

#[test]
fn a_skipped_log_stops_what_programs_act_on_unless_it_has_only_just_begun() {
    let folder = folder(&[Log::full("load", 0.5)]);
    let flags = ["--output=conf", "--output=patch", "--fail-above=2"];
    save(folder.path(), &[("application_1_8.inprogress", "")]);
    flags.iter().for_each(|flag| _ = recommend(&folder, &[flag]).run());
    save(folder.path(), &[("application_1_9", "damaged\n")]);
    for flag in flags {
        let output = recommend(&folder, &[flag]).output().unwrap();
        assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("application_1_9"));
        assert_eq!(output.stdout.is_empty(), flag.starts_with("--output"));
    }
}

#[test]
fn a_job_with_no_forecast_does_not_pass_the_gate_beside_others() {
    let folder = folder(&[Log::full("load", 0.5), Log { seconds: None, ..Log::full("other", 0.5) }]);
    let status = |flags: &[&str]| recommend(&folder, flags).arg("--fail-above=2").output().unwrap().status.code();
    assert_eq!([status(&[]), status(&["--job=load"])], [Some(2), Some(0)]);
}

#[test]
fn labels_in_the_settings_name_a_job_ahead_of_its_default_name() {
    let task = |task| {
        let label = |key| format!("spark.kubernetes.driver.label.{key}");
        Log::full("arrow-spark", 1.0).with_setting(&label("dag_id"), "billing").with_setting(&label("task_id"), task)
    };
    let folder = folder(&[task("load"), task("sum_up"), task("load")]);
    let names = |flags: &[&str]| {
        json(&folder, flags)["jobs"].as_array().unwrap().iter().map(|job| job["name"].clone()).collect::<Value>()
    };
    assert_eq!(
        [names(&[]), names(&["--job-labels=dag_id"])],
        [json!(["billing-load", "billing-sum-up"]), json!(["billing"])]
    );
}

#[test]
fn with_nothing_to_forecast_it_fails_and_says_why() {
    let (empty, good) = (folder(&[]), folder(&[Log::full("load", 1.0)]));
    let says = |path: &Path, flags: &[&str], words: &str| {
        let message = refusal(&mut recommend(path, flags));
        assert!(message.contains(words), "{message}");
    };
    says(empty.path(), &[], "holds no file");
    says(&empty.path().join("typo"), &[], "typo");
    says(Path::new("hdfs://logs"), &[], "only local files");
    says(good.path(), &["--job=laod"], "laod");
    says(good.path(), &["--since=1d"], "--since");
    save(empty.path(), &[("a", "x\n"), ("b", "y\n")]);
    says(empty.path(), &[], "none of 2 logs");
}

#[test]
fn attempts_and_copies_are_one_run() {
    let attempt = |log: Log, day| {
        let mut events = log.events(day);
        (events[1]["App ID"], events[1]["App Attempt ID"]) = (json!("application_1_7"), json!((day + 1).to_string()));
        events.iter().map(|event| format!("{event}\n")).collect::<String>()
    };
    let (first, second) = (attempt(Log::full("load", 0.1), 0), attempt(Log::full("load", 1.0), 1));
    let folder = folder(&[]);
    save(folder.path(), &[("7_1", &first), ("7_2", &second), ("old/7_2.inprogress", halves(&second).0)]);
    save_zipped(&folder.path().join("7.zip"), &[("7_1", &first), ("7_2", &second)]);
    let job = &json(&folder, &["--limit=2"])["jobs"][0];
    assert_eq!(json!([job["runs"], job["runs_under_current_settings"]]), json!([1, 1]));
    assert_near(&job["forecast"]["slowdown"]["low"], 2.0);
    assert_near(&job["requested_core_hours"], 16.0);
}

#[test]
fn the_window_and_the_name_choose_among_the_runs() {
    let folder =
        folder(&[Log::full("load", 1.0), Log::full("other", 1.0), Log::full("load", 1.0), Log::full("load", 1.0)]);
    let runs = |flags: &[&str]| json(&folder, flags)["totals"]["runs"].clone();
    assert_eq!([runs(&[]), runs(&["--job=Load"]), runs(&["--job=application_1_1"])], [4, 3, 1]);
    assert_eq!(runs(&["--until=2023-11-17T00:00:00Z", "--since=2d"]), 2);
}

#[test]
fn a_stray_old_log_does_not_dilute_the_figures_for_30_days() {
    let log = Log::full("load", 1.0);
    let for_30_days = |days: &[u64], flags: &[&str]| {
        let folder = folder(&[]);
        days.iter().for_each(|day| save(folder.path(), &[(&format!("application_1_{day}"), &log.text(*day))]));
        let result = json(&folder, flags);
        (result["totals"]["per_30_days"]["requested_core_hours"].as_f64(), result["warnings"].to_string())
    };
    let (nightly, _) = for_30_days(&[100, 101, 102], &[]);
    let (with_stray, warnings) = for_30_days(&[0, 100, 101, 102], &[]);
    assert!(nightly.is_some() && with_stray.is_none(), "{nightly:?} and {with_stray:?}");
    assert!(warnings.contains("the 100 days before the last 3") && warnings.contains("--since"), "{warnings}");
    assert_eq!(for_30_days(&[0, 100, 101, 102], &["--until=2024-02-26T00:00:00Z", "--since=4d"]).0, nightly);
    assert!(for_30_days(&[0, 7, 14], &[]).0.is_some(), "a weekly job leaves no hole");
}

#[test]
fn databricks_jobs_are_told_apart_by_their_clusters() {
    let on = |cluster| {
        Log::full("Databricks Shell", 1.0).with_setting("spark.databricks.clusterUsageTags.clusterName", cluster)
    };
    let result = json(folder(&[on("job-1234567-run-1"), on("job-1234567-run-2"), on("job-7654321-run-3-Small")]), &[]);
    assert_eq!([&result["jobs"][0]["name"], &result["jobs"][1]["name"]], ["job-1234567", "job-7654321-small"]);
}

#[test]
fn names_that_differ_only_beyond_ascii_are_different_jobs() {
    let names = ["中文 etl 2026-03-01", "中文 etl 2026-03-02", "报表"];
    let result = json(folder(&names.map(|name| Log::full(name, 1.0))), &[]);
    assert_eq!([&result["jobs"][0]["name"], &result["jobs"][1]["name"]], ["中文-etl", "报表"]);
}

#[test]
fn real_logs_of_each_version_and_codec_are_read() {
    let result = json(repository("tests/report/fixtures"), &[]);
    assert!(skipped(&result).iter().all(|name| name.ends_with(".java") || name.ends_with(".py")), "{result:#}");
    assert!(result["logs_read"].as_u64() >= Some(12) && result["jobs"][0]["slowdown"].is_number(), "{result:#}");
}
