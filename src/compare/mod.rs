//! `compare`: runs a command limited and unbounded, and prints the measured slowdown beside the estimate.
//! [`demo`] does that for a built-in command, and [`replay`] for a recording.

pub mod comparison;
pub mod demo;
mod disturbance;
mod experiment;
pub mod render;
pub mod replay;
pub mod scrapes;
pub mod spin;
mod temporary_cgroups;

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use anyhow::ensure;
pub use experiment::Interrupted;
use experiment::{Experiment, Plan};
pub use temporary_cgroups::{CpuLimit, QuotaOn};

use crate::host::KernelPaths;
use crate::output::{self, Format};
use crate::spark;

const SMALLEST_QUOTA: Duration = Duration::from_millis(1);

/// What the flags of `compare` say. `docs/tools.md` explains each.
pub struct Options {
    /// At least one.
    pub limits: Vec<CpuLimit>,
    pub rounds: u32,
    pub executors: u16,
    pub executor_cores: Option<f64>,
    pub cgroup_parent: PathBuf,
    pub record: Option<PathBuf>,
    pub format: Format,
    pub paths: KernelPaths,
    /// The program and its arguments.
    pub command: Vec<OsString>,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    options.limits.iter().try_for_each(check_that_the_kernel_takes)?;
    let climbs_out = options.cgroup_parent.components().any(|part| part == Component::ParentDir);
    ensure!(!climbs_out, "--cgroup-parent must stay below the cgroup mount; remove the `..`");
    let program = Path::new(&options.command[0]).file_name().unwrap_or_default().to_string_lossy();
    let plan = Plan {
        name: spark::normalise_name(&program),
        cgroup_parent: options.cgroup_parent.strip_prefix("/").unwrap_or(&options.cgroup_parent).to_owned(),
        executors: options.executors,
        executor_cores: options.executor_cores.unwrap_or(options.limits[0].cores),
        cores_are_assumed: options.executor_cores.is_none(),
        command: options.command,
    };
    let mut experiment = Experiment::new(plan, &options.paths, options.record.as_deref())?;
    for round in 1..=options.rounds {
        experiment.run_round(&options.limits, round)?;
    }
    let comparison = comparison::compare(&experiment.runs, &experiment.snapshot()?);
    match options.format {
        Format::Table => output::print(&render::comparison(&comparison)),
        Format::Json => output::print_json(&comparison),
    }
}

fn check_that_the_kernel_takes(limit: &CpuLimit) -> anyhow::Result<()> {
    let (cores, quota) = (limit.cores, limit.quota());
    ensure!(
        quota >= SMALLEST_QUOTA,
        "--limit {cores} is a quota of {quota:?}, and the kernel's least is 1ms; raise --limit or --period"
    );
    ensure!(limit.burst <= quota, "the kernel saves at most one quota, {quota:?} at --limit {cores}; lower --burst");
    Ok(())
}
