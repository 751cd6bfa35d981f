//! `check`: the resources that Spark's pods will get, and whether they are admitted.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use rustix::fs::{FileType, fstat};

use super::values;
use crate::check::read::Inputs;
use crate::check::types::{ApplicationVerdict, Finding, Language, Severity};
use crate::check::{judge, live_policies, render};
use crate::http::runtime;
use crate::kubernetes;
use crate::output::{Format, print, print_json};

#[derive(clap::Args)]
pub struct Args {
    /// SparkApplications, Spark properties, pod templates, LimitRanges and ResourceQuotas; `-` is stdin
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A Spark setting, which overrides the files
    #[arg(short, long, value_name = "KEY=VALUE")]
    conf: Vec<String>,
    /// The settings are for a PySpark job, which gets more memory overhead. A SparkApplication says so itself
    #[arg(long)]
    python: bool,
    /// Check against the LimitRanges and ResourceQuotas that this namespace has now
    #[arg(short, long, value_parser = values::namespace)]
    namespace: Option<String>,
    /// The cluster of --namespace [default: $KUBECONFIG, else ~/.kube/config, else in-cluster]
    #[arg(long, value_name = "FILE", requires = "namespace")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use
    #[arg(long, requires = "namespace")]
    context: Option<String>,
    /// How long to wait for the cluster
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = values::duration)]
    timeout: Duration,
    /// Exit with 1 on warnings too
    #[arg(long)]
    strict: bool,
    /// How to print the result
    #[arg(short, long, default_value = "table")]
    output: Format,
}

#[derive(serde::Serialize)]
struct JsonOutput<'a> {
    applications: &'a [ApplicationVerdict],
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let language = if args.python { Language::Python } else { Language::Jvm };
    let applications = gather(&args)?.finish(language)?;
    if applications.is_empty() {
        bail!("found no Spark application; give a SparkApplication, Spark properties, a pod template or --conf");
    }
    let verdicts = applications.iter().map(|(submission, policies)| judge::judge(submission, policies));
    let verdicts = verdicts.collect::<Result<Vec<_>, _>>()?;
    match args.output {
        Format::Table => print(&render::verdicts(&verdicts))?,
        Format::Json => print_json(&JsonOutput { applications: &verdicts })?,
    }
    let failing = if args.strict { Severity::Warning } else { Severity::Error };
    let fails = verdicts.iter().flat_map(|verdict| &verdict.findings).any(|finding| finding.severity <= failing);
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The cluster's objects come first, so that a file can stand in for one of them.
fn gather(args: &Args) -> anyhow::Result<Inputs> {
    let mut inputs = Inputs::new(args.namespace.clone());
    if let Some(namespace) = &args.namespace {
        let objects = runtime()?.block_on(live_policies(args, namespace))?;
        objects.iter().try_for_each(|object| inputs.add_live(object))?;
    }
    if args.files.is_empty() && args.conf.is_empty() && !std::io::IsTerminal::is_terminal(&std::io::stdin()) {
        inputs.add_file("-".as_ref())?;
    } else if args.files.is_empty() && stdin_is_redirected() {
        // Reading it unasked would hang where a CI runner leaves a pipe open.
        inputs.add_finding(
            Finding::assumption("only --conf was checked, and stdin was not read").fix("add `-`".to_owned()),
        );
    }
    args.files.iter().try_for_each(|path| inputs.add_file(path))?;
    args.conf.iter().try_for_each(|assignment| inputs.add_flag(assignment))?;
    Ok(inputs)
}

fn stdin_is_redirected() -> bool {
    let kind = fstat(std::io::stdin()).map(|stat| FileType::from_raw_mode(stat.st_mode));
    matches!(kind, Ok(FileType::Fifo | FileType::RegularFile))
}

async fn live_policies(args: &Args, namespace: &str) -> anyhow::Result<Vec<String>> {
    let client = kubernetes::connect_as_user(args.kubeconfig.as_deref(), args.context.clone()).await?;
    let listed = tokio::time::timeout(args.timeout, live_policies::list_policies(client, namespace)).await.ok();
    listed.with_context(|| format!("the cluster did not answer in {}", humantime::format_duration(args.timeout)))?
}
