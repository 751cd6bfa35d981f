//! The usual figures of an exporter about itself.

use super::family::{Family, Series};
use crate::model::ProcessUsage;

type Read = fn(&ProcessUsage) -> Option<f64>;

pub const FAMILIES: &[(Family, Read)] = &[
    (Family::new("process_cpu_seconds_total", &[], "User and system CPU time of this process."), |own| {
        Some(own.cpu_seconds)
    }),
    (Family::new("process_resident_memory_bytes", &[], "Resident memory of this process."), |own| {
        Some(own.resident_bytes as f64)
    }),
    (Family::new("process_virtual_memory_bytes", &[], "Virtual memory of this process."), |own| {
        Some(own.virtual_bytes as f64)
    }),
    (Family::new("process_threads", &[], "Threads of this process."), |own| Some(own.threads as f64)),
    (Family::new("process_open_fds", &[], "Open file descriptors."), |own| Some(own.open_fds as f64)),
    (Family::new("process_max_fds", &[], "The limit on open file descriptors."), |own| Some(own.max_fds? as f64)),
    (Family::new("process_start_time_seconds", &[], "Unix time at which this process started."), |own| {
        Some(own.start_time_seconds)
    }),
];

pub fn write(usage: Option<ProcessUsage>, text: &mut Vec<u8>) {
    for (family, read) in FAMILIES {
        let mut series = Series::new(*family);
        series.add(&[], &[], usage.as_ref().and_then(read));
        series.write(text);
    }
}
