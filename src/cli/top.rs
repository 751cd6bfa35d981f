//! `top`: one agent's containers, worst first.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use super::values;
use crate::output::Format;
use crate::top;
use crate::top::{ContainerFilter, Options};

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

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    top::run(&Options {
        url: args.url,
        ca_file: args.ca_file,
        bearer_token_file: args.bearer_token_file,
        filter: ContainerFilter { namespaces: args.namespace, names_or_ids: args.application },
        interval: args.interval,
        once: args.once,
        format: args.output,
    })?;
    Ok(ExitCode::SUCCESS)
}
