use std::fs;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{CWD, Mode, mkfifoat};
use serde_json::json;

use crate::replace;
use crate::support::api_server::ApiServer;
use crate::support::exporter::{Exporter, Scrape, throttlescope};
use crate::support::node::{Node, usage};
use crate::support::pods::running_executor;

fn unix_seconds() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64()
}

#[test]
fn a_bad_file_costs_its_container_alone_and_is_counted() {
    let (node, server) = (Node::new(), ApiServer::start());
    let [broken, sound] = [1, 2].map(running_executor);
    for pod in [&broken, &sound] {
        node.run(pod, 500);
        server.put(pod);
    }
    let agent = Exporter::start(&mut node.agent(&server));
    let stat = node.cgroup(&broken).join("cpu.stat");
    let whole = fs::read_to_string(&stat).unwrap();
    for (content, reason) in
        [(None, "cgroup_read"), (Some(""), "cgroup_parse"), (Some("usage_usec 50"), "cgroup_parse")]
    {
        let before = agent.until("a sound read", |scrape| usage(scrape, &broken) == Some(500.0));
        content.map_or_else(|| fs::remove_file(&stat).unwrap(), |content| replace(&stat, content));
        let during = agent.until("no value", |scrape| usage(scrape, &broken).is_none());
        assert_eq!(usage(&during, &sound), Some(500.0));
        assert!(during.sum("errors_total", &[("reason", reason)]) > before.sum("errors_total", &[("reason", reason)]));
        assert_eq!(during.sum("container_end_time_seconds", &[]), None);
        replace(&stat, &whole);
    }
    assert_eq!(agent.log().matches("cannot sample").count(), 1, "{}", agent.log());
    assert!(agent.log().contains(stat.to_str().unwrap()));
}

#[test]
fn a_counter_that_goes_backwards_causes_no_spike() {
    let (node, server, pod) = (Node::new(), ApiServer::start(), running_executor(1));
    node.run(&pod, 500);
    server.put(&pod);
    let agent = Exporter::start(&mut node.agent(&server));
    agent.until("an estimate", |scrape| scrape.sum("limit_delay_seconds_total", &[]).is_some());
    replace(
        &node.cgroup(&pod).join("cpu.stat"),
        "usage_usec 1000000\nnr_periods 9\nnr_throttled 9\nthrottled_usec 900000\n",
    );
    let scrape = agent.until("the new value", |scrape| usage(scrape, &pod) == Some(1.0));
    assert_eq!(scrape.sum("errors_total", &[("reason", "counter_reset")]), Some(1.0));
    assert_eq!(scrape.sum("limit_delay_seconds_total", &[]), Some(0.0));
}

#[test]
fn a_hung_sampling_loop_fails_health_and_serves_no_old_numbers() {
    let (node, server, pod) = (Node::new(), ApiServer::start(), running_executor(1));
    node.run(&pod, 7);
    server.put(&pod);
    let mut agent = Exporter::start(&mut node.agent(&server));
    let before = agent.until("the executor", |scrape| usage(scrape, &pod).is_some());
    assert_eq!(agent.get("/healthz").0, 200);
    // Opening a pipe that nobody writes to never returns.
    let pipe = node.path().join("pipe");
    mkfifoat(CWD, &pipe, Mode::RUSR).unwrap();
    fs::rename(pipe, node.cgroup(&pod).join("cpu.stat")).unwrap();
    agent.wait("health to fail", || (agent.get("/healthz").0 == 503).then_some(()));
    let last_sample = |scrape: &Scrape| scrape.sum("last_sample_timestamp_seconds", &[("node", "lab-node")]).unwrap();
    assert!((last_sample(&before)..unix_seconds() - 4.0).contains(&agent.assert_stalled()));
    assert_eq!(last_sample(&agent.scrape()), agent.assert_stalled());
    assert_eq!(agent.get("/api/v1/snapshot").0, 503);
    assert!(agent.stop().success());
}

