//! Folds successive views of a cluster's pods into one account for each application.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use super::snapshot::{ApplicationExecutors, PendingGroup};
use super::wait_reason::{Explainer, Hint};
use crate::model::{ContainerState, Pod, Role, Scheduling};
use crate::spark::pod::RecognisedPod;

/// Kubernetes rounds times down and reports late. An unfinished wait is counted this far behind
/// the clock, so that the counter does not pass the figure that the pod finally gives.
const REPORTING_LAG_SECONDS: f64 = 2.0;

pub struct Applications {
    linger: Duration,
    first_update: Option<f64>,
    /// By namespace and id.
    known: BTreeMap<(String, String), Application>,
}

#[derive(Default)]
struct Application {
    account: ApplicationExecutors,
    /// What each executor pod, by UID, has added to the counters so far.
    counted: HashMap<String, Counted>,
    named_by_executor: bool,
    last_pod_at: f64,
    last_executor_at: Option<f64>,
}

#[derive(Default)]
struct Counted {
    scheduling_seconds: f64,
    starting_seconds: f64,
    started: bool,
}

impl Applications {
    pub fn new(linger: Duration) -> Self {
        Self { linger, first_update: None, known: BTreeMap::new() }
    }

    /// `pods` are all of Spark's pods as of `now`, in Unix time.
    pub fn update(&mut self, pods: &[Arc<Pod>], hints: &[Arc<Hint>], now: f64) {
        let watching_since = *self.first_update.get_or_insert(now);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for spark in pods.iter().filter(|pod| !pod.finished).filter_map(|pod| RecognisedPod::recognise(pod, false)) {
            groups.entry((spark.pod.namespace.as_str(), spark.application_id())).or_default().push(spark);
        }
        for (namespace, id) in groups.keys() {
            self.known.entry(((*namespace).to_owned(), (*id).to_owned())).or_insert_with_key(|(namespace, id)| {
                let (namespace, application_id) = (namespace.clone(), id.clone());
                let account = ApplicationExecutors { namespace, application_id, ..Default::default() };
                Application { account, ..Default::default() }
            });
        }
        let mut explainer = Explainer::new(hints);
        self.known.retain(|(namespace, id), application| {
            let members = groups.get(&(namespace.as_str(), id.as_str())).map_or(&[][..], Vec::as_slice);
            application.update(members, &mut explainer, watching_since, now);
            now - application.last_pod_at <= self.linger.as_secs_f64()
        });
    }

    pub fn accounts(&self) -> Vec<ApplicationExecutors> {
        self.known.values().map(|application| application.account.clone()).collect()
    }
}

impl Application {
    fn update<'a>(&mut self, members: &[RecognisedPod<'a>], explainer: &mut Explainer<'a>, watching_since: f64, now: f64) {
        let had_executors = !self.account.by_profile.is_empty();
        self.account.by_profile.clear();
        self.account.pending.clear();
        self.account.oldest_pending_since = None;
        let mut earlier = std::mem::take(&mut self.counted);
        let mut driver_since = None;
        for spark in members {
            self.last_pod_at = now;
            self.take_name(spark);
            if spark.role == Role::Executor {
                let (uid, mut counted) =
                    earlier.remove_entry(&spark.pod.uid).unwrap_or_else(|| (spark.pod.uid.clone(), Counted::default()));
                self.count_wait(spark, &mut counted, now);
                self.counted.insert(uid, counted);
                self.count_phase(spark, explainer);
            } else if spark.container.state == ContainerState::Running && !spark.pod.deleting {
                driver_since = spark.container.started_at.or(Some(watching_since));
            }
        }
        let has_executors = !self.account.by_profile.is_empty();
        // After an outage, the last ones may have ended at any time up to now.
        if has_executors || had_executors {
            self.last_executor_at = Some(now);
        }
        // Executors that ended before the first update left no trace, so nothing is claimed about that time.
        let none_since = self.last_executor_at.unwrap_or(watching_since);
        self.account.without_executors_since = driver_since.filter(|_| !has_executors).map(|at| at.max(none_since));
    }

    /// A driver is labelled before the program has named itself, so the executors' name is the better one.
    fn take_name(&mut self, spark: &RecognisedPod) {
        let is_executor = spark.role == Role::Executor;
        if self.account.application_name.is_empty() || (is_executor && !self.named_by_executor) {
            self.account.application_name = spark.application_name();
            self.named_by_executor = is_executor;
        }
    }

    fn count_phase<'a>(&mut self, spark: &RecognisedPod<'a>, explainer: &mut Explainer<'a>) {
        let RecognisedPod { pod, container, .. } = *spark;
        let account = &mut self.account;
        let profile = spark.resource_profile().to_owned();
        if container.state == ContainerState::Running {
            account.by_profile.entry(profile).or_default().running += 1;
        } else if container.state == ContainerState::Waiting && !pod.deleting {
            account.by_profile.entry(profile).or_default().pending += 1;
            let (scheduler, queue) = (pod.scheduler.clone(), spark.queue().to_owned());
            *account.pending.entry(PendingGroup { reason: explainer.reason(pod), scheduler, queue }).or_default() += 1;
            account.oldest_pending_since =
                account.oldest_pending_since.into_iter().chain(pod.created_at).reduce(f64::min);
        }
    }

    fn count_wait(&mut self, spark: &RecognisedPod, counted: &mut Counted, now: f64) {
        let RecognisedPod { pod, container, .. } = *spark;
        if counted.started {
            return;
        }
        let waiting = container.state == ContainerState::Waiting && !container.restarted;
        let so_far = (waiting && !pod.deleting).then(|| (now - REPORTING_LAG_SECONDS).floor());
        // After a restart, the time of the first start is lost.
        let started_at = container.started_at.filter(|_| !container.restarted);
        let (scheduling, starting) = match pod.scheduling {
            Scheduling::Bound { at } => (span(pod.created_at, at), span(at, started_at.or(so_far))),
            _ => (span(pod.created_at, so_far), 0.0),
        };
        self.account.scheduling_seconds += raise(&mut counted.scheduling_seconds, scheduling);
        self.account.starting_seconds += raise(&mut counted.starting_seconds, starting);
        counted.started = container.state == ContainerState::Running || container.restarted || started_at.is_some();
        self.account.started += u64::from(counted.started);
    }
}

fn span(from: Option<f64>, to: Option<f64>) -> f64 {
    from.zip(to).map_or(0.0, |(from, to)| to - from)
}

/// Returns the rise, which is never negative however the clocks involved disagree.
fn raise(counted: &mut f64, to: f64) -> f64 {
    let rise = (to - *counted).max(0.0);
    *counted += rise;
    rise
}

#[cfg(test)]
mod tests;
