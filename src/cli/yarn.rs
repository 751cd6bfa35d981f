//! The agent's flags for YARN nodes.

use anyhow::Context;

use crate::http::Url;

/// URLs are taken as text, because clap would quote a bad one with its password.
#[derive(clap::Args)]
#[group(id = "yarn")]
#[command(next_help_heading = "YARN")]
pub struct Args {
    /// This node's NodeManager, such as http://localhost:8042, to ask for granted vcores
    #[arg(long = "yarn.nodemanager-url", env = "THROTTLESCOPE_YARN_NODEMANAGER_URL")]
    #[arg(value_name = "URL", hide_env_values = true)]
    nodemanager_url: Option<String>,
    /// The ResourceManager, to ask for application names and queues; list standbys too, separated by commas
    #[arg(long = "yarn.resourcemanager-url", env = "THROTTLESCOPE_YARN_RESOURCEMANAGER_URL")]
    #[arg(value_name = "URL", hide_env_values = true, value_delimiter = ',')]
    resourcemanager_urls: Vec<String>,
}

impl Args {
    pub fn nodemanager(&self) -> anyhow::Result<Option<Url>> {
        Ok(parse_urls(self.nodemanager_url.as_slice()).context("--yarn.nodemanager-url")?.pop())
    }

    pub fn resourcemanagers(&self) -> anyhow::Result<Vec<Url>> {
        parse_urls(&self.resourcemanager_urls).context("--yarn.resourcemanager-url")
    }
}

/// An environment variable that is set but empty counts as not set.
fn names_a_server(text: &str) -> bool {
    !text.trim().is_empty()
}

fn parse_urls(texts: &[String]) -> Result<Vec<Url>, crate::http::Error> {
    texts.iter().filter(|text| names_a_server(text)).map(|text| text.parse()).collect()
}
