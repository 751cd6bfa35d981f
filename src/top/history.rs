//! The share of time that each container lost between one snapshot and the next.

use std::collections::{HashMap, VecDeque};

use super::rows::lost_seconds;
use crate::model::Snapshot;

const LENGTH: usize = 30;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Default)]
pub struct History(HashMap<String, Track>);

struct Track {
    observed: f64,
    lost: f64,
    shares: VecDeque<f64>,
}

impl History {
    /// Forgets the containers that the snapshot no longer has.
    pub fn record(&mut self, snapshot: &Snapshot) {
        let mut before = std::mem::take(&mut self.0);
        for container in &snapshot.containers {
            let Some(lost) = lost_seconds(&container.estimates) else { continue };
            let observed = container.estimates.observed_seconds;
            let mut shares = VecDeque::new();
            if let Some(last) = before.remove(&container.observation) {
                shares = last.shares;
                if observed > last.observed {
                    shares.push_back((lost - last.lost) / (observed - last.observed));
                    shares.drain(..shares.len().saturating_sub(LENGTH));
                }
            }
            self.0.insert(container.observation.clone(), Track { observed, lost, shares });
        }
    }

    /// The newest `width` values, oldest first. All graphs have one scale: a full bar is all of the time lost.
    pub fn graph(&self, observation: &str, width: usize) -> String {
        let Some(Track { shares, .. }) = self.0.get(observation) else { return String::new() };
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
        let mut history = History::default();
        for (elapsed, lost) in [(0.0, 0.0), (2.0, 0.0), (2.0, 1.0), (0.0, 0.0), (2.0, 2.0)] {
            let estimates = &mut snapshot.containers[0].estimates;
            estimates.observed_seconds += elapsed;
            estimates.limit_delay_seconds = estimates.limit_delay_seconds.map(|delay| delay + lost);
            history.record(&snapshot);
        }
        assert_eq!(history.graph(&observation, 10), "▁▅█");
        assert_eq!(history.graph(&observation, 2), "▅█");

        history.record(&Snapshot::default());
        assert_eq!(history.graph(&observation, 10), "");
    }
}
