//! The flags of every command that reads event logs.

use std::path::PathBuf;
use std::time::Duration;

use super::values::duration_within;
use crate::eventlog::{HistoryAccess, LogAccess};

#[derive(clap::Args)]
#[group(id = "log-access")]
#[command(next_help_heading = "Event logs")]
pub struct Args {
    /// Do not read an event log with a line longer than this
    #[arg(long, value_name = "MIB", default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..))]
    max_line_mib: u32,
    /// A file that holds a bearer token for the History Server
    #[arg(long, value_name = "FILE", env = "THROTTLESCOPE_HISTORY_BEARER_TOKEN_FILE")]
    history_bearer_token_file: Option<PathBuf>,
    /// PEM certificates to trust for the History Server instead of the system's
    #[arg(long, value_name = "FILE", env = "THROTTLESCOPE_HISTORY_CA_FILE")]
    history_ca_file: Option<PathBuf>,
    /// A header to send to the History Server, such as a Cookie; may be repeated
    #[arg(long, value_name = "NAME:VALUE", env = "THROTTLESCOPE_HISTORY_HEADER", hide_env_values = true)]
    #[arg(value_delimiter = '\n')]
    history_header: Vec<String>,
    /// How long the History Server may stay silent
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration_within("1s", "1h"))]
    history_timeout: Duration,
}

impl Args {
    pub fn access(self) -> LogAccess {
        let history_server = HistoryAccess {
            bearer_token_file: self.history_bearer_token_file,
            ca_file: self.history_ca_file,
            headers: self.history_header,
            timeout: self.history_timeout,
        };
        LogAccess { max_line_mib: self.max_line_mib, history_server }
    }
}
