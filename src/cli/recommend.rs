//! `recommend`: one proposal for each recurring job, with its price.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::Timestamp;

use super::{logs, prometheus, values};
use crate::history::RunSelection;
use crate::model::JobLabels;
use crate::model::Operator;
use crate::recommend::{self, ClusterAccess, LogOptions, Options, PolicyApi, RecommendFormat};

const DEFAULT_SINCE: Duration = Duration::from_hours(14 * 24);
const CLUSTER_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[group(id = "recommend")]
#[command(after_help = "Examples:
  throttlescope recommend --prometheus http://localhost:9090 --since 14d --from-cluster
  throttlescope recommend --prometheus http://localhost:9090 --application daily-load --output patch
  throttlescope recommend --prometheus http://localhost:9090 --from-cluster --output policy
  throttlescope recommend spark-history/ --limit 4
  throttlescope recommend http://history-server:18080 --since 14d

With event logs it needs no agent, and forecasts what a limit would cost each job.")]
pub struct Args {
    /// Spark event logs to read in place of Prometheus: directories, single logs, zip files or a History Server's address
    #[arg(value_name = "LOG_DIRECTORY", conflicts_with = "matches")]
    logs: Vec<PathBuf>,
    /// How to write the result to stdout
    #[arg(long, short, default_value = "table")]
    output: RecommendFormat,
    /// How far back to look [default: 14d, or all event logs]
    #[arg(long, value_name = "DURATION", value_parser = values::duration_within("1s", "10y"))]
    since: Option<Duration>,
    /// Where the window ends, such as 2026-03-01T06:00:00Z [default: now]
    #[arg(long, value_name = "TIME")]
    until: Option<Timestamp>,
    /// Only this namespace; may be repeated. With event logs, the one where the jobs will run
    #[arg(long, short, value_delimiter = ',')]
    namespace: Vec<String>,
    /// Only the job with this name, or that of the run with this name or id; may be repeated
    #[arg(long, visible_alias = "job", value_name = "NAME")]
    application: Vec<String>,
    /// Pod labels that identify a recurring job: exported ones, or those in an event log's settings
    #[arg(long, value_name = "KEY,...")]
    job_labels: Option<JobLabels>,
    /// Show only the first N jobs. Totals still count all
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Add totals by namespace, cluster or an exported pod label; with event logs, by queue
    #[arg(long, value_name = "LABEL")]
    group_by: Option<String>,
    /// What one requested core costs for an hour, in any currency
    #[arg(long, value_name = "AMOUNT", value_parser = values::price)]
    price: Option<f64>,
    /// What the price is in, such as $ or EUR
    #[arg(long, value_name = "SIGN", value_parser = values::currency, requires = "price")]
    currency: Option<String>,
    /// How many runs under the current settings are enough data
    #[arg(long, value_name = "N", default_value = "3")]
    min_runs: NonZeroUsize,
    /// Exit with 1 if a job's slowdown under its current settings, or its forecast one, is above this, such as 1.25
    #[arg(long, value_name = "RATIO", value_parser = values::slowdown)]
    fail_above: Option<f64>,
    /// Whose objects --output patch is for [default: the one that ran the job, else kubeflow]
    #[arg(long, value_parser = operator_names())]
    operator: Option<Operator>,
    /// Leave the namespace out of patches, for manifests that get theirs from kustomize
    #[arg(long)]
    no_namespace: bool,
    /// The API version for --output policy [default: what --from-cluster finds, else v1]
    #[arg(long, value_name = "VERSION")]
    policy_api: Option<PolicyApi>,
    /// The limit to forecast for [default: each job's executor cores]
    #[arg(long, value_name = "CORES", value_parser = values::cores, requires = "logs", help_heading = "Event logs")]
    limit: Option<f64>,
    #[command(flatten)]
    log_access: logs::Args,
    #[command(flatten)]
    server: prometheus::Args,
    #[command(flatten)]
    policies: PolicyArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Policies")]
struct PolicyArgs {
    /// Keep proposals within the LimitRanges and ResourceQuotas in this file; `-` is stdin; may be repeated
    #[arg(long = "policies", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Keep them within those that the jobs' namespaces have now
    #[arg(long)]
    from_cluster: bool,
    /// The cluster to ask; implies --from-cluster [default: $KUBECONFIG, else ~/.kube/config, else in-cluster]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use; implies --from-cluster
    #[arg(long)]
    context: Option<String>,
}

fn operator_names() -> impl TypedValueParser<Value = Operator> {
    let named =
        |name: String| Operator::ALL.iter().copied().find(|each| each.as_str() == name).ok_or("no such operator");
    PossibleValuesParser::new(Operator::ALL.iter().map(|operator| operator.as_str())).try_map(named)
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let PolicyArgs { files, from_cluster, kubeconfig, context } = args.policies;
    let asks_cluster = from_cluster || kubeconfig.is_some() || context.is_some();
    let (paths, prometheus) = (args.logs, args.server.access());
    if !paths.is_empty() && prometheus.is_some() {
        tracing::warn!("Prometheus is not asked, because event logs were given");
    }
    let logs = LogOptions { paths, limit_cores: args.limit, since: args.since, access: args.log_access.access() };
    recommend::run(&Options {
        prometheus,
        logs: Some(logs).filter(|logs| !logs.paths.is_empty()),
        selection: RunSelection {
            since: args.since.unwrap_or(DEFAULT_SINCE),
            until: args.until,
            namespaces: args.namespace,
            names_or_ids: args.application,
            job_labels: args.job_labels,
        },
        min_runs: args.min_runs.get(),
        policy_files: files,
        cluster: asks_cluster.then_some(ClusterAccess { kubeconfig, context, timeout: CLUSTER_TIMEOUT }),
        group_by: args.group_by,
        price_per_core_hour: args.price,
        currency: args.currency,
        top: args.top.map(NonZeroUsize::get),
        fail_above: args.fail_above,
        operator: args.operator,
        patch_has_namespace: !args.no_namespace,
        policy_api: args.policy_api,
        format: args.output,
    })
}
