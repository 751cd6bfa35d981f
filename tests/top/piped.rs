use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::{BINARY, FakeAgent, SNAPSHOT};

fn top(url: &str, args: &[&str]) -> Output {
    Command::new(BINARY).args(["top", "--url", url]).args(args).output().unwrap()
}

fn printed(snapshot: &str, args: &[&str]) -> String {
    let output = top(&FakeAgent::serving(snapshot).url, args);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn refusal(url: &str, args: &[&str]) -> String {
    let output = top(url, args);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn prints_once_worst_first_and_never_shows_unknown_as_zero() {
    let expected = "\
node-1 (8 CPUs): 4 running, 1 ended
APPLICATION            EXEC    CPU/LIMIT  SLOWDOWN  LOST    CAUSE       NEEDS
etl/nightly-wordcount  2       0.99/1.00  1.90x     46.0 s  limit       1.95
join                   7       1.40/none  1.00x     60.0 s  neighbours  -
etl/nightly-wordcount  driver  0.12/1.00  1.00x     2.0 s   neither     0.90
ml/unreadable          1       -/-        -         -       -           -
etl/nightly-wordcount  1       ended      -         2m 30s  limit       2.00
";
    assert_eq!(printed(SNAPSHOT, &[]), expected);
}

#[test]
fn json_has_the_filtered_rows_in_the_same_order() {
    let executors = |filter: &[&str]| -> Value {
        let result: Value =
            serde_json::from_str(&printed(SNAPSHOT, &[&["--output", "json"], filter].concat())).unwrap();
        result["containers"].as_array().unwrap().iter().map(|row| json!([row["executor_id"], row["cause"]])).collect()
    };
    assert_eq!(executors(&["--namespace", "etl"]), json!([["2", "limit"], ["driver", "neither"], ["1", "limit"]]));
    assert_eq!(executors(&["--application", "join"]), json!([["7", "neighbours"]]));
    assert_eq!(executors(&["--application", "id-unreadable"]), json!([["1", null]]));
    assert_eq!(executors(&["--application", "Nightly WordCount"]), executors(&["-n", "etl"]));
    assert_eq!(executors(&["-n", "ml", "-n", "etl"]).as_array().unwrap().len(), 4);
    assert_eq!(printed(SNAPSHOT, &["-n", "other"]), "node-1 (8 CPUs): none of 5 match the filters\n");
}

#[test]
fn an_agent_that_sees_nothing_says_why() {
    let blind =
        r#"{"node": "n", "timestamp_seconds": 1, "pod_watch_up": false, "errors": {}, "containers": [], "stays": []}"#;
    assert_eq!(printed(blind, &[]), "n: no Spark drivers or executors; the agent cannot watch pods\n");
    let lost = blind.replace("false", "true").replace("{}", r#"{"cgroup_not_found": 5}"#);
    assert!(printed(&lost, &[]).contains("failed to find cgroups"));
}

#[test]
fn names_cannot_drive_the_terminal() {
    let text = printed(&SNAPSHOT.replace("join", r"\u001b[2J\n").replace("node-1", r"\u001b[31m"), &[]);
    assert!(!text.contains('\x1b') && text.contains(r"\u{1b}[2J\n "), "{text}");
}

#[test]
fn something_other_than_an_agent_is_refused_without_showing_the_password() {
    for body in ["<html>", "{}", &SNAPSHOT[..200]] {
        let server = FakeAgent::serving(body);
        let message = refusal(&server.url.replace("//", "//me:hunter2@"), &[]);
        assert!(
            message.contains("--url") && message.contains(&server.url) && !message.contains("hunter2"),
            "{message}"
        );
    }
}

#[test]
fn bad_flags_are_named() {
    let agent = FakeAgent::serving(SNAPSHOT);
    assert!(refusal(&agent.url, &["--interval", "0s"]).contains("from 100ms to 1h"));
    assert!(refusal(&agent.url.replace("http", "ftp"), &[]).contains("invalid --url"));
    assert!(refusal(&format!("{}/metrics", agent.url), &[]).contains("404"));
}
