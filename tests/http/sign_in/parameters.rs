//! Parameters in the URL of `--prometheus`.

use std::net::TcpListener;
use std::process::Command;

use serde_json::json;

use super::*;
use crate::support::shell::{Daemon, eventually};

/// The server reads the token as `hunter2/"x y`.
const PARAMETERS: &str = "dedup=true&extra_label=team=ads&extra_label=cluster=eu&token=hunter2%2F%22x+y";

#[test]
fn parameters_go_with_every_query_as_written_and_are_not_shown() {
    let server = StandIn::empty();
    for subcommand in COMMANDS {
        let printed = exits_with(0, &mut asking(subcommand, &format!("{}/prom/?{PARAMETERS}", server.url)), &[]);
        assert!(!printed.contains("hunter2"), "{printed}");
        let requests = server.requests();
        assert!(requests.len() > 1);
        for request in requests {
            let (path, parameters) = request.split(' ').nth(1).unwrap().split_once('?').unwrap();
            assert!(path.starts_with("/prom/api/v1/query") && parameters == PARAMETERS, "{request}");
        }
    }
}

#[test]
fn no_message_shows_a_parameter_even_if_the_server_repeats_it() {
    let words = format!(r#"bad token hunter2/"x y in ?{PARAMETERS}"#);
    let error = json!({"status": "error", "error": words}).to_string();
    let cases = [
        (reply(400, "", &error), 2, "bad token … in"),
        (reply(403, "", &error), 2, "bad token … in"),
        (reply(502, "", &words), 2, "bad token … in"),
        (reply(200, "", &json!({"data": {"result": []}, "warnings": [words]}).to_string()), 0, "bad token … in"),
        (reply(503, "retry-after: 0\r\n", ""), 2, "asking again"),
        (String::new(), 2, "no reply"),
    ];
    for (reply, status, expected) in cases {
        let server = StandIn::start(move |_| reply.clone());
        let printed = exits_with(status, &mut asking("report", &format!("{}?{PARAMETERS}", server.url)), &[expected]);
        assert!(!printed.contains("hunter2") && !printed.contains("team=ads"), "{printed}");
    }
}

#[test]
fn a_parameter_that_would_change_the_question_or_be_cut_short_is_refused() {
    let server = StandIn::empty();
    for (parameters, words) in [("a=b&time=hunter2", "`time`"), ("key=x#hunter2", "percent-encode")] {
        let mut report = asking("report", &format!("{}?{parameters}", server.url));
        assert!(!exits_with(2, &mut report, &["--prometheus", words]).contains("hunter2"));
    }
    assert!(server.requests().is_empty());
}

#[test]
#[ignore = "needs victoria-metrics"]
fn victoriametrics_shows_only_the_cluster_that_a_parameter_names() {
    let directory = tempfile::tempdir().unwrap();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut server = Command::new("victoria-metrics");
    server.arg(format!("-httpListenAddr={address}")).args(["-retentionPeriod=100y", "-search.disableCache"]);
    let _server = Daemon::start(server.current_dir(&directory));
    let curl = |path: &str| {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--show-error", "--fail", "--noproxy", "*", &format!("http://{address}{path}")]);
        curl
    };
    eventually("VictoriaMetrics", || curl("/health").attempt());
    let fleet = Fleet { target_labels: vec![r#"cluster="eu""#, r#"cluster="us""#], ..throttled_fleet() };
    curl("/api/v1/import/prometheus").args(["--data-binary", "@-"]).input(&fleet.samples()).run();

    let clusters = |parameters: &str| {
        let runs = reported_runs(&mut asking("report", &format!("{address}{parameters}")), &fleet);
        let mut clusters: Vec<_> = runs.iter().map(|run| run["cluster"].as_str().unwrap().to_owned()).collect();
        clusters.sort();
        clusters
    };
    curl("/internal/force_flush").run();
    assert_eq!(clusters(""), ["eu", "us"]);
    assert_eq!(clusters("?extra_label=cluster=eu"), ["eu"]);
    assert_eq!(clusters(r#"/?extra_filters[]={cluster=~"us|asia"}"#), ["us"]);
}
