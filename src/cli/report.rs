//! `report`: applications ranked from Prometheus, or runs broken down from their event logs.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use jiff::Timestamp;

use super::values::duration_within;
use crate::report;
use crate::report::{Options, PrometheusAccess, RankingSelection, ReportFormat};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  throttlescope report --prometheus http://localhost:9090 --since 24h
  throttlescope report yarn.zstd eventlog_v2_spark-1a2b/ --output html > report.html")]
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
    /// Refuse an event log with a line longer than this
    #[arg(long, value_name = "MIB", default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..))]
    max_line_mib: u32,
    #[command(flatten)]
    server: PrometheusArgs,
    #[command(flatten)]
    selection: RankingArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Prometheus")]
struct PrometheusArgs {
    /// The Prometheus that scrapes the agents. With event logs, adds the agent's figures for those runs
    #[arg(long, value_name = "URL", env = "THROTTLESCOPE_PROMETHEUS", hide_env_values = true)]
    prometheus: Option<String>,
    /// A file that holds a bearer token
    #[arg(long, value_name = "FILE", env = "THROTTLESCOPE_BEARER_TOKEN_FILE")]
    bearer_token_file: Option<PathBuf>,
    /// PEM certificates to trust instead of the system's
    #[arg(long, value_name = "FILE", env = "THROTTLESCOPE_CA_FILE")]
    ca_file: Option<PathBuf>,
    /// How long to wait for each query
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration_within("1s", "1h"))]
    timeout: Duration,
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
    /// Only the application with this name or id; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "logs")]
    application: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args { server, selection, .. } = args;
    // An empty variable in the environment counts as unset.
    let url = server.prometheus.filter(|url| !url.is_empty());
    report::run(&Options {
        event_logs: args.logs,
        max_line_mib: args.max_line_mib,
        prometheus: url.map(|url| PrometheusAccess {
            url,
            bearer_token_file: server.bearer_token_file,
            ca_file: server.ca_file,
            query_timeout: server.timeout,
        }),
        selection: RankingSelection {
            since: selection.since,
            until: selection.until,
            namespaces: selection.namespace,
            names_or_ids: selection.application,
        },
        top: args.top.map(NonZeroUsize::get),
        format: args.output,
    })?;
    Ok(ExitCode::SUCCESS)
}
