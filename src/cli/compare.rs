//! `compare`: runs a command limited and unbounded, and prints the measured slowdown beside the estimate.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::{paths, values};
use crate::compare::{self, CpuLimit, QuotaOn};
use crate::output::Format;

#[derive(clap::Args)]
#[group(id = "compare")]
pub struct Args {
    /// The CPU limit, such as 1.5 or 500m; repeat the flag to try several
    #[arg(long, required = true, value_name = "CORES", value_parser = values::cores)]
    limit: Vec<f64>,
    /// How many times to run the command at each limit and unbounded
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    runs: u32,
    /// How many copies of the command run side by side, each with the limit, like one run's executors on a node
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    executors: u16,
    /// How many tasks the command runs at once, like spark.executor.cores [default: the first limit]
    #[arg(long, value_name = "CORES", value_parser = values::cores)]
    executor_cores: Option<f64>,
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
    #[arg(long, short, default_value = "table")]
    output: Format,
    #[command(flatten)]
    paths: paths::Args,
    /// The command and its arguments; it reads no input, and its output goes to stderr
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let limit = |&cores: &f64| CpuLimit { cores, period: args.period, burst: args.burst, on: args.quota_on };
    compare::run(compare::Options {
        limits: args.limit.iter().map(limit).collect(),
        rounds: args.runs,
        executors: args.executors,
        executor_cores: args.executor_cores,
        cgroup_parent: args.cgroup_parent,
        record: args.record,
        format: args.output,
        paths: args.paths.paths(),
        command: args.command,
    })
}
