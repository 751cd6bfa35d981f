//! A real run that waits for its throttled driver shows one total everywhere.

use serde_json::Value;

use super::Scene;
use super::checks::report;
use super::jobs::PLANNING;
use crate::harness::monitoring::{Alertmanager, Prometheus};
use crate::support::shell::{eventually, repository};

/// `planning.py` needs this much CPU time on one thread, which a limit of half a core takes twice as long to give.
const LOST_WHILE_PLANNING_SECONDS: f64 = 20.0;

pub fn a_gate_straight_after_the_run_sees_all_of_it(scene: &Scene) {
    // The agent finds the container gone at its next sample.
    scene.prometheus.await_value(
        &format!(r#"count(throttlescope_container_end_time_seconds{{application_name="{PLANNING}"}})"#),
        2.0,
    );
    let ranking = report(&scene.prometheus, &["--application", PLANNING, "--fail-above=100", "--output=json"]);
    assert_eq!(serde_json::from_str::<Value>(&ranking).unwrap()["applications"][0]["state"], "finished", "{ranking}");
}

pub fn a_throttled_driver_costs_the_same_in_the_alert_on_the_dashboard_and_in_report(scene: &Scene) {
    shows_one_total(&scene.prometheus, &scene.alertmanager);
}

pub fn the_same_holds_on_victoriametrics(scene: &Scene) {
    shows_one_total(&scene.victoriametrics, &scene.vmalerts_alertmanager);
}

fn shows_one_total(store: &Prometheus, alertmanager: &Alertmanager) {
    let run = eventually("report to see the run's end", || {
        let ranking = report(store, &["--application", PLANNING, "--output=json"]);
        let run = serde_json::from_str::<Value>(&ranking).unwrap()["applications"][0].take();
        if run["state"] == "finished" { Ok(run) } else { Err(ranking) }
    });
    let figure = |field: &str| run[field].as_f64().unwrap();
    let (lost, lost_by_driver) = (figure("limit_delay_seconds"), figure("limit_delay_driver_seconds"));
    println!(
        "report: {lost:.1} s lost of {:.1} s; the driver alone: {lost_by_driver:.1} s",
        figure("duration_seconds")
    );
    assert!(LOST_WHILE_PLANNING_SECONDS < lost && lost <= lost_by_driver + 0.01, "{run:#}");
    assert_eq!([&run["verdict"], &run["role"]], ["limit", "driver"]);

    let agrees = |seconds: f64| (seconds - lost).abs() <= 0.02 * lost;
    let on_dashboard = eventually("the dashboard to agree", || match &store.query(&lost_to_limits_on_fleet())[..] {
        [sample] if agrees(sample.value) => Ok(sample.value),
        other => Err(format!("{other:?}")),
    });
    // The run is shorter than the alert's five minutes, so at one time those hold all of it.
    let description = eventually("the alert to agree", || {
        let mut alerts = alertmanager.seen(PLANNING);
        alerts.retain(|alert| alert.labels["alertname"] == "ThrottlescopeDriverThrottled");
        let descriptions: Vec<_> = alerts.iter().map(|alert| alert.annotations["description"].clone()).collect();
        let seconds_in = |text: &str| text.split(' ').nth(2).unwrap().parse().unwrap();
        descriptions.iter().find(|text| agrees(seconds_in(text))).cloned().ok_or(format!("{descriptions:?}"))
    });
    println!("dashboard: {on_dashboard:.1} s; alert: {description}");
    assert!(description.contains("Set spark.kubernetes.driver.limit.cores="), "{description}");
}

/// The query of Fleet's first panel, with the run's application chosen.
fn lost_to_limits_on_fleet() -> String {
    let fleet: Value = serde_json::from_slice(&std::fs::read(repository("dashboards/fleet.json")).unwrap()).unwrap();
    let query = fleet["panels"][0]["targets"][0]["expr"].as_str().unwrap().to_owned();
    let chosen = [("$__range", "1h"), ("$namespace_label", "namespace"), ("$application", PLANNING)];
    let choices = chosen.into_iter().chain(["$cluster", "$namespace", "$job"].map(|variable| (variable, ".*")));
    choices.fold(query, |query, (variable, value)| query.replace(variable, value))
}
