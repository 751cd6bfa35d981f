use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::cgroups;
use crate::support::exporter::{BINARY, throttlescope};
use crate::support::results::text;
use crate::support::shell::{Daemon, Run};

fn json(command: &mut Command) -> Value {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "needs root"]
fn on_any_kernel_compare_measures_estimates_and_records() {
    let directory = tempfile::tempdir().unwrap();
    let recording = directory.path().join("runs.jsonl");
    let mut compare = throttlescope("compare");
    compare.args(["--limit=100m", "--runs=1", "--quota-on=parent", "--output=json", "--record"]).arg(&recording);
    let result = json(compare.args(["--", BINARY, "spin", "--work=300ms"]));
    let limited = &result["limits"][0];
    assert!(limited["seconds"].as_f64() > Some(2.5) && limited["estimated_slowdown"].as_f64() > Some(2.0), "{result}");
    assert_eq!(result["runs"][1]["limit_delay_seconds"], 0.0);
    let replayed = json(throttlescope("replay").arg("--output=json").arg(&recording));
    for figure in ["measured_slowdown", "estimated_slowdown", "recommended_limit_cores"] {
        let [live, again] = [limited, &replayed["comparison"]["limits"][0]].map(|at| at[figure].as_f64().unwrap());
        assert_eq!(live, again, "{figure}");
    }
}

#[test]
#[ignore = "needs root"]
fn compare_leaves_no_process_or_cgroup_when_interrupted_or_when_the_command_fails() {
    for (rest, signal, status) in
        [("wait", Some(Signal::INT), 130), ("wait", Some(Signal::TERM), 143), ("exit 3", None, 2)]
    {
        let script = format!("/bin/sleep 600 & /bin/grep -m1 -o 'throttlescope-[^/]*' /proc/self/cgroup; {rest}");
        let mut compare = throttlescope("compare");
        let mut child =
            compare.args(["--limit=1", "--", "/bin/sh", "-c", &script]).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let cgroup = lines.find(|line| line.starts_with("throttlescope-")).unwrap();
        if let Some(signal) = signal {
            kill_process(Pid::from_child(&child), signal).unwrap();
        }
        assert_eq!(child.wait().unwrap().code(), Some(status));
        // A cgroup can be removed only once it is empty.
        assert!(cgroups::mounts(&["cpu", "cpuacct", "unified"]).iter().all(|mount| !mount.join(&cgroup).exists()));
    }
}

#[test]
#[ignore = "needs root"]
fn the_demo_runs_both_workloads() {
    let result = json(throttlescope("demo").arg("--output=json"));
    let limits: Vec<_> =
        result["comparison"]["runs"].as_array().unwrap().iter().map(|run| run["limit_cores"].as_f64()).collect();
    assert_eq!(limits, [Some(0.5), None]);
}

#[test]
#[ignore = "needs root"]
fn several_executors_run_side_by_side_as_one_run() {
    let directory = tempfile::tempdir().unwrap();
    let recording = directory.path().join("runs.jsonl");
    let mut compare = throttlescope("compare");
    compare
        .args(["--limit=100m", "--runs=1", "--executors=3", "--executor-cores=2", "-ojson", "--record"])
        .arg(&recording);
    let result = json(compare.args(["--", BINARY, "spin", "--work=200ms"]));
    assert!(result["limits"][0]["estimated_slowdown"].as_f64() > Some(1.5), "{result}");
    let replayed = json(throttlescope("replay").arg("-ojson").arg(&recording));
    let containers = replayed["snapshot"]["containers"].as_array().unwrap();
    let limited: Vec<_> = containers.iter().filter(|container| container["limit_source"] == "spec").collect();
    assert_eq!((containers.len(), limited.len()), (6, 3));
    for container in &limited {
        assert_eq!(
            (&container["application_id"], container["executor_cores"].as_f64()),
            (&limited[0]["application_id"], Some(2.0))
        );
        assert!(container["counters"]["usage_seconds"].as_f64() > Some(0.19), "{container}");
    }
}

#[test]
#[ignore = "needs root"]
fn other_load_is_named_and_the_demo_runs_a_spoiled_round_again() {
    let threads = format!("--threads={}", std::thread::available_parallelism().unwrap());
    let _load = Daemon::start(throttlescope("spin").args([&threads, "--work=1h"]));
    let table = throttlescope("compare").args(["--limit=500m", "--runs=1", "--", BINARY, "spin", "--work=500ms"]).run();
    assert!(
        table.contains("The run at 0.5 of round 1 was spoiled") && table.contains("other processes used"),
        "{table}"
    );

    let demo = throttlescope("demo").output().unwrap();
    assert_eq!(text(&demo.stderr).matches("Running it again").count(), 2, "{demo:?}");
    assert!(text(&demo.stdout).contains("of round 3 was spoiled"), "{demo:?}");
}
