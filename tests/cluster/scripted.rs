//! The `cluster` command against a scripted API server.

use std::collections::BTreeSet;

use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::support::api_server::{ApiServer, Fault};
use crate::support::exporter::{Exporter, Scrape, throttlescope};
use crate::support::pods::{driver, pending_executor, running_executor};
use crate::support::shell::{Daemon, eventually};

const WAIT_SECONDS: &str = "application_executor_wait_seconds_total";
const WITHOUT_EXECUTORS_SINCE: &str = "application_without_executors_since_timestamp_seconds";

fn cluster(server: &ApiServer, flags: &[&str]) -> Exporter {
    Exporter::start(throttlescope("cluster").arg("--kubeconfig").arg(server.kubeconfig()).args(flags))
}

fn pending(scrape: &Scrape, reason: &str) -> Option<f64> {
    scrape.sum("application_pending_executors", &[("reason", reason)])
}

/// The first scrape whose sample is this much later than that of `from`.
fn later(cluster: &Exporter, from: &Scrape, seconds: f64) -> Scrape {
    let time = |scrape: &Scrape| scrape.sum("last_sample_timestamp_seconds", &[]).unwrap();
    cluster.until("later samples", |scrape| time(scrape) > time(from) + seconds)
}

fn event(uid: &str, pod: &Value, reason: &str, message: &str) -> Value {
    json!({
        "kind": "Event",
        "metadata": {"uid": uid},
        "involvedObject": {"kind": "Pod", "uid": pod["metadata"]["uid"]},
        "reason": reason,
        "message": message,
        "lastTimestamp": "2020-12-25T12:00:00Z",
        "eventTime": null,
    })
}

#[test]
fn an_application_from_its_driver_to_its_end() {
    let server = ApiServer::start();
    server.put(&driver());
    let mut cluster = cluster(&server, &["--linger=0s"]);
    cluster.until("the lone driver", |scrape| {
        scrape.sum(WITHOUT_EXECUTORS_SINCE, &[("application_id", "spark-1f")]).is_some()
    });
    assert_eq!(cluster.get("/readyz").0, 200);

    server.put(&running_executor(1));
    server.put(&pending_executor(2));
    let scrape = cluster.until("the pending executor", |scrape| pending(scrape, "insufficient_cpu") == Some(1.0));
    assert_eq!(scrape.sum("application_executors", &[("phase", "running"), ("resource_profile", "0")]), Some(1.0));
    assert_eq!(scrape.sum("application_pending_executors", &[("scheduler", "default-scheduler")]), Some(1.0));
    assert_eq!(scrape.sum("application_oldest_pending_timestamp_seconds", &[]), Some(1_608_896_447.0));
    assert_eq!(scrape.sum("application_executors_started_total", &[]), Some(1.0));
    assert_eq!(
        (scrape.sum(WAIT_SECONDS, &[("stage", "starting")]), scrape.sum(WITHOUT_EXECUTORS_SINCE, &[])),
        (Some(1.0), None)
    );

    [driver(), running_executor(1), pending_executor(2)].iter().for_each(|pod| server.delete(pod));
    cluster.until("the series to go", |scrape| !scrape.0.contains("spark-1f"));
    assert!(cluster.stop().success());
}

