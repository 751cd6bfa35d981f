//! From the delays of executors that work side by side to the wall time that their run loses.

use crate::math::ratio;
use crate::model::{DelayKind, DelaySeconds};

/// Even an idle container is this busy, so that a run whose containers are all idle still has a mean.
const LEAST_BUSY_SHARE: f64 = 0.001;

/// What one container did in some stretch of time.
#[derive(Debug, Clone, Copy)]
pub struct ContainerStep {
    /// More than zero.
    pub seconds: f64,
    pub usage_seconds: f64,
    pub delays: DelaySeconds,
}

impl ContainerStep {
    fn cores(&self) -> f64 {
        self.usage_seconds / self.seconds
    }

    /// The limit delay, if there were neither threads nor PSI to tell a contention delay from.
    pub fn delay_by_counters_alone_seconds(&self) -> f64 {
        self.delays.limit.filter(|_| self.delays.contention.is_none()).unwrap_or(0.0)
    }

    fn share_lost(&self, kind: DelayKind) -> f64 {
        self.delays.get(kind).unwrap_or(0.0) / self.seconds
    }

    /// The share of the time in which it had work, whether or not it got a CPU for it.
    pub fn busy_share(&self) -> f64 {
        let held_back = self.share_lost(DelayKind::Limit) + self.share_lost(DelayKind::Contention);
        (self.cores() + held_back).clamp(LEAST_BUSY_SHARE, 1.0)
    }
}

/// The share of each second that a run loses while these containers work side by side.
///
/// It waits for the busiest one. So it loses that one's CPU usage times the delay that they all had for each second
/// of CPU time, and never more than the most delayed one lost.
pub fn share_lost(containers: &[ContainerStep], kind: DelayKind) -> Option<f64> {
    containers.iter().find_map(|container| container.delays.get(kind))?;
    let estimated = || containers.iter().filter(|container| container.delays.get_or_none_lost(kind).is_some());
    let (summed_share, worst_share) = sum_and_max(estimated().map(|container| container.share_lost(kind)));
    let (summed_cores, busiest_cores) = sum_and_max(estimated().map(ContainerStep::cores));
    Some(ratio(summed_share * busiest_cores, summed_cores).map_or(worst_share, |share| share.min(worst_share)))
}

/// The busiest container's share of the time with work, and all their shares summed.
pub fn busy_shares(containers: &[ContainerStep]) -> (f64, f64) {
    let (summed_share, largest_share) = sum_and_max(containers.iter().map(ContainerStep::busy_share));
    (largest_share, summed_share)
}

fn sum_and_max(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((0.0, 0.0), |(sum, max), value| (sum + value, value.max(max)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(cores: f64, share_lost: Option<f64>) -> ContainerStep {
        let delays = DelaySeconds { limit: share_lost.map(|share| 2.0 * share), ..DelaySeconds::default() };
        ContainerStep { seconds: 2.0, usage_seconds: 2.0 * cores, delays }
    }

    fn lost(containers: &[ContainerStep]) -> Option<f64> {
        share_lost(containers, DelayKind::Limit)
    }

    #[test]
    fn equally_busy_executors_lose_their_mean_and_a_straggler_its_own() {
        assert_eq!(lost(&[step(1.0, Some(0.5)), step(1.0, Some(0.0))]), Some(0.25));
        assert_eq!(lost(&[step(1.0, Some(0.5)), step(0.0, Some(0.0))]), Some(0.5));
        assert_eq!(lost(&[step(0.0, Some(0.5))]), Some(0.5));
    }

    #[test]
    fn what_is_unknown_is_not_taken_for_no_delay() {
        assert_eq!(lost(&[step(1.0, Some(0.5)), step(1.0, None)]), Some(0.5));
        assert_eq!(lost(&[step(1.0, None)]), None);
    }

    #[test]
    fn a_container_is_busy_whether_it_ran_or_was_frozen() {
        assert_eq!(busy_shares(&[step(0.25, Some(0.75))]), (1.0, 1.0));
        assert_eq!(busy_shares(&[step(4.0, Some(0.0)); 8]), (1.0, 8.0));
        assert_eq!(busy_shares(&[step(0.0, Some(0.0))]).0, LEAST_BUSY_SHARE);
    }
}
