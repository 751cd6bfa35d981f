//! The metrics of the node and of the agent's health.

use crate::model::{ErrorReason, Snapshot};
use crate::prometheus::family::{Family, Series, label_pairs};
use crate::prometheus::health_metrics::{BUILD_INFO, ERRORS, LAST_SAMPLE, POD_WATCH_UP};

type FillNode = fn(&Snapshot, &mut dyn FnMut(&[&str], Option<f64>));

pub const FAMILIES: &[(Family, FillNode)] = &[
    (BUILD_INFO, |_, add| add(&[env!("CARGO_PKG_VERSION")], Some(1.0))),
    (Family::new("throttlescope_node_cpu_cores", &[], "Online CPUs of the node."), |snapshot, add| {
        add(&[], snapshot.node_cpu_cores)
    }),
    (
        Family::new("throttlescope_node_cpu_idle_seconds_total", &[], "Idle time of the node, summed over CPUs."),
        |snapshot, add| add(&[], snapshot.node_cpu_idle_seconds),
    ),
    (
        Family::new(
            "throttlescope_node_cpu_steal_seconds_total",
            &[],
            "Time that the node's hypervisor kept from it, summed over CPUs.",
        ),
        |snapshot, add| add(&[], snapshot.node_cpu_steal_seconds),
    ),
    (
        Family::new("throttlescope_containers", &[], "Drivers and executors that are running and being sampled."),
        |snapshot, add| {
            add(
                &[],
                Some(snapshot.containers.iter().filter(|container| container.end_time_seconds.is_none()).count() as f64),
            );
        },
    ),
    (ERRORS, |snapshot, add| {
        for reason in ErrorReason::ALL {
            add(&[reason.as_str()], Some(snapshot.errors.get(reason).copied().unwrap_or(0) as f64));
        }
    }),
    (LAST_SAMPLE, |snapshot, add| add(&[], Some(snapshot.timestamp_seconds).filter(|&time| time > 0.0))),
    (POD_WATCH_UP, |snapshot, add| add(&[], snapshot.pod_watch_up.map(f64::from))),
];

pub fn write(snapshot: &Snapshot, text: &mut Vec<u8>) {
    let labels = label_pairs([("node", snapshot.node.as_str())]);
    for (family, fill) in FAMILIES {
        let mut series = Series::new(*family);
        fill(snapshot, &mut |own, value| series.add(&labels, own, value));
        series.write(text);
    }
}
