//! How long to wait before asking a server again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

/// Delays that double. Each is shortened by up to half at random, so that all nodes do not come back at once.
pub struct Backoff {
    delays: ExponentialBackoff,
    longest: Duration,
}

impl Backoff {
    pub fn new(first: Duration, longest: Duration) -> Self {
        // The library's jitter adds up to the delay itself, so it is given the halves.
        let halves = ExponentialBuilder::new().with_min_delay(first / 2).with_max_delay(longest / 2);
        Self { delays: halves.with_jitter().without_max_times().build(), longest }
    }

    pub fn next_delay(&mut self) -> Duration {
        self.delays.next().unwrap_or(self.longest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_up_to_a_ceiling() {
        let mut backoff = Backoff::new(Duration::from_millis(500), Duration::from_secs(30));
        let ceilings = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0].into_iter().chain([30.0; 100]);
        for ceiling in ceilings {
            let delay = backoff.next_delay().as_secs_f64();
            assert!((ceiling / 2.0..=ceiling).contains(&delay), "{delay} against {ceiling}");
        }
    }
}
