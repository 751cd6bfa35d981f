//! HTTP in both directions: the server of `agent` and `cluster`, and the client for Prometheus, YARN and the agent.

mod backoff;
mod client;
pub mod server;

pub use backoff::Backoff;
pub use client::{Client, ClientCertificate, Error, Options, Response, Signer, Url, parse_headers, quoted};

/// One thread carries all network traffic. The agent samples on a thread of its own.
pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// Runs a command that serves until it is told to stop.
pub fn run_until_stopped(command: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let runtime = runtime()?;
    let outcome = runtime.block_on(command);
    // Dropping the runtime instead would wait for any credential plugin or name lookup that hangs.
    runtime.shutdown_background();
    outcome
}
