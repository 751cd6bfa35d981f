//! Web flags, shared by the commands that serve metrics.

use std::path::PathBuf;

use crate::http::server::{ListenAddress, Options, TelemetryPath};

#[derive(clap::Args)]
#[group(id = "web")]
#[command(next_help_heading = "Web")]
pub struct Args {
    /// Where to serve; `:9763` means every interface
    #[arg(
        long = "web.listen-address",
        env = "THROTTLESCOPE_WEB_LISTEN_ADDRESS",
        value_name = "ADDRESS",
        default_value = "127.0.0.1:9763"
    )]
    listen_address: ListenAddress,
    /// The path of the metrics page
    #[arg(
        long = "web.telemetry-path",
        env = "THROTTLESCOPE_WEB_TELEMETRY_PATH",
        value_name = "PATH",
        default_value = "/metrics"
    )]
    telemetry_path: TelemetryPath,
    /// TLS and passwords, in the format of Prometheus's exporter-toolkit
    #[arg(long = "web.config.file", env = "THROTTLESCOPE_WEB_CONFIG_FILE", value_name = "FILE")]
    web_config_file: Option<PathBuf>,
    /// Also serve /healthz and /readyz here, with no TLS or password, for probes
    #[arg(long = "web.health-address", env = "THROTTLESCOPE_WEB_HEALTH_ADDRESS", value_name = "ADDRESS")]
    health_address: Option<ListenAddress>,
}

impl Args {
    pub fn options(&self) -> Options {
        Options {
            address: self.listen_address.clone(),
            health_address: self.health_address.clone(),
            telemetry_path: self.telemetry_path.clone(),
            config_file: self.web_config_file.clone(),
        }
    }
}
