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
    /// The wait that was under way when the pod was last seen.
    unfinished: Option<Unfinished>,
}

#[derive(Clone, Copy)]
enum Unfinished {
    Scheduling { since: Option<f64> },
    Starting { since: Option<f64> },
}

impl ExecutorWait {
    /// This wait, brought up to date with the pod as it is at `now`.
    pub fn updated(self, executor: &RecognisedPod, now: f64) -> Self {
        if self.has_started {
            return self;
        }
        let RecognisedPod { pod, container, .. } = *executor;
        let is_waiting = container.state == ContainerState::Waiting && !container.restarted;
        if is_waiting && pod.deleting {
            return Self { unfinished: None, ..self.continued(now) };
        }
        // After a restart, the time of the first start is lost.
        let started_at = if container.restarted { None } else { container.started_at };
        let (bound_at, stage) = match pod.scheduling {
            Scheduling::Bound { at } => (at, Unfinished::Starting { since: at }),
            _ => (None, Unfinished::Scheduling { since: pod.created_at }),
        };
        let as_reported = Self {
            scheduling_seconds: self.scheduling_seconds.max(seconds_between(pod.created_at, bound_at)),
            starting_seconds: self.starting_seconds.max(seconds_between(bound_at, started_at)),
            has_started: container.state == ContainerState::Running || container.restarted || started_at.is_some(),
            unfinished: is_waiting.then_some(stage),
        };
        as_reported.continued(now)
    }

    /// This wait, if the pod has gone on until `now` as it was last seen.
    pub fn continued(mut self, now: f64) -> Self {
        let (seconds, since) = match self.unfinished {
            Some(Unfinished::Scheduling { since }) => (&mut self.scheduling_seconds, since),
            Some(Unfinished::Starting { since }) => (&mut self.starting_seconds, since),
            None => return self,
        };
        *seconds = seconds.max(seconds_between(since, Some((now - REPORTING_LAG_SECONDS).floor())));
        self
    }
}

/// Zero if either time is unknown.
fn seconds_between(from: Option<f64>, to: Option<f64>) -> f64 {
    from.zip(to).map_or(0.0, |(from, to)| to - from)
}
