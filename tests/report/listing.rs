//! Folders and archives, which may hold any number of runs.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::*;

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let jobs = [
        Job { id: "app-1", name: "load-2026-03-01", ..Job::default() },
        Job { id: "app-2", name: "load-2026-03-02", driver: 60_000, ..Job::default() },
        Job { id: "app-3", name: "sum", cpu: 5000, ..Job::default() },
    ];
    for job in jobs {
        fs::copy(job.save().path(), folder.path().join(job.id)).unwrap();
    }
    fs::copy(folder.path().join("app-3"), folder.path().join("app-3-again")).unwrap();
    fs::write(folder.path().join("notes"), "hello\n").unwrap();
    folder
}

fn column(listing: &Value, field: &str) -> Value {
    listing["logs"].as_array().unwrap().iter().map(|run| run[field].clone()).collect()
}

#[test]
fn many_runs_are_listed_once_each_and_a_bad_log_is_named() {
    let folder = folder();
    let listing = report_json(&[text(folder.path())]);
    assert_eq!(column(&listing, "application_id"), json!(["app-2", "app-3", "app-1"]));
    assert_eq!(json!([listing["logs"][0]["verdict"]["cause"], listing["duration_seconds"]]), json!(["driver", 123.0]));
    assert!(listing["skipped_logs"][0]["path"].as_str().unwrap().ends_with("notes"));
    assert_eq!(report_json(&[text(folder.path()), "--top=1"])["duration_seconds"], 123.0);
    for format in ["table", "markdown", "html", "csv"] {
        assert!(report(&[text(folder.path()), "--output", format]).contains("load-2026-03-02"));
    }
    refused(&[text(folder.path()), "--fail-above=2"], &["add --prometheus"]);
}

#[test]
fn a_name_narrows_the_list_and_an_id_opens_the_run() {
    let folder = folder();
    let with = |name| report_json(&[text(folder.path()), "--application", name]);
    assert_eq!(column(&with("load"), "application_id"), json!(["app-2", "app-1"]));
    assert_eq!(with("app-2")["runs"], report_json(&[text(&folder.path().join("app-2"))])["runs"]);
    assert_eq!(with("app-3")["runs"][0]["application_name"], "sum", "it is there twice");
    let in_either = report_json(&[&fixture("limited"), text(folder.path()), "--application=app-1"]);
    assert_eq!(in_either["runs"][0]["application_id"], "app-1");
    refused(&[text(folder.path()), "--application=laod"], &["no log fits"]);
}

#[test]
fn an_archive_of_one_log_is_that_log() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("limited.zstd", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&fs::read(fixture("limited.zstd")).unwrap()).unwrap();
    let (archive, other) = (save(zip.finish().unwrap().into_inner()), fixture("unbounded.zstd"));
    assert_eq!(report(&[&other, archive.path()]), report(&[&other, &fixture("limited")]));
}
