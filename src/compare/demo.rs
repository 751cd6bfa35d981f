//! `demo`: the whole product with nothing else installed.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::disturbance::spoiled_by;
use super::experiment::{Experiment, Plan};
use super::replay::{self, Replayed};
use super::{CpuLimit, QuotaOn};
use crate::agent::live::LiveTracker;
use crate::agent::recording::RecordingReader;
use crate::agent::tracker::Tracker;
use crate::host::KernelPaths;
use crate::http::server::{self, Server};
use crate::output::{Format, note};

const RECORDING: &[u8] = include_bytes!("demo.jsonl.gz");
/// Two threads in stages with pauses between them, about two seconds of it when unbounded.
const WORK: &str = "spin --threads 2 --together --work 400ms --sleep 100ms --rounds 4";
const THREADS: f64 = 2.0;
/// A spoiled round is run again, up to this many rounds in all.
const MOST_ROUNDS: u32 = 3;
const LIMIT: CpuLimit =
    CpuLimit { cores: 0.5, period: Duration::from_millis(100), burst: Duration::ZERO, on: QuotaOn::Both };

/// With `serve`, the result stays up on `/metrics` afterwards.
pub fn run(paths: &KernelPaths, format: Format, serve: Option<server::Options>) -> anyhow::Result<()> {
    let live = match experiment(paths) {
        Ok(experiment) => measure(experiment, format)?,
        Err(error) => {
            note(&format!("This process may not create cgroups ({}).", error.root_cause()));
            replay_bundled(format)?
        }
    };
    let Some(web) = serve else { return Ok(()) };
    crate::http::run_until_stopped(async {
        Server::bind(web).await?.serve(live).await;
        Ok(())
    })
}

fn experiment(paths: &KernelPaths) -> anyhow::Result<Experiment> {
    let mut command = vec![std::env::current_exe()?.into()];
    command.extend(WORK.split(' ').map(Into::into));
    let plan = Plan {
        name: "demo".into(),
        command,
        cgroup_parent: PathBuf::new(),
        executors: 1,
        executor_cores: THREADS,
        cores_are_assumed: false,
    };
    Experiment::new(plan, paths, None)
}

fn measure(mut experiment: Experiment, format: Format) -> anyhow::Result<Arc<LiveTracker>> {
    note("Running two busy threads with a limit of 0.5 cores and with none, while the agent watches.");
    for round in 1..=MOST_ROUNDS {
        experiment.runs.clear();
        experiment.run_round(&[LIMIT], round)?;
        match experiment.runs.iter().find_map(|run| spoiled_by(run.disturbance?)) {
            Some(cause) if round < MOST_ROUNDS => note(&format!("That round was spoiled: {cause}. Running it again.")),
            _ => break,
        }
    }
    Replayed::new(&experiment.runs, experiment.snapshot()?).print(format)?;
    Ok(experiment.finish())
}

fn replay_bundled(format: Format) -> anyhow::Result<Arc<LiveTracker>> {
    note("Replaying a recording instead: a real Spark word count on Kubernetes, with a limit of 1 and with none.");
    let open = || RecordingReader::new("the bundled recording".into(), RECORDING);
    replay::replay(open()?, |_| Ok(()))?.print(format)?;
    let reader = open()?;
    let live = LiveTracker::new(Tracker::new(&reader.header.node, &reader.header.run_id, f64::INFINITY), None);
    live.replay(reader.samples(), f64::INFINITY);
    Ok(live)
}
