//! How long a container wanted how many cores, from which the cost of any limit follows.

use std::collections::BTreeMap;

use crate::model::TOLERATED_SLOWDOWN;

const SMALLEST_LIMIT_CORES: f64 = 0.1;
const BINS_PER_DOUBLING: f64 = 8.0;

/// A length of time and the CPU time used in it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct WorkSpan {
    pub seconds: f64,
    pub cpu_seconds: f64,
}

impl WorkSpan {
    /// How much longer the cpu_seconds takes under a limit.
    pub fn delay_at(self, limit_cores: f64) -> f64 {
        (self.cpu_seconds / limit_cores - self.seconds).max(0.0)
    }
}

/// Stretches of unbounded running, merged by their rate so that memory does not grow with time.
#[derive(Debug, Clone, Default)]
pub struct Demand {
    bins: BTreeMap<i16, WorkSpan>,
}

impl Demand {
    pub fn add(&mut self, span: WorkSpan) {
        if span.seconds > 0.0 {
            let cores = (span.cpu_seconds / span.seconds).clamp(SMALLEST_LIMIT_CORES / 2.0, 4096.0);
            let bin = self.bins.entry((cores.log2() * BINS_PER_DOUBLING).floor() as i16).or_default();
            bin.seconds += span.seconds;
            bin.cpu_seconds += span.cpu_seconds;
        }
    }

    /// The smallest limit with a tolerable slowdown, rounded up to 10 millicores as runtimes round it.
    pub fn recommended_limit(&self, cpus: f64) -> Option<f64> {
        let total: f64 = self.bins.values().map(|bin| bin.seconds).sum();
        let tolerated = total * (TOLERATED_SLOWDOWN - 1.0);
        // The delay at a limit is the largest `cpu_seconds / limit - seconds` of any set of the fastest bins.
        let mut fastest = WorkSpan::default();
        let needed = self.bins.values().rev().map(|bin| {
            fastest =
                WorkSpan { seconds: fastest.seconds + bin.seconds, cpu_seconds: fastest.cpu_seconds + bin.cpu_seconds };
            fastest.cpu_seconds / (fastest.seconds + tolerated)
        });
        let needed = needed.reduce(f64::max)?;
        Some(((needed * 100.0).ceil() / 100.0).max(SMALLEST_LIMIT_CORES).min(cpus))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn demand(spans: &[(f64, f64)]) -> Demand {
        let mut demand = Demand::default();
        spans.iter().for_each(|&(seconds, cpu_seconds)| demand.add(WorkSpan { seconds, cpu_seconds }));
        demand
    }

    #[test]
    fn steady_work_needs_a_little_less_than_its_rate() {
        assert_eq!(demand(&[(10.0, 40.0)]).recommended_limit(16.0), Some(3.81));
    }

    #[test]
    fn bursty_work_needs_more_than_its_mean() {
        // The mean is 0.8 cores; the burst may span from 1 s to 1.5 s.
        assert_eq!(demand(&[(1.0, 8.0), (9.0, 0.0)]).recommended_limit(16.0), Some(5.34));
    }

    #[test]
    fn nothing_is_recommended_before_anything_is_seen() {
        assert_eq!(demand(&[]).recommended_limit(16.0), None);
    }
}
