//! `agent`: samples this node's Spark containers and serves what it finds.
//!
//! [`discovery`] lists the drivers and executors, [`sampler`] reads their cgroups and [`threads`] into a sample,
//! [`tracker`] turns samples into a snapshot with the estimates, and [`metrics`] writes that for Prometheus.

mod discovery;
mod limit_ranges;
pub mod live;
pub mod metrics;
mod overview;
mod pod_discovery;
pub mod process;
mod recorder;
pub mod recording;
pub mod sampler;
pub mod threads;
pub mod tracker;
pub mod yarn;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::bail;
use discovery::Discovery;
use live::LiveTracker;
use pod_discovery::PodDiscovery;
use process::Finder;
use recorder::Recorder;
use recording::{Header, RecordingReader};
use sampler::{Sampler, Schedule, Tick};
use tracker::Tracker;

use crate::host::{self, KernelPaths};
use crate::http::server::{self, Server};
use crate::http::{self, Url};
use crate::kubernetes;
use crate::model::ChosenLabels;

/// What the flags of `agent` say. `docs/agent.md` explains each.
pub struct Options {
    pub paths: KernelPaths,
    pub kubeconfig: Option<PathBuf>,
    pub node_name: String,
    pub selector: Option<String>,
    pub driver_search: bool,
    pub watch_policies: bool,
    pub chosen_labels: ChosenLabels,
    pub sample_interval: Duration,
    pub linger: Duration,
    pub record: Option<PathBuf>,
    pub replay: Option<PathBuf>,
    pub replay_speed: f64,
    pub nodemanager: Option<Url>,
    pub resourcemanagers: Vec<Url>,
    pub web: server::Options,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    http::run_until_stopped(async {
        match &options.replay {
            Some(path) => {
                let live = start_replay(path, &options)?;
                Server::bind(options.web).await?.serve(live).await;
                Ok(())
            }
            None => sample_and_serve(options).await,
        }
    })
}

/// Tells one start of the agent from the next in the `observation` label.
pub fn new_run_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}

async fn sample_and_serve(options: Options) -> anyhow::Result<()> {
    let node = &options.node_name;
    let hierarchy = options.paths.hierarchy()?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), ?node, cgroup = ?hierarchy.version, "starting");
    let discovery = discovery(&options).await?;
    let run_id = new_run_id();
    let header = Header::new(node, &run_id, &host::kernel_release());
    let tracker = Tracker::new(node, &run_id, options.linger.as_secs_f64());
    let live = LiveTracker::new(tracker, Some(options.sample_interval));
    // A wrong --path.procfs is refused now, and not only counted as an error in every sample.
    host::read_cpu_totals(&options.paths.procfs)?;
    let server = Server::bind(options.web).await?;
    // The file is created last, so that an agent which fails to start again and again leaves no empty recordings.
    let recorder = Arc::new(Recorder::start(options.record.as_deref(), &header)?);

    std::thread::Builder::new().name("sampler".into()).spawn({
        let (live, recorder) = (Arc::clone(&live), Arc::clone(&recorder));
        move || {
            let sampler = Sampler::new(hierarchy, &options.paths.procfs);
            sample_for_ever(sampler, discovery, options.sample_interval, &live, &recorder);
        }
    })?;
    server.serve(live).await;
    recorder.close();
    Ok(())
}

async fn discovery(options: &Options) -> anyhow::Result<Discovery> {
    let Some(client) = kubernetes::connect(options.kubeconfig.as_deref()).await? else {
        if options.selector.is_some() {
            bail!("--selector chooses pods, and no cluster is configured; give --kubeconfig too");
        }
        if !options.chosen_labels.exported.is_empty() {
            bail!("--pod-labels exports the labels of pods, and no cluster is configured; give --kubeconfig too");
        }
        tracing::info!("no cluster is configured: watching local Spark processes");
        let yarn = yarn::Directory::spawn(options.nodemanager.clone(), options.resourcemanagers.clone())?;
        return Ok(Discovery::Processes { finder: Finder::new(&options.paths.procfs), yarn });
    };
    if options.nodemanager.is_some() || !options.resourcemanagers.is_empty() {
        bail!("the --yarn flags are for nodes outside Kubernetes, and a cluster is configured; remove them");
    }
    Ok(Discovery::Kubernetes(Box::new(PodDiscovery::spawn(client, options)?)))
}

fn sample_for_ever(
    mut sampler: Sampler,
    mut discovery: Discovery,
    interval: Duration,
    live: &LiveTracker,
    recorder: &Recorder,
) {
    let _guard = live.fail_when_dropped();
    let mut schedule = Schedule::new(interval);
    loop {
        std::thread::sleep(schedule.until_next_tick());
        if schedule.advance() == Tick::Slice {
            sampler.slice();
            continue;
        }
        // This is asked first, so that the agent never says "ready" before it has sampled the pods that made it so.
        let is_ready = discovery.has_synced();
        if let Some(targets) = discovery.changed_targets() {
            sampler.set_targets(targets);
        }
        let taken_at = Instant::now();
        let mut sample = sampler.sweep(discovery.finder());
        discovery.add_health(&mut sample);
        recorder.add(&sample);
        live.observe(sample, taken_at, is_ready);
        schedule.set_slice_length(sampler.wanted_slice_length());
    }
}

fn start_replay(path: &Path, options: &Options) -> anyhow::Result<Arc<LiveTracker>> {
    // The file is read through once first, so that a damaged one is refused and not served in part.
    for record in RecordingReader::open(path)? {
        record?;
    }
    let reader = RecordingReader::open(path)?;
    let tracker = Tracker::new(&reader.header.node, &reader.header.run_id, options.linger.as_secs_f64());
    let live = LiveTracker::new(tracker, None);
    std::thread::Builder::new().name("replay".into()).spawn({
        let (live, speed) = (Arc::clone(&live), options.replay_speed);
        move || {
            live.replay(reader.samples(), speed);
            tracing::info!("the recording has ended; serving its last state");
        }
    })?;
    Ok(live)
}
