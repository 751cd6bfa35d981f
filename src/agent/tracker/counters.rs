//! Which of a reading's raw figures are the container's own.

use super::interval::seconds;
use crate::estimate::Cap;
use crate::model::{
    Bandwidth, Counters, CpuReading, Current, DemandEvidence, Evidence, GroupId, Level, LimitSource, Manager,
    ThrottleSource, Weight, Workload,
};

/// The container's and the pod's cgroups that have enforced its limit; an ancestor's counters belong to others too.
/// A cgroup stays in the list once it is there. Otherwise the largest of their counters could fall when a resize
/// reaches one of them before the other.
#[derive(Default)]
pub struct OwnLevels {
    groups: Vec<GroupId>,
}

impl OwnLevels {
    pub fn update(&mut self, reading: &CpuReading) {
        let limit = reading.binding_level().and_then(Bandwidth::limit_cores);
        let is_own = |level: &&Bandwidth| {
            level.level != Level::Ancestor && (level.limit_cores() == limit || self.groups.contains(&level.group))
        };
        self.groups = reading.levels.iter().filter(is_own).map(|level| level.group).collect();
    }

    fn largest(&self, reading: &CpuReading, counter: fn(&Bandwidth) -> u64) -> Option<u64> {
        reading.levels.iter().filter(|level| self.groups.contains(&level.group)).map(counter).max()
    }

    /// Where reconciled throttled time starts.
    pub fn largest_throttled_seconds(&self, reading: &CpuReading) -> f64 {
        seconds(self.largest(reading, |level| level.throttled_ns).unwrap_or(0))
    }

    pub fn counters(&self, reading: &CpuReading, reconciled_throttled: f64) -> Counters {
        let mut counters = Counters { usage_seconds: Some(seconds(reading.usage_ns)), ..Counters::default() };
        if reading.group.is_none() {
            return counters;
        }
        counters.periods = self.largest(reading, |level| level.nr_periods);
        counters.throttled_periods = self.largest(reading, |level| level.nr_throttled);
        let reconciled = (!reading.levels.is_empty()).then_some(reconciled_throttled);
        counters.throttled_seconds = reading.local_throttled_ns.map(seconds).or(reconciled);
        for level in &reading.levels {
            let largest = counters.cgroup_throttled_seconds.entry(level.level).or_default();
            *largest = largest.max(seconds(level.throttled_ns));
        }
        counters.pressure_some_seconds = reading.pressure.map(|pressure| pressure.some_us as f64 / 1e6);
        counters.pressure_full_seconds = reading.pressure.and_then(|pressure| Some(pressure.full_us? as f64 / 1e6));
        counters
    }
}

/// An ancestor's larger limit, such as YARN's cap on the node, which would still hold without the container's.
pub fn cap_above_the_limit(reading: &CpuReading) -> Option<Cap> {
    let limit = reading.binding_level()?.limit_cores()?;
    let ancestors = reading.levels.iter().filter(|level| level.level == Level::Ancestor);
    let caps = ancestors.filter_map(|level| Some(Cap { group: level.group, cores: level.limit_cores()? }));
    caps.filter(|cap| cap.cores > limit).min_by(|a, b| a.cores.total_cmp(&b.cores))
}

/// The figures that need no history.
pub fn settings(reading: &CpuReading) -> Current {
    let binding = reading.binding_level();
    let level = binding.or(reading.levels.first().filter(|level| level.level != Level::Ancestor));
    let (shares, weight) = match reading.weight {
        Some(Weight::Shares(shares)) => (Some(shares), None),
        Some(Weight::Weight(weight)) => (None, Some(weight)),
        None => (None, None),
    };
    Current {
        limit_cores: binding.and_then(Bandwidth::limit_cores),
        period_seconds: level.map(|level| level.period_us as f64 / 1e6),
        burst_allowance_seconds: level.and_then(|level| Some(level.burst_us? as f64 / 1e6)),
        shares,
        weight,
        ..Current::default()
    }
}

pub fn evidence(reading: &CpuReading, threads: bool, demand: Option<DemandEvidence>) -> Evidence {
    Evidence {
        threads,
        demand,
        throttle_source: reading.local_throttled_ns.map_or(ThrottleSource::Levels, |_| ThrottleSource::Local),
        pressure: reading.pressure.is_some_and(|pressure| pressure.full_us.is_some()),
    }
}

/// The kernel says which cgroup limits the container, and the manager says who asked for that limit.
pub fn limit_source(reading: &CpuReading, workload: &Workload) -> LimitSource {
    let Some(binding) = reading.binding_level() else {
        return if reading.limits_unknown { workload.declared_limit } else { LimitSource::None };
    };
    // Under a sandboxed runtime the pod's cgroup stands for the container's.
    let is_own = Some(binding.group) == reading.group;
    match (binding.level, workload.declared_limit) {
        (Level::Ancestor, _) => LimitSource::Ancestor,
        (Level::Pod, LimitSource::None) => LimitSource::Pod,
        (Level::Pod, _) if !is_own => LimitSource::Pod,
        _ if workload.manager == Manager::Yarn => LimitSource::Yarn,
        (_, LimitSource::None) => LimitSource::Spec,
        (_, declared) => declared,
    }
}
