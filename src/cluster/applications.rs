//! Keeps totals for each application across successive views of a cluster's pods. Points in time are Unix seconds.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use super::executor_wait::ExecutorWait;
use super::snapshot::{ApplicationExecutors, PendingGroup};
use super::wait_reason::{Hint, WaitExplainer};
use crate::model::{ContainerState, Pod, Role};
use crate::spark::pod::RecognisedPod;

/// Every application that has a pod, or had one no longer than `linger` ago.
pub struct Applications {
    linger: Duration,
    watching_since: Option<f64>,
    /// By namespace and id.
    tracked: BTreeMap<(String, String), TrackedApplication>,
}

#[derive(Default)]
struct TrackedApplication {
    executors: ApplicationExecutors,
    /// What each executor pod, by UID, has added to the counters so far.
    waits: HashMap<String, ExecutorWait>,
    named_by_executor: bool,
    last_pod_at: f64,
    last_executor_at: Option<f64>,
}

impl Applications {
    pub fn new(linger: Duration) -> Self {
        Self { linger, watching_since: None, tracked: BTreeMap::new() }
    }

    /// `pods` are all of Spark's pods as of `now`.
    pub fn update(&mut self, pods: &[Arc<Pod>], hints: &[Arc<Hint>], now: f64) {
        let watching_since = *self.watching_since.get_or_insert(now);
        let pods_by_application = group_by_application(pods);
        for &(namespace, id) in pods_by_application.keys() {
            let key = (namespace.to_owned(), id.to_owned());
            self.tracked.entry(key).or_insert_with(|| TrackedApplication::new(namespace, id));
        }
        let mut explainer = WaitExplainer::new(hints);
        for ((namespace, id), application) in &mut self.tracked {
            let its_pods = pods_by_application.get(&(namespace.as_str(), id.as_str()));
            application.update(its_pods.map_or(&[], Vec::as_slice), &mut explainer, watching_since, now);
        }
        self.tracked.retain(|_, application| now - application.last_pod_at <= self.linger.as_secs_f64());
    }

    /// The figures of each application, as of the last update.
    pub fn accounts(&self) -> Vec<ApplicationExecutors> {
        self.tracked.values().map(|application| application.executors.clone()).collect()
    }
}

/// The unfinished drivers and executors, by namespace and application id.
fn group_by_application(pods: &[Arc<Pod>]) -> BTreeMap<(&str, &str), Vec<RecognisedPod<'_>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let unfinished = pods.iter().filter(|pod| !pod.finished);
    for spark in unfinished.filter_map(|pod| RecognisedPod::recognise(pod, false)) {
        groups.entry((spark.pod.namespace.as_str(), spark.application_id())).or_default().push(spark);
    }
    groups
}

impl TrackedApplication {
    fn new(namespace: &str, id: &str) -> Self {
        let executors = ApplicationExecutors {
            namespace: namespace.to_owned(),
            application_id: id.to_owned(),
            ..Default::default()
        };
        Self { executors, ..Default::default() }
    }

    fn update<'a>(
        &mut self,
        pods: &[RecognisedPod<'a>],
        explainer: &mut WaitExplainer<'a>,
        watching_since: f64,
        now: f64,
    ) {
        let had_executors = self.has_executors();
        self.executors.by_profile.clear();
        self.executors.pending.clear();
        self.executors.oldest_pending_since = None;
        // Only the pods that are still there are put back, so the others are forgotten.
        let mut previous_waits = std::mem::take(&mut self.waits);
        let mut driver_running_since = None;
        for spark in pods {
            self.last_pod_at = now;
            self.take_name(spark);
            if spark.role == Role::Executor {
                let previous_wait = previous_waits.remove(&spark.pod.uid).unwrap_or_default();
                self.count_wait(spark, previous_wait, now);
                self.count_phase(spark, explainer);
            } else if spark.container.state == ContainerState::Running && !spark.pod.deleting {
                driver_running_since = Some(spark.container.started_at.unwrap_or(watching_since));
            }
        }
        // Executors that have just gone count as seen now: after an API outage they may have ended at any time.
        if self.has_executors() || had_executors {
            self.last_executor_at = Some(now);
        }
        // Executors that ended before the first update left no trace, so nothing is claimed about that time.
        let no_executor_since = self.last_executor_at.unwrap_or(watching_since);
        self.executors.without_executors_since = match driver_running_since {
            Some(driver_since) if !self.has_executors() => Some(driver_since.max(no_executor_since)),
            _ => None,
        };
    }

    /// Whether any executor is pending or running.
    fn has_executors(&self) -> bool {
        !self.executors.by_profile.is_empty()
    }

    /// A driver is labelled before the program has named itself, so the executors' name is the better one.
    fn take_name(&mut self, spark: &RecognisedPod) {
        let is_executor = spark.role == Role::Executor;
        if self.executors.application_name.is_empty() || (is_executor && !self.named_by_executor) {
            self.executors.application_name = spark.application_name();
            self.named_by_executor = is_executor;
        }
    }

    /// Counts the executor as running, or as pending with its reason.
    fn count_phase<'a>(&mut self, executor: &RecognisedPod<'a>, explainer: &mut WaitExplainer<'a>) {
        let RecognisedPod { pod, container, .. } = *executor;
        let executors = &mut self.executors;
        let profile = executor.resource_profile().to_owned();
        if container.state == ContainerState::Running {
            executors.by_profile.entry(profile).or_default().running += 1;
        } else if container.state == ContainerState::Waiting && !pod.deleting {
            executors.by_profile.entry(profile).or_default().pending += 1;
            let group = PendingGroup {
                reason: explainer.reason(pod),
                scheduler: pod.scheduler.clone(),
                queue: executor.queue().to_owned(),
            };
            *executors.pending.entry(group).or_default() += 1;
            let creation_times = [executors.oldest_pending_since, pod.created_at];
            executors.oldest_pending_since = creation_times.into_iter().flatten().reduce(f64::min);
        }
    }

    /// Adds to the counters what the executor has waited since the previous update.
    fn count_wait(&mut self, executor: &RecognisedPod, previous: ExecutorWait, now: f64) {
        let wait = previous.updated(executor, now);
        self.executors.scheduling_seconds += wait.scheduling_seconds - previous.scheduling_seconds;
        self.executors.starting_seconds += wait.starting_seconds - previous.starting_seconds;
        if wait.has_started && !previous.has_started {
            self.executors.started += 1;
        }
        self.waits.insert(executor.pod.uid.clone(), wait);
    }
}

#[cfg(test)]
mod tests;
