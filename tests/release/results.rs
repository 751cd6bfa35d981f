//! The JSON fields and CSV columns that the commands print.

use std::process::Command;

use serde_json::Value;

use crate::support::exporter::throttlescope;
use crate::support::node::Node;
use crate::support::released::{assert_kept, field_paths};
use crate::support::shell::{Run, repository};
use crate::{EVERY_METRIC, agent_with_every_metric};

/// The exit status is not looked at, because `check` fails when it has findings.
fn json(command: &mut Command) -> Value {
    let output = command.current_dir(repository("")).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

#[test]
fn replay_keeps_its_fields() {
    assert_kept("json of replay", field_paths([&json(throttlescope("replay").args(["--output=json", EVERY_METRIC]))]));
}

#[test]
fn demo_keeps_its_fields() {
    let node = Node::new();
    let replayed = json(throttlescope("demo").args(["--output=json", "--path.cgroupfs"]).arg(node.path()));
    assert_kept("json of demo", field_paths([&replayed]));
}

#[test]
#[ignore = "needs root"]
fn compare_keeps_its_fields() {
    let measured = json(throttlescope("compare").args(["--limit=1", "--runs=1", "--output=json", "--", "/bin/true"]));
    assert_kept("json of compare", field_paths([&measured]));
}

#[test]
fn top_keeps_its_fields() {
    let agent = agent_with_every_metric();
    assert_kept(
        "json of top",
        field_paths([&json(throttlescope("top").args(["--output=json", "--url", agent.address()]))]),
    );
}

#[test]
fn check_keeps_its_fields() {
    let files = ["examples/check/kubeflow.yaml", "examples/check/namespace.yaml"];
    assert_kept("json of check", field_paths([&json(throttlescope("check").arg("--output=json").args(files))]));
}

#[test]
fn a_report_on_event_logs_keeps_its_fields_and_columns() {
    let logs = ["unbounded.zstd", "limited"].map(|name| repository("tests/report/fixtures").join(name));
    assert_kept("json of report RUN", field_paths([&json(throttlescope("report").arg("--output=json").args(&logs))]));
    let csv = throttlescope("report").arg("--output=csv").args(&logs).run();
    assert_kept("csv of report RUN", csv.lines().next().unwrap().split(',').map(str::to_owned));
}
