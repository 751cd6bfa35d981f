//! `report`: applications ranked from Prometheus, or runs broken down from their event logs.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use jiff::Timestamp;

use super::values::{self, duration_within};
use super::{logs, prometheus};
use crate::history::RunSelection;
use crate::model::JobLabels;
use crate::output::ReportFormat;
use crate::report;
use crate::report::{LogOptions, Options};

const DEFAULT_SINCE: Duration = Duration::from_hours(24);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  throttlescope report --prometheus http://localhost:9090 --since 24h
  throttlescope report http://history-server:18080/history/spark-1a2b --prometheus http://localhost:9090
  throttlescope report yarn.zstd eventlog_v2_spark-1a2b/ --output html > report.html

With an event log, --prometheus adds what each query lost to the limit.")]
pub struct Args {
    /// Spark event logs: files, directories, zip files, a History Server's address, or - for stdin. One run is broken
    /// down, two paths with one run each are compared, and more runs are listed
    #[arg(value_name = "RUN", required_unless_present = "prometheus")]
    logs: Vec<PathBuf>,
    /// How to write the report to stdout
    #[arg(long, short, default_value = "table")]
    output: ReportFormat,
    /// Show only the N worst runs, queries or stages [default: all runs, 20 queries and stages]
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Exit with 1 if a slowdown is above this, such as 1.25: a run's estimated one, or the second log's over the first
    #[arg(long, value_name = "RATIO", value_parser = values::slowdown)]
    fail_above: Option<f64>,
    #[command(flatten)]
    log_access: logs::Args,
    #[command(flatten)]
    server: prometheus::Args,
    #[command(flatten)]
    selection: SelectionArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Choosing runs")]
struct SelectionArgs {
    /// How far back to look [default: 24h, or all event logs]
    #[arg(long, value_name = "DURATION", value_parser = duration_within("1s", "10y"))]
    since: Option<Duration>,
    /// Where the window ends, such as 2026-03-01T06:00:00Z [default: now]
    #[arg(long, value_name = "TIME")]
    until: Option<Timestamp>,
    /// Only this namespace; may be repeated
    #[arg(long, short, value_delimiter = ',', conflicts_with = "logs")]
    namespace: Vec<String>,
    /// Only the application with this name, job name, id or run; may be repeated
    #[arg(long, value_name = "NAME")]
    application: Vec<String>,
    /// Exported pod labels that identify a recurring job, ahead of what the agents made of its pods
    #[arg(long, value_name = "KEY,...", conflicts_with = "logs")]
    job_labels: Option<JobLabels>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args { server, selection, .. } = args;
    let logs = LogOptions { paths: args.logs, since: selection.since, access: args.log_access.access() };
    report::run(&Options {
        logs: Some(logs).filter(|logs| !logs.paths.is_empty()),
        prometheus: server.access(),
        selection: RunSelection {
            since: selection.since.unwrap_or(DEFAULT_SINCE),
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
