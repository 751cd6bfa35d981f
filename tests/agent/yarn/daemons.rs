//! The NodeManager and ResourceManager, played by small servers, for an executor in a made-up procfs.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::json;
use tempfile::TempDir;

use crate::jvm::{Ids, SECRET};
use crate::support::exporter::Exporter;
use crate::watch::{ExecutorSeries, start};

struct FakeDaemon {
    url: String,
    paths: Arc<Mutex<Vec<String>>>,
}

impl FakeDaemon {
    /// Gives these replies in order, and then the last for ever.
    fn start(replies: Vec<(u16, String)>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let daemon = Self { url: format!("http://{}", listener.local_addr().unwrap()), paths: Arc::default() };
        let paths = daemon.paths.clone();
        std::thread::spawn(move || {
            for (count, mut stream) in listener.incoming().flatten().enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                paths.lock().unwrap().extend(head.first().and_then(|line| line.split(' ').nth(1)).map(String::from));
                let (status, body) = &replies[count.min(replies.len() - 1)];
                let _ = write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\n\r\n{body}");
            }
        });
        daemon
    }

    fn paths(&self) -> Vec<String> {
        self.paths.lock().unwrap().clone()
    }
}

fn application(name: &str) -> (u16, String) {
    (200, json!({"app": {"user": "etl", "name": name, "queue": "root.\"night\"", "state": "RUNNING"}}).to_string())
}

fn container(vcores: u32) -> (u16, String) {
    (200, json!({"container": {"state": "RUNNING", "totalVCoresNeeded": vcores}}).to_string())
}

fn start_agent(ids: &Ids, flags: &[&str]) -> (Exporter, TempDir) {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in [
        ("cgroup/cgroup.controllers", "cpu\n".to_owned()),
        ("cgroup/cpu.stat", "usage_usec 999000000\n".to_owned()),
        ("proc/stat", std::fs::read_to_string("/proc/stat").unwrap()),
        ("proc/7/stat", format!("7 (java) S 1 0 0 0 0 0 0 0 0 0 150 50 0 0 0 0 1 0 100{}\n", " 0".repeat(30))),
        ("proc/7/cmdline", format!("java {} ", ids.arguments()).replace(' ', "\0")),
        ("proc/7/cgroup", "0::/\n".to_owned()),
    ] {
        let path = root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let procfs = format!("--path.procfs={}/proc", root.path().display());
    let cgroupfs = format!("--path.cgroupfs={}/cgroup", root.path().display());
    (start(&[&[&procfs, &cgroupfs, "--sample-interval=50ms", "--log.level=debug"], flags].concat()), root)
}

#[test]
fn name_queue_and_vcores_are_there_from_the_first_series_and_fetched_once() {
    let ids = Ids::new();
    let nodemanager = FakeDaemon::start(vec![container(1)]);
    let (standby, active) =
        (FakeDaemon::start(vec![(307, String::new())]), FakeDaemon::start(vec![application("Word Count")]));
    let nodemanager_flag = format!("--yarn.nodemanager-url={}", nodemanager.url);
    let resourcemanager_flag = format!("--yarn.resourcemanager-url={},{}/", standby.url, active.url);
    let (agent, _root) = start_agent(&ids, &[&nodemanager_flag, &resourcemanager_flag]);

    let series = ExecutorSeries::wait(&agent, &ids.container, |_| true);
    assert_eq!(series.label("container_info", "application_name"), "word-count");
    assert_eq!(series.label("container_info", "queue"), r#"root.\"night\""#);
    let figures = ["cpu_request_cores", "executor_cores", "cpu_usage_seconds_total"].map(|metric| series.value(metric));
    assert_eq!(figures, [Some(1.0), Some(2.0), Some(2.0)]);

    ExecutorSeries::wait(&agent, &ids.container, |series| series.value("observed_seconds_total") > Some(0.5));
    assert_eq!(nodemanager.paths(), [format!("/ws/v1/node/containers/{}", ids.container)]);
    assert_eq!(active.paths(), [format!("/ws/v1/cluster/apps/{}", ids.application)]);
}

#[test]
fn a_daemon_that_hangs_or_talks_nonsense_costs_only_its_own_fields() {
    let ids = Ids::new();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let nodemanager = FakeDaemon::start(vec![(200, "<html>".into()), container(4)]);
    let nodemanager_flag = format!("--yarn.nodemanager-url={}", nodemanager.url);
    let resourcemanager_flag =
        format!("--yarn.resourcemanager-url=http://yarn:{SECRET}@{}", silent.local_addr().unwrap());
    let (agent, _root) = start_agent(&ids, &[&nodemanager_flag, &resourcemanager_flag]);

    let series = ExecutorSeries::wait(&agent, &ids.container, |series| series.value("cpu_request_cores") == Some(4.0));
    assert_eq!(series.label("container_info", "application_name"), ids.application.replace('_', "-"));
    assert!(ExecutorSeries::of(&agent, "yarn_api").value("errors_total") >= Some(2.0));
    let everything = [agent.log(), agent.scrape().0, agent.get("/api/v1/snapshot").1].concat();
    assert!(everything.contains("YARN did not answer") && !everything.contains(SECRET), "{everything}");
}

#[test]
fn a_name_that_arrives_late_does_not_split_an_observation_in_two() {
    let ids = Ids::new();
    let resourcemanager = FakeDaemon::start(vec![(503, String::new()), application("late")]);
    let (agent, _root) = start_agent(&ids, &[&format!("--yarn.resourcemanager-url={}", resourcemanager.url)]);
    let first = ExecutorSeries::wait(&agent, &ids.container, |_| true);
    let last =
        ExecutorSeries::wait(&agent, &ids.container, |series| series.value("observed_seconds_total") > Some(4.0));
    let name = |series: &ExecutorSeries| series.label("observed_seconds_total", "application_name").to_owned();
    assert_eq!((name(&last), resourcemanager.paths().len()), (name(&first), 2));
}
