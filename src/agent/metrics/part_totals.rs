//! The metrics of a part that change once a minute, at the same moment on every node. deploy/prometheus/README.md combines them.

use super::part::AddSeries;
use crate::model::{ClosedMinute, DelayKind, Role};
use crate::prometheus::family::Family;

type FillMinute = fn(&ClosedMinute, Role, AddSeries);

pub const FAMILIES: &[(Family, FillMinute)] = &[
    (
        Family::new("throttlescope_run_first_observed_time_seconds", &[], "Unix time from which the counters count."),
        |minute, _, add| add(&[], Some(minute.totals.first_observed_time_seconds)),
    ),
    (
        Family::new("throttlescope_run_last_observed_time_seconds", &[], "Unix time up to which the counters reach."),
        |minute, _, add| add(&[], Some(minute.totals.last_observed_time_seconds)),
    ),
    (
        Family::new("throttlescope_run_observed_seconds_total", &[], "Wall time in which it had a container here."),
        |minute, _, add| add(&[], Some(minute.totals.observed_seconds)),
    ),
    (
        Family::new("throttlescope_run_busy_seconds_total", &[], "Wall time in which a container here had work."),
        |minute, _, add| add(&[], Some(minute.totals.busy_seconds)),
    ),
    (
        Family::new(
            "throttlescope_run_delay_seconds_total",
            &["kind", "limit_factor"],
            "Wall time that the run would have lost if these were all its containers.",
        ),
        |minute, _, add| {
            for kind in DelayKind::ALL {
                let (name, limit_factor) = kind.labels();
                add(&[name, &limit_factor], minute.totals.wall_delays.get(kind));
            }
        },
    ),
    (
        Family::new(
            "throttlescope_run_slot_busy_seconds",
            &["slot"],
            "Wall time in which an executor here had work, in each 10 s of the last whole minute.",
        ),
        |minute, role, add| {
            // A driver is on one node, so it has no others to take turns with.
            for (slot, seconds) in minute.slot_busy_seconds.iter().enumerate().filter(|_| role == Role::Executor) {
                add(&[&slot.to_string()], Some(*seconds));
            }
        },
    ),
    (
        Family::new("throttlescope_run_busy_containers", &[], "Its containers at work in that minute, while any was."),
        |minute, _, add| add(&[], Some(minute.busy_containers)),
    ),
    (
        Family::new("throttlescope_run_cpu_usage_seconds_total", &[], "CPU time used, summed over containers."),
        |minute, _, add| add(&[], Some(minute.totals.usage_seconds)),
    ),
    (
        Family::new(
            "throttlescope_run_observed_container_seconds_total",
            &[],
            "Observed time, summed over containers.",
        ),
        |minute, _, add| add(&[], Some(minute.totals.container_observed_seconds)),
    ),
    (
        Family::new(
            "throttlescope_run_limit_delay_container_seconds_total",
            &[],
            "Limit delay, summed over containers.",
        ),
        |minute, _, add| add(&[], minute.totals.container_limit_delay_seconds),
    ),
    (
        Family::new(
            "throttlescope_run_contention_delay_container_seconds_total",
            &[],
            "Contention delay, summed over containers.",
        ),
        |minute, _, add| add(&[], minute.totals.container_contention_delay_seconds),
    ),
];
