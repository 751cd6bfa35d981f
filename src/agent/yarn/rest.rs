//! Fetches one item of a collection from YARN's REST API.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hyper::StatusCode;
use serde::de::DeserializeOwned;

use crate::http;
use crate::http::{Client, Response, Url};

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
        let item = format!("{}/{id}", self.path);
        let first = self.preferred_server.load(Relaxed);
        let mut errors = Vec::new();
        let mut active_server = None;
        for index in (first..self.servers.len()).chain(0..first) {
            let url = self.servers[index].join(&item);
            let reply = self.client.get(&url).await;
            if let Some(target) = reply.as_ref().ok().and_then(Response::redirect_target)
                && is_same_item_elsewhere(&url, &target, &item)
            {
                active_server = Some(target);
            }
            match reply.and_then(|reply| reply.json()) {
                Ok(answer) => {
                    self.preferred_server.store(index, Relaxed);
                    return Ok(answer);
                }
                Err(error) => errors.push(explain(&error)),
            }
        }
        // A standby's redirect is the last resort, because only the servers that the user listed get credentials.
        if let Some(url) = active_server {
            match self.client.get(&url).await.and_then(|reply| reply.json()) {
                Ok(answer) => return Ok(answer),
                Err(error) => errors.push(explain(&error)),
            }
        }
        Err(errors.join(". "))
    }
}

/// Tells a standby's redirect from one to a login page, and refuses to give up encryption.
fn is_same_item_elsewhere(asked: &Url, target: &Url, item: &str) -> bool {
    target.path().ends_with(item) && (target.is_https() || !asked.is_https())
}

/// The error with a remedy that applies to YARN.
fn explain(error: &http::Error) -> String {
    match error {
        http::Error::Status { url, status, .. } if status.is_redirection() => {
            format!("{url} answered {status}, as a standby does; list every ResourceManager, separated by commas")
        }
        http::Error::Status { url, status, .. } if *status == StatusCode::UNAUTHORIZED => {
            format!("{url} answered {status}; Kerberos is not supported, so use a proxy that takes a password or none")
        }
        // The agent has no flags for a token or a CA file, which the usual remedies name.
        http::Error::Status { url, status, .. } if *status == StatusCode::FORBIDDEN => {
            format!("{url} answered {status}; put user:password@ in the URL, for a user who may view applications")
        }
        http::Error::Certificate { url, reason } => {
            format!("no reply from {url}: {reason}; name its CA in $SSL_CERT_FILE, and use a host that it certifies")
        }
        error => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_redirect_to_the_same_item_that_keeps_encryption_is_followed() {
        for (asked, target, is_followed) in [
            ("http://rm2/apps/1", "http://rm1/apps/1", true),
            ("https://rm2/apps/1", "https://gateway/yarn/apps/1", true),
            ("https://rm2/apps/1", "http://rm1/apps/1", false),
            ("http://rm2/apps/1", "http://rm2/login", false),
        ] {
            let followed = is_same_item_elsewhere(&asked.parse().unwrap(), &target.parse().unwrap(), "/apps/1");
            assert_eq!(followed, is_followed, "{target}");
        }
    }
}
