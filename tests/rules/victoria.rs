//! The rules and `report` on VictoriaMetrics, whose query language is not quite PromQL. `tests/deploy` runs them live.

use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fleet::Phase::{Idle, Starved, Throttled};
use crate::fleet::{EPOCH, Fleet, driver, executor, until};
use crate::observed::{CLOSELY, assert_near};
use crate::prometheus::succeed;
use crate::shell::{Daemon, Run, eventually};
use crate::{RULES, read};

fn curl(url: &str) -> Command {
    let mut curl = Command::new("curl");
    curl.args(["--silent", "--show-error", "--fail-with-body", "--noproxy", "*", url]);
    curl
}

fn value_at(url: &str, promql: &str, time: i64) -> Result<f64, String> {
    let mut request = curl(&format!("{url}/api/v1/query?nocache=1&time={}", EPOCH + time));
    let reply: Value =
        serde_json::from_str(&request.args(["--data-urlencode", &format!("query={promql}")]).run()).unwrap();
    reply["data"]["result"][0]["value"][1].as_str().map(|value| value.parse().unwrap()).ok_or(reply.to_string())
}

pub struct Victoria {
    pub address: String,
    _server: Daemon,
    _directory: TempDir,
}

/// A server with these samples, and with what vmalert would have recorded from them up to the second `end`.
pub fn store(samples: &str, end: i64) -> Victoria {
    let directory = tempfile::tempdir().unwrap();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut server = Command::new("victoria-metrics");
    server
        .arg(format!("-storageDataPath={}", directory.path().join("data").display()))
        .arg(format!("-httpListenAddr={address}"));
    let server =
        Daemon::start(server.args(["-retentionPeriod=100y", "-search.disableCache", "-dedup.minScrapeInterval=1ms"]));
    let url = format!("http://{address}");
    eventually("VictoriaMetrics", || curl(&format!("{url}/health")).attempt());
    curl(&format!("{url}/api/v1/import/prometheus")).args(["--data-binary", "@-"]).input(samples).run();
    let flush = || curl(&format!("{url}/internal/force_flush")).run();
    flush();

    // Each round gives the rules what those before them wrote in the last.
    let time = |seconds| jiff::Timestamp::from_second(EPOCH + seconds).unwrap();
    let mut replay = Command::new("vmalert");
    // A replay cannot fill in the alerts' descriptions.
    let rules = read(RULES);
    let (recording_rules, _) = rules.split_once("- name: throttlescope.alerts").unwrap();
    std::fs::write(directory.path().join("rules.yaml"), recording_rules).unwrap();
    replay.current_dir(&directory).arg("-rule=rules.yaml");
    replay.args([format!("-datasource.url={url}"), format!("-remoteWrite.url={url}")]);
    replay.args([format!("-replay.timeFrom={}", time(0)), format!("-replay.timeTo={}", time(end))]);
    replay.args(["-replay.disableProgressBar", "-replay.rulesDelay=0s", "-datasource.queryStep=1m"]);
    for _ in 0..4 {
        replay.run();
        flush();
    }
    Victoria { address: address.to_string(), _server: server, _directory: directory }
}

#[test]
#[ignore = "needs victoria-metrics and vmalert"]
fn vmalert_and_report_get_the_same_totals_from_victoriametrics() {
    // The driver works first, then three stragglers take turns, and last a late executor has busy neighbours.
    let in_turn = |turn: i64| executor(10, &[Idle(90 + turn * 80), Throttled(80)]);
    let others = [driver(0, &[Throttled(100), Idle(400)]), executor(400, &[Starved(100)])];
    let fleet = Fleet::new((0..3).map(in_turn).chain(others));
    let (lost, starved, end) = (50.0 + 120.0, 50.0, fleet.end() + 120);

    let store = store(&fleet.samples(), end);
    let url = format!("http://{}", store.address);
    let total = |name: &str| {
        value_at(&url, &format!("max(max_over_time(application:throttlescope_{name}_seconds:total[1h]))"), end).unwrap()
    };
    assert_near("the limit delay", total("limit_delay_wall"), lost, CLOSELY);
    assert_near("the contention delay", total("contention_delay_wall"), starved, CLOSELY);
    assert_near("the observed time", total("observed_wall"), 500.0, CLOSELY);
    assert_near("the executors' delay", total("limit_delay_executor"), 120.0, CLOSELY);

    let mut report = Command::new(env!("CARGO_BIN_EXE_throttlescope"));
    report.env_clear().args(["report", "--output=json", "--prometheus", &url, &until(end)]);
    let run = &serde_json::from_str::<Value>(&succeed(&mut report)).unwrap()["applications"][0];
    assert_near("report's limit delay", run["limit_delay_seconds"].as_f64().unwrap(), lost, CLOSELY);
    assert_eq!(json!([run["state"], run["duration_seconds"]]), json!(["finished", 500.0]));
}