#[test]
fn every_series_of_a_run_has_its_job_and_team_and_it_is_muted_while_a_pod_says_so() {
    let (server, mut driver, mut executor) = (ApiServer::start(), driver(), pending_executor(1));
    driver["metadata"]["labels"]["team"] = json!("platform");
    driver["metadata"]["labels"]["costCenter"] = json!("42");
    driver["metadata"]["annotations"] = json!({"throttlescope/alerts": "false"});
    executor["metadata"]["labels"]["team"] = json!("data");
    executor["metadata"]["labels"]["spark-app-name"] = json!("daily-load-2026-03-01");
    [&driver, &executor].into_iter().for_each(|pod| server.put(pod));
    let cluster = cluster(&server, &["--pod-labels=team,costCenter"]);
    let scrape = cluster.until("the run", |scrape| scrape.sum("run_alerts_muted", &[]) == Some(1.0));
    let run = format!("spark-1f.{}", driver["metadata"]["uid"].as_str().unwrap());
    let labels = format!(r#"application_run="{run}",job_name="daily-load",label_cost_center="42",label_team="data""#);
    let series: Vec<_> = scrape.0.lines().filter(|line| line.contains("application_id=")).collect();
    assert!(series.len() == 8 && series.iter().all(|line| line.contains(&labels)), "{series:#?}");

    driver["metadata"]["annotations"] = json!({"throttlescope/alerts": "true"});
    server.put(&driver);
    cluster.until("alerts to be wanted again", |scrape| scrape.sum("run_alerts_muted", &[]).is_none());
}

#[test]
fn series_do_not_grow_with_pods_which_are_listed_in_pages() {
    let series = |pods: u32| {
        let server = ApiServer::start();
        (0..pods).for_each(|number| server.put(&pending_executor(number)));
        let cluster = cluster(&server, &["--namespace=spark"]);
        let scrape = cluster.until("every pod", |scrape| pending(scrape, "insufficient_cpu") == Some(pods.into()));
        assert!(!server.requests("/").is_empty());
        assert!(server.requests("/").iter().all(|request| request.target.starts_with("/api/v1/namespaces/spark/")));
        (scrape.0.lines().count(), server.requests("continue=").len())
    };
    assert_eq!(series(300), (series(1).0, 1));
}

#[test]
fn the_latest_event_refines_the_reason() {
    let (server, pod) = (ApiServer::start(), pending_executor(1));
    server.put(&pod);
    server.put(&event(
        "b",
        &pod,
        "FailedScheduling",
        "Failed to schedule pod, instance types exceed limits for nodepool",
    ));
    let cluster = cluster(&server, &[]);
    cluster.until("the quota", |scrape| pending(scrape, "queue_quota").is_some());
    server.put(&event("a", &pod, "Nominated", "Pod should schedule on: nodeclaim/default-1"));
    let scrape = cluster.until("the nomination", |scrape| pending(scrape, "awaiting_node").is_some());
    assert_eq!(pending(&scrape, "queue_quota"), None);
}

#[test]
fn it_works_without_the_right_to_watch_events() {
    let server = ApiServer::start();
    server.set_fault(Fault::Refuse(403, "/events"));
    server.put(&pending_executor(1));
    let cluster = cluster(&server, &[]);
    cluster.until("the pod and the error", |scrape| {
        pending(scrape, "insufficient_cpu").is_some()
            && scrape.sum("pod_watch_up", &[]) == Some(1.0)
            && scrape.sum("errors_total", &[("reason", "event_watch")]) > Some(0.0)
    });
    assert!(cluster.log().contains("list and watch on events"));
}

#[test]
fn a_wait_grows_only_as_far_as_the_server_has_been_heard() {
    let (server, pod) = (ApiServer::start(), pending_executor(1));
    server.put(&pod);
    let cluster = cluster(&server, &[]);
    // The watch stays open and says nothing, as a dead connection does, once it has caught up.
    let first = later(&cluster, &cluster.until_watch_is(true), 6.0);
    assert_eq!(later(&cluster, &first, 2.5).sum(WAIT_SECONDS, &[]).unwrap(), first.sum(WAIT_SECONDS, &[]).unwrap());
    server.announce("BOOKMARK", &pod);
    cluster.until("the wait to grow", |scrape| scrape.sum(WAIT_SECONDS, &[]) > first.sum(WAIT_SECONDS, &[]));
    assert_eq!(server.requests("/pods?").iter().filter(|request| request.target.contains("watch=")).count(), 1);
}

#[test]
fn a_wait_does_not_grow_while_the_server_is_away() {
    let server = ApiServer::start();
    server.put(&pending_executor(1));
    let cluster = cluster(&server, &[]);
    cluster.until_watch_is(true);
    server.set_fault(Fault::Gone);
    let first = cluster.until_watch_is(false);
    assert_eq!(later(&cluster, &first, 1.5).sum(WAIT_SECONDS, &[]).unwrap(), first.sum(WAIT_SECONDS, &[]).unwrap());
    server.set_fault(Fault::None);
    cluster.until("the wait to grow", |scrape| scrape.sum(WAIT_SECONDS, &[]) > first.sum(WAIT_SECONDS, &[]));
}

#[test]
fn an_outage_is_not_added_to_the_wait_of_an_executor_that_went_during_it() {
    let (server, pod) = (ApiServer::start(), pending_executor(1));
    server.put(&pod);
    let cluster = cluster(&server, &[]);
    cluster.until_watch_is(true);
    server.set_fault(Fault::Gone);
    let during = later(&cluster, &cluster.until_watch_is(false), 1.5);
    server.delete(&pod);
    later(&cluster, &during, 2.5);
    server.set_fault(Fault::None);
    let after = cluster.until("the pod to go", |scrape| pending(scrape, "insufficient_cpu").is_none());
    assert_eq!(after.sum(WAIT_SECONDS, &[]).unwrap(), during.sum(WAIT_SECONDS, &[]).unwrap());
}

#[test]
fn a_wait_is_measured_by_the_servers_clock() {
    let server = ApiServer::start();
    server.put(&pending_executor(1));
    // 1,000 s after the pod was created, and years before this machine's time.
    server.set_date("Fri, 25 Dec 2020 11:57:27 GMT");
    let cluster = cluster(&server, &[]);
    cluster.wait("readiness", || (cluster.get("/readyz").0 == 200).then_some(()));
    let waited = cluster.scrape().sum(WAIT_SECONDS, &[]).expect("once it is ready, it has something to show");
    assert!((998.0..2000.0).contains(&waited), "{waited}");
}

#[test]
fn a_credential_plugin_that_hangs_does_not_keep_it_from_being_stopped() {
    let server = ApiServer::start();
    let began = server.kubeconfig().with_file_name("began");
    let mut kubeconfig: Value = serde_json::from_slice(&std::fs::read(server.kubeconfig()).unwrap()).unwrap();
    kubeconfig["users"][0]["user"] = json!({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "/bin/sh",
        "args": ["-c", ": >$0; /bin/sleep 600", began],
    }});
    std::fs::write(server.kubeconfig(), kubeconfig.to_string()).unwrap();
    let mut cluster = Daemon::start(throttlescope("cluster").arg("--kubeconfig").arg(server.kubeconfig()));
    eventually("the plugin", || began.metadata().map_err(|error| error.to_string()));
    kill_process(cluster.pid(), Signal::TERM).unwrap();
    eventually("the exit", || if cluster.is_running() { Err("it still runs".to_owned()) } else { Ok(()) });
}

