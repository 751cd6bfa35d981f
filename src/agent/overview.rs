//! What the agent's landing page shows: its node, and the containers that lose most.

use crate::advice::{Losses, THRESHOLDS, main_cause};
use crate::http::server::Overview;
use crate::math::known_sum;
use crate::model::{Container, Snapshot};
use crate::output::document::Block;
use crate::output::figure::{at_most, cores, cores_as_set, duration, or_unknown, slowdown};

const WORST_CONTAINERS: usize = 10;
const HEADER: &[&str] = &[
    "Namespace",
    "Job",
    "Executor",
    "Usage",
    "Limit",
    "Slowdown now",
    "Lost so far",
    "Cause",
    "Proposed request",
    "Proposed limit",
];
const COLUMNS_IN_WORDS: &str = "Slowdown is that by the limit over the last minute. Lost is all that the limit and the \
    neighbours have cost the container, so it may be large beside a slowdown of 1.00x.";

/// Without a snapshot, sampling has stalled, and the page's health says so.
pub fn build(node: &str, snapshot: Option<&Snapshot>) -> Overview {
    let mut overview = Overview { facts: vec![("Node", node.to_owned())], has_snapshot: true, ..Overview::default() };
    let Some(snapshot) = snapshot else { return overview };
    let mut running: Vec<_> =
        snapshot.containers.iter().filter(|container| container.end_time_seconds.is_none()).collect();
    let share_being_lost = |container| Losses::of_container(container).share_being_lost();
    running.sort_by(|a, b| share_being_lost(b).total_cmp(&share_being_lost(a)));

    overview.facts.push(("CPUs", cores_as_set(snapshot.node_cpu_cores)));
    overview
        .facts
        .extend(snapshot.pod_watch_up.map(|is_up| ("Pod watch", if is_up { "up" } else { "down" }.to_owned())));
    overview.facts.push(("Drivers and executors", running.len().to_string()));
    let errors = snapshot.errors.iter().filter(|(_, count)| **count > 0);
    let errors: Vec<_> = errors.map(|(reason, count)| format!("{count} {}", reason.as_str())).collect();
    overview.facts.push(("Errors since start", if errors.is_empty() { "none".to_owned() } else { errors.join(", ") }));
    Overview { blocks: losses(&running, snapshot), ..overview }
}

/// Takes the containers that lose most first.
fn losses(running: &[&Container], snapshot: &Snapshot) -> Vec<Block> {
    if running.is_empty() {
        return vec![Block::Lead("No Spark driver or executor is running on this node.".to_owned())];
    }
    let losses = || running.iter().map(|container| Losses::of_container(container));
    let losing = losses().filter(|each| each.share_being_lost() >= THRESHOLDS.material_share).count();
    let lost = duration(known_sum(losses().map(|each| each.cpu_delay_seconds())));
    vec![
        Block::Lead(format!(
            "Spark containers that are losing time now: {losing} of {}. Since they began, all have lost {} between them.",
            running.len(),
            at_most(losses().any(|each| each.limit_is_upper_bound), lost)
        )),
        Block::Heading("Losing most now"),
        Block::table(HEADER, running.iter().take(WORST_CONTAINERS).map(|container| row(container, snapshot))),
        Block::Paragraph(COLUMNS_IN_WORDS.to_owned()),
    ]
}

fn row(container: &Container, snapshot: &Snapshot) -> Vec<String> {
    let Container { workload, current, .. } = container;
    let losses = Losses::of_container(container);
    let proposed = snapshot.parts.iter().find(|part| part.names.is_of(workload)).map(|part| part.proposed);
    let limit = |cores: Option<f64>| cores.map_or("none".to_owned(), cores_as_set);
    vec![
        workload.namespace.clone(),
        workload.job_name.clone(),
        workload.executor_id.clone(),
        cores(current.as_ref().and_then(|now| now.usage_cores)),
        or_unknown(current.as_ref(), |now| limit(now.limit_cores)),
        at_most(losses.limit_is_upper_bound, slowdown(losses.recent_slowdown)),
        at_most(losses.limit_is_upper_bound, duration(losses.cpu_delay_seconds())),
        main_cause(&[losses]).as_str().to_owned(),
        cores_as_set(proposed.and_then(|settings| settings.request_cores)),
        or_unknown(current.as_ref().and(proposed), |settings| limit(settings.limit_cores)),
    ]
}
