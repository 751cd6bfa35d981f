//! The flags of every command that queries Prometheus.

use std::path::PathBuf;
use std::time::Duration;

use super::values::duration_within;
use crate::prometheus::access::PrometheusAccess;

#[derive(clap::Args)]
#[group(id = "prometheus-access")]
#[command(next_help_heading = "Prometheus")]
pub struct Args {
    /// The Prometheus that scrapes the agents; parameters after a ? go with every query
    #[arg(long, value_name = "URL", env = "THROTTLESCOPE_PROMETHEUS", hide_env_values = true)]
    prometheus: Option<String>,
    /// A file that holds a bearer token
    #[arg(long, value_name = "FILE", env = "THROTTLESCOPE_BEARER_TOKEN_FILE")]
    bearer_token_file: Option<PathBuf>,
    /// PEM certificates to trust instead of the system's
    #[arg(long, value_name = "FILE", env = "THROTTLESCOPE_CA_FILE")]
    ca_file: Option<PathBuf>,
    /// A PEM certificate to show the server, with --client-key
    #[arg(long, value_name = "FILE", env = "THROTTLESCOPE_CLIENT_CERT")]
    client_cert: Option<PathBuf>,
    /// That certificate's PEM private key
    #[arg(long, value_name = "FILE", env = "THROTTLESCOPE_CLIENT_KEY", hide_env_values = true)]
    client_key: Option<PathBuf>,
    /// Sign queries for Amazon's managed Prometheus in this region, with the environment's AWS credentials
    #[arg(long, value_name = "REGION", env = "THROTTLESCOPE_SIGV4_REGION")]
    sigv4_region: Option<String>,
    /// A header to send, such as X-Scope-OrgID:team-a; may be repeated
    #[arg(long, value_name = "NAME:VALUE", env = "THROTTLESCOPE_HEADER", hide_env_values = true)]
    #[arg(value_delimiter = '\n')]
    header: Vec<String>,
    /// Only series with these labels, such as 'cluster="eu"'; may be repeated
    #[arg(long = "match", value_name = "MATCHER")]
    matches: Vec<String>,
    /// How long to wait for each query
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration_within("1s", "1h"))]
    timeout: Duration,
}

impl Args {
    /// `None` without a URL. An empty variable in the environment counts as unset.
    pub fn access(self) -> Option<PrometheusAccess> {
        Some(PrometheusAccess {
            url: self.prometheus.filter(|url| !url.is_empty())?,
            bearer_token_file: self.bearer_token_file,
            ca_file: self.ca_file,
            client_certificate_file: self.client_cert,
            client_key_file: self.client_key,
            sigv4_region: self.sigv4_region.filter(|region| !region.is_empty()),
            headers: self.header,
            matches: self.matches,
            query_timeout: self.timeout,
        })
    }
}
