//! The tracker as the sampling thread and the web server share it.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::tracker::Tracker;
use super::{metrics, overview};
use crate::host;
use crate::http::server::{Overview, Site};
use crate::model::{Sample, Snapshot};
use crate::prometheus::health_metrics;

const STALE_INTERVALS: u32 = 3;
const STALE_AT_LEAST: Duration = Duration::from_secs(5);
const DIED: &str = "the sampling loop has died; see the log and restart the agent";

pub struct LiveTracker {
    node: String,
    state: Mutex<LiveState>,
    /// Absent when the data is a recording or a finished experiment, which cannot go stale.
    stale_after: Option<Duration>,
}

struct LiveState {
    tracker: Tracker,
    /// Until the first sample, these two hold the start, so that a sampler that hangs at once is seen to fall behind.
    sampled_at: Instant,
    sampled_at_unix_seconds: f64,
    is_ready: bool,
    has_died: bool,
}

/// Held by the sampling loop, so that its end shows at once and not only when its last sample has gone stale.
pub struct SamplingGuard<'a> {
    live: &'a LiveTracker,
}

impl Drop for SamplingGuard<'_> {
    fn drop(&mut self) {
        if let Ok(mut state) = self.live.state.lock() {
            state.has_died = true;
        }
    }
}

impl LiveTracker {
    pub fn new(tracker: Tracker, sample_interval: Option<Duration>) -> Arc<Self> {
        Arc::new(Self {
            node: tracker.snapshot().node,
            state: Mutex::new(LiveState {
                tracker,
                sampled_at: Instant::now(),
                sampled_at_unix_seconds: host::unix_time(),
                is_ready: false,
                has_died: false,
            }),
            stale_after: sample_interval.map(|interval| (interval * STALE_INTERVALS).max(STALE_AT_LEAST)),
        })
    }

    pub fn fail_when_dropped(&self) -> SamplingGuard<'_> {
        SamplingGuard { live: self }
    }

    pub fn observe(&self, sample: Sample, taken_at: Instant, is_ready: bool) {
        if let Ok(mut state) = self.state.lock() {
            state.sampled_at_unix_seconds = sample.unix_time;
            state.tracker.observe(sample);
            state.sampled_at = taken_at;
            state.is_ready = is_ready;
        }
    }

    /// Feeds recorded samples at `speed` times their own pace, as if the recording began now.
    pub fn replay(&self, samples: impl Iterator<Item = Sample>, speed: f64) {
        let mut samples = samples.peekable();
        let Some(first) = samples.peek() else { return };
        let (began, first_clock, shift_seconds) = (Instant::now(), first.clock, host::unix_time() - first.unix_time);
        for mut sample in samples {
            let due = Duration::try_from_secs_f64((sample.clock - first_clock) / speed).unwrap_or_default();
            std::thread::sleep(due.saturating_sub(began.elapsed()));
            sample.unix_time += shift_seconds;
            for workload in &mut sample.workloads {
                let workload = Arc::make_mut(workload);
                workload.started_at = workload.started_at.map(|started_at| started_at + shift_seconds);
            }
            self.observe(sample, Instant::now(), true);
        }
    }

    pub fn fresh_snapshot(&self) -> Result<Snapshot, String> {
        self.if_fresh(|state| state.tracker.snapshot())
    }

    fn stalled_page(&self) -> Vec<u8> {
        // A panic may have left the tracker half updated, but not this one number.
        let sampled_at = self.state.lock().unwrap_or_else(PoisonError::into_inner).sampled_at_unix_seconds;
        health_metrics::stalled_page(&[("node", &self.node)], sampled_at, host::own_usage())
    }

    fn if_fresh<T>(&self, read: impl FnOnce(&mut LiveState) -> T) -> Result<T, String> {
        let mut state = self.state.lock().ok().filter(|state| !state.has_died).ok_or(DIED)?;
        let age = state.sampled_at.elapsed();
        if self.stale_after.is_some_and(|stale_after| age > stale_after) {
            return Err(format!("no sample for {} s: the sampling loop hangs; restart the agent", age.as_secs()));
        }
        Ok(read(&mut state))
    }
}

impl Site for LiveTracker {
    fn title(&self) -> &str {
        "throttlescope agent"
    }

    fn metrics(&self) -> Vec<u8> {
        let scrape = |state: &mut LiveState| state.tracker.scrape(state.sampled_at.elapsed().as_secs_f64());
        let Ok(snapshot) = self.if_fresh(scrape) else { return self.stalled_page() };
        metrics::page(&snapshot, host::own_usage())
    }

    fn snapshot(&self) -> Option<Result<Vec<u8>, String>> {
        Some(
            self.fresh_snapshot().and_then(|snapshot| serde_json::to_vec(&snapshot).map_err(|error| error.to_string())),
        )
    }

    fn overview(&self) -> Overview {
        overview::build(&self.node, self.fresh_snapshot().ok().as_ref())
    }

    fn health(&self) -> Result<(), String> {
        self.if_fresh(|_| ())
    }

    fn readiness(&self) -> Result<(), String> {
        let waiting = || "waiting for the first sample and the first list of pods; the log says why".to_owned();
        self.if_fresh(|state| state.is_ready)?.then_some(()).ok_or_else(waiting)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sampling_loop_that_ends_fails_health() {
        let live = LiveTracker::new(Tracker::new("node", "0", 1.0), Some(Duration::from_secs(3600)));
        drop(live.fail_when_dropped());
        assert_eq!(live.health(), Err(DIED.to_owned()));
    }

    #[test]
    fn a_panic_while_sampling_fails_health_and_leaves_the_time_of_the_last_sample() {
        let live = LiveTracker::new(Tracker::new("node", "0", 1.0), Some(Duration::from_secs(3600)));
        assert_eq!(live.health(), Ok(()));
        let sampling = Arc::clone(&live);
        let died = std::thread::spawn(move || sampling.if_fresh(|_| panic!("a bug in the tracker"))).join();
        assert!(died.is_err());
        assert_eq!(live.health(), Err(DIED.to_owned()));
        let page = String::from_utf8(live.metrics()).unwrap();
        assert!(page.contains("last_sample_timestamp_seconds{node=\"node\"} "), "{page}");
        assert!(!page.contains("throttlescope_containers"), "{page}");
    }
}
