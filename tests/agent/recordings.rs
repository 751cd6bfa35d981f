use std::fs;

use tempfile::TempDir;

use crate::support::api_server::ApiServer;
use crate::support::exporter::{Exporter, throttlescope};
use crate::support::node::{Node, usage};
use crate::support::pods::running_executor;
use crate::{json, refusal, text};

/// Written by the first release. It must never be regenerated.
const VERSION_1: &str = include_str!("../fixtures/recording-v1.jsonl");

fn saved(directory: &TempDir, content: impl AsRef<[u8]>) -> std::path::PathBuf {
    let path = directory.path().join("saved.jsonl");
    fs::write(&path, content).unwrap();
    path
}

#[test]
fn format_version_1_opens_whole_however_it_was_saved() {
    let directory = TempDir::new().unwrap();
    let replayed = |content: &str| json(throttlescope("replay").arg(saved(&directory, content)));
    let clean = replayed(VERSION_1);
    assert_eq!(clean["comparison"]["runs"].as_array().unwrap().len(), 2);
    let slowdown = |name: &str| clean["comparison"]["limits"][0][name].as_f64().unwrap();
    assert!(
        slowdown("measured_slowdown") > 1.5
            && (slowdown("estimated_slowdown") / slowdown("measured_slowdown") - 1.0).abs() < 0.1
    );
    let cut_short = format!("{VERSION_1}{{\"sample\":{{\"clo");
    for variant in
        [format!("\u{feff}{VERSION_1}"), VERSION_1.replace('\n', "\r\n\r\n"), VERSION_1.trim_end().into(), cut_short]
    {
        assert_eq!(replayed(&variant), clean);
    }
}

#[test]
fn a_damaged_recording_is_refused_with_its_place() {
    let directory = TempDir::new().unwrap();
    let lines: Vec<_> = VERSION_1.lines().collect();
    for (content, expected) in [
        (String::new(), "saved.jsonl:1: this is not the header"),
        (
            VERSION_1.replace("\"version\":1", "\"version\":2"),
            "saved.jsonl:1: this release reads format version 1, not 2",
        ),
        (format!("{}\n{}\n{{oops\n", lines[0], lines[1]), "saved.jsonl:3: "),
        (format!("{}\n{}\n{}\n", lines[0], lines[2], lines[1]), "saved.jsonl:3: the clock does not advance"),
    ] {
        let path = saved(&directory, content);
        for command in [throttlescope("replay").arg(&path), throttlescope("agent").arg("--replay").arg(&path)] {
            let message = refusal(command);
            assert!(message.contains(expected), "{message}");
        }
    }
}

#[test]
fn what_the_agent_records_is_served_again_and_outlives_its_restarts() {
    let (node, server, pod) = (Node::new(), ApiServer::start(), running_executor(1));
    node.run(&pod, 7);
    server.put(&pod);
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("node.jsonl.gz");
    let agent = Exporter::start(node.agent(&server).arg("--record").arg(&path));
    agent.until("an estimate", |scrape| scrape.sum("limit_delay_seconds_total", &[]).is_some());
    drop(agent);
    let first = fs::read(&path).unwrap();
    for number in [2, 3] {
        let restarted = Exporter::start(node.agent(&server).arg("--record").arg(&path));
        restarted.until("an estimate", |scrape| scrape.sum("limit_delay_seconds_total", &[]).is_some());
        drop(restarted);
        let later = json(throttlescope("replay").arg(path.with_file_name(format!("node.{number}.jsonl.gz"))));
        assert_eq!(later["snapshot"]["containers"][0]["counters"]["usage_seconds"], 7.0);
    }
    assert_eq!(fs::read(&path).unwrap(), first);

    let replaying = Exporter::start(throttlescope("agent").arg("--replay").arg(&path));
    let scrape = replaying.until("the executor", |scrape| usage(scrape, &pod) == Some(7.0));
    assert_eq!(scrape.sum("container_info", &[("node", "lab-node"), ("limit_source", "limitrange")]), Some(1.0));
}

#[test]
fn the_demo_replays_a_spark_run_where_it_may_not_create_cgroups_and_says_so() {
    let node = Node::new();
    let output = throttlescope("demo").arg("--path.cgroupfs").arg(node.path()).output().unwrap();
    assert!(output.status.success() && text(&output.stderr).contains("Replaying a recording"));
    assert!(text(&output.stdout).contains("wordcount"));

    let served = Exporter::start(throttlescope("demo").arg("--serve").arg("--path.cgroupfs").arg(node.path()));
    assert!(served.scrape().sum("limit_delay_seconds_total", &[("role", "executor")]) > Some(5.0));
    assert!(served.scrape().sum("container_info", &[("role", "executor"), ("limit_source", "none")]) >= Some(1.0));
}

#[test]
fn a_failed_start_leaves_no_recording_and_a_clean_stop_leaves_a_whole_one() {
    let (node, server) = (Node::new(), ApiServer::start());
    let path = node.path().join("samples.jsonl.gz");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("--web.listen-address={}", taken.local_addr().unwrap());
    assert!(refusal(node.agent(&server).args([&address, "--record"]).arg(&path)).contains("cannot listen"));
    assert!(!path.exists());

    let mut agent = Exporter::start(node.agent(&server).arg("--record").arg(&path));
    agent.until_watch_is(true);
    assert!(agent.stop().success());
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap())).unwrap();
    assert!(text.lines().count() > 1);
}
