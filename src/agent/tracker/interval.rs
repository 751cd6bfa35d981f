//! The difference between two readings of a container, in the estimator's terms.

use crate::estimate::{Interval, Throttling, WorkSpan};
use crate::model::{Bandwidth, CpuReading, Level, Pressure};

/// A counter fell or the cgroup was replaced, so the two readings cannot be compared.
#[derive(Debug)]
pub struct Reset;

pub fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

/// What a container's counters held at its birth. Ancestors are older, and what they held is unknown.
pub fn at_birth(first: &CpuReading) -> Option<CpuReading> {
    // A pod's cgroup that stands in for the container's has counted the sandbox's boot and the init containers.
    if first.levels.iter().any(|level| level.level == Level::Pod && Some(level.group) == first.group) {
        return None;
    }
    let zeroed = |level: &Bandwidth| Bandwidth {
        usage_ns: 0,
        nr_periods: 0,
        nr_throttled: 0,
        throttled_ns: 0,
        burst_ns: 0,
        ..*level
    };
    // A pod that has used much more than this container has a past of its own: an earlier instance, or sidecars.
    let born_with_it = |level: &&Bandwidth| level.level != Level::Ancestor && level.usage_ns / 2 <= first.usage_ns;
    Some(CpuReading {
        group: first.group,
        local_throttled_ns: first.local_throttled_ns.map(|_| 0),
        pressure: first.pressure.map(|pressure| Pressure { some_us: 0, full_us: pressure.full_us.map(|_| 0) }),
        levels: first.levels.iter().filter(born_with_it).map(zeroed).collect(),
        ..CpuReading::default()
    })
}

/// Each reading comes with its clock. The caller fills in what the node had available.
pub fn between(before: (f64, &CpuReading), after: (f64, &CpuReading), cpus: f64) -> Result<Interval, Reset> {
    let ((start, before), (end, after)) = (before, after);
    if before.group != after.group {
        return Err(Reset);
    }
    let usage_seconds = seconds(rise(before.usage_ns, after.usage_ns)?);
    // Pressure that is still zero belongs to a v2 group that the processes never joined.
    let full_us = |reading: &CpuReading| reading.pressure.and_then(|pressure| pressure.full_us);
    let tracked = after.pressure.is_some_and(|pressure| pressure.some_us > 0);
    let stalled_us = optional_rise(full_us(before), full_us(after).filter(|_| tracked))?;
    let mut marks = vec![(start, before.usage_ns)];
    marks.extend(after.slices.iter().filter(|(clock, _)| (start..end).contains(clock)));
    marks.push((end, after.usage_ns));
    let slice = |pair: &[(f64, u64)]| WorkSpan {
        seconds: pair[1].0 - pair[0].0,
        cpu_seconds: seconds(pair[1].1.saturating_sub(pair[0].1)).min((pair[1].0 - pair[0].0) * cpus),
    };
    Ok(Interval {
        seconds: end - start,
        usage_seconds,
        cpus,
        throttling: throttling(before, after, usage_seconds)?,
        stalled_seconds: stalled_us.map(|microseconds| microseconds as f64 / 1e6),
        available: None,
        slices: marks.windows(2).map(slice).collect(),
    })
}

/// `None` for a container that has no limit. Throttling is counted once, however many levels imposed it.
fn throttling(before: &CpuReading, after: &CpuReading, usage_seconds: f64) -> Result<Option<Throttling>, Reset> {
    let mut total: Option<Throttling> = None;
    for level in &after.levels {
        let Some(earlier) = before.levels.iter().find(|earlier| earlier.group == level.group) else { continue };
        // A limit that was lifted during the interval still explains the throttling before that.
        let Some(limit) = level.limit_cores().or(earlier.limit_cores()) else { continue };
        let period_seconds = level.period_us as f64 / 1e6;
        let length_seconds = rise(earlier.nr_throttled, level.nr_throttled)? as f64 * period_seconds;
        // A level's quota and throttled time are spread over all that it holds, sidecars included.
        let level_usage = seconds(rise(earlier.usage_ns, level.usage_ns)?);
        let share = if level_usage > usage_seconds { usage_seconds / level_usage } else { 1.0 };
        let throttled = seconds(rise(earlier.throttled_ns, level.throttled_ns)?) * share;
        let allowed = length_seconds * limit + seconds(rise(earlier.burst_ns, level.burst_ns)?);
        // The first throttled period_seconds may have begun, and used its quota, before the interval.
        let cpu_seconds = (allowed * share).min(usage_seconds + period_seconds * limit * share);
        let this = Throttling {
            period_seconds,
            length_seconds,
            cpu_seconds,
            min_throttled_cpu_seconds: throttled,
            max_throttled_cpu_seconds: throttled,
        };
        total = Some(total.map_or(this, |inner| Throttling {
            min_throttled_cpu_seconds: inner.min_throttled_cpu_seconds.max(throttled),
            max_throttled_cpu_seconds: inner.max_throttled_cpu_seconds + throttled,
            ..if length_seconds > inner.length_seconds { this } else { inner }
        }));
    }
    let local = optional_rise(before.local_throttled_ns, after.local_throttled_ns)?.map(seconds);
    Ok(total.map(|total| {
        local.map_or(total, |local| Throttling {
            min_throttled_cpu_seconds: local,
            max_throttled_cpu_seconds: local,
            ..total
        })
    }))
}

fn rise(before: u64, after: u64) -> Result<u64, Reset> {
    after.checked_sub(before).ok_or(Reset)
}

fn optional_rise(before: Option<u64>, after: Option<u64>) -> Result<Option<u64>, Reset> {
    before.zip(after).map(|(before, after)| rise(before, after)).transpose()
}
