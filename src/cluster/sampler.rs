//! The clock and the loop of the `cluster` command.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::applications::Applications;
use super::hint::Hint;
use super::snapshot::ClusterSnapshot;
use crate::host;
use crate::kubernetes::{EventWatch, PodWatch};
use crate::model::ChosenLabels;

const INTERVAL: Duration = Duration::from_secs(1);
const STALE_AFTER: Duration = Duration::from_secs(30);

/// Samples in the background, and holds the latest result.
pub struct ClusterSampler {
    latest: watch::Receiver<TimedSnapshot>,
}

struct TimedSnapshot {
    taken_at: Instant,
    has_listed_pods: bool,
    snapshot: Arc<ClusterSnapshot>,
}

impl ClusterSampler {
    /// Needs a tokio runtime for its watches.
    pub fn spawn(
        client: kube::Client,
        namespace: Option<&str>,
        chosen_labels: ChosenLabels,
        linger: Duration,
    ) -> io::Result<Self> {
        let mut cluster = WatchedCluster::spawn(client, namespace, chosen_labels, linger);
        let (publish, latest) = watch::channel(cluster.sample());
        // On a thread of its own, a sample that hangs leaves the server able to say so.
        std::thread::Builder::new().name("sampler".into()).spawn(move || {
            while !publish.is_closed() {
                std::thread::sleep(INTERVAL);
                publish.send_replace(cluster.sample());
            }
        })?;
        Ok(Self { latest })
    }

    /// Fails if sampling has stalled or died, so that old numbers are never served as fresh.
    pub fn latest(&self) -> Result<Arc<ClusterSnapshot>, String> {
        if self.latest.has_changed().is_err() {
            return Err("the sampling loop has died; see the log and restart this process".to_owned());
        }
        let latest = self.latest.borrow();
        let age = latest.taken_at.elapsed();
        if age > STALE_AFTER {
            return Err(format!("the last sample is {} s old", age.as_secs()));
        }
        Ok(Arc::clone(&latest.snapshot))
    }

    pub fn last_sample_unix_seconds(&self) -> f64 {
        self.latest.borrow().snapshot.timestamp_seconds
    }

    pub fn has_listed_pods(&self) -> bool {
        self.latest.borrow().has_listed_pods
    }
}

/// The two watches, and what has been counted from them so far.
struct WatchedCluster {
    pod_watch: PodWatch,
    event_watch: EventWatch<Hint>,
    applications: Applications,
}

impl WatchedCluster {
    fn spawn(client: kube::Client, namespace: Option<&str>, chosen_labels: ChosenLabels, linger: Duration) -> Self {
        let pod_watch = PodWatch::spawn_for_cluster(client.clone(), namespace, chosen_labels);
        let event_watch = EventWatch::spawn(client, namespace, Hint::from_event);
        Self { pod_watch, event_watch, applications: Applications::new(linger) }
    }

    fn sample(&mut self) -> TimedSnapshot {
        let now = host::unix_time();
        let has_listed_pods = self.pod_watch.has_synced();
        if let Some(known_until) = self.pod_watch.known_until() {
            let server_now = self.pod_watch.server_time().unwrap_or(now);
            self.applications.update(&self.pod_watch.pods(), &self.event_watch.summaries(), known_until, server_now);
        }
        let snapshot = ClusterSnapshot {
            timestamp_seconds: now,
            pod_watch_up: self.pod_watch.is_up(),
            pod_watch_errors: self.pod_watch.error_count(),
            event_watch_errors: self.event_watch.error_count(),
            applications: self.applications.accounts(),
        };
        TimedSnapshot { taken_at: Instant::now(), has_listed_pods, snapshot: Arc::new(snapshot) }
    }
}