#[test]
fn a_sampling_loop_that_hangs_before_its_first_sample_falls_behind_from_the_start() {
    let (node, procfs) = (Node::new(), tempfile::tempdir().unwrap());
    let stat = procfs.path().join("stat");
    mkfifoat(CWD, &stat, Mode::RUSR | Mode::WUSR).unwrap();
    // The pipe is written once, for the check at start-up. The first sample then waits for ever.
    std::thread::spawn(move || fs::write(stat, fs::read("/proc/stat").unwrap()).unwrap());
    let started = unix_seconds();
    let mut command = throttlescope("agent");
    let agent =
        Exporter::start(command.arg("--path.cgroupfs").arg(node.path()).arg("--path.procfs").arg(procfs.path()));
    agent.wait("health to fail", || {
        let names_a_sample = agent.scrape().names().contains("last_sample_timestamp_seconds");
        let has_failed = agent.get("/healthz").0 == 503;
        assert!(has_failed || !names_a_sample, "a sample was taken");
        has_failed.then_some(())
    });
    assert!((started..unix_seconds() - 4.0).contains(&agent.assert_stalled()));
}

#[test]
#[ignore = "needs root and strace"]
fn a_sampling_loop_that_dies_fails_health_at_once() {
    let (node, server) = (Node::new(), ApiServer::start());
    // With this interval, the last sample alone would pass for fresh for a quarter of an hour.
    let mut agent = Exporter::start(node.agent(&server).arg("--sample-interval=5m"));
    agent.until("a sample", |scrape| scrape.sum("last_sample_timestamp_seconds", &[]).is_some());
    assert_eq!(agent.get("/healthz").0, 200);
    // Rust's sleep panics on an error that the kernel would never give.
    let _strace = agent.disturb_sampler("error=EINVAL");
    agent.wait("health to fail", || agent.get("/healthz").1.contains("has died").then_some(()));
    agent.assert_stalled();
    assert_eq!(agent.get("/api/v1/snapshot").0, 503);
    assert!(agent.stop().success());
}

#[test]
fn ten_thousand_containers_leave_no_series_descriptors_or_memory_behind() {
    const AT_ONCE: u32 = 200;
    let (node, server) = (Node::new(), ApiServer::start());
    let agent = Exporter::start(&mut node.agent(&server));
    let mut template = running_executor(0);
    template["spec"]["containers"][0]["env"] = json!([]);
    template["metadata"]["managedFields"] = json!([]);
    let mut settled = Vec::new();
    for batch in 0..10_000 / AT_ONCE {
        let numbered = |number: u32| {
            let mut pod = template.clone();
            pod["metadata"]["name"] = json!(format!("pod-{number}"));
            pod["metadata"]["uid"] = json!(format!("{number:032x}"));
            pod["status"]["containerStatuses"][0]["containerID"] = json!(format!("containerd://{number:064x}"));
            pod
        };
        let pods: Vec<_> = (batch * AT_ONCE..(batch + 1) * AT_ONCE).map(numbered).collect();
        pods.iter().for_each(|pod| node.run(pod, 1));
        pods.iter().for_each(|pod| server.put(pod));
        agent.until("all to come", |scrape| scrape.sum("containers", &[]) == Some(AT_ONCE.into()));
        pods.iter().for_each(|pod| server.delete(pod));
        let scrape = agent.until("all to go", |scrape| scrape.sum("container_info", &[]).is_none());
        fs::remove_dir_all(node.path().join("kubepods")).unwrap();
        let own =
            |name: &str| scrape.0.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<f64>().ok()).unwrap();
        // Which series a part has depends on the second of the minute, so one stands for them all.
        let is_counted = |line: &&str| !line.contains("throttlescope_run_") || line.contains("_run_pod_labels");
        settled.push((
            scrape.0.lines().filter(is_counted).count(),
            own("process_open_fds"),
            own("process_resident_memory_bytes"),
        ));
    }
    // The allocator keeps what the first batches needed; a leak would grow on from there.
    let (early, last) = (settled[9], settled[settled.len() - 1]);
    assert_eq!(last.0, early.0);
    assert!(last.1 <= early.1 + 3.0 && last.2 <= early.2 + 3e6, "{settled:?}");
}
