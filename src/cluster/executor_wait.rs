//! How long one executor has waited for a node, and then to start. Points in time are Unix seconds.

use crate::model::{ContainerState, Scheduling};
use crate::spark::pod::RecognisedPod;

/// Kubernetes rounds times down and reports late. An unfinished wait is counted this far behind
/// the clock, so that the counter does not pass the figure that the pod finally gives.
const REPORTING_LAG_SECONDS: f64 = 2.0;

/// No figure ever falls, however the clocks involved disagree, because counters are made of them.
#[derive(Clone, Copy, Default)]
pub struct ExecutorWait {
    pub scheduling_seconds: f64,
    pub starting_seconds: f64,
    /// Once this is true, the figures are final.
    pub has_started: bool,
}

impl ExecutorWait {
    /// This wait, brought up to date with the pod as it is at `now`.
    pub fn updated(self, executor: &RecognisedPod, now: f64) -> Self {
        if self.has_started {
            return self;
        }
        let RecognisedPod { pod, container, .. } = *executor;
        let is_waiting = container.state == ContainerState::Waiting && !container.restarted && !pod.deleting;
        let waited_until = is_waiting.then(|| (now - REPORTING_LAG_SECONDS).floor());
        // After a restart, the time of the first start is lost.
        let started_at = if container.restarted { None } else { container.started_at };
        let (scheduling_seconds, starting_seconds) = match pod.scheduling {
            Scheduling::Bound { at: bound_at } => {
                (seconds_between(pod.created_at, bound_at), seconds_between(bound_at, started_at.or(waited_until)))
            }
            _ => (seconds_between(pod.created_at, waited_until), 0.0),
        };
        Self {
            scheduling_seconds: self.scheduling_seconds.max(scheduling_seconds),
            starting_seconds: self.starting_seconds.max(starting_seconds),
            has_started: container.state == ContainerState::Running || container.restarted || started_at.is_some(),
        }
    }
}

/// Zero if either time is unknown.
fn seconds_between(from: Option<f64>, to: Option<f64>) -> f64 {
    from.zip(to).map_or(0.0, |(from, to)| to - from)
}
