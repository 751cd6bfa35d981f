//! Presents a snapshot in Prometheus's text format.

mod cluster;
mod container;
mod family;
mod health;
mod node;
mod process;
#[cfg(test)]
mod tests;

use crate::model::{ClusterSnapshot, ProcessUsage, Snapshot};

pub fn agent(snapshot: &Snapshot, usage: Option<ProcessUsage>) -> Vec<u8> {
    let mut text = Vec::new();
    container::write(snapshot, &mut text);
    node::write(snapshot, &mut text);
    process::write(usage, &mut text);
    text
}

pub fn cluster(snapshot: &ClusterSnapshot, usage: Option<ProcessUsage>) -> Vec<u8> {
    let mut text = Vec::new();
    cluster::write(snapshot, &mut text);
    process::write(usage, &mut text);
    text
}
