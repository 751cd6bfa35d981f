//! `compare`: runs a command limited and unbounded, and prints the measured slowdown beside the estimate.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;

use super::{paths, values};
use crate::compare::experiment::{Experiment, Plan};
use crate::compare::temporary_cgroups::{CpuLimit, QuotaOn};
use crate::compare::{comparison, render};
use crate::output::{Format, note};
use crate::spark;

#[derive(clap::Args)]
#[group(id = "compare")]
pub struct Args {
    /// The CPU limit, such as 1.5 or 500m; repeat the flag to try several
    #[arg(long, required = true, value_name = "CORES", value_parser = values::cores)]
    limit: Vec<f64>,
    /// How many times to run the command at each limit and unbounded
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    runs: u32,
    /// The period over which the limit is enforced
    #[arg(long, default_value = "100ms", value_name = "DURATION", value_parser = values::duration_within("1ms", "1s"))]
    period: Duration,
    /// Unused quota that may be saved for later periods
    #[arg(long, default_value = "0s", value_name = "DURATION", value_parser = values::duration)]
    burst: Duration,
    /// Which cgroup gets the quota
    #[arg(long, default_value = "container", value_name = "CGROUP")]
    quota_on: QuotaOn,
    /// Create the cgroups below this one, given relative to the cgroup mount
    #[arg(long, default_value = "/", value_name = "PATH")]
    cgroup_parent: PathBuf,
    /// Save the raw samples and measured times to this file, gzipped if its name ends in .gz
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// How to print the result
    #[arg(long, default_value = "table")]
    output: Format,
    #[command(flatten)]
    paths: paths::Args,
    /// The command and its arguments; it reads no input, and its output goes to stderr
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let quotas = args.limit.iter().map(|&cores| quota(cores, &args)).collect::<anyhow::Result<Vec<_>>>()?;
    if args.cgroup_parent.components().any(|part| part == Component::ParentDir) {
        bail!("--cgroup-parent must stay below the cgroup mount; remove the `..`");
    }
    let program = Path::new(&args.command[0]).file_name().unwrap_or_default().to_string_lossy();
    let plan = Plan {
        name: spark::normalise_name(&program),
        cgroup_parent: args.cgroup_parent.strip_prefix("/").unwrap_or(&args.cgroup_parent).to_owned(),
        executor_cores: args.limit[0],
        command: args.command,
    };
    let mut experiment = Experiment::new(plan, args.paths.hierarchy()?, &args.paths.procfs, args.record.as_deref())?;
    run_rounds(&mut experiment, &quotas, args.runs)?;
    let comparison = comparison::compare(&experiment.runs, &experiment.snapshot()?);
    match args.output {
        Format::Table => crate::output::print(&render::comparison(&comparison))?,
        Format::Json => crate::output::print_json(&comparison)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn quota(cores: f64, args: &Args) -> anyhow::Result<CpuLimit> {
    let quota = CpuLimit { cores, period: args.period, burst: args.burst, on: args.quota_on };
    let per_period = quota.quota();
    if per_period < Duration::from_millis(1) {
        bail!("--limit {cores} is a quota of {per_period:?}, and the kernel's least is 1ms; raise --limit or --period");
    }
    if quota.burst > per_period {
        bail!("the kernel saves at most one quota, {per_period:?} at --limit {cores}; lower --burst");
    }
    Ok(quota)
}

pub fn run_rounds(experiment: &mut Experiment, quotas: &[CpuLimit], rounds: u32) -> anyhow::Result<()> {
    let mut order: Vec<_> = quotas.iter().copied().map(Some).chain([None]).collect();
    for round in 1..=rounds {
        for &quota in &order {
            let variant = quota.map_or("unbounded".to_owned(), |quota| format!("limit {}", quota.cores));
            note(&format!("round {round} of {rounds}, {variant}: running"));
            let seconds = experiment.run(round, quota)?;
            note(&format!("round {round} of {rounds}, {variant}: {}", crate::output::figure::duration(seconds)));
        }
        // Neither side always goes first, so warm caches and drift favour neither.
        order.reverse();
    }
    Ok(())
}
