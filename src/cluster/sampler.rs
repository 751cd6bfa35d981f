//! The clock and the loop of the `cluster` command.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::applications::Applications;
use super::snapshot::ClusterSnapshot;
use super::wait_reason::Hint;
use crate::host;
use crate::kubernetes::{EventWatch, PodWatch};

const INTERVAL: Duration = Duration::from_secs(1);
const STALE_AFTER: Duration = Duration::from_secs(30);

pub struct ClusterSampler {
    latest: watch::Receiver<Latest>,
}

struct Latest {
    taken: Instant,
    has_pods: bool,
    snapshot: Arc<ClusterSnapshot>,
}

impl ClusterSampler {
    /// Needs a tokio runtime, and ends with it.
    pub fn spawn(client: kube::Client, namespace: Option<&str>, linger: Duration) -> Self {
        let pods = PodWatch::spawn_for_cluster(client.clone(), namespace);
        let events = EventWatch::spawn(client, namespace, Hint::from_event);
        let mut sample = sampling(pods, events, Applications::new(linger));
        let (publish, latest) = watch::channel(sample());
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(INTERVAL).await;
                publish.send_replace(sample());
            }
        });
        Self { latest }
    }

    /// Old numbers are an error, never served as fresh.
    pub fn latest(&self) -> Result<Arc<ClusterSnapshot>, String> {
        let Latest { taken, snapshot, .. } = &*self.latest.borrow();
        match taken.elapsed() {
            age if age > STALE_AFTER => Err(format!("the last sample is {} s old", age.as_secs())),
            _ => Ok(Arc::clone(snapshot)),
        }
    }

    pub fn has_synced(&self) -> bool {
        self.latest.borrow().has_pods
    }
}

fn sampling(watch: PodWatch, events: EventWatch<Hint>, mut applications: Applications) -> impl FnMut() -> Latest {
    let mut last_pods = watch.pods();
    move || {
        let (now, has_pods) = (host::unix_time(), watch.has_synced());
        let pods = watch.pods();
        // A pod that was pending when the API server went away may have started since, so time stands still.
        if watch.is_up() || !Arc::ptr_eq(&pods, &last_pods) {
            applications.update(&pods, &events.summaries(), watch.server_time().unwrap_or(now));
        }
        last_pods = pods;
        let snapshot = ClusterSnapshot {
            timestamp_seconds: now,
            pod_watch_up: watch.is_up(),
            pod_watch_errors: watch.error_count(),
            event_watch_errors: events.error_count(),
            applications: applications.accounts(),
        };
        Latest { taken: Instant::now(), has_pods, snapshot: Arc::new(snapshot) }
    }
}
