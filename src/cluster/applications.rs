//! Keeps totals for each application across successive views of a cluster's pods. Points in time are Unix seconds.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use super::executor_wait::ExecutorWait;
use super::hint::Hint;
use super::runs::{RunDriver, RunKey, RunPods, group_by_run};
use super::snapshot::{ApplicationExecutors, PendingGroup};
use super::wait_reason::WaitExplainer;
use crate::math::known_min;
use crate::model::{ContainerState, Pod};
use crate::spark::Drivers;
use crate::spark::pod::RecognisedPod;

/// Every application that has a pod, or had one no longer than `linger` ago.
pub struct Applications {
    linger: Duration,
    watching_since: Option<f64>,
    drivers: Drivers,
    tracked: BTreeMap<RunKey, TrackedApplication>,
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
        Self { linger, watching_since: None, drivers: Drivers::default(), tracked: BTreeMap::new() }
    }

    /// `pods` are all of Spark's pods as of `known_until`. Waits grow only that far, because a pending pod may have
    /// started since, and a connection that has died looks like a quiet one.
    pub fn update(&mut self, pods: &[Arc<Pod>], hints: &[Arc<Hint>], known_until: f64, now: f64) {
        let watching_since = *self.watching_since.get_or_insert(now);
        let runs = group_by_run(pods, &mut self.drivers);
        for (key, its_pods) in &runs {
            if !self.tracked.contains_key(key) {
                self.tracked.insert(key.clone(), TrackedApplication::new(key));
            }
            // Until its executors appeared, a driver may have been taken for a run of its own, which never was one.
            for driver in &its_pods.drivers {
                let alone = (key.0.clone(), driver.spark.application_run());
                if !runs.contains_key(&alone) && self.tracked.get(&alone).is_some_and(|run| !run.named_by_executor) {
                    self.tracked.remove(&alone);
                }
            }
        }
        let mut explainer = WaitExplainer::new(hints);
        let no_pods = RunPods::default();
        for (key, application) in &mut self.tracked {
            let its_pods = runs.get(key).unwrap_or(&no_pods);
            application.count_waits(&its_pods.executors, known_until);
            application.update(its_pods, &mut explainer, watching_since, now);
        }
        self.tracked.retain(|_, application| now - application.last_pod_at <= self.linger.as_secs_f64());
    }

    /// The figures of each application, as of the last update.
    pub fn accounts(&self) -> Vec<ApplicationExecutors> {
        self.tracked.values().map(|application| application.executors.clone()).collect()
    }
}

impl TrackedApplication {
    fn new((namespace, run): &RunKey) -> Self {
        let executors =
            ApplicationExecutors { namespace: namespace.clone(), application_run: run.clone(), ..Default::default() };
        Self { executors, ..Default::default() }
    }

    fn update<'a>(&mut self, pods: &RunPods<'a>, explainer: &mut WaitExplainer<'a>, watching_since: f64, now: f64) {
        let had_executors = self.has_executors();
        self.executors.by_profile.clear();
        self.executors.pending.clear();
        self.executors.oldest_pending_since = None;
        if pods.all().next().is_some() {
            self.last_pod_at = now;
        }
        self.take_names(pods);
        self.executors.alerts_muted = pods.all().any(RecognisedPod::alerts_muted);
        for executor in &pods.executors {
            self.count_phase(executor, explainer);
        }
        self.count_pending_drivers(pods, explainer);
        let mut drivers = pods.drivers.iter().filter(|driver| driver.expects_executors).map(|driver| &driver.spark);
        let running = drivers.find(|spark| spark.container.state == ContainerState::Running && !spark.pod.deleting);
        let driver_running_since = running.map(|spark| spark.container.started_at.unwrap_or(watching_since));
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

    /// A driver that waits to be restarted has run, so it is not pending.
    fn count_pending_drivers<'a>(&mut self, pods: &RunPods<'a>, explainer: &mut WaitExplainer<'a>) {
        self.executors.pending_drivers.clear();
        self.executors.driver_pending_since = None;
        for RunDriver { spark, .. } in &pods.drivers {
            if spark.container.state == ContainerState::Waiting && !spark.container.restarted && !spark.pod.deleting {
                *self.executors.pending_drivers.entry(pending_group(spark, explainer)).or_default() += 1;
                self.executors.driver_pending_since =
                    known_min([self.executors.driver_pending_since, spark.pod.created_at]);
            }
        }
    }

    /// Whether any executor is pending or running.
    fn has_executors(&self) -> bool {
        !self.executors.by_profile.is_empty()
    }

    /// A driver is labelled before the program has named itself, so the executors' names are the better ones. They
    /// then stay, or the counters would appear twice.
    fn take_names(&mut self, pods: &RunPods) {
        let has_executor = !pods.executors.is_empty();
        let is_named = self.named_by_executor || (!has_executor && !self.executors.application_id.is_empty());
        let Some(first) = pods.all().next().filter(|_| !is_named) else { return };
        self.named_by_executor = has_executor;
        let names = &mut self.executors;
        names.application_id = first.application_id().to_owned();
        names.application_name = first.application_name();
        names.job_name = pods.all().find_map(RecognisedPod::declared_job).unwrap_or_else(|| first.job()).name;
        names.pod_labels.clear();
        for (name, value) in pods.all().flat_map(|spark| &spark.pod.exported_labels) {
            names.pod_labels.entry(name.clone()).or_insert_with(|| value.clone());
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
            *executors.pending.entry(pending_group(executor, explainer)).or_default() += 1;
            let creation_times = [executors.oldest_pending_since, pod.created_at];
            executors.oldest_pending_since = creation_times.into_iter().flatten().reduce(f64::min);
        }
    }

    /// Adds to the counters what the executors have waited since the previous update.
    fn count_waits(&mut self, executors: &[RecognisedPod], known_until: f64) {
        // Only the pods that are still there are put back, so the others are forgotten.
        let mut previous_waits = std::mem::take(&mut self.waits);
        for executor in executors {
            let previous = previous_waits.remove(&executor.pod.uid).unwrap_or_default();
            let wait = previous.updated(executor, known_until);
            self.count_growth(previous, wait);
            self.waits.insert(executor.pod.uid.clone(), wait);
        }
        for of_deleted_pod in previous_waits.into_values() {
            self.count_growth(of_deleted_pod, of_deleted_pod.continued(known_until));
        }
    }

    fn count_growth(&mut self, previous: ExecutorWait, wait: ExecutorWait) {
        self.executors.scheduling_seconds += wait.scheduling_seconds - previous.scheduling_seconds;
        self.executors.starting_seconds += wait.starting_seconds - previous.starting_seconds;
        if wait.has_started && !previous.has_started {
            self.executors.started += 1;
        }
    }
}

fn pending_group<'a>(spark: &RecognisedPod<'a>, explainer: &mut WaitExplainer<'a>) -> PendingGroup {
    PendingGroup {
        reason: explainer.reason(spark.pod),
        scheduler: spark.pod.scheduler.clone(),
        queue: spark.queue().to_owned(),
    }
}

#[cfg(test)]
mod tests;
