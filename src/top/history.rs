//! The share of time that each container lost between one snapshot and the next.

use std::collections::{HashMap, VecDeque};

use crate::advice::Losses;
use crate::model::Snapshot;

const MAX_BARS: usize = 30;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Default)]
pub struct LossHistory {
    by_observation: HashMap<String, LossTrack>,
}

/// A container's totals at the last snapshot, and the shares of time that it lost up to then, oldest first.
struct LossTrack {
    observed_seconds: f64,
    lost_seconds: f64,
    shares: VecDeque<f64>,
}

impl LossHistory {
    /// Forgets the containers that the snapshot no longer has.
    pub fn record(&mut self, snapshot: &Snapshot) {
        let mut previous_tracks = std::mem::take(&mut self.by_observation);
        for container in &snapshot.containers {
            let Some(lost_seconds) = Losses::of_container(container).cpu_delay_seconds() else { continue };
            let observed_seconds = container.estimates.observed_seconds;
            let mut shares = VecDeque::new();
            if let Some(last) = previous_tracks.remove(&container.observation) {
                shares = last.shares;
                if observed_seconds > last.observed_seconds {
                    shares.push_back((lost_seconds - last.lost_seconds) / (observed_seconds - last.observed_seconds));
                    shares.drain(..shares.len().saturating_sub(MAX_BARS));
                }
            }
            self.by_observation
                .insert(container.observation.clone(), LossTrack { observed_seconds, lost_seconds, shares });
        }
    }

    /// The newest `width` values, oldest first. All graphs have one scale: a full bar is all of the time lost.
    pub fn graph(&self, observation: &str, width: usize) -> String {
        let Some(LossTrack { shares, .. }) = self.by_observation.get(observation) else { return String::new() };
        let bar = |share: &f64| BARS[(share.clamp(0.0, 1.0) * (BARS.len() - 1) as f64).round() as usize];
        shares.iter().skip(shares.len().saturating_sub(width)).map(bar).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_new_sample_adds_one_bar_and_departed_containers_are_forgotten() {
        let mut snapshot = crate::top::render::tests::snapshot();
        let observation = snapshot.containers[0].observation.clone();
        let mut history = LossHistory::default();
        for (elapsed, lost_seconds) in [(0.0, 0.0), (2.0, 0.0), (2.0, 1.0), (0.0, 0.0), (2.0, 2.0)] {
            let estimates = &mut snapshot.containers[0].estimates;
            estimates.observed_seconds += elapsed;
            estimates.limit_delay_seconds = estimates.limit_delay_seconds.map(|delay| delay + lost_seconds);
            history.record(&snapshot);
        }
        assert_eq!(history.graph(&observation, 10), "▁▅█");
        assert_eq!(history.graph(&observation, 2), "▅█");

        history.record(&Snapshot::default());
        assert_eq!(history.graph(&observation, 10), "");
    }
}
