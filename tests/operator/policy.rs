//! From an alert to a raised limit, with the schedule's template untouched. How much faster the job then is, is for
//! `benches.walkthrough` to say.

use serde_json::{Value, json};

use crate::support::lab::{Namespace, cluster};
use crate::support::operator::{Operator, Schedule, cores, spark_pi};
use crate::support::shell::{Run, eventually};
use crate::watched::Watched;

/// Deletes the policy, so that a failure leaves none for the next test.
struct AppliedPolicy(String);

impl Drop for AppliedPolicy {
    fn drop(&mut self) {
        let _ = cluster("kubectl").args(["delete", "--filename=-"]).input(&self.0).attempt();
    }
}

fn limit_cores(pod: &Value) -> Option<f64> {
    cores(&pod["spec"]["containers"][0]["resources"]["limits"]["cpu"])
}

#[test]
#[ignore = "needs the lab cluster and its operator, buildah, helm, prometheus and prometheus-alertmanager"]
fn the_policy_raises_a_schedules_defaulted_limits_until_it_is_deleted() {
    let operator = Operator::start();
    let (agents, jobs) = (Namespace::create("agents"), operator.namespace("policy"));
    let watched = Watched::start(&agents, &jobs);
    let limits = json!([{"type": "Container", "default": {"cpu": "500m"}}]);
    jobs.apply(
        &json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "small"}, "spec": {"limits": limits}}),
    );
    let mut template = spark_pi(20);
    (template["driver"]["coreRequest"], template["executor"]["coreRequest"]) = (json!("0.5"), json!("0.5"));
    let schedule = Schedule::create(&jobs, "pi", template);

    schedule.run_once();
    schedule.run_once();
    eventually("the alert", || {
        let seen = watched.alertmanager.seen("pi");
        let is_wanted = seen.iter().any(|alert| alert.labels["alertname"] == "ThrottlescopeSlowedByLimitRange");
        if is_wanted { Ok(()) } else { Err(format!("only {seen:?}")) }
    });
    watched.await_ended_runs(2);
    let before = watched.only_job();
    assert_eq!(before["executor"]["limit_source"], "limitrange", "{before:#}");
    assert_eq!(
        watched.prometheus.query(r#"last_over_time(throttlescope_run_declared_info{limit_range="small"}[1h])"#).len(),
        4
    );

    let policy = AppliedPolicy(watched.recommend("policy"));
    cluster("kubectl").args(["apply", "--filename=-"]).input(&policy.0).run();
    let raised_run = schedule.run_once();
    watched.await_ended_runs(3);
    let after = watched.only_job();
    for role in ["driver", "executor"] {
        let (pod, proposed) = (raised_run.pod(role), &before[role]["limit_cores"]["proposed"]);
        assert!(limit_cores(&pod) == proposed.as_f64() && limit_cores(&pod) > Some(0.5), "{role}: {}", policy.0);
        assert_eq!(pod["metadata"]["annotations"]["throttlescope/original-cpu-limit"], "500m");
        let seen = [
            &after[role]["limit_source"],
            &after[role]["limit_cores"]["current"],
            &after[role]["enforced_limit_cores"],
        ];
        assert_eq!(seen, [&json!("policy"), proposed, proposed], "{after:#}");
    }
    assert!(after["measured"]["after"]["run_seconds"].is_number(), "{after:#}");
    assert_eq!(watched.recommend("policy"), policy.0);

    drop(policy);
    assert_eq!(limit_cores(&schedule.start_run().pod("driver")), Some(0.5));
}
