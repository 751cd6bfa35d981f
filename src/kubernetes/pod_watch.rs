//! Watches the pods of one node, or Spark's pods in the whole cluster.

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use kube::Client;
use kube::api::ListParams;
use serde::de::IgnoredAny;

use super::clock::ServerClock;
use super::list::{OBJECTS_PER_PAGE, ResourceQuery};
use super::list_watch;
use super::pod_json::PodJson;
use super::request::fetch_page;
use super::store::Store;
use crate::model::{ChosenLabels, Pod};

const SPARK_PODS: &str = "spark-role in (driver,executor)";
/// Finished drivers pile up by the thousand where nothing deletes them.
pub(super) const UNFINISHED: &str = "status.phase!=Succeeded,status.phase!=Failed";

/// Which of a node's pods to watch.
#[derive(Clone, Copy)]
pub enum PodSelection<'a> {
    All,
    LabelledBySpark,
    Matching(&'a str),
}

/// The pods last seen. They stay as they were while the API server is away.
pub struct PodWatch {
    store: Arc<Store<Pod>>,
}

impl PodWatch {
    /// Watches one node's pods. Needs a tokio runtime.
    pub fn spawn(
        client: Client,
        node_name: &str,
        selection: PodSelection,
        chosen_labels: ChosenLabels,
    ) -> anyhow::Result<Self> {
        // The kubelet lowercases its host name too.
        let node = node_name.trim().to_ascii_lowercase();
        ensure!(
            !node.is_empty() && node.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte)),
            "{node_name:?} is not a node name; set --node-name or NODE_NAME to one from `kubectl get nodes`"
        );
        // Version 0 is answered from the server's cache, which is indexed by node. A paged list would
        // make servers before 1.31 read every pod of the cluster from etcd, once for each node.
        let on_node = ListParams::default().fields(&format!("spec.nodeName={node},{UNFINISHED}")).match_any();
        let query = ResourceQuery { resource: "pods", namespace: None, params: on_node };
        let selector = match selection {
            PodSelection::All => None,
            PodSelection::LabelledBySpark => Some(SPARK_PODS),
            PodSelection::Matching(selector) => Some(selector),
        };
        let watch = Self::start(client.clone(), query.clone(), selector, chosen_labels);
        let store = Arc::clone(&watch.store);
        let has_every_pod = selector.is_none();
        tokio::spawn(async move {
            // The server does not refuse a wrong node name: it just matches no pod. A real node runs at least the
            // agent's pod, so an empty list gives the mistake away.
            let is_empty =
                if has_every_pod { is_empty_once_listed(&store).await } else { lists_nothing(client, query).await };
            if is_empty {
                tracing::warn!(
                    node,
                    "no pod of any kind runs on this node; check --node-name against `kubectl get nodes`"
                );
            }
        });
        Ok(watch)
    }

    /// Watches Spark's pods in one namespace or in all, whether or not they have a node.
    pub fn spawn_for_cluster(client: Client, namespace: Option<&str>, chosen_labels: ChosenLabels) -> Self {
        let params = ListParams::default().fields(UNFINISHED).limit(OBJECTS_PER_PAGE);
        Self::start(
            client,
            ResourceQuery { resource: "pods", namespace: namespace.map(str::to_owned), params },
            Some(SPARK_PODS),
            chosen_labels,
        )
    }

    fn start(client: Client, mut query: ResourceQuery, selector: Option<&str>, chosen_labels: ChosenLabels) -> Self {
        query.params.label_selector = selector.map(str::to_owned);
        Self { store: list_watch::spawn(client, query, move |json: PodJson| Some(json.into_pod(&chosen_labels))) }
    }

    /// The same `Arc` until something changes.
    pub fn pods(&self) -> Arc<Vec<Arc<Pod>>> {
        self.store.objects()
    }

    /// Unix seconds by the API server's clock. `None` until one of its replies has had a date.
    pub fn server_time(&self) -> Option<f64> {
        self.store.clock.now()
    }

    /// Up to when the pods are known to be as they were last seen, in Unix seconds by the API server's clock. On a
    /// quiet watch, a bookmark or a new connection moves it on about once a minute.
    pub fn known_until(&self) -> Option<f64> {
        self.store.current_at()
    }

    pub fn is_up(&self) -> bool {
        self.store.is_up()
    }

    /// Whether the pods have been listed at least once.
    pub fn has_synced(&self) -> bool {
        self.store.has_synced()
    }

    pub fn error_count(&self) -> u64 {
        self.store.error_count()
    }
}

async fn is_empty_once_listed(store: &Store<Pod>) -> bool {
    while !store.has_synced() {
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    store.objects().is_empty()
}

async fn lists_nothing(client: Client, query: ResourceQuery) -> bool {
    let request = query.endpoint().list_metadata(&query.params);
    let mut has_pods = false;
    let page = fetch_page(&client, request, &ServerClock::default(), |_: IgnoredAny| has_pods = true).await;
    page.is_ok() && !has_pods
}
