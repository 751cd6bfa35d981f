//! How long a container wanted how many cores, from which the cost of any limit follows.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use crate::math::ratio;
use crate::model::{DemandEvidence, TOLERATED_SLOWDOWN};

const SMALLEST_LIMIT_CORES: f64 = 0.1;
const LARGEST_LIMIT_CORES: f64 = 4096.0;
/// A real freeze lasts to the end of its period, which costs uneven work more than the spans show.
const HEADROOM: f64 = 1.05;
const BINS_PER_DOUBLING: f64 = 8.0;
/// Evidence of a kind describes the whole once it is all there is for this share of the CPU time.
const TELLING_SHARE: f64 = 0.1;

/// A length of time and the CPU time used in it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct WorkSpan {
    pub seconds: f64,
    pub cpu_seconds: f64,
}

impl WorkSpan {
    pub fn cores(self) -> f64 {
        self.cpu_seconds / self.seconds
    }

    /// How many seconds longer the work takes under a limit.
    pub fn delay_at(self, limit_cores: f64) -> f64 {
        (self.cpu_seconds / limit_cores - self.seconds).max(0.0)
    }
}

impl AddAssign for WorkSpan {
    fn add_assign(&mut self, other: Self) {
        self.seconds += other.seconds;
        self.cpu_seconds += other.cpu_seconds;
    }
}

/// Spans of undisturbed running, merged by their rate so that memory does not grow with time.
#[derive(Debug, Clone, Default)]
pub struct Demand {
    bins: BTreeMap<i16, WorkSpan>,
    cpu_seconds_by_evidence: BTreeMap<DemandEvidence, f64>,
}

impl Demand {
    pub fn add(&mut self, span: WorkSpan, evidence: DemandEvidence) {
        if span.seconds > 0.0 {
            let cores = span.cores().clamp(SMALLEST_LIMIT_CORES / 2.0, LARGEST_LIMIT_CORES);
            *self.bins.entry((cores.log2() * BINS_PER_DOUBLING).floor() as i16).or_default() += span;
            *self.cpu_seconds_by_evidence.entry(evidence).or_default() += span.cpu_seconds;
        }
    }

    /// The weakest evidence on which a telling share of the work rests.
    pub fn evidence(&self) -> Option<DemandEvidence> {
        let all_cpu_seconds: f64 = self.cpu_seconds_by_evidence.values().sum();
        let mut weakest_first = self.cpu_seconds_by_evidence.iter().rev();
        weakest_first.find(|(_, cpu_seconds)| **cpu_seconds >= TELLING_SHARE * all_cpu_seconds).map(|(kind, _)| *kind)
    }

    /// The limit to recommend, rounded to 10 millicores as runtimes round it. Too low a limit costs time and too
    /// high a one only quota, so this has headroom, and where demand is hidden it is never less than Spark's cores.
    pub fn recommended_limit(&self, cpus: f64, spark_cores: Option<f64>) -> Option<f64> {
        let cores = ((self.smallest_limit(cpus)? * HEADROOM * 100.0).floor() / 100.0).min(cpus);
        let least_cores = spark_cores.filter(|_| self.evidence() == Some(DemandEvidence::Hidden));
        Some(cores.max(least_cores.unwrap_or(0.0)))
    }

    /// What it would use on average if nothing held it back.
    pub fn mean_cores(&self) -> Option<f64> {
        let mut all = WorkSpan::default();
        self.bins.values().for_each(|&bin| all += bin);
        ratio(all.cpu_seconds, all.seconds)
    }

    /// The smallest limit that would have a tolerable slowdown if the kernel spread its freezes evenly.
    pub(super) fn smallest_limit(&self, cpus: f64) -> Option<f64> {
        let total_seconds: f64 = self.bins.values().map(|bin| bin.seconds).sum();
        let tolerated_seconds = total_seconds * (TOLERATED_SLOWDOWN - 1.0);
        // A limit stretches only the bins that are faster than it. So it must let every set of the fastest bins finish
        // within their own time and the tolerated delay.
        let mut fastest = WorkSpan::default();
        let needed = self.bins.values().rev().map(|&bin| {
            fastest += bin;
            fastest.cpu_seconds / (fastest.seconds + tolerated_seconds)
        });
        let needed_cores = needed.reduce(f64::max)?;
        Some(((needed_cores * 100.0).ceil() / 100.0).max(SMALLEST_LIMIT_CORES).min(cpus))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn demand(spans: &[(f64, f64)]) -> Demand {
        let mut demand = Demand::default();
        spans.iter().for_each(|&(seconds, cpu_seconds)| {
            demand.add(WorkSpan { seconds, cpu_seconds }, DemandEvidence::Measured)
        });
        demand
    }

    #[test]
    fn steady_work_needs_a_little_less_than_its_rate() {
        assert_eq!(demand(&[(10.0, 40.0)]).smallest_limit(16.0), Some(3.81));
    }

    #[test]
    fn bursty_work_needs_more_than_its_mean() {
        // The mean is 0.8 cores; the burst may grow from 1 s to 1.5 s.
        assert_eq!(demand(&[(1.0, 8.0), (9.0, 0.0)]).smallest_limit(16.0), Some(5.34));
    }

    #[test]
    fn nothing_is_recommended_before_anything_is_seen() {
        assert_eq!(demand(&[]).smallest_limit(16.0), None);
    }
}
