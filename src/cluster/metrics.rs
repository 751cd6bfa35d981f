//! The metrics of the `cluster` command.

use super::snapshot::{ApplicationExecutors, ClusterSnapshot, WaitStage};
use crate::advice::waiting;
use crate::model::ProcessUsage;
use crate::prometheus::family::{Family, Series, label_pairs};
use crate::prometheus::health_metrics::{BUILD_INFO, ERRORS, LAST_SAMPLE, POD_WATCH_UP};
use crate::prometheus::process_metrics;

/// Adds one series, given the values of its family's own labels. A value of `None` leaves the series out.
type AddSeries<'a> = &'a mut dyn FnMut(&[&str], Option<f64>);
/// Reads the series of one family from a `T`.
type ReadSeries<T> = fn(&T, AddSeries);

const APPLICATION_METRICS: &[(Family, ReadSeries<ApplicationExecutors>)] = &[
    (
        Family::new(
            "throttlescope_application_executors",
            &["phase", "resource_profile"],
            "Executors that are pending or running.",
        ),
        |application, add| {
            for (profile, counts) in &application.by_profile {
                add(&["pending", profile], Some(counts.pending as f64));
                add(&["running", profile], Some(counts.running as f64));
            }
        },
    ),
    (
        Family::new(
            "throttlescope_application_pending_executors",
            &["reason", "scheduler", "queue", "advice"],
            "Pending executors, by what they wait for.",
        ),
        |application, add| {
            for (group, count) in &application.pending {
                let labels = [group.reason.as_str(), &group.scheduler, &group.queue, waiting::remedy(group.reason)];
                add(&labels, Some(*count as f64));
            }
        },
    ),
    (
        Family::new(
            "throttlescope_application_oldest_pending_timestamp_seconds",
            &[],
            "Unix time at which the oldest pending executor was created.",
        ),
        |application, add| add(&[], application.oldest_pending_since),
    ),
    (
        Family::new(
            "throttlescope_application_pending_drivers",
            &["reason", "scheduler", "queue"],
            "Pending drivers, by what they wait for.",
        ),
        |application, add| {
            for (group, count) in &application.pending_drivers {
                add(&[group.reason.as_str(), &group.scheduler, &group.queue], Some(*count as f64));
            }
        },
    ),
    (
        Family::new(
            "throttlescope_application_driver_pending_since_timestamp_seconds",
            &[],
            "Unix time at which a driver that is still pending was created.",
        ),
        |application, add| add(&[], application.driver_pending_since),
    ),
    (
        Family::new(
            "throttlescope_application_without_executors_since_timestamp_seconds",
            &[],
            "Unix time since which a running driver has had no executor, pending or running.",
        ),
        |application, add| add(&[], application.without_executors_since),
    ),
    (
        Family::new(
            "throttlescope_application_executor_wait_seconds_total",
            &["stage"],
            "Time that executors waited for a node, and then to start, summed over executors.",
        ),
        |application, add| {
            add(&[WaitStage::Scheduling.as_str()], Some(application.scheduling_seconds));
            add(&[WaitStage::Starting.as_str()], Some(application.starting_seconds));
        },
    ),
    (
        Family::new("throttlescope_application_executors_started_total", &[], "Executors that began to run."),
        |application, add| add(&[], Some(application.started as f64)),
    ),
    (
        Family::new("throttlescope_run_alerts_muted", &[], "1 while a pod of the run asks for no alerts."),
        |application, add| add(&[], application.alerts_muted.then_some(1.0)),
    ),
];

const HEALTH_METRICS: &[(Family, ReadSeries<ClusterSnapshot>)] = &[
    (BUILD_INFO, |_, add| add(&[env!("CARGO_PKG_VERSION")], Some(1.0))),
    (ERRORS, |snapshot, add| {
        add(&["pod_watch"], Some(snapshot.pod_watch_errors as f64));
        add(&["event_watch"], Some(snapshot.event_watch_errors as f64));
    }),
    (LAST_SAMPLE, |snapshot, add| add(&[], Some(snapshot.timestamp_seconds))),
    (POD_WATCH_UP, |snapshot, add| add(&[], Some(snapshot.pod_watch_up.into()))),
];

/// The whole metrics page, in Prometheus's text format.
pub fn page(snapshot: &ClusterSnapshot, usage: Option<ProcessUsage>) -> Vec<u8> {
    let mut text = Vec::new();
    write(snapshot, &mut text);
    process_metrics::write(usage, &mut text);
    text
}

fn write(snapshot: &ClusterSnapshot, text: &mut Vec<u8>) {
    let shared_labels = |application: &ApplicationExecutors| {
        let names = [
            ("namespace", application.namespace.as_str()),
            ("application_id", &application.application_id),
            ("application_name", &application.application_name),
            ("application_run", &application.application_run),
            ("job_name", &application.job_name),
        ];
        let pod_labels = application.pod_labels.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        label_pairs(names.into_iter().chain(pod_labels))
    };
    let labels: Vec<_> = snapshot.applications.iter().map(shared_labels).collect();
    for (family, read_series) in APPLICATION_METRICS {
        let mut series = Series::new(*family);
        for (application, labels) in snapshot.applications.iter().zip(&labels) {
            read_series(application, &mut |own_labels, value| series.add(labels, own_labels, value));
        }
        series.write(text);
    }
    for (family, read_series) in HEALTH_METRICS {
        let mut series = Series::new(*family);
        read_series(snapshot, &mut |own_labels, value| series.add(&[], own_labels, value));
        series.write(text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::WaitReason;

    /// The cells of each row of the table under a heading of the manual, without backticks.
    fn documented(heading: &str) -> Vec<Vec<String>> {
        let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/cluster.md")).unwrap();
        let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
        let rows = section.lines().filter(|line| line.starts_with("| `"));
        rows.map(|row| row.split('|').skip(1).map(|cell| cell.trim().replace('`', "")).collect()).collect()
    }

    #[test]
    fn the_manual_lists_every_metric_with_its_labels() {
        let families =
            APPLICATION_METRICS.iter().map(|(family, _)| family).chain(HEALTH_METRICS.iter().map(|(family, _)| family));
        let mut declared: Vec<_> = families.map(|family| (family.name.to_owned(), family.labels.join(", "))).collect();
        let mut listed: Vec<_> =
            documented("Metrics").iter().map(|row| (format!("throttlescope_{}", row[0]), row[1].clone())).collect();
        declared.sort();
        listed.sort();
        assert_eq!(listed, declared);
    }

    #[test]
    fn the_manual_lists_every_reason() {
        let listed: Vec<_> = documented("Reasons").into_iter().map(|mut row| row.remove(0)).collect();
        assert_eq!(listed, WaitReason::ALL.iter().map(|reason| reason.as_str()).collect::<Vec<_>>());
    }
}
