//! Finds the drivers and executors among one node's pods, including drivers that only their executors give away.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::driver_link::{DriverLink, DriverLinks};
use super::drivers::{DrivenRun, Drivers};
use super::pod::RecognisedPod;
use super::target::{target, target_of};
use crate::model::{ContainerState, Pod, Target};

pub struct NodePods {
    /// `--selector` matched every pod, so each counts even without Spark's labels.
    selected: bool,
    /// Pods without Spark's labels may be drivers.
    searches: bool,
    drivers: Drivers,
}

impl NodePods {
    pub fn new(selected: bool, searches: bool) -> Self {
        Self { selected, searches, drivers: Drivers::default() }
    }

    /// The namespaces in which executors on other nodes may point at one of `pods`. Those with a known driver come
    /// first, and then those with the newest pod.
    pub fn namespaces_to_search<'a>(&self, pods: &'a [Arc<Pod>]) -> Vec<&'a str> {
        let local_links = links_of(pods);
        let links: DriverLinks = local_links.iter().collect();
        let mut candidates = Vec::new();
        for driver in self.possible_drivers(pods) {
            let pod = driver.pod;
            if driver.container.state != ContainerState::Running || driver.is_submitted_driver() {
                continue;
            }
            let is_known = driver.is_labelled_driver()
                || self.drivers.latest_run(&pod.uid).is_some()
                || !links.leading_to(&driver).is_empty();
            if is_known || pod.may_start_driver {
                candidates.push((is_known, pod.created_at.unwrap_or_default(), pod.namespace.as_str()));
            }
        }
        candidates.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        let mut seen = BTreeSet::new();
        candidates.into_iter().map(|(.., namespace)| namespace).filter(|namespace| seen.insert(*namespace)).collect()
    }

    /// What to sample. `elsewhere` are the executors of the searched namespaces. Those of `awaited_namespaces` have
    /// not been listed yet, so new drivers there are held back: they might be given the wrong run.
    pub fn targets<'a>(
        &mut self,
        pods: &[Arc<Pod>],
        elsewhere: impl IntoIterator<Item = &'a DriverLink>,
        awaited_namespaces: &[&str],
    ) -> Vec<Target> {
        let local_links = links_of(pods);
        let mut links: Vec<&DriverLink> = elsewhere.into_iter().collect();
        links.extend(&local_links);
        let (held_back, drivers): (Vec<_>, Vec<_>) = self.possible_drivers(pods).partition(|driver| {
            awaited_namespaces.contains(&driver.pod.namespace.as_str())
                && !driver.is_submitted_driver()
                && self.drivers.latest_run(&driver.pod.uid).is_none()
        });
        self.drivers.update(&drivers, &links.into_iter().collect());
        let is_held_back =
            |pod: &Pod| held_back.iter().any(|held| held.is_labelled_driver() && held.pod.uid == pod.uid);
        pods.iter().filter(|pod| !is_held_back(pod)).filter_map(|pod| self.target(pod)).collect()
    }

    fn possible_drivers<'a>(&self, pods: &'a [Arc<Pod>]) -> impl Iterator<Item = RecognisedPod<'a>> + use<'a> {
        let searches = self.searches;
        let drivers = pods.iter().filter(|pod| !pod.finished).filter_map(|pod| RecognisedPod::as_driver(pod));
        drivers.filter(move |driver| searches || driver.is_labelled_driver())
    }

    fn target(&self, pod: &Pod) -> Option<Target> {
        match self.drivers.latest_run(&pod.uid) {
            None => target(pod, self.selected),
            Some(run) if run.is_current => driver_target(&RecognisedPod::as_driver(pod)?, run),
            Some(_) => {
                let mut between_runs = target(pod, self.selected)?;
                between_runs.workload.outlives_run = true;
                Some(between_runs)
            }
        }
    }
}

fn links_of(pods: &[Arc<Pod>]) -> Vec<DriverLink> {
    let recognised: Vec<_> = pods.iter().filter_map(|pod| RecognisedPod::recognise(pod, false)).collect();
    DriverLink::of_each_run(&recognised)
}

/// The driver under its executors' names.
fn driver_target(driver: &RecognisedPod, run: &DrivenRun) -> Option<Target> {
    let mut target = target_of(driver)?;
    let (workload, link) = (&mut target.workload, &run.link);
    workload.application_run.clone_from(&link.application_run);
    // Spark's own drivers must not be named differently just because an executor happens to share their node.
    if !(driver.is_submitted_driver() && driver.is_labelled_driver_of(link)) {
        workload.application_id.clone_from(&link.application_id);
        workload.application_name.clone_from(&link.application_name);
        let job = driver.declared_job().unwrap_or_else(|| link.job.clone());
        (workload.job_name, workload.job_selector) = (job.name, job.selector);
        workload.alerts_muted |= link.alerts_muted;
        for (name, value) in &link.pod_labels {
            workload.pod_labels.entry(name.clone()).or_insert_with(|| value.clone());
        }
    }
    if !run.is_whole_life {
        workload.outlives_run = true;
        workload.started_at = link.created_at;
    }
    Some(target)
}

#[cfg(test)]
mod tests;
