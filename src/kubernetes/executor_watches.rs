//! Watches the executors of a few namespaces, on every node, to learn which pods are their drivers.

use std::collections::BTreeMap;
use std::sync::Arc;

use kube::Client;
use kube::api::ListParams;
use tokio::runtime::Handle;

use super::list::ResourceQuery;
use super::list_watch;
use super::pod_json::PodJson;
use super::pod_watch::UNFINISHED;
use super::store::Store;
use crate::model::ChosenLabels;
use crate::spark::DriverLink;
use crate::spark::pod::RecognisedPod;

/// Each watch costs the API server a connection, and a copy of every change to the namespace's executors.
const MOST_WATCHES: usize = 8;
/// The Kubeflow and Apache operators label their applications' drivers, so those need no search. The label
/// `launched-by-spark-operator` would not do here, because the executors of a SparkConnect server have it too.
const EXECUTORS_WITHOUT_OPERATOR: &str =
    "spark-role=executor,!sparkoperator.k8s.io/submission-id,!spark.operator/spark-app-name";

/// A namespace's live executors: the same `Arc` until something changes, and `None` while the first list is awaited.
pub type NamespaceExecutors = Option<Arc<Vec<Arc<DriverLink>>>>;

pub struct ExecutorWatches {
    client: Client,
    runtime: Handle,
    chosen_labels: ChosenLabels,
    by_namespace: BTreeMap<String, Arc<Store<DriverLink>>>,
    errors_of_closed_watches: u64,
    has_warned_of_cap: bool,
}

impl ExecutorWatches {
    /// Needs a tokio runtime. The result can be used from any thread.
    pub fn new(client: Client, chosen_labels: ChosenLabels) -> Self {
        Self {
            client,
            runtime: Handle::current(),
            chosen_labels,
            by_namespace: BTreeMap::new(),
            errors_of_closed_watches: 0,
            has_warned_of_cap: false,
        }
    }

    /// Watches the first few of `namespaces`, and no others.
    pub fn watch_only(&mut self, namespaces: &[&str]) {
        let (wanted, left_out) = namespaces.split_at(namespaces.len().min(MOST_WATCHES));
        if !left_out.is_empty() && !self.has_warned_of_cap {
            self.has_warned_of_cap = true;
            tracing::warn!(
                ?left_out,
                "pods of more than {MOST_WATCHES} namespaces on this node may be client-mode drivers; in those left \
                 out, a driver is found only through an executor on this node, or if it is labelled spark-role=driver"
            );
        }
        for (_, closed) in self.by_namespace.extract_if(.., |namespace, _| !wanted.contains(&namespace.as_str())) {
            closed.stop_filling();
            self.errors_of_closed_watches += closed.error_count();
        }
        for &namespace in wanted {
            if !self.by_namespace.contains_key(namespace) {
                self.by_namespace.insert(namespace.to_owned(), self.open(namespace));
            }
        }
    }

    fn open(&self, namespace: &str) -> Arc<Store<DriverLink>> {
        tracing::debug!(?namespace, "looking for the executors of client-mode drivers");
        // Version 0 is answered from the server's cache.
        let params = ListParams::default().labels(EXECUTORS_WITHOUT_OPERATOR).fields(UNFINISHED).match_any();
        let query = ResourceQuery { resource: "pods", namespace: Some(namespace.to_owned()), params };
        let chosen_labels = self.chosen_labels.clone();
        let _in_runtime = self.runtime.enter();
        list_watch::spawn(self.client.clone(), query, move |json: PodJson| {
            DriverLink::from_executor(&RecognisedPod::recognise(&json.into_pod(&chosen_labels), false)?)
        })
    }

    /// A watch that has failed is not waited for, so that a refusal keeps no driver from being sampled.
    pub fn executors(&self) -> BTreeMap<String, NamespaceExecutors> {
        let listed = |store: &Store<_>| (store.has_synced() || store.error_count() > 0).then(|| store.objects());
        self.by_namespace.iter().map(|(namespace, store)| (namespace.clone(), listed(store))).collect()
    }

    pub fn error_count(&self) -> u64 {
        self.errors_of_closed_watches + self.by_namespace.values().map(|store| store.error_count()).sum::<u64>()
    }
}
