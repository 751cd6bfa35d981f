//! `agent`: samples this node and serves what it finds.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;

use super::{paths, values, web, yarn};
use crate::agent::live::Live;
use crate::agent::process::Finder;
use crate::agent::recording::{Header, Reader, Writer};
use crate::agent::sampler;
use crate::agent::sampler::{Recorder, Sampler, Source};
use crate::agent::tracker::Tracker;
use crate::kubernetes::PodWatch;
use crate::{host, kubernetes};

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
    /// How often to read the cgroups
    #[arg(long, env = "THROTTLESCOPE_SAMPLE_INTERVAL", default_value = "1s", value_name = "DURATION",
        value_parser = values::duration_within("10ms", "5m"))]
    sample_interval: Duration,
    /// How long a finished container's final counters stay exported
    #[arg(long, env = "THROTTLESCOPE_LINGER", default_value = "2m", value_name = "DURATION", value_parser = values::duration)]
    linger: Duration,
    /// Also save the raw samples to this file, gzipped if its name ends in .gz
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

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    crate::http::run_until_stopped(async {
        match &args.replay {
            Some(path) => {
                let live = start_replay(path, &args)?;
                args.web.bind().await?.serve(live).await;
                Ok(())
            }
            None => sample_and_serve(&args).await,
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

async fn sample_and_serve(args: &Args) -> anyhow::Result<()> {
    let names = [args.node_name.clone(), std::env::var("NODE_NAME").ok()];
    let node = names.into_iter().flatten().find(|name| !name.is_empty()).unwrap_or_else(host::host_name);
    let hierarchy = args.paths.hierarchy()?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), ?node, cgroup = ?hierarchy.version, "starting");
    let source = source(args, &node).await?;
    let run_id = sampler::new_run_id();
    let header = Header::new(&node, &run_id, &host::kernel_release());
    let live = Live::new(Tracker::new(&node, &run_id, args.linger.as_secs_f64()), Some(args.sample_interval));
    host::read(&args.paths.procfs)?;
    let server = args.web.bind().await?;
    // Last, because the file would be in the way of the next start if this one failed.
    let writer = args.record.as_deref().map(|path| Writer::create(path, &header)).transpose()?;
    let recorder = Arc::new(Recorder::new(writer));

    let (procfs, interval) = (args.paths.procfs.clone(), args.sample_interval);
    let shared = (Arc::clone(&live), Arc::clone(&recorder));
    std::thread::Builder::new().name("sampler".into()).spawn(move || {
        sampler::sample_for_ever(Sampler::new(hierarchy, &procfs), source, interval, &shared.0, &shared.1);
    })?;
    server.serve(live).await;
    recorder.close();
    Ok(())
}

async fn source(args: &Args, node: &str) -> anyhow::Result<Source> {
    let selector = args.selector.as_deref().filter(|selector| !selector.is_empty());
    let Some(client) = kubernetes::connect(args.kubeconfig.as_deref()).await? else {
        if selector.is_some() {
            bail!("--selector chooses pods, and no cluster is configured; give --kubeconfig too");
        }
        tracing::info!("no cluster is configured: watching local Spark processes");
        let yarn = args.yarn.directory()?;
        return Ok(Source::Processes { finder: Finder::new(&args.paths.procfs), yarn });
    };
    if args.yarn.is_set() {
        bail!("the --yarn flags are for nodes outside Kubernetes, and a cluster is configured; remove them");
    }
    Ok(Source::Kubernetes { watch: PodWatch::spawn(client, node, selector)?, selected: selector.is_some(), seen: None })
}

fn start_replay(path: &Path, args: &Args) -> anyhow::Result<Arc<Live>> {
    // Read through once first, so that a damaged file is refused and not served in part.
    Reader::open(path)?.try_for_each(|record| record.map(drop))?;
    let reader = Reader::open(path)?;
    let live = Live::new(Tracker::new(&reader.header.node, &reader.header.run_id, args.linger.as_secs_f64()), None);
    let (speed, shared) = (args.replay_speed, Arc::clone(&live));
    std::thread::Builder::new().name("replay".into()).spawn(move || {
        sampler::replay(reader.samples(), speed, &shared);
        tracing::info!("the recording has ended; serving its last state");
    })?;
    Ok(live)
}
