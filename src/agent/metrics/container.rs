//! The metrics of each driver and executor: each one's name, labels and help, and the field of the snapshot that it
//! shows. `agent/tracker` fills those fields, and the estimates among them are worked out in `estimate`.

use std::cell::RefCell;

use prometheus::proto::LabelPair;

use crate::model::{Container, Current, Evidence, LIMIT_FACTORS, Snapshot, Workload};
use crate::prometheus::family::{Family, Series, label_pairs};

type FillContainer = fn(&ContainerSeries);

pub const FAMILIES: &[(Family, FillContainer)] = &[
    (
        Family::new(
            "throttlescope_container_info",
            &["node", "container_id", "pod_uid", "qos_class", "resource_profile", "queue", "limit_source"],
            "Describes a Spark driver or executor; always 1.",
        ),
        |row| {
            let Workload { container_id, pod_uid, qos_class, resource_profile, queue, .. } = &*row.container.workload;
            let source = row.container.limit_source.as_str();
            row.labelled(&[row.node, container_id, pod_uid, qos_class, resource_profile, queue, source], Some(1.0));
        },
    ),
    (
        Family::new("throttlescope_container_start_time_seconds", &[], "Unix time at which the container started."),
        |row| row.value(row.container.start_time_seconds),
    ),
    (
        Family::new(
            "throttlescope_container_end_time_seconds",
            &[],
            "Unix time at which the container was found to have ended.",
        ),
        |row| row.value(row.container.end_time_seconds),
    ),
    (
        Family::new(
            "throttlescope_cpu_limit_cores",
            &[],
            "The smallest CPU limit on the way to the root cgroup; absent when unbounded.",
        ),
        |row| row.while_live(|now| now.limit_cores),
    ),
    (Family::new("throttlescope_cpu_request_cores", &[], "The CPU request, or the vcores that YARN granted."), |row| {
        row.while_live(|_| row.container.workload.request_cores)
    }),
    (Family::new("throttlescope_cpu_period_seconds", &[], "The period over which the limit is enforced."), |row| {
        row.while_live(|now| now.period_seconds)
    }),
    (
        Family::new(
            "throttlescope_cpu_burst_allowance_seconds",
            &[],
            "Unused quota that may be saved for later periods.",
        ),
        |row| row.while_live(|now| now.burst_allowance_seconds),
    ),
    (Family::new("throttlescope_cpu_shares", &[], "cpu.shares on cgroup v1."), |row| {
        row.while_live(|now| count(now.shares))
    }),
    (Family::new("throttlescope_cpu_weight", &[], "cpu.weight on cgroup v2."), |row| {
        row.while_live(|now| count(now.weight))
    }),
    (Family::new("throttlescope_executor_cores", &[], "The cores that Spark believes the executor has."), |row| {
        row.while_live(|_| row.container.workload.executor_cores)
    }),
    (Family::new("throttlescope_cpu_usage_seconds_total", &[], "CPU time used."), |row| {
        row.value(row.container.counters.usage_seconds)
    }),
    (
        Family::new("throttlescope_cpu_periods_total", &[], "Enforcement periods in which the container was active."),
        |row| row.value(count(row.container.counters.periods)),
    ),
    (
        Family::new(
            "throttlescope_cpu_throttled_periods_total",
            &[],
            "Enforcement periods in which the quota ran out.",
        ),
        |row| row.value(count(row.container.counters.throttled_periods)),
    ),
    (
        Family::new(
            "throttlescope_cpu_throttled_seconds_total",
            &[],
            "Throttled time, whichever cgroup imposed it, summed over CPUs.",
        ),
        |row| row.value(row.container.counters.throttled_seconds),
    ),
    (
        Family::new(
            "throttlescope_cgroup_throttled_seconds_total",
            &["level"],
            "Throttled time in each level's own cpu.stat. Levels overlap: never add them up.",
        ),
        |row| {
            for (level, seconds) in &row.container.counters.cgroup_throttled_seconds {
                row.labelled(&[level.as_str()], Some(*seconds));
            }
        },
    ),
    (
        Family::new(
            "throttlescope_cpu_pressure_seconds_total",
            &["kind"],
            "Time in which some or all of the container's threads waited for a CPU.",
        ),
        |row| {
            row.labelled(&["some"], row.container.counters.pressure_some_seconds);
            row.labelled(&["full"], row.container.counters.pressure_full_seconds);
        },
    ),
    (Family::new("throttlescope_observed_seconds_total", &[], "Wall time that the estimates cover."), |row| {
        row.value(Some(row.container.estimates.observed_seconds))
    }),
    (
        Family::new(
            "throttlescope_limit_delay_seconds_total",
            &[],
            "Estimated wall time that removing the role's limit would have saved, beside the same other runs.",
        ),
        |row| row.value(row.container.estimates.limit_delay_seconds),
    ),
    (
        Family::new(
            "throttlescope_limit_delay_is_upper_bound",
            &[],
            "1 if the limit delay is an upper bound, for lack of both threads and PSI; else 0.",
        ),
        |row| row.value(Some(f64::from(row.container.estimates.limit_delay_is_upper_bound))),
    ),
    (
        Family::new(
            "throttlescope_contention_delay_seconds_total",
            &[],
            "Estimated further wall time that a node with only its run on it would have saved.",
        ),
        |row| row.value(row.container.estimates.contention_delay_seconds),
    ),
    (
        Family::new(
            "throttlescope_slowdown_ratio",
            &[],
            "Estimated slowdown by the limit over the last minute; 1 is none.",
        ),
        |row| row.while_live(|now| now.slowdown_ratio),
    ),
    (
        Family::new(
            "throttlescope_whatif_delay_seconds_total",
            &["limit_factor"],
            "Estimated limit delay that would remain at this multiple of the limit.",
        ),
        |row| {
            for (factor, seconds) in
                LIMIT_FACTORS.iter().zip(row.container.estimates.whatif_delay_seconds.into_iter().flatten())
            {
                row.labelled(&[&factor.to_string()], Some(seconds));
            }
        },
    ),
    (
        Family::new(
            "throttlescope_capped_delay_seconds_total",
            &[],
            "Estimated wall time that a limit of its executor cores would have added to an unbounded executor.",
        ),
        |row| row.value(row.container.estimates.capped_delay_seconds),
    ),
    (
        Family::new(
            "throttlescope_recommended_limit_cores",
            &[],
            "The smallest limit that would keep the slowdown under 1.05 on a quiet node.",
        ),
        |row| row.value(row.container.estimates.recommended_limit_cores),
    ),
    (Family::new("throttlescope_thread_cpu_seconds_total", &["kind"], "CPU time by kind of thread."), |row| {
        for (kind, seconds) in &row.container.thread_cpu_seconds {
            row.labelled(&[kind.as_str()], Some(*seconds));
        }
    }),
    (Family::new("throttlescope_jvm_info", &["collector"], "The JVM's garbage collector; always 1."), |row| {
        if let Some(collector) = row.container.collector {
            row.labelled(&[collector.as_str()], Some(1.0));
        }
    }),
    (
        Family::new(
            "throttlescope_estimate_info",
            &["throttle_source", "pressure", "threads", "demand"],
            "What the kernel offers to the estimates, and how well demand is known; always 1.",
        ),
        |row| {
            if let Some(Evidence { throttle_source, pressure, threads, demand }) = row.container.evidence {
                let [pressure, threads] = [pressure, threads].map(|has_it| if has_it { "true" } else { "false" });
                let demand = demand.map_or("", |demand| demand.as_str());
                row.labelled(&[throttle_source.as_str(), pressure, threads, demand], Some(1.0));
            }
        },
    ),
];

