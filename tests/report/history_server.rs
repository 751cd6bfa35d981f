//! A History Server's address in place of a path.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::replies::{reply, serve};
use crate::shell::{Daemon, Run, eventually};
use crate::support::*;

const LOGS: [&str; 3] = ["eventlog_v2_limited", "unbounded.zstd", "spark-3.5.3.zstd"];
const TWO_ATTEMPTS: &str = r#"{"id": "app 1", "name": "load", "attempts": [
    {"attemptId": "2", "startTimeEpoch": 1700000000000}, {"attemptId": "1", "startTimeEpoch": 1000}]}"#;

/// Spark's own, on loopback, with its address.
fn start(logs: &TempDir) -> (Daemon, String) {
    let lab = std::env::var_os("TSLAB_DIR").map_or(std::env::temp_dir().join("throttlescope-lab"), PathBuf::from);
    let (spark, output) = (lab.join("spark/pyspark"), tempfile::NamedTempFile::new().unwrap());
    let settings =
        format!("-Dspark.history.fs.logDirectory=file://{} -Dspark.history.ui.port=0", logs.path().display());
    let mut command = Command::new("bash");
    command.args(["-c", r#"exec "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.history.HistoryServer 2>"$0""#]);
    command.arg(output.path()).env("SPARK_HOME", spark).env("SPARK_HISTORY_OPTS", settings);
    let mut server = Daemon::start(command.env("SPARK_LOCAL_IP", "127.0.0.1"));
    let port = eventually("the History Server", || {
        let text = std::fs::read_to_string(output.path()).unwrap();
        assert!(server.is_running(), "{text}");
        let port = text.split_once("HistoryServerUI' on port ").and_then(|(_, rest)| rest.split_once('.'));
        port.map(|(port, _)| port.to_owned()).ok_or(text.clone())
    });
    (server, format!("http://127.0.0.1:{port}"))
}

#[test]
#[ignore = "needs the lab's Spark"]
fn a_real_history_server_gives_what_its_folder_does() {
    let folder = TempDir::new().unwrap();
    Command::new("cp").arg("-r").args(LOGS.map(fixture)).arg(folder.path()).run();
    let (_server, address) = start(&folder);
    let listing = eventually("all the logs", || {
        let text = command(&[&address, "--output=json"]).attempt()?;
        Some(serde_json::from_str::<Value>(&text).unwrap()).filter(|listing| listing["logs_read"] == 3).ok_or(text)
    });
    let page = |run: usize| listing["logs"][run]["path"].as_str().unwrap();
    let (limited, unbounded) = (fixture("limited"), fixture("unbounded.zstd"));
    assert_eq!(report(&[&format!("{}/jobs/?x=1", page(0))]), report(&[&limited]));
    assert_eq!(report(&[page(1), page(0)]), report(&[&unbounded, &limited]));
    let id = listing["logs"][1]["application_id"].as_str().unwrap();
    assert_eq!(report(&[&address, "--application", id]), report(&[&unbounded]));
    refused(&[&format!("{address}/history/spark-0")], &["404", "spark-0"]);

    let recommend =
        |logs: &str| Command::new(env!("CARGO_BIN_EXE_throttlescope")).args(["recommend", logs, "-ojson"]).run();
    assert_eq!(recommend(&address), recommend(text(folder.path())));
    assert_eq!(recommend(page(1)), recommend(&unbounded));
}

#[test]
fn only_the_attempts_that_are_meant_are_downloaded() {
    let (address, requests) = serve(|request| match request.split(' ').nth(1).unwrap() {
        "/x/api/v1/applications" => reply(200, &format!("[{TWO_ATTEMPTS}]")),
        "/x/api/v1/applications/app%201" => reply(200, TWO_ATTEMPTS),
        _ => reply(503, "busy"),
    });
    let downloads = |args: &[&str]| {
        refused(args, &["503", "busy"]);
        let paths = requests.try_iter().map(|request| request.split(' ').nth(1).unwrap().to_owned());
        json!(Vec::from_iter(paths.filter(|path| path.ends_with("/logs"))))
    };
    assert_eq!(
        downloads(&[&format!("http://{address}/x"), "--since=10y", "--until=2024-01-01T00:00:00Z"]),
        json!(["/x/api/v1/applications/app%201/2/logs"])
    );
    assert_eq!(
        downloads(&[&format!("http://{address}/x/history/app%201/1/jobs/")]),
        json!(["/x/api/v1/applications/app%201/1/logs"])
    );
}

#[test]
fn it_gets_its_own_credentials_and_never_those_of_prometheus() {
    let (address, requests) = serve(|_| reply(401, "who is hunter2?"));
    let (own, other) = (save("history-token"), save("prometheus-token"));
    let flags = ["--prometheus", &address, "--bearer-token-file", other.path(), "--header=X-Scope-OrgID:team"];
    let message = refused(&[&[&*format!("http://ann:hunter2@{address}")], &flags[..]].concat(), &["401", &address]);
    let request = requests.recv().unwrap();
    assert!(
        request.contains("Basic ") && !request.contains("team") && !message.contains("hunter2"),
        "{request}{message}"
    );
    refused(
        &[&format!("http://{address}"), "--history-bearer-token-file", own.path(), "--history-header=Cookie:a=b"],
        &["401"],
    );
    let request = requests.recv().unwrap();
    assert!(request.contains("Bearer history-token") && request.contains("cookie: a=b"), "{request}");
}

#[test]
fn what_is_no_history_server_or_sends_no_archive_is_named() {
    let cases = [
        (reply(404, "404 page not found"), "put --prometheus before it"),
        (reply(200, "<html>Sign in</html>"), "right service"),
        (reply(200, "[]"), "holds no file"),
        (reply(200, &format!("[{TWO_ATTEMPTS}]")), "cannot unzip"),
    ];
    for (answer, words) in cases {
        let (address, _) = serve(move |_| answer.clone());
        refused(&[&format!("http://{address}")], &[&address, words]);
    }
}
