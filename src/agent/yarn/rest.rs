//! Fetches one item of a collection from YARN's REST API.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hyper::StatusCode;
use serde::de::DeserializeOwned;

use crate::http;
use crate::http::{Client, Url};

/// A collection that any of several servers may have, such as an active ResourceManager and its standbys.
pub struct RestCollection {
    client: Client,
    servers: Vec<Url>,
    path: &'static str,
    /// The index of the server that answered last, which is asked first.
    preferred_server: AtomicUsize,
}

impl RestCollection {
    pub fn new(client: Client, servers: Vec<Url>, path: &'static str) -> Self {
        Self { client, servers, path, preferred_server: AtomicUsize::new(0) }
    }

    /// Asks each server in turn. The error is a message for the log, about every one of them.
    pub async fn fetch<T: DeserializeOwned>(&self, id: &str) -> Result<T, String> {
        let first = self.preferred_server.load(Relaxed);
        let mut errors = Vec::new();
        for index in (first..self.servers.len()).chain(0..first) {
            match self.fetch_from(&self.servers[index], id).await {
                Ok(answer) => {
                    self.preferred_server.store(index, Relaxed);
                    return Ok(answer);
                }
                Err(error) => errors.push(explain(&error)),
            }
        }
        Err(errors.join(". "))
    }

    async fn fetch_from<T: DeserializeOwned>(&self, server: &Url, id: &str) -> Result<T, http::Error> {
        self.client.get(&server.join(&format!("{}/{id}", self.path))).await?.json()
    }
}

/// The error with a remedy that applies to YARN.
fn explain(error: &http::Error) -> String {
    match error {
        http::Error::Status { url, status } if status.is_redirection() => {
            format!("{url} answered {status}, as a standby does; list every ResourceManager, separated by commas")
        }
        http::Error::Status { url, status } if *status == StatusCode::UNAUTHORIZED => {
            format!("{url} answered {status}; Kerberos is not supported, so use a proxy that takes a password or none")
        }
        // The agent has no flags for a token or a CA file, which the usual remedies name.
        http::Error::Status { url, status } if *status == StatusCode::FORBIDDEN => {
            format!("{url} answered {status}; put user:password@ in the URL, for a user who may view applications")
        }
        http::Error::Certificate { url, reason } => {
            format!("no reply from {url}: {reason}; name its CA in $SSL_CERT_FILE, and use a host that it certifies")
        }
        error => error.to_string(),
    }
}
