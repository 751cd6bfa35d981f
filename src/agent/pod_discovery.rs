//! Lists the drivers and executors among this node's pods, and keeps open the watches that this takes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Options, limit_ranges};
use crate::kubernetes::{ExecutorWatches, NamespaceBounds, NamespaceExecutors, PodSelection, PodWatch, PolicyWatch};
use crate::model::{Pod, Target};
use crate::spark::NodePods;

pub struct PodDiscovery {
    pub watch: PodWatch,
    /// Absent when the search for drivers is off.
    executor_watches: Option<ExecutorWatches>,
    /// Absent without `--watch-policies`.
    policy_watch: Option<PolicyWatch>,
    sees_every_pod: bool,
    node_pods: NodePods,
    last_limit_ranges: Option<Arc<Vec<Arc<NamespaceBounds>>>>,
    last_pods: Option<Arc<Vec<Arc<Pod>>>>,
    last_executors: BTreeMap<String, NamespaceExecutors>,
}

impl PodDiscovery {
    /// Needs a tokio runtime.
    pub fn spawn(client: kube::Client, options: &Options) -> anyhow::Result<Self> {
        let selection = match &options.selector {
            Some(selector) => PodSelection::Matching(selector),
            None if options.driver_search => PodSelection::All,
            None => PodSelection::LabelledBySpark,
        };
        Ok(Self {
            sees_every_pod: matches!(selection, PodSelection::All),
            watch: PodWatch::spawn(client.clone(), &options.node_name, selection, options.chosen_labels.clone())?,
            policy_watch: options.watch_policies.then(|| PolicyWatch::spawn(client.clone(), &options.node_name)),
            executor_watches: options
                .driver_search
                .then(|| ExecutorWatches::new(client, options.chosen_labels.clone())),
            node_pods: NodePods::new(options.selector.is_some(), options.driver_search),
            last_limit_ranges: None,
            last_pods: None,
            last_executors: BTreeMap::new(),
        })
    }

    /// `None` when nothing has changed since the last call.
    pub fn changed_targets(&mut self) -> Option<Vec<Target>> {
        let pods = self.watch.pods();
        let pods_changed = !is_same(self.last_pods.as_ref(), Some(&pods));
        if pods_changed && let Some(watches) = &mut self.executor_watches {
            watches.watch_only(&self.node_pods.namespaces_to_search(&pods));
        }
        let executors = self.executor_watches.as_ref().map(ExecutorWatches::executors).unwrap_or_default();
        // The namespaces change only with the pods, so otherwise the two maps have the same keys.
        let mut then_and_now = self.last_executors.values().zip(executors.values());
        let limit_ranges = self.policy_watch.as_ref().map(PolicyWatch::limit_ranges);
        let is_as_before = !pods_changed && is_same(self.last_limit_ranges.as_ref(), limit_ranges.as_ref());
        if is_as_before && then_and_now.all(|(then, now)| is_same(then.as_ref(), now.as_ref())) {
            return None;
        }
        let awaited = executors.iter().filter(|(_, listed)| listed.is_none());
        let awaited: Vec<_> = awaited.map(|(namespace, _)| namespace.as_str()).collect();
        let links = executors.values().flatten().flat_map(|links| links.iter().map(Arc::as_ref));
        let mut targets = self.node_pods.targets(&pods, links, &awaited);
        for Target { workload, .. } in &mut targets {
            let all_ranges = limit_ranges.iter().flat_map(|ranges| ranges.iter());
            let ranges = all_ranges.filter(|range| range.namespace == workload.namespace).map(Arc::as_ref);
            let ranges: Vec<_> = ranges.collect();
            if let Some(pod) = pods.iter().find(|pod| pod.uid == workload.pod_uid) {
                limit_ranges::apply(&ranges, pod, workload);
            }
        }
        (self.last_pods, self.last_executors, self.last_limit_ranges) = (Some(pods), executors, limit_ranges);
        Some(targets)
    }

    /// The CPU that the node can allocate, less what its DaemonSets and static pods request.
    pub fn room_cores(&self) -> Option<f64> {
        let allocatable_cores = self.policy_watch.as_ref().filter(|_| self.sees_every_pod)?.allocatable_cores()?;
        let residents = self.last_pods.as_ref()?.iter().filter(|pod| pod.belongs_to_node);
        let requested = |pod: &Arc<Pod>| {
            pod.cpu.request.unwrap_or_else(|| pod.containers.iter().filter_map(|each| each.cpu.request).sum())
        };
        Some(allocatable_cores - residents.map(requested).sum::<f64>())
    }

    pub fn error_count(&self) -> u64 {
        self.watch.error_count()
            + self.executor_watches.as_ref().map_or(0, ExecutorWatches::error_count)
            + self.policy_watch.as_ref().map_or(0, PolicyWatch::error_count)
    }
}

fn is_same<T>(a: Option<&Arc<T>>, b: Option<&Arc<T>>) -> bool {
    a.map(Arc::as_ptr) == b.map(Arc::as_ptr)
}
