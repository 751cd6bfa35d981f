//! Follows `recommend` on a ScheduledSparkApplication, whose every run has a name of its own.

use serde_json::{Value, json};

use crate::harness::discovery::job_of;
use crate::harness::helm::{Release, Rendered};
use crate::harness::monitoring::Prometheus;
use crate::support::exporter::BINARY;
use crate::support::lab::{Namespace, on_node};
use crate::support::operator::{Operator, Schedule, cores, spark_pi};
use crate::support::shell::Run;

/// It ends like a date, which `recommend` would take off the name of a single run.
const NAME: &str = "pi-2026";

#[test]
#[ignore = "needs the lab cluster and its operator, buildah, helm and prometheus"]
fn a_schedules_runs_are_one_job_and_its_patch_reaches_the_next_run() {
    let agents = Namespace::create("agents");
    let release = Release::install(&agents, &json!({}));
    release.await_agent();
    let scrape_job = job_of(Rendered::new(&json!({"podMonitor": {"enabled": true}})).only("PodMonitor"));
    let prometheus = Prometheus::start(vec![scrape_job], &agents, "groups: []", None);

    let operator = Operator::start();
    let jobs = operator.namespace("schedule");
    // Whatever is proposed within this maximum, a node of two cores holds both pods and the agent.
    jobs.apply(&json!({
        "apiVersion": "v1",
        "kind": "LimitRange",
        "metadata": {"name": "maximum"},
        "spec": {"limits": [{"type": "Container", "max": {"cpu": "900m"}}]},
    }));
    let mut template = spark_pi(10);
    template["driver"]["coreRequest"] = "0.5".into();
    template["executor"]["coreRequest"] = "0.3".into();
    template["executor"]["coreLimit"] = "0.3".into();
    let schedule = Schedule::create(&jobs, NAME, template);
    let await_ended_runs = |count: u32| {
        // The agent stops exporting a run soon after its end.
        let ends = format!(r#"throttlescope_run_end_time_seconds{{namespace="{}"}}[1h]"#, jobs.name);
        prometheus.await_value(&format!("count(last_over_time({ends}))"), f64::from(2 * count));
    };
    let recommend = |output: &str| {
        let mut command = on_node(BINARY);
        command.args(["recommend", "--min-runs=2", "--prometheus", &prometheus.url(), "--namespace", &jobs.name]);
        command.args(["--output", output]).run()
    };
    let only_job = || {
        let result: Value = serde_json::from_str(&recommend("json")).unwrap();
        assert_eq!(result["jobs"].as_array().unwrap().len(), 1, "{result:#}");
        result["jobs"][0].clone()
    };

    schedule.run_once();
    schedule.run_once();
    await_ended_runs(2);
    let before = only_job();
    assert_eq!(json!([before["name"], before["runs"], before["status"]]), json!([NAME, 2, "change"]), "{before:#}");
    assert_eq!(before["selector"], format!("sparkoperator.k8s.io/scheduled-app-name={NAME}"));
    assert!(before["executor"]["limit_cores"]["proposed"].as_f64().unwrap() > 0.3, "{before:#}");

    // The patch itself must name the live object, so kubectl is told of no other.
    let patch = recommend("patch");
    jobs.kubectl("patch --type=merge --filename=- --patch").arg(&patch).input(&patch).run();
    let next_run = schedule.run_once();
    await_ended_runs(3);
    let after = only_job();
    assert_eq!(json!([after["runs"], after["runs_under_current_settings"]]), json!([3, 1]), "{after:#}");
    for role in ["driver", "executor"] {
        let resources = &next_run.pod(role)["spec"]["containers"][0]["resources"];
        for (side, setting) in [("requests", "request_cores"), ("limits", "limit_cores")] {
            let proposed = before[role][setting]["proposed"].as_f64();
            assert_eq!(cores(&resources[side]["cpu"]), proposed, "{role}\n{patch}");
            assert_eq!(after[role][setting]["current"].as_f64(), proposed, "{after:#}");
        }
    }
}