/// Adds one container's series to one metric.
pub struct ContainerSeries<'a> {
    node: &'a str,
    container: &'a Container,
    labels: &'a [LabelPair],
    series: &'a RefCell<Series>,
}

impl ContainerSeries<'_> {
    fn labelled(&self, own: &[&str], value: Option<f64>) {
        self.series.borrow_mut().add(self.labels, own, value);
    }

    fn value(&self, value: Option<f64>) {
        self.labelled(&[], value);
    }

    fn while_live(&self, read: impl Fn(&Current) -> Option<f64>) {
        self.value(self.container.current.as_ref().and_then(read));
    }
}

fn count(value: Option<u64>) -> Option<f64> {
    value.map(|value| value as f64)
}

fn shared_labels(container: &Container) -> Vec<LabelPair> {
    let workload = &*container.workload;
    let own = [
        ("manager", workload.manager.as_str()),
        ("role", workload.role.as_str()),
        ("namespace", &workload.namespace),
        ("pod", &workload.pod),
        ("container", &workload.container),
        ("application_id", &workload.application_id),
        ("application_name", &workload.application_name),
        ("application_run", &workload.application_run),
        ("job_name", &workload.job_name),
        ("executor_id", &workload.executor_id),
        ("observation", &container.observation),
    ];
    label_pairs(own.into_iter().chain(workload.pod_labels.iter().map(|(name, value)| (&**name, &**value))))
}

pub fn write(snapshot: &Snapshot, text: &mut Vec<u8>) {
    let labels: Vec<_> = snapshot.containers.iter().map(shared_labels).collect();
    for (family, fill) in FAMILIES {
        let series = RefCell::new(Series::new(*family));
        for (container, labels) in snapshot.containers.iter().zip(&labels) {
            fill(&ContainerSeries { node: &snapshot.node, container, labels, series: &series });
        }
        series.into_inner().write(text);
    }
}
