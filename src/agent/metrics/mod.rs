//! The agent's `/metrics` page. The metrics of the `cluster` command are in `cluster/metrics.rs`.

mod container;
mod node;
mod part;
mod part_totals;
#[cfg(test)]
mod tests;

use crate::model::{ProcessUsage, Snapshot};
use crate::prometheus::process_metrics;

pub fn page(snapshot: &Snapshot, usage: Option<ProcessUsage>) -> Vec<u8> {
    let mut text = Vec::new();
    container::write(snapshot, &mut text);
    part::write(snapshot, &mut text);
    node::write(snapshot, &mut text);
    process_metrics::write(usage, &mut text);
    text
}
