//! Watches events about pods, which say things about a wait that the pod itself does not.

use std::sync::Arc;

use kube::Client;
use kube::api::ListParams;
use serde::Deserialize;

use super::list_watch;
use super::list_watch::{Object, PAGE_SIZE, Query};
use super::pod_json::Time;
use super::store::Store;
use crate::model::PodEvent;

/// Events cannot be selected by their pod's labels, nor by a set of reasons, so the commonest
/// useless ones are excluded. Those of kube-scheduler only repeat the pod's condition.
const ABOUT_WAITING_PODS: &str = "involvedObject.kind=Pod,source!=default-scheduler,\
    reason!=Scheduled,reason!=Created,reason!=Started,reason!=Killing,reason!=Unhealthy,reason!=BackOff";

pub struct EventWatch<T>(Arc<Store<T>>);

impl<T: PartialEq + Send + Sync + 'static> EventWatch<T> {
    /// Keeps only what `digest` makes of each event, never its message. Needs a tokio runtime.
    pub fn spawn(client: Client, namespace: Option<&str>, digest: fn(PodEvent) -> Option<T>) -> Self {
        let params = ListParams::default().fields(ABOUT_WAITING_PODS).limit(PAGE_SIZE);
        let query = Query { resource: "events", namespace: namespace.map(str::to_owned), params };
        Self(list_watch::spawn(client, query, move |json: EventJson| digest(json.into())))
    }

    pub fn digests(&self) -> Arc<Vec<Arc<T>>> {
        self.0.objects()
    }

    pub fn error_count(&self) -> u64 {
        self.0.error_count()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EventJson {
    metadata: Reference,
    involved_object: Reference,
    reason: String,
    message: String,
    series: Option<Series>,
    last_timestamp: Time,
    event_time: Time,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reference {
    uid: String,
    resource_version: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Series {
    last_observed_time: Time,
}

impl From<EventJson> for PodEvent {
    fn from(json: EventJson) -> Self {
        // The older and the newer event API fill in different fields.
        let repeated = json.series.and_then(|series| series.last_observed_time.seconds());
        let at = repeated.or(json.last_timestamp.seconds()).or(json.event_time.seconds());
        Self {
            pod_uid: json.involved_object.uid,
            reason: json.reason,
            message: json.message,
            at: at.unwrap_or_default(),
            sequence: json.metadata.resource_version.parse().unwrap_or_default(),
        }
    }
}

impl Object for EventJson {
    fn uid(&self) -> &str {
        &self.metadata.uid
    }
}
