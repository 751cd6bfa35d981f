//! The logs that a Spark History Server holds, through its REST API.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;

use super::LogProblem;
use crate::http::{self, Client, Url};

const API: &str = "/api/v1/applications";
const PAGES: &str = "/history";
/// A server with a million applications lists them in about this much.
const MAX_LIST_BYTES: usize = 512 << 20;
const ENCODED_IN_IDS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// How to reach a History Server. Prometheus's credentials are never sent to one.
pub struct HistoryAccess {
    pub bearer_token_file: Option<PathBuf>,
    pub ca_file: Option<PathBuf>,
    pub headers: Vec<String>,
    /// For the list, and for each pause in a download.
    pub timeout: Duration,
}

struct HistoryServer {
    base: Url,
    client: Client,
    runtime: Runtime,
}

/// One attempt of an application.
pub struct RemoteLog {
    server: Arc<HistoryServer>,
    /// The application's id and the attempt's, as a URL has them.
    ids: String,
    pub application_id: String,
    pub application_name: String,
    pub start_ms: u64,
}

#[derive(Deserialize)]
struct Application {
    id: String,
    name: String,
    attempts: Vec<Attempt>,
}

#[derive(Deserialize)]
struct Attempt {
    #[serde(rename = "attemptId")]
    id: Option<String>,
    #[serde(rename = "startTimeEpoch")]
    start_ms: i64,
}

/// An address as it is copied from a browser.
#[derive(Debug, PartialEq)]
struct Address<'a> {
    base: &'a str,
    application_id: Option<&'a str>,
    attempt_id: Option<&'a str>,
}

impl<'a> Address<'a> {
    fn parse(text: &'a str) -> Self {
        // A password may hold any of these signs, so only what follows it is looked at.
        let after_password = text.rfind('@').unwrap_or(0);
        let text = text[after_password..].find(['?', '#']).map_or(text, |end| &text[..after_password + end]);
        let text = text.trim_end_matches('/');
        let before_ids = |marker: &str| {
            text.rsplit_once(&format!("{marker}/"))
                .filter(|(base, _)| base.len() > after_password && !base.ends_with('/'))
        };
        let Some((base, rest)) = before_ids(API).or_else(|| before_ids(PAGES)) else {
            return Self { base: text.strip_suffix(API).unwrap_or(text), application_id: None, attempt_id: None };
        };
        let mut parts = rest.split('/');
        // What follows the id is an attempt's number, or the name of a page.
        Self { base, application_id: parts.next(), attempt_id: parts.next().filter(|part| part.parse::<u32>().is_ok()) }
    }
}

/// The path as text, if it is a web address.
pub fn as_address(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| text.starts_with("http://") || text.starts_with("https://"))
}

/// The logs at an address: those of one application, or all that the server has.
pub fn list(address: &str, access: &HistoryAccess) -> anyhow::Result<Vec<RemoteLog>> {
    let address = Address::parse(address);
    let client = Client::new(http::Options {
        ca_file: access.ca_file.clone(),
        bearer_token_file: access.bearer_token_file.clone(),
        headers: http::parse_headers(&access.headers).map_err(|problem| anyhow!("--history-header {problem}"))?,
        timeout: access.timeout,
        max_reply_bytes: MAX_LIST_BYTES,
        ..http::Options::default()
    })?;
    let base = address.base.parse().context("the History Server's address")?;
    let server = Arc::new(HistoryServer { base, client, runtime: http::runtime()? });
    let applications: Vec<Application> = match address.application_id {
        Some(id) => {
            let path = format!("{API}/{}", encoded(&percent_decode_str(id).decode_utf8_lossy()));
            vec![server.get(&path).context("cannot get that application from the History Server, so check its id")?]
        }
        None => server.get(API).context(
            "cannot list the History Server's applications (if this is Prometheus, put --prometheus before it)",
        )?,
    };
    let mut logs = Vec::new();
    for Application { id, name, attempts } in applications {
        let is_meant = |attempt: &Attempt| address.attempt_id.is_none_or(|meant| attempt.id.as_deref() == Some(meant));
        logs.extend(attempts.into_iter().filter(is_meant).map(|attempt| RemoteLog {
            server: Arc::clone(&server),
            ids: [Some(&id), attempt.id.as_ref()].into_iter().flatten().map(|id| format!("/{}", encoded(id))).collect(),
            application_id: id.clone(),
            application_name: name.clone(),
            start_ms: attempt.start_ms.try_into().unwrap_or(0),
        }));
    }
    ensure!(
        !logs.is_empty() || address.attempt_id.is_none(),
        "that application has no such attempt; leave its number out"
    );
    Ok(logs)
}

fn encoded(id: &str) -> String {
    utf8_percent_encode(id, ENCODED_IN_IDS).to_string()
}

impl HistoryServer {
    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, http::Error> {
        self.runtime.block_on(self.client.get(&self.base.join(path)))?.json()
    }
}

impl RemoteLog {
    /// Its address in a browser, without credentials.
    pub fn page(&self) -> PathBuf {
        self.server.base.join(&format!("{PAGES}{}", self.ids)).to_string().into()
    }

    /// A zip archive can be read only from its end, so it goes into a file, which has no name and goes when it is closed.
    pub fn download(&self) -> Result<File, LogProblem> {
        let HistoryServer { base, client, runtime } = &*self.server;
        let unsaved = |cause| LogProblem::Download(http::Error::Unsaved(cause));
        let mut file = tempfile::tempfile().map_err(unsaved)?;
        let url = base.join(&format!("{API}{}/logs", self.ids));
        runtime.block_on(client.download(&url, &mut file)).map_err(LogProblem::Download)?;
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_page_of_an_application_leads_to_it() {
        let cases = [
            ("http://h:18080", "http://h:18080", None, None),
            ("http://history/?page=1&showIncomplete=false", "http://history", None, None),
            ("http://history/spark", "http://history/spark", None, None),
            ("https://gateway/history/", "https://gateway/history", None, None),
            ("http://h/api/v1/applications", "http://h", None, None),
            ("http://h/history/spark-1/jobs/", "http://h", Some("spark-1"), None),
            ("http://a:b@h/x/history/app_1/2/SQL/execution/?id=3#top", "http://a:b@h/x", Some("app_1"), Some("2")),
            ("http://h/history/api/v1/applications/app_1/logs", "http://h/history", Some("app_1"), None),
            ("http://a:1/history/secret?@h", "http://a:1/history/secret?@h", None, None),
        ];
        for (text, base, application_id, attempt_id) in cases {
            assert_eq!(Address::parse(text), Address { base, application_id, attempt_id });
        }
    }
}
