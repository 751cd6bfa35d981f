//! Follows `recommend` on a ScheduledSparkApplication, whose every run has a name of its own.

use serde_json::json;

use crate::support::lab::Namespace;
use crate::support::operator::{Operator, Schedule, cores, spark_pi};
use crate::support::shell::Run;
use crate::watched::Watched;

/// It ends like a date, which `recommend` would take off the name of a single run.
const NAME: &str = "pi-2026";

#[test]
#[ignore = "needs the lab cluster and its operator, buildah, helm, prometheus and prometheus-alertmanager"]
fn a_schedules_runs_are_one_job_and_its_patch_reaches_the_next_run() {
    let operator = Operator::start();
    let (agents, jobs) = (Namespace::create("agents"), operator.namespace("schedule"));
    let watched = Watched::start(&agents, &jobs);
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

    schedule.run_once();
    schedule.run_once();
    watched.await_ended_runs(2);
    let before = watched.only_job();
    assert_eq!(json!([before["name"], before["runs"], before["status"]]), json!([NAME, 2, "change"]), "{before:#}");
    assert_eq!(before["selector"], format!("sparkoperator.k8s.io/scheduled-app-name={NAME}"));
    assert!(before["executor"]["limit_cores"]["proposed"].as_f64().unwrap() > 0.3, "{before:#}");

    // The patch itself must name the live object, so kubectl is told of no other.
    let patch = watched.recommend("patch");
    jobs.kubectl("patch --type=merge --filename=- --patch").arg(&patch).input(&patch).run();
    let next_run = schedule.run_once();
    watched.await_ended_runs(3);
    let after = watched.only_job();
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
