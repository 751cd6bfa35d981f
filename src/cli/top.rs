//! `top`: one agent's containers, worst first.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use tokio::time::sleep;

use super::values;
use crate::http::{Client, Options, Url, runtime};
use crate::model::Snapshot;
use crate::output::{Format, print, print_json};
use crate::spark;
use crate::top::history::History;
use crate::top::rows::Row;
use crate::top::screen::{Event, Screen};
use crate::top::{render, rows};

#[derive(clap::Args)]
pub struct Args {
    /// The agent. For basic authentication, write https://USER:PASSWORD@HOST:PORT
    #[arg(long, env = "THROTTLESCOPE_URL", hide_env_values = true, default_value = "http://127.0.0.1:9763")]
    url: String,
    /// Time between updates
    #[arg(long, default_value = "2s", value_name = "DURATION", value_parser = values::duration_within("100ms", "1h"))]
    interval: Duration,
    /// Print once, as when the output is piped
    #[arg(long)]
    once: bool,
    /// Only this namespace; may be repeated
    #[arg(long, short, value_delimiter = ',')]
    namespace: Vec<String>,
    /// Only the application with this name or id; may be repeated
    #[arg(long, value_name = "NAME")]
    application: Vec<String>,
    /// Certificates, in PEM, to verify the agent with
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// A token to send, for a proxy in front of the agent
    #[arg(long, value_name = "FILE")]
    bearer_token_file: Option<PathBuf>,
    /// JSON is always printed once
    #[arg(long, short, value_enum, default_value_t = Format::Table)]
    output: Format,
}

impl Args {
    fn rows(&self, snapshot: &Snapshot) -> Vec<Row> {
        rows::rows(snapshot.containers.iter().filter(|container| {
            let workload = &container.workload;
            let names_it = |wanted: &String| {
                *wanted == workload.application_id || spark::normalise_name(wanted) == workload.application_name
            };
            (self.namespace.is_empty() || self.namespace.contains(&workload.namespace))
                && (self.application.is_empty() || self.application.iter().any(names_it))
        }))
    }
}

struct Agent {
    client: Client,
    url: Url,
}

impl Agent {
    fn new(args: &Args) -> anyhow::Result<Self> {
        let base: Url = args.url.parse().context("invalid --url")?;
        let (ca_file, bearer_token_file) = (args.ca_file.clone(), args.bearer_token_file.clone());
        let client = Client::new(Options { ca_file, bearer_token_file, ..Options::default() })?;
        Ok(Self { client, url: base.join("/api/v1/snapshot") })
    }

    async fn snapshot_after(&self, delay: Duration) -> anyhow::Result<Snapshot> {
        sleep(delay).await;
        Ok(self.client.get(&self.url).await?.json()?)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    runtime()?.block_on(async {
        let agent = Agent::new(&args)?;
        let snapshot = agent.snapshot_after(Duration::ZERO).await.context("no throttlescope agent answers at --url")?;
        let rows = args.rows(&snapshot);
        match args.output {
            Format::Json => print_json(&serde_json::json!({
                "node": snapshot.node,
                "timestamp_seconds": snapshot.timestamp_seconds,
                "containers": rows,
            })),
            Format::Table if args.once || !can_redraw() => print(&render::once(&snapshot, &rows)),
            Format::Table => watch(&args, &agent, snapshot).await,
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

fn can_redraw() -> bool {
    std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Outlasts a restart of the agent: the last table stays up under the error.
async fn watch(args: &Args, agent: &Agent, mut snapshot: Snapshot) -> anyhow::Result<()> {
    let mut screen = Screen::open().context("cannot set up the terminal; use --once")?;
    let mut history = History::default();
    let mut problem = None;
    let mut next = Box::pin(agent.snapshot_after(args.interval));
    loop {
        history.record(&snapshot);
        screen.draw(&render::frame(
            &snapshot,
            &args.rows(&snapshot),
            &history,
            problem.as_deref(),
            screen.viewport(),
        ))?;
        tokio::select! {
            event = screen.event() => if event == Event::Quit {
                return Ok(());
            },
            reply = &mut next => {
                match reply {
                    Ok(latest) => (snapshot, problem) = (latest, None),
                    Err(error) => problem = Some(format!("{error:#}")),
                }
                next.set(agent.snapshot_after(args.interval));
            }
        }
    }
}
