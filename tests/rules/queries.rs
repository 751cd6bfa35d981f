//! What each query of a run lost, from its event log and the real agent's series.

use serde_json::Value;

use crate::fleet::Phase::{Busy, Idle, Throttled};
use crate::fleet::{Container, EPOCH, Fleet, driver, executor};
use crate::prometheus::{Prometheus, Version, succeed};
use crate::query_log::{QueryLog, Stage};

fn samples(containers: Vec<Container>) -> String {
    Fleet { scrape_seconds: 15, ..Fleet::new(containers) }.samples()
}

fn report(server: &Prometheus, log: &str, format: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_throttlescope"));
    succeed(command.args(["report", "--prometheus", &server.address, "--output", format]).arg(file.path()))
}

/// Takes the true losses of the queries, and then of start-up, the driver and the time outside the log.
#[track_caller]
fn assert_lost(server: &Prometheus, log: &QueryLog, true_seconds: &[f64], tolerance_seconds: f64) -> Value {
    let result: Value = serde_json::from_str(&report(server, &log.text(), "json")).unwrap();
    let run = &result["runs"][0];
    let lost = |part: &Value| part["limit_delay_seconds"].as_f64().unwrap();
    let queries = run["queries"].as_array().unwrap();
    let parts = queries.iter().chain(["start_up", "driver_time", "outside_the_log"].map(|name| &run[name]));
    let seconds: Vec<_> = parts.map(lost).collect();
    assert_eq!(seconds.len(), true_seconds.len());
    assert!(seconds.iter().zip(true_seconds).all(|(a, b)| (a - b).abs() <= tolerance_seconds), "{seconds:?}");
    assert!((seconds.iter().sum::<f64>() - lost(&run["agent"])).abs() < 1e-3, "{seconds:?} and {}", run["agent"]);
    for (index, query) in queries.iter().enumerate() {
        let stages = result["stages"].as_array().unwrap().iter().map(|row| &row["runs"][0]);
        let in_stages: f64 = stages.filter(|stage| stage["query"] == index).map(lost).sum();
        assert!((in_stages + lost(&query["between_stages"]) - lost(query)).abs() < 1e-3, "{query}");
    }
    result
}

fn query(log: QueryLog, name: &str, stage: Stage) -> QueryLog {
    log.query(name, stage.seconds.clone(), &[stage])
}

/// In the log all three queries look the same, as tasks that wait for I/O and throttled ones do.
fn three_queries() -> (Vec<Container>, QueryLog) {
    let mut log = QueryLog::new(EPOCH as u64, 60.0..300.0);
    for (name, seconds) in [("waits", 60.0..120.0), ("throttled", 120.0..240.0), ("waits again", 240.0..300.0)] {
        log = query(log, name, Stage::new("Scan", seconds));
    }
    (vec![executor(0, &[Throttled(60), Busy(60, 1), Throttled(120), Busy(60, 1)])], log)
}

#[test]
#[ignore = "needs prometheus"]
fn the_agent_tells_which_query_lost_the_time() {
    let (containers, log) = three_queries();
    let samples = samples(containers);
    for version in Version::ALL {
        let server = Prometheus::start(version, &samples, &[]);
        assert_lost(&server, &log, &[0.0, 60.0, 0.0, 30.0, 0.0, 0.0], 4.0);
        assert!(report(&server, &log.text(), "markdown").contains("“throttled” lost most"));
        assert!(report(&server, &log.text(), "html").contains("<svg class=\"limit\""));
    }
}

#[test]
#[ignore = "needs prometheus"]
fn what_was_lost_after_a_log_was_cut_off_is_not_put_on_its_queries() {
    let log = query(QueryLog::new(EPOCH as u64, 0.0..37.0), "first", Stage::new("Scan", 0.0..37.0));
    let server = Prometheus::start(Version::Two, &samples(vec![executor(0, &[Throttled(120)])]), &[]);
    let text = log.text();
    let cut = &text[..text.trim_end().rfind('\n').unwrap()];
    let result: Value = serde_json::from_str(&report(&server, cut, "json")).unwrap();
    let seconds = result["runs"][0]["queries"][0]["limit_delay_seconds"].as_f64().unwrap();
    assert!((seconds - 18.5).abs() < 1.0, "{seconds}");
}

#[test]
#[ignore = "needs prometheus"]
fn without_the_containers_series_the_log_shares_the_total_out_and_a_note_says_so() {
    let (containers, log) = three_queries();
    let samples = samples(containers);
    let of_runs: String = samples.split_inclusive('\n').filter(|line| line.starts_with("throttlescope_run_")).collect();
    let result =
        assert_lost(&Prometheus::start(Version::Two, &of_runs, &[]), &log, &[18.0, 36.0, 18.0, 18.0, 0.0, 0.0], 1.0);
    assert!(result["notes"].to_string().contains("by its log alone"), "{}", result["notes"]);
}

#[test]
#[ignore = "needs prometheus"]
fn a_straggler_costs_its_query_as_much_as_many_executors_cost_a_wide_one() {
    let mut containers = vec![executor(0, &[Throttled(120), Idle(120)]); 4];
    containers.push(executor(0, &[Throttled(240)]));
    let log = QueryLog::new(EPOCH as u64, 0.0..240.0).with_executors(1..5);
    let log = query(log, "wide", Stage { tasks: 5, ..Stage::new("Scan", 0.0..120.0) });
    let log = query(log, "skewed", Stage::new("Sort", 120.0..240.0));
    assert_lost(&Prometheus::start(Version::Two, &samples(containers), &[]), &log, &[60.0, 60.0, 0.0, 0.0, 0.0], 4.0);
}

#[test]
#[ignore = "needs prometheus"]
fn a_drivers_loss_goes_to_where_the_run_waited_for_it() {
    let containers = vec![driver(0, &[Throttled(300)]), executor(60, &[Idle(120), Busy(120, 1)]).unbounded()];
    // The log begins a minute after the driver's container, and the query plans for a minute.
    let stage = Stage { cpu_share: 1.0, ..Stage::new("Scan", 120.0..240.0) };
    let log = QueryLog::new(EPOCH as u64 + 60, 0.0..240.0).query("planned", 60.0..240.0, &[stage]);
    assert_lost(&Prometheus::start(Version::Two, &samples(containers), &[]), &log, &[30.0, 0.0, 30.0, 30.0], 2.0);
}
