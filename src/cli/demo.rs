//! `demo`: the whole product with nothing else installed.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use super::{compare, paths, replay, web};
use crate::agent::live::Live;
use crate::agent::recording::Reader;
use crate::agent::sampler;
use crate::agent::tracker::Tracker;
use crate::compare::experiment::{Experiment, Plan};
use crate::compare::temporary_cgroups::{CpuLimit, QuotaOn};
use crate::output::{Format, note};

const RECORDING: &[u8] = include_bytes!("demo.jsonl.gz");
/// Two threads in stages with pauses between them, about two seconds of it when unbounded.
const WORK: &str = "spin --threads 2 --together --work 400ms --sleep 100ms --rounds 4";
const QUOTA: CpuLimit =
    CpuLimit { cores: 0.5, period: Duration::from_millis(100), burst: Duration::ZERO, on: QuotaOn::Both };

#[derive(clap::Args)]
#[group(id = "demo")]
pub struct Args {
    /// Keep serving the result on /metrics until interrupted
    #[arg(long)]
    serve: bool,
    /// How to print the result
    #[arg(long, default_value = "table")]
    output: Format,
    #[command(flatten)]
    paths: paths::Args,
    #[command(flatten)]
    web: web::Args,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let live = match experiment(&args.paths) {
        Ok(mut experiment) => {
            note("Running two busy threads with a limit of 0.5 cores and with none, while the agent watches.");
            compare::run_rounds(&mut experiment, &[QUOTA], 1)?;
            replay::Findings::new(&experiment.runs, experiment.snapshot()?).print(args.output)?;
            experiment.finish()
        }
        Err(error) => {
            note(&format!("This process may not create cgroups ({}).", error.root_cause()));
            note(
                "Replaying a recording instead: a real Spark word count on Kubernetes, with a limit of 1 and with none.",
            );
            replay_bundled(args.output)?
        }
    };
    if args.serve {
        crate::http::run_until_stopped(async {
            args.web.bind().await?.serve(live).await;
            Ok(())
        })?;
    }
    Ok(ExitCode::SUCCESS)
}

fn experiment(paths: &paths::Args) -> anyhow::Result<Experiment> {
    let command = std::iter::once(std::env::current_exe()?.into()).chain(WORK.split(' ').map(Into::into)).collect();
    let plan = Plan { name: "demo".into(), command, cgroup_parent: PathBuf::new(), executor_cores: QUOTA.cores };
    Experiment::new(plan, paths.hierarchy()?, &paths.procfs, None)
}

fn replay_bundled(output: Format) -> anyhow::Result<Arc<Live>> {
    let open = || Reader::new("the bundled recording".into(), RECORDING);
    replay::replay(open()?, |_| Ok(()))?.print(output)?;
    let reader = open()?;
    let live = Live::new(Tracker::new(&reader.header.node, &reader.header.run_id, f64::INFINITY), None);
    sampler::replay(reader.samples(), f64::INFINITY, &live);
    Ok(live)
}
