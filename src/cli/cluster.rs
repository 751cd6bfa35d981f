//! `throttlescope cluster`: executors that are pending or never appear.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crate::cluster;

#[derive(clap::Args)]
#[group(id = "cluster")]
pub struct Args {
    /// The cluster to watch [default: the one that this process runs in]
    #[arg(long, env = "THROTTLESCOPE_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Watch this namespace only [default: all]
    #[arg(long, env = "THROTTLESCOPE_NAMESPACE", value_parser = super::values::namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    labels: super::labels::Args,
    /// How long an application's counters stay exported after its last pod
    #[arg(long, env = "THROTTLESCOPE_LINGER", value_name = "DURATION", default_value = "2m")]
    #[arg(value_parser = super::values::duration)]
    linger: Duration,
    #[command(flatten)]
    web: super::web::Args,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args { kubeconfig, namespace, labels, linger, web } = args;
    let chosen_labels = labels.chosen();
    cluster::run(cluster::Options { kubeconfig, namespace, chosen_labels, linger, web: web.options() })?;
    Ok(ExitCode::SUCCESS)
}
