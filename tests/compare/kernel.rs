use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::cgroups;
use crate::support::exporter::{BINARY, throttlescope};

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
