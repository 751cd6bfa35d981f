//! The difference between two readings of a container, in the estimator's terms.

use crate::estimate::{Interval, ThreadSeconds, Throttling, Time, WorkSpan};
use crate::model::{Bandwidth, CpuReading, Level, Pressure, ThreadTime};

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

/// A container's reading, and the clock at which it was taken.
#[derive(Clone, Copy)]
pub struct ReadingAt<'a> {
    pub clock: f64,
    pub reading: &'a CpuReading,
}

/// The caller fills in what it knows of Spark and of the node.
pub fn between(start: ReadingAt, end: ReadingAt, cpus: f64) -> Result<Interval, Reset> {
    let (before, after) = (start.reading, end.reading);
    if before.group != after.group {
        return Err(Reset);
    }
    let usage_seconds = seconds(rise(before.usage_ns, after.usage_ns)?);
    // Pressure that is still zero belongs to a v2 group that the processes never joined.
    let pressure_after = after.pressure.filter(|pressure| pressure.some_us > 0);
    let pressure_rise_seconds = |total_us: fn(Pressure) -> Option<u64>| -> Result<Option<f64>, Reset> {
        let rise_us = optional_rise(before.pressure.and_then(total_us), pressure_after.and_then(total_us))?;
        Ok(rise_us.map(|microseconds| microseconds as f64 / 1e6))
    };
    let full_seconds = pressure_rise_seconds(|pressure| pressure.full_us)?;
    let some_seconds = pressure_rise_seconds(|pressure| Some(pressure.some_us))?;
    let thread = |time: &ThreadTime| ThreadSeconds {
        role: time.role,
        time: Time { ran: seconds(time.ran_ns), queued: seconds(time.queued_ns) },
    };
    Ok(Interval {
        seconds: end.clock - start.clock,
        usage_seconds,
        cpus,
        throttling: throttling(before, after, usage_seconds)?
            .map(|throttling| cut_to(throttling, end.clock - start.clock)),
        stalled_seconds: full_seconds,
        doubled_up_seconds: some_seconds.zip(full_seconds).map_or(0.0, |(some, full)| (some - full).max(0.0)),
        threads: after.thread_times.iter().map(thread).collect(),
        slices: slices(start, end),
        ..Interval::default()
    })
}

fn slices(start: ReadingAt, end: ReadingAt) -> Vec<WorkSpan> {
    let within = end.reading.slices.iter().filter(|(clock, _)| (start.clock..end.clock).contains(clock));
    let (mut earlier_clock, mut earlier_usage_ns) = (start.clock, start.reading.usage_ns);
    let mut slices = Vec::new();
    for &(clock, usage_ns) in within.chain([&(end.clock, end.reading.usage_ns)]) {
        if clock > earlier_clock {
            let cpu_seconds = seconds(usage_ns.saturating_sub(earlier_usage_ns));
            slices.push(WorkSpan { seconds: clock - earlier_clock, cpu_seconds });
            (earlier_clock, earlier_usage_ns) = (clock, usage_ns);
        }
    }
    slices
}

/// `None` for a container that has no limit. Throttling is counted once, however many levels imposed it.
fn throttling(before: &CpuReading, after: &CpuReading, usage_seconds: f64) -> Result<Option<Throttling>, Reset> {
    let mut total: Option<Throttling> = None;
    for level in &after.levels {
        let Some(earlier) = before.levels.iter().find(|earlier| earlier.group == level.group) else { continue };
        let Some(outer) = throttling_by_level(earlier, level, usage_seconds)? else { continue };
        total = Some(match total {
            None => outer,
            Some(inner) => Throttling {
                min_throttled_cpu_seconds: inner.min_throttled_cpu_seconds.max(outer.min_throttled_cpu_seconds),
                max_throttled_cpu_seconds: inner.max_throttled_cpu_seconds + outer.max_throttled_cpu_seconds,
                ..if outer.length_seconds > inner.length_seconds { outer } else { inner }
            },
        });
    }
    if let (Some(total), Some(exact_ns)) =
        (&mut total, optional_rise(before.local_throttled_ns, after.local_throttled_ns)?)
    {
        total.min_throttled_cpu_seconds = seconds(exact_ns);
        total.max_throttled_cpu_seconds = seconds(exact_ns);
    }
    Ok(total)
}

/// An idle container's counters are read seldom, so they can hold an ancestor's throttling from before the interval.
fn cut_to(throttling: Throttling, interval_seconds: f64) -> Throttling {
    let share = ((interval_seconds + throttling.period_seconds) / throttling.length_seconds).min(1.0);
    Throttling {
        length_seconds: throttling.length_seconds * share,
        min_throttled_cpu_seconds: throttling.min_throttled_cpu_seconds * share,
        max_throttled_cpu_seconds: throttling.max_throttled_cpu_seconds * share,
        ..throttling
    }
}

fn throttling_by_level(before: &Bandwidth, after: &Bandwidth, usage_seconds: f64) -> Result<Option<Throttling>, Reset> {
    // A limit that was lifted during the interval still explains the throttling before that.
    let Some(limit_cores) = after.limit_cores().or(before.limit_cores()) else { return Ok(None) };
    let period_seconds = after.period_us as f64 / 1e6;
    let length_seconds = rise(before.nr_throttled, after.nr_throttled)? as f64 * period_seconds;
    // A level's quota and throttled time are spread over all that it holds, sidecars included.
    let level_usage_seconds = seconds(rise(before.usage_ns, after.usage_ns)?);
    let share = if level_usage_seconds > usage_seconds { usage_seconds / level_usage_seconds } else { 1.0 };
    let throttled_cpu_seconds = seconds(rise(before.throttled_ns, after.throttled_ns)?) * share;
    let allowed_cpu_seconds = length_seconds * limit_cores + seconds(rise(before.burst_ns, after.burst_ns)?);
    Ok(Some(Throttling {
        period_seconds,
        length_seconds,
        // The first throttled period may have begun, and used its quota, before the interval.
        cpu_seconds: (allowed_cpu_seconds * share).min(usage_seconds + period_seconds * limit_cores * share),
        min_throttled_cpu_seconds: throttled_cpu_seconds,
        max_throttled_cpu_seconds: throttled_cpu_seconds,
    }))
}

fn rise(before: u64, after: u64) -> Result<u64, Reset> {
    after.checked_sub(before).ok_or(Reset)
}

fn optional_rise(before: Option<u64>, after: Option<u64>) -> Result<Option<u64>, Reset> {
    before.zip(after).map(|(before, after)| rise(before, after)).transpose()
}
