//! What must hold once the jobs have run.

use std::process::Command;

use super::jobs::{LIMITED, MUTED, SPINNER, STUCK, UNBOUNDED};
use super::throttled_driver::{
    a_throttled_driver_costs_the_same_in_the_alert_on_the_dashboard_and_in_report, the_same_holds_on_victoriametrics,
};
use super::{CLUSTER, Scene};
use crate::harness::monitoring::{Alert, Alertmanager, Prometheus};
use crate::support::lab::{curl, on_node};
use crate::support::shell::{Run, eventually, repository};

pub type Check = (&'static str, fn(&Scene));

macro_rules! by_name {
    ($($check:ident),+ $(,)?) => { &[$((stringify!($check), $check)),+] };
}

pub const ALL: &[Check] = by_name![
    executors_have_the_right_names_limits_and_requests,
    only_the_limited_run_has_a_limit_delay,
    threads_account_for_the_executors_cpu_time,
    only_the_limited_run_raises_a_limit_alert,
    alerts_carry_the_team_and_the_cluster,
    an_annotated_run_is_measured_and_stays_silent,
    an_unschedulable_executor_raises_an_alert_with_its_reason,
    a_limit_range_default_is_named_as_the_source,
    a_limit_resized_in_place_is_followed,
    promtool_finds_nothing_wrong_with_the_metrics,
    no_rule_or_read_fails,
    essential_metrics_are_enough_for_the_alerts,
    where_labels_are_not_honoured_alerts_and_report_name_sparks_namespace,
    every_dashboard_query_returns_data,
    report_blames_the_limit_for_the_limited_run_only,
    a_throttled_driver_costs_the_same_in_the_alert_on_the_dashboard_and_in_report,
    the_same_holds_on_victoriametrics,
    vmalert_raises_the_same_alerts,
];

/// The highest value of a metric of an application's executor, whether or not it still runs.
fn peak(metric: &str, application: &str) -> String {
    format!(r#"max_over_time(throttlescope_{metric}{{application_name="{application}",role="executor"}}[1h])"#)
}

fn await_alert(alertmanager: &Alertmanager, application: &str, name: &str) -> Alert {
    eventually(name, || {
        let seen = alertmanager.seen(application);
        seen.iter().find(|alert| alert.labels["alertname"] == name).cloned().ok_or(format!("only {seen:?}"))
    })
}

fn vmalert_raises_the_same_alerts(scene: &Scene) {
    for (application, name, advice) in [
        (LIMITED, "ThrottlescopeSlowedByLimit", "Set spark.kubernetes.executor.limit.cores="),
        (SPINNER, "ThrottlescopeSlowedByLimitRange", "Set spark.kubernetes.executor.limit.cores="),
        (STUCK, "ThrottlescopeExecutorsPending", "pending for insufficient_cpu. No node had the CPU"),
    ] {
        let description = &await_alert(&scene.vmalerts_alertmanager, application, name).annotations["description"];
        assert!(description.contains(advice) && !description.contains('<'), "{description}");
    }
    assert_eq!(scene.vmalerts_alertmanager.seen(MUTED), []);
}

fn executors_have_the_right_names_limits_and_requests(scene: &Scene) {
    for (application, source) in [(LIMITED, "spec"), (UNBOUNDED, "none")] {
        let info = scene.prometheus.only(&peak("container_info", application)).labels;
        assert_eq!(info["application_id"], scene.jobs.id(application));
        assert_eq!(info["namespace"], scene.jobs.namespace.name);
        assert!(info["pod"].starts_with(application) && info["pod"].ends_with("-exec-1"), "{info:?}");
        let fixed = ["container", "executor_id", "manager", "node", "limit_source"].map(|label| &info[label]);
        assert_eq!(fixed, ["spark-kubernetes-executor", "1", "kubernetes", "lab-node", source]);
        assert_eq!(scene.prometheus.only(&peak("cpu_request_cores", application)).value, 1.0);
        assert_eq!(scene.prometheus.only(&peak("executor_cores", application)).value, 2.0);
    }
    assert_eq!(scene.prometheus.only(&peak("cpu_limit_cores", LIMITED)).value, 1.0);
    scene.prometheus.assert_empty(&peak("cpu_limit_cores", UNBOUNDED));
}

fn only_the_limited_run_has_a_limit_delay(scene: &Scene) {
    let total = |metric, application| scene.prometheus.only(&peak(metric, application)).value;
    let (delay, observed) = (total("limit_delay_seconds_total", LIMITED), total("observed_seconds_total", LIMITED));
    let unbounded = total("observed_seconds_total", UNBOUNDED);
    println!("limited: {delay:.1} s lost of {observed:.1} s; unbounded: {unbounded:.1} s");
    assert!(delay > observed / 10.0, "{delay} s lost of {observed} s; a limit costs nothing on a machine that is busy");
    assert!(delay < observed);
    scene.prometheus.assert_empty(&format!("{} > 0", peak("limit_delay_seconds_total", UNBOUNDED)));
}

fn threads_account_for_the_executors_cpu_time(scene: &Scene) {
    let kinds = scene.prometheus.query(&peak("thread_cpu_seconds_total", LIMITED));
    for kind in ["task", "jit", "python"] {
        assert!(kinds.iter().any(|sample| sample.labels["kind"] == kind && sample.value > 0.0), "{kind}: {kinds:?}");
    }
    let usage = scene.prometheus.only(&peak("cpu_usage_seconds_total", LIMITED)).value;
    let share = kinds.iter().map(|sample| sample.value).sum::<f64>() / usage;
    assert!((0.5..1.1).contains(&share), "threads have {share} of the cgroup's CPU time");
    let evidence = scene.prometheus.query(&peak("estimate_info", LIMITED));
    assert!(evidence.iter().any(|sample| sample.labels["threads"] == "true"), "{evidence:?}");
}

fn only_the_limited_run_raises_a_limit_alert(scene: &Scene) {
    let alert = await_alert(&scene.alertmanager, LIMITED, "ThrottlescopeSlowedByLimit");
    assert_eq!(alert.labels["application_id"], scene.jobs.id(LIMITED));
    assert!(alert.annotations["description"].contains("spark.kubernetes.executor.limit.cores"), "{alert:?}");
    let ever =
        format!(r#"max_over_time(ALERTS{{application_name="{UNBOUNDED}",alertname=~".*(Limit|Throttled).*"}}[1h])"#);
    scene.prometheus.assert_empty(&ever);
}

fn alerts_carry_the_team_and_the_cluster(scene: &Scene) {
    for (application, name, team) in
        [(LIMITED, "ThrottlescopeSlowedByLimit", "ads"), (STUCK, "ThrottlescopeExecutorsPending", "search")]
    {
        let labels = await_alert(&scene.alertmanager, application, name).labels;
        let carried = ["label_team", "cluster", "job_name", "application_run"].map(|label| labels[label].as_str());
        assert_eq!(carried, [team, CLUSTER, application, &scene.jobs.id(application)]);
    }
}

fn an_annotated_run_is_measured_and_stays_silent(scene: &Scene) {
    let total = |metric| scene.prometheus.only(&peak(metric, MUTED)).value;
    let (lost, stayed) = (total("run_limit_delay_container_seconds_total"), total("run_observed_seconds_total"));
    assert!(lost > 3.0 && stayed / (stayed - lost) > 1.1, "{lost} s of {stayed} s would have raised no alert anyway");
    scene.prometheus.assert_empty(&format!(r#"max_over_time(ALERTS{{application_name="{MUTED}"}}[1h])"#));
    assert!(scene.alertmanager.seen(MUTED).is_empty());
}

fn where_labels_are_not_honoured_alerts_and_report_name_sparks_namespace(scene: &Scene) {
    let namespace = &scene.jobs.namespace.name;
    for (application, alert) in [(LIMITED, "SlowedByLimit"), (STUCK, "ExecutorsPending")] {
        let labels = format!(
            r#"alertname="Throttlescope{alert}",application_name="{application}",exported_namespace="{namespace}",cluster="{CLUSTER}""#
        );
        scene.unhonoured.await_value(&format!("max(max_over_time(ALERTS{{{labels}}}[1h]))"), 1.0);
    }
    let table = report(&scene.unhonoured, &["--namespace", namespace, "--match=label_team=ads"]);
    assert_eq!(cells(&table, LIMITED)[1..3], [&format!("{CLUSTER}/{namespace}"), "ads"]);
    assert!(!table.contains(UNBOUNDED), "{table}");
}

fn an_unschedulable_executor_raises_an_alert_with_its_reason(scene: &Scene) {
    let alert = await_alert(&scene.alertmanager, STUCK, "ThrottlescopeExecutorsPending");
    assert_eq!(alert.labels["application_id"], scene.jobs.id(STUCK));
    assert!(alert.annotations.values().any(|text| text.contains("insufficient_cpu")), "{alert:?}");
}

fn a_limit_range_default_is_named_as_the_source(scene: &Scene) {
    await_alert(&scene.alertmanager, SPINNER, "ThrottlescopeSlowedByLimitRange");
    assert_eq!(scene.prometheus.only(&peak("container_info", SPINNER)).labels["limit_source"], "limitrange");
}

fn a_limit_resized_in_place_is_followed(scene: &Scene) {
    let limit = format!(r#"throttlescope_cpu_limit_cores{{application_name="{SPINNER}"}}"#);
    scene.prometheus.await_value(&limit, 0.1);
    scene.jobs.resize_spinner("200m");
    scene.prometheus.await_value(&limit, 0.2);
    // One series: the container is still the same observation.
    assert_eq!(scene.prometheus.only(&peak("cpu_limit_cores", SPINNER)).value, 0.2);
}

fn promtool_finds_nothing_wrong_with_the_metrics(scene: &Scene) {
    let targets = scene.prometheus.query("up");
    assert_eq!(targets.len(), 2);
    for target in targets {
        let metrics = curl(&format!("http://{}/metrics", target.labels["instance"])).run();
        assert!(metrics.contains(STUCK), "{metrics}");
        Command::new("promtool").args(["check", "metrics"]).input(&metrics).run();
    }
}

fn no_rule_or_read_fails(scene: &Scene) {
    for rule in [&scene.prometheus, &scene.victoriametrics].iter().flat_map(|store| store.rules()) {
        assert_eq!(rule["health"], "ok", "{rule}");
    }
    scene.prometheus.assert_empty(r#"throttlescope_errors_total{reason=~"cgroup_read|cgroup_parse|pod_watch"} > 0"#);
    assert_eq!(scene.installed_in.agent_field(".status.containerStatuses[0].restartCount"), "0");
}

fn essential_metrics_are_enough_for_the_alerts(scene: &Scene) {
    for (application, alert) in
        [(LIMITED, "SlowedByLimit"), (STUCK, "ExecutorsPending"), (SPINNER, "SlowedByLimitRange")]
    {
        let labels = format!(
            r#"alertstate="firing",alertname="Throttlescope{alert}",application_name="{application}",namespace="{}""#,
            scene.jobs.namespace.name
        );
        scene.essential.await_value(&format!("max(max_over_time(ALERTS{{{labels}}}[1h]))"), 1.0);
    }
    scene.essential.only(r#"up{job="throttlescope",node="lab-node"}"#);
    scene.essential.assert_empty("throttlescope_cpu_periods_total");
    assert!(!scene.prometheus.query("throttlescope_cpu_periods_total").is_empty());
}

fn every_dashboard_query_returns_data(scene: &Scene) {
    let mut check = on_node("python3");
    check.arg(repository("dashboards/check.py")).args(["--prometheus", &scene.prometheus.url()]);
    println!("{}", check.run());
}

pub fn report(prometheus: &Prometheus, flags: &[&str]) -> String {
    on_node(env!("CARGO_BIN_EXE_throttlescope")).args(["report", "--prometheus", &prometheus.url()]).args(flags).run()
}

fn cells<'a>(table: &'a str, application: &str) -> Vec<&'a str> {
    let row = table.lines().find(|row| row.starts_with(application));
    row.unwrap_or_else(|| panic!("no row for {application} in {table}")).split_whitespace().collect()
}

fn report_blames_the_limit_for_the_limited_run_only(scene: &Scene) {
    for prometheus in [&scene.prometheus, &scene.essential] {
        let table = report(prometheus, &[]);
        println!("{table}");
        assert!(cells(&table, LIMITED).ends_with(&["limit", "1", "(spec)"]));
        assert!(!cells(&table, UNBOUNDED).contains(&"limit"));
        assert!(cells(&table, STUCK).contains(&"waiting"));
    }
}
