//! `report`: applications ranked from Prometheus, or runs broken down from their event logs.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use jiff::Timestamp;

use super::prometheus;
use super::values::{self, duration_within};
use crate::history::RunSelection;
use crate::model::JobLabels;
use crate::output::ReportFormat;
use crate::report;
use crate::report::Options;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  throttlescope report --prometheus http://localhost:9090 --since 24h
  throttlescope report yarn.zstd eventlog_v2_spark-1a2b/ --output html > report.html

With event logs, --prometheus adds the agent's figures for those runs.")]
pub struct Args {
    /// One Spark event log to break down, or two to compare: a file, a rolling log's directory, or - for stdin
    #[arg(value_name = "RUN", num_args = 0..=2, required_unless_present = "prometheus")]
    logs: Vec<PathBuf>,
    /// How to write the report to stdout
    #[arg(long, short, default_value = "table")]
    output: ReportFormat,
    /// Show only the N worst applications or stages [default: all applications, 20 stages]
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Exit with 1 if a slowdown is above this, such as 1.25: a run's estimated one, or the second log's over the first
    #[arg(long, value_name = "RATIO", value_parser = values::slowdown)]
    fail_above: Option<f64>,
    /// Refuse an event log with a line longer than this
    #[arg(long, value_name = "MIB", default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..))]
    max_line_mib: u32,
    #[command(flatten)]
    server: prometheus::Args,
    #[command(flatten)]
    selection: RankingArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Ranking")]
struct RankingArgs {
    /// How far back to look
    #[arg(long, value_name = "DURATION", default_value = "24h", conflicts_with = "logs")]
    #[arg(value_parser = duration_within("1s", "10y"))]
    since: Duration,
    /// Where the window ends, such as 2026-03-01T06:00:00Z [default: now]
    #[arg(long, value_name = "TIME", conflicts_with = "logs")]
    until: Option<Timestamp>,
    /// Only this namespace; may be repeated
    #[arg(long, short, value_delimiter = ',', conflicts_with = "logs")]
    namespace: Vec<String>,
    /// Only the application with this name, job name, id or run; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "logs")]
    application: Vec<String>,
    /// Exported pod labels that identify a recurring job, ahead of what the agents made of its pods
    #[arg(long, value_name = "KEY,...", conflicts_with = "logs")]
    job_labels: Option<JobLabels>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args { server, selection, .. } = args;
    report::run(&Options {
        event_logs: args.logs,
        max_line_mib: args.max_line_mib,
        prometheus: server.access(),
        selection: RunSelection {
            since: selection.since,
            until: selection.until,
            namespaces: selection.namespace,
            names_or_ids: selection.application,
            job_labels: selection.job_labels,
        },
        top: args.top.map(NonZeroUsize::get),
        fail_above: args.fail_above,
        format: args.output,
    })
}
