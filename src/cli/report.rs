//! `report`: applications ranked from Prometheus, or runs broken down from their event logs.

use std::io::{IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use jiff::Timestamp;

use super::values::duration_within;
use crate::eventlog::Run;
use crate::http::runtime;
use crate::output::document::Document;
use crate::output::{print, print_json, printable};
use crate::prometheus::query::Prometheus;
use crate::report::history::{Filter, Window};
use crate::report::ranking::{Finding, Ranking};
use crate::report::render::{self as render};
use crate::report::{history, ranking, runs};
use crate::{eventlog, http, spark};

const DEFAULT_STAGES: usize = 20;
const MAX_REPLY_BYTES: usize = 256 << 20;
/// A driver's container starts before its log does, and its last counters are scraped after the log ends.
const LOG_MARGIN_SECONDS: u64 = 900;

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
    output: Output,
    /// Show only the N worst applications or stages [default: all applications, 20 stages]
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Refuse an event log with a line longer than this
    #[arg(long, value_name = "MIB", default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..))]
    max_line_mib: u32,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Prometheus")]
struct Server {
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
struct Selection {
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

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    Table,
    Json,
    Csv,
    Markdown,
    Html,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut prometheus = args.server.connect()?;
    let (runtime, top) = (runtime()?, args.top.map(NonZeroUsize::get));
    if args.logs.is_empty() {
        let prometheus = prometheus.as_mut().context("give one or two event logs, or --prometheus URL")?;
        let mut ranking = runtime.block_on(args.selection.rank(prometheus))?;
        ranking.applications.truncate(top.unwrap_or(usize::MAX));
        args.output.write(&ranking, &ranking.warnings, render::csv::ranking, render::ranking)?;
    } else {
        ensure!(args.logs.len() <= 2, "give one or two event logs, not {}", args.logs.len());
        let logs = args.logs.iter().map(|path| read(path, args.max_line_mib)).collect::<Result<Vec<_>>>()?;
        let (mut findings, mut warnings) = ([None, None], Vec::new());
        if let Some(prometheus) = &mut prometheus {
            for (log, finding) in logs.iter().zip(&mut findings) {
                *finding = runtime.block_on(finding_for(log, prometheus, &mut warnings))?;
            }
        }
        let [first, second] = findings;
        let mut comparison = runs::compare((&logs[0], first), logs.get(1).map(|log| (log, second)));
        comparison.notes.extend(warnings);
        let document = |comparison: &_| render::runs(comparison, top.unwrap_or(DEFAULT_STAGES));
        args.output.write(&comparison, &comparison.notes, render::csv::runs, document)?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Server {
    fn connect(&self) -> Result<Option<Prometheus>> {
        let Some(url) = self.prometheus.as_ref().filter(|url| !url.is_empty()) else { return Ok(None) };
        let client = http::Client::new(http::Options {
            ca_file: self.ca_file.clone(),
            bearer_token_file: self.bearer_token_file.clone(),
            timeout: self.timeout,
            max_reply_bytes: MAX_REPLY_BYTES,
            use_proxies: true,
        })?;
        Ok(Some(Prometheus::new(client, &url.parse().context("--prometheus")?)))
    }
}

impl Selection {
    async fn rank(&self, prometheus: &mut Prometheus) -> Result<Ranking> {
        let end = self.until.unwrap_or_else(Timestamp::now).as_second() as f64;
        let window = Window { end, seconds: self.since.as_secs() };
        let names: Vec<String> = self.application.iter().map(|name| spark::normalise_name(name)).collect();
        let wanted = [history::ids_of(prometheus, window, &names).await?, self.application.clone()].concat();
        // Baselines are loaded too: other runs of the same name, and runs off Kubernetes, which have no namespace.
        let all_names = history::names_of(prometheus, window, &wanted).await?;
        let ids = [history::ids_of(prometheus, window, &all_names).await?, self.application.clone()].concat();
        let namespaces = self.namespace.iter().cloned().chain(self.namespace.first().map(|_| String::new())).collect();
        let history = history::history(prometheus, window, &Filter { namespaces, ids }).await?;
        let mut ranking = ranking::rank(history, window);
        let allows = |filter: &[String], value: &String| filter.is_empty() || filter.contains(value);
        ranking.applications.retain(|each| {
            let has_id = !each.application_id.is_empty();
            allows(&self.namespace, &each.namespace)
                && if has_id { allows(&wanted, &each.application_id) } else { allows(&names, &each.application_name) }
        });
        Ok(ranking)
    }
}

async fn finding_for(log: &Run, prometheus: &mut Prometheus, warnings: &mut Vec<String>) -> Result<Option<Finding>> {
    let Some(id) = &log.application_id else {
        warnings.push(format!("The log of {} has no application id to find in Prometheus.", log.application_name));
        return Ok(None);
    };
    let end = (log.latest_ms / 1000 + LOG_MARGIN_SECONDS).min(Timestamp::now().as_second().unsigned_abs());
    let start = (log.start_ms.unwrap_or(0) / 1000).saturating_sub(LOG_MARGIN_SECONDS);
    let window = Window { end: end as f64, seconds: end.saturating_sub(start).max(1) };
    let history = history::history(prometheus, window, &Filter { ids: vec![id.clone()], ..Filter::default() }).await?;
    let ranking = ranking::rank(history, window);
    warnings.extend(ranking.warnings);
    if ranking.applications.is_empty() {
        warnings.push(format!("Prometheus has nothing on {id}: no agent saw it, or it is past the retention time."));
    }
    Ok(ranking.applications.into_iter().next())
}

/// Shows progress in place on a terminal, and as an occasional log line elsewhere.
fn read(path: &Path, max_line_mib: u32) -> Result<Run> {
    let terminal = std::io::stderr().is_terminal();
    let pause = Duration::from_millis(if terminal { 200 } else { 5000 });
    let (name, mut shown_at, mut shown) = (printable(&path.to_string_lossy()), Instant::now(), false);
    let run = eventlog::read(path, max_line_mib, |done, total| {
        if shown_at.elapsed() >= pause {
            (shown_at, shown) = (Instant::now(), true);
            let of_total = total.map(|total| format!(" of {}", total / 1_000_000)).unwrap_or_default();
            let progress = format!("read {}{of_total} MB", done / 1_000_000);
            if terminal {
                let _ = write!(std::io::stderr(), "\r{progress}");
            } else {
                tracing::info!(path = name, "{progress}");
            }
        }
    });
    if terminal && shown {
        let _ = write!(std::io::stderr(), "\r\x1b[K");
    }
    Ok(run?)
}

impl Output {
    fn write<T: serde::Serialize>(
        self,
        result: &T,
        warnings: &[String],
        csv: fn(&T) -> String,
        document: impl Fn(&T) -> Document,
    ) -> Result<()> {
        match self {
            Self::Table => print(&document(result).text()),
            Self::Markdown => print(&document(result).markdown()),
            Self::Html => print(&document(result).html()),
            Self::Json => print_json(result),
            Self::Csv => {
                // Rows have no place for them.
                warnings.iter().for_each(|warning| tracing::warn!("{}", printable(warning)));
                print(&csv(result))
            }
        }
    }
}
