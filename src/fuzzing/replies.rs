//! What other servers send: the API server, an agent, Prometheus and YARN.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;

use super::{check_terminal_text, files};
use crate::agent::yarn::{ApplicationReply, ContainerReply};
use crate::cluster::applications::Applications;
use crate::cluster::hint::Hint;
use crate::cluster::metrics;
use crate::cluster::snapshot::ClusterSnapshot;
use crate::kubernetes::change::Change;
use crate::kubernetes::clock::ServerClock;
use crate::kubernetes::event_watch::EventJson;
use crate::kubernetes::pod_json::PodJson;
use crate::kubernetes::request::Lines;
use crate::model::{ChosenLabels, PodEvent, Snapshot};
use crate::prometheus::query::QueryReply;
use crate::spark::NodePods;
use crate::top::{render, rows};

const NOW: f64 = 1_800_000_000.0;

pub fn replies(data: &[u8]) {
    pods_and_events(data);
    if let Ok(snapshot) = serde_json::from_slice::<Snapshot>(data) {
        show(&snapshot);
    }
    _ = serde_json::from_slice::<QueryReply>(data);
    _ = serde_json::from_slice::<ApplicationReply>(data);
    _ = serde_json::from_slice::<ContainerReply>(data);
    watch(data);
}

fn watch(data: &[u8]) {
    let mut lines = Lines::from_body(data.to_vec().into());
    while let Some(Ok(Some(line))) = lines.next().now_or_never() {
        match Change::<PodJson>::parse(&line) {
            Ok((Change::Put(json) | Change::Deleted(json), _)) => _ = json.into_pod(&ChosenLabels::default()),
            Ok((Change::Bookmark, _)) => {}
            Err(failure) => assert!(failure.retry_after() <= Duration::from_secs(120)),
        }
    }
    ServerClock::default().set(data);
}

fn pods_and_events(data: &[u8]) {
    let (mut pods, mut hints) = (Vec::new(), Vec::new());
    let chosen_labels: ChosenLabels =
        ChosenLabels { exported: "spark-app-name".parse().expect("it is a key"), ..ChosenLabels::default() };
    for file in files(data) {
        if let Ok(json) = serde_json::from_slice::<PodJson>(file) {
            pods.push(Arc::new(json.into_pod(&chosen_labels)));
        }
        if let Ok(json) = serde_json::from_slice::<EventJson>(file) {
            hints.extend(Hint::from_event(PodEvent::from(json)).map(Arc::new));
        }
    }
    for selected in [false, true] {
        let mut node_pods = NodePods::new(selected, true);
        _ = node_pods.namespaces_to_search(&pods);
        _ = node_pods.targets(&pods, [], &[]);
    }
    let mut applications = Applications::new(Duration::from_secs(60));
    applications.update(&pods, &hints, NOW, NOW);
    applications.update(&pods, &hints, NOW + 10.0, NOW + 10.0);
    let snapshot = ClusterSnapshot { applications: applications.accounts(), ..ClusterSnapshot::default() };
    String::from_utf8(metrics::page(&snapshot, None)).expect("metrics are UTF-8");
}

fn show(snapshot: &Snapshot) {
    let rows = rows::worst_first(snapshot, &rows::ContainerFilter::default());
    check_terminal_text(&render::once(snapshot, &rows));
    let mut history = crate::top::history::LossHistory::default();
    history.record(snapshot);
    let view = render::Viewport { columns: 80, lines: 24, colour: false };
    check_terminal_text(&render::frame(snapshot, &rows, &history, None, view).concat());
}
