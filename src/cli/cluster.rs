//! `throttlescope cluster`: executors that are pending or never appear.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use crate::cluster::metrics;
use crate::cluster::sampler::ClusterSampler;
use crate::http::server::Site;
use crate::{host, kubernetes};

#[derive(clap::Args)]
#[group(id = "cluster")]
pub struct Args {
    /// The cluster to watch [default: the one that this process runs in]
    #[arg(long, env = "THROTTLESCOPE_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Watch this namespace only [default: all]
    #[arg(long, env = "THROTTLESCOPE_NAMESPACE", value_parser = super::values::namespace)]
    namespace: Option<String>,
    /// How long an application's counters stay exported after its last pod
    #[arg(long, env = "THROTTLESCOPE_LINGER", value_name = "DURATION", default_value = "2m")]
    #[arg(value_parser = super::values::duration)]
    linger: Duration,
    #[command(flatten)]
    web: super::web::Args,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    crate::http::run_until_stopped(async {
        let client = kubernetes::connect(args.kubeconfig.as_deref())
            .await?
            .context("there is no cluster to watch; run this in a pod, or pass --kubeconfig")?;
        let server = args.web.bind().await?;
        let sampler = ClusterSampler::spawn(client, args.namespace.as_deref(), args.linger);
        server.serve(Arc::new(ClusterSite(sampler))).await;
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}

struct ClusterSite(ClusterSampler);

impl Site for ClusterSite {
    fn title(&self) -> &str {
        "throttlescope cluster"
    }

    fn metrics(&self) -> Result<Vec<u8>, String> {
        Ok(metrics::page(&*self.0.latest()?, host::own_usage()))
    }

    fn health(&self) -> Result<(), String> {
        self.0.latest().map(drop)
    }

    fn readiness(&self) -> Result<(), String> {
        self.health()?;
        self.0.has_synced().then_some(()).ok_or_else(|| "pods have not been listed yet; the log says why".to_owned())
    }
}
