//! `top`: one agent's containers, worst first.

mod screen;

// The fuzz targets call these.
pub mod history;
pub mod render;
pub mod rows;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use history::LossHistory;
pub use rows::ContainerFilter;
use screen::{Screen, ScreenEvent};

use crate::http;
use crate::model::Snapshot;
use crate::output::{Format, print, print_json};

pub struct Options {
    pub url: String,
    pub ca_file: Option<PathBuf>,
    pub bearer_token_file: Option<PathBuf>,
    pub filter: ContainerFilter,
    pub interval: Duration,
    /// Whether to print one table even on a terminal.
    pub once: bool,
    pub format: Format,
}

pub fn run(options: &Options) -> Result<()> {
    http::runtime()?.block_on(async {
        let agent = SnapshotClient::new(options)?;
        let snapshot = agent.fetch().await.context("no throttlescope agent of this version answers at --url")?;
        let rows = rows::worst_first(&snapshot, &options.filter);
        match options.format {
            Format::Json => print_json(&serde_json::json!({
                "node": snapshot.node,
                "timestamp_seconds": snapshot.timestamp_seconds,
                "containers": rows,
            })),
            Format::Table if options.once || !screen::can_redraw() => print(&render::once(&snapshot, &rows)),
            Format::Table => watch(options, &agent, snapshot).await,
        }
    })
}

/// Redraws until the user quits. While the agent does not answer, the last table stays up under the error.
async fn watch(options: &Options, agent: &SnapshotClient, mut snapshot: Snapshot) -> Result<()> {
    let mut screen = Screen::open().context("cannot set up the terminal; use --once")?;
    let mut history = LossHistory::default();
    let mut problem = None;
    // The request outlives each turn of the loop, so that resizing the window does not restart it.
    let mut next_snapshot = Box::pin(agent.fetch_after(options.interval));
    loop {
        history.record(&snapshot);
        let rows = rows::worst_first(&snapshot, &options.filter);
        screen.draw(&render::frame(&snapshot, &rows, &history, problem.as_deref(), screen.viewport()))?;
        tokio::select! {
            event = screen.next_event() => match event {
                ScreenEvent::Quit => return Ok(()),
                ScreenEvent::Resized => {}
            },
            reply = &mut next_snapshot => {
                match reply {
                    Ok(latest) => {
                        snapshot = latest;
                        problem = None;
                    }
                    Err(error) => problem = Some(format!("{error:#}")),
                }
                next_snapshot.set(agent.fetch_after(options.interval));
            }
        }
    }
}

struct SnapshotClient {
    client: http::Client,
    url: http::Url,
}

impl SnapshotClient {
    fn new(options: &Options) -> Result<Self> {
        let base: http::Url = options.url.parse().context("invalid --url")?;
        let client = http::Client::new(http::Options {
            ca_file: options.ca_file.clone(),
            bearer_token_file: options.bearer_token_file.clone(),
            ..http::Options::default()
        })?;
        Ok(Self { client, url: base.join("/api/v1/snapshot") })
    }

    async fn fetch(&self) -> Result<Snapshot> {
        Ok(self.client.get(&self.url).await?.json()?)
    }

    async fn fetch_after(&self, delay: Duration) -> Result<Snapshot> {
        tokio::time::sleep(delay).await;
        self.fetch().await
    }
}