#[test]
#[ignore = "needs root and strace"]
fn a_sampling_loop_that_hangs_or_dies_leaves_only_the_health_metrics() {
    // Rust's sleep panics on an error that the kernel would never give.
    for (fault, reason) in [("delay_enter=600s", "s old"), ("error=EINVAL", "has died")] {
        let server = ApiServer::start();
        server.put(&pending_executor(1));
        let cluster = cluster(&server, &[]);
        let before = cluster.until("the pod", |scrape| pending(scrape, "insufficient_cpu").is_some());
        let _strace = cluster.disturb_sampler(fault);
        cluster.wait("health to fail", || cluster.get("/healthz").1.find(reason));
        assert!(cluster.assert_stalled() >= before.sum("last_sample_timestamp_seconds", &[]).unwrap());
    }
}

#[test]
fn it_is_not_ready_before_the_first_list() {
    let server = ApiServer::refusing_connections();
    let cluster = cluster(&server, &[]);
    assert_eq!((cluster.get("/healthz").0, cluster.get("/readyz").0), (200, 503));
}

#[test]
fn bad_usage_names_the_remedy() {
    for (flags, remedy) in [(&[][..], "pass --kubeconfig"), (&["--namespace=a,b"], "give one namespace")] {
        let output = throttlescope("cluster").args(flags).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8(output.stderr).unwrap().contains(remedy));
    }
}

#[test]
fn the_manual_lists_every_flag() {
    let help = String::from_utf8(throttlescope("cluster").arg("-h").output().unwrap().stdout).unwrap();
    let flags =
        help.lines().filter(|line| line.starts_with("      --")).filter_map(|line| line.split_whitespace().next());
    let quoted = include_str!("../../docs/cluster.md").split('`').filter(|text| text.starts_with("--"));
    assert_eq!(quoted.collect::<BTreeSet<_>>(), flags.collect());
}
