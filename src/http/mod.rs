//! A small HTTP client for the JSON APIs of Prometheus, YARN and the agent.

mod client;
mod error;
pub mod server;
mod tls;
mod url;

pub use client::{Client, Options};
pub use error::Error;
pub use url::Url;
