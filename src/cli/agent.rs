//! `agent`: samples this node and serves what it finds.

use std::path::PathBuf;
use std::time::Duration;

use super::{paths, values, web, yarn};
use crate::{agent, host};

#[derive(clap::Args)]
#[group(id = "agent")]
pub struct Args {
    #[command(flatten)]
    paths: paths::Args,
    /// A kubeconfig file [default: the cluster that the agent runs in; with none, local Spark processes are watched]
    #[arg(long, env = "THROTTLESCOPE_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// This node's name in the cluster [default: $NODE_NAME, else the host name]
    #[arg(long, env = "THROTTLESCOPE_NODE_NAME", value_name = "NAME")]
    node_name: Option<String>,
    /// A label selector, for pods that Spark did not label [default: Spark's pods]
    #[arg(long, env = "THROTTLESCOPE_SELECTOR")]
    selector: Option<String>,
    /// Whether to find client-mode drivers through their executors, which takes a wider watch of pods
    #[arg(long, env = "THROTTLESCOPE_DRIVER_SEARCH", default_value = "true", value_name = "BOOL",
        action = clap::ArgAction::Set)]
    driver_search: bool,
    /// Keep proposals within LimitRanges and this node's allocatable CPU; needs list and watch on both kinds
    #[arg(long, env = "THROTTLESCOPE_WATCH_POLICIES")]
    watch_policies: bool,
    #[command(flatten)]
    labels: super::labels::Args,
    /// How often to read the cgroups
    #[arg(long, env = "THROTTLESCOPE_SAMPLE_INTERVAL", default_value = "1s", value_name = "DURATION",
        value_parser = values::duration_within("10ms", "5m"))]
    sample_interval: Duration,
    /// How long a finished container's final counters stay exported
    #[arg(long, env = "THROTTLESCOPE_LINGER", default_value = "2m", value_name = "DURATION", value_parser = values::duration)]
    linger: Duration,
    /// Also save the raw samples to this file, gzipped if its name ends in .gz; each later start adds a number to the name
    #[arg(long, env = "THROTTLESCOPE_RECORD", value_name = "FILE", conflicts_with = "replay")]
    record: Option<PathBuf>,
    /// Serve a recording instead of this node; its last state stays up
    #[arg(long, env = "THROTTLESCOPE_REPLAY", value_name = "FILE")]
    replay: Option<PathBuf>,
    /// How many times faster than it was recorded to replay, or max
    #[arg(long = "replay.speed", env = "THROTTLESCOPE_REPLAY_SPEED", default_value = "1", value_name = "FACTOR",
        value_parser = values::speed)]
    replay_speed: f64,
    #[command(flatten)]
    yarn: yarn::Args,
    #[command(flatten)]
    web: web::Args,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let names = [args.node_name, std::env::var("NODE_NAME").ok()];
    agent::run(agent::Options {
        paths: args.paths.paths(),
        kubeconfig: args.kubeconfig,
        // A variable may be set but empty.
        node_name: names.into_iter().flatten().find(|name| !name.is_empty()).unwrap_or_else(host::host_name),
        selector: args.selector.filter(|selector| !selector.is_empty()),
        driver_search: args.driver_search,
        watch_policies: args.watch_policies,
        chosen_labels: args.labels.chosen(),
        sample_interval: args.sample_interval,
        linger: args.linger,
        record: args.record,
        replay: args.replay,
        replay_speed: args.replay_speed,
        nodemanager: args.yarn.nodemanager()?,
        resourcemanagers: args.yarn.resourcemanagers()?,
        web: args.web.options(),
    })
}
