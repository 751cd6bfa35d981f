//! What live executors say about their run and about where its driver is.

use std::collections::{BTreeMap, HashMap};

use super::driver_address::is_address_of;
use super::pod::RecognisedPod;
use crate::model::{ContainerState, JobName, Role};

/// All that is needed of an executor to find its driver and name it.
#[derive(Debug, Clone, PartialEq)]
pub struct DriverLink {
    pub namespace: String,
    pub application_id: String,
    pub application_name: String,
    pub application_run: String,
    pub job: JobName,
    pub pod_labels: BTreeMap<String, String>,
    pub alerts_muted: bool,
    /// Unix time at which the executor's pod was created.
    pub created_at: Option<f64>,
    owner_pod_uid: Option<String>,
    driver_host: Option<String>,
}

impl DriverLink {
    /// `None` unless the pod is an executor that is pending or running, and has not been told to stop.
    pub fn from_executor(executor: &RecognisedPod) -> Option<Self> {
        let RecognisedPod { pod, container, .. } = *executor;
        is_live_executor(executor).then(|| Self {
            namespace: pod.namespace.clone(),
            application_id: executor.application_id().to_owned(),
            application_name: executor.application_name(),
            application_run: executor.application_run(),
            job: executor.job(),
            pod_labels: pod.exported_labels.clone(),
            alerts_muted: executor.alerts_muted(),
            created_at: pod.created_at,
            owner_pod_uid: pod.owner_pod_uid.clone(),
            driver_host: container.driver_host.clone(),
        })
    }

    /// One link for each run among `pods`, from its oldest live executor.
    pub fn of_each_run<'a, 'p: 'a>(pods: impl IntoIterator<Item = &'a RecognisedPod<'p>>) -> Vec<Self> {
        let mut oldest = BTreeMap::new();
        for executor in pods.into_iter().filter(|pod| is_live_executor(pod)) {
            let RecognisedPod { pod, container, .. } = *executor;
            let run = (executor.application_id(), &pod.namespace, &pod.owner_pod_uid, &container.driver_host);
            let known: &mut &RecognisedPod = oldest.entry(run).or_insert(executor);
            if pod.created_at < known.pod.created_at {
                *known = executor;
            }
        }
        oldest.into_values().filter_map(Self::from_executor).collect()
    }

    fn predates(&self, unix_time: Option<f64>) -> bool {
        self.created_at.zip(unix_time).is_some_and(|(created_at, unix_time)| created_at < unix_time)
    }
}

fn is_live_executor(spark: &RecognisedPod) -> bool {
    let has_ended = spark.pod.finished || spark.pod.deleting || spark.container.state == ContainerState::Terminated;
    spark.role == Role::Executor && !has_ended && spark.declared_id().is_some()
}

/// The oldest link of each run, arranged for finding those that lead to a pod.
#[derive(Default)]
pub struct DriverLinks<'a> {
    by_owner: HashMap<&'a str, Vec<&'a DriverLink>>,
    ownerless_by_namespace: HashMap<&'a str, Vec<&'a DriverLink>>,
}

impl<'a> FromIterator<&'a DriverLink> for DriverLinks<'a> {
    fn from_iter<I: IntoIterator<Item = &'a DriverLink>>(links: I) -> Self {
        let mut index = Self::default();
        for link in links {
            let runs = match &link.owner_pod_uid {
                Some(owner) => index.by_owner.entry(owner).or_default(),
                None => index.ownerless_by_namespace.entry(&link.namespace).or_default(),
            };
            let is_same = |known: &DriverLink| {
                known.application_run == link.application_run && known.driver_host == link.driver_host
            };
            match runs.iter_mut().find(|known| is_same(known)) {
                Some(known) if link.predates(known.created_at) => *known = link,
                Some(_) => {}
                None => runs.push(link),
            }
        }
        index
    }
}

impl<'a> DriverLinks<'a> {
    /// One link for each live run that the pod drives.
    pub fn leading_to(&self, driver: &RecognisedPod) -> Vec<&'a DriverLink> {
        let RecognisedPod { pod, container, .. } = *driver;
        let owned = self.by_owner.get(pod.uid.as_str()).into_iter().flatten().copied();
        let ownerless = self.ownerless_by_namespace.get(pod.namespace.as_str()).into_iter().flatten().copied();
        // A pod that is labelled with a run's id is that run's driver, whatever else it does.
        if let Some(link) = owned.clone().chain(ownerless.clone()).find(|link| driver.is_labelled_driver_of(link)) {
            return vec![link];
        }
        // Addresses and names are used again, and an executor that nothing owns can outlive its driver.
        let addressed = ownerless.filter(|link| {
            !link.predates(pod.created_at) && link.driver_host.as_ref().is_some_and(|host| is_address_of(host, pod))
        });
        // A restart ends every driver in the container.
        let restarted_at = container.started_at.filter(|_| container.restarted);
        let mut runs: Vec<_> = owned.chain(addressed).filter(|link| !link.predates(restarted_at)).collect();
        runs.sort_by_key(|link| &link.application_run);
        runs.dedup_by_key(|link| &link.application_run);
        runs
    }
}
