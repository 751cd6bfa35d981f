//! `cluster`: drivers and executors that are pending, and executors that never appear.
//!
//! `sampler` reads the watched pods and events once a second, `runs` groups the pods, `applications` turns them into a
//! `snapshot`, and `metrics` presents that. The public modules are public for the fuzz targets.

pub mod applications;
mod executor_wait;
pub mod hint;
pub mod metrics;
mod runs;
mod sampler;
mod scheduler_message;
mod site;
pub mod snapshot;
mod wait_reason;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use sampler::ClusterSampler;
use site::ClusterSite;

use crate::http::server::Server;
use crate::model::ChosenLabels;
use crate::{http, kubernetes};

pub struct Options {
    /// `None` means the cluster that this process runs in.
    pub kubeconfig: Option<PathBuf>,
    /// `None` means every namespace.
    pub namespace: Option<String>,
    pub chosen_labels: ChosenLabels,
    /// How long an application's counters stay exported after its last pod.
    pub linger: Duration,
    pub web: http::server::Options,
}

/// Watches the cluster and serves its metrics until SIGTERM or SIGINT.
pub fn run(options: Options) -> anyhow::Result<()> {
    http::run_until_stopped(async {
        let client = kubernetes::connect(options.kubeconfig.as_deref())
            .await?
            .context("there is no cluster to watch; run this in a pod, or pass --kubeconfig")?;
        let server = Server::bind(options.web).await?;
        let sampler =
            ClusterSampler::spawn(client, options.namespace.as_deref(), options.chosen_labels, options.linger)?;
        server.serve(Arc::new(ClusterSite { sampler })).await;
        Ok(())
    })
}
