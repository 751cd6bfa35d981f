//! From `helm install` to an alert. Spark is slow to start, so one run of each job serves every check.

mod advice;
mod checks;
mod jobs;
mod throttled_driver;
mod two_executors;

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Deserialize;
use serde_json::{Value, json};

use self::jobs::{Jobs, LIMITED, MUTED, PLANNING, STUCK, UNBOUNDED};
use crate::harness::discovery::job_of;
use crate::harness::helm::{Release, Rendered};
use crate::harness::monitoring::{Alertmanager, Prometheus};
use crate::support::lab::Namespace;
use crate::support::shell::{Run, repository};

const CLUSTER: &str = "lab";

/// What the checks look at, once the word counts have ended.
struct Scene<'a> {
    installed_in: &'a Namespace,
    jobs: &'a Jobs,
    /// Scrapes as `deploy/prometheus/scrape.yaml` says, with a `cluster` label, and alerts.
    prometheus: Prometheus,
    /// Scrapes as the chart's PodMonitors say with `scrape.essentialMetricsOnly`.
    essential: Prometheus,
    /// Scrapes as they say with `scrape.honorLabels=false`, which is how OpenShift and Google would.
    unhonoured: Prometheus,
    alertmanager: Alertmanager,
    /// Scrapes as `prometheus` does but with no `cluster` label, and has an Alertmanager of its own.
    victoriametrics: Prometheus,
    vmalerts_alertmanager: Alertmanager,
}

#[test]
#[ignore = "needs the lab cluster, buildah, helm, prometheus, promtool, prometheus-alertmanager and victoria-metrics"]
fn the_chart_shows_what_a_limit_costs_a_real_word_count() {
    let namespace = Namespace::create("helm");
    let release = Release::install(
        &namespace,
        &json!({
            "extraArgs": ["--linger=30m"],
            "podLabelsToExport": ["team"],
            "cluster": {"enabled": true},
            "rulesConfigMap": {"enabled": true},
            // The default thresholds are for jobs of minutes.
            "alerts": {
                "slowedByLimit": {"lostSeconds": 3, "slowdown": 1.1},
                "slowedByLimitRange": {"lostSeconds": 3},
                "executorsPending": {"for": "0s", "pendingSeconds": 5},
            },
        }),
    );
    release.await_agent();
    namespace.await_rollout(&format!("deployment/{}-cluster", release.name()));

    let mut get_rules = namespace.kubectl(r"get configmap --output=jsonpath={.data.throttlescope\.rules\.yaml}");
    let rules = get_rules.arg(format!("{}-rules", release.name())).run();
    let (alertmanager, vmalerts_alertmanager) = (Alertmanager::start(), Alertmanager::start());
    let (jobs, planning_jobs) = (Jobs::new(), Jobs::planning());
    let scene = Scene {
        installed_in: &namespace,
        jobs: &jobs,
        prometheus: Prometheus::start(with_cluster_label(plain_scrape_jobs()), &namespace, &rules, Some(&alertmanager)),
        essential: Prometheus::start(monitor_jobs(json!({"essentialMetricsOnly": true})), &namespace, &rules, None),
        unhonoured: Prometheus::start(monitor_jobs(json!({"honorLabels": false})), &namespace, &rules, None),
        victoriametrics: Prometheus::victoriametrics(plain_scrape_jobs(), &namespace, &rules, &vmalerts_alertmanager),
        alertmanager,
        vmalerts_alertmanager,
    };

    // The limited jobs run last and beside nothing busy, so that the time they are denied really is idle.
    jobs.submit(
        STUCK,
        &[
            "spark.kubernetes.executor.label.team=search",
            "spark.kubernetes.executor.request.cores=4096",
            "spark.scheduler.maxRegisteredResourcesWaitingTime=1h",
        ],
    );
    jobs.run(UNBOUNDED, &[]);
    planning_jobs.run(PLANNING, &["spark.kubernetes.driver.limit.cores=0.5"]);
    throttled_driver::a_gate_straight_after_the_run_sees_all_of_it(&scene);
    // The label and the annotation are on the drivers alone, and must reach alerts about their executors.
    let limit = "spark.kubernetes.executor.limit.cores=1";
    jobs.run(MUTED, &[limit, "spark.kubernetes.driver.annotation.throttlescope/alerts=false"]);
    jobs.run(LIMITED, &[limit, "spark.kubernetes.driver.label.team=ads"]);
    scene
        .prometheus
        .await_value(r#"count(throttlescope_container_end_time_seconds{application_name=~"wordcount-.*"})"#, 6.0);
    jobs.spin();

    let passes = |(name, check): &&checks::Check| {
        let passed = catch_unwind(AssertUnwindSafe(|| check(&scene))).is_ok();
        println!("{name}: {}", if passed { "ok" } else { "FAILED" });
        passed
    };
    let failed: Vec<_> = checks::ALL.iter().filter(|check| !passes(check)).map(|(name, _)| name).collect();
    assert!(failed.is_empty(), "failed: {failed:?}");
}

fn plain_scrape_jobs() -> Vec<Value> {
    let yaml = std::fs::read_to_string(repository("deploy/prometheus/scrape.yaml")).unwrap();
    Vec::deserialize(&serde_saphyr::from_str::<Value>(&yaml).unwrap()["scrape_configs"]).unwrap()
}

fn with_cluster_label(mut jobs: Vec<Value>) -> Vec<Value> {
    for job in &mut jobs {
        job["relabel_configs"].as_array_mut().unwrap().push(json!({"target_label": "cluster", "replacement": CLUSTER}));
    }
    jobs
}

fn monitor_jobs(scrape: Value) -> Vec<Value> {
    let rendered = Rendered::new(&json!({
        "cluster": {"enabled": true},
        "clusterName": CLUSTER,
        "podMonitor": {"enabled": true},
        "scrape": scrape,
    }));
    rendered.all("PodMonitor").into_iter().map(job_of).collect()
}
