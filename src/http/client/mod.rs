//! Requests to JSON APIs, with a deadline and a cap on the reply's size.

mod error;
mod tls;
mod url;

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderValue};
use reqwest::{Method, RequestBuilder, StatusCode, redirect};
use serde::de::DeserializeOwned;

pub use self::error::Error;
pub use self::url::Url;
use crate::text;

const USER_AGENT: &str = concat!("throttlescope/", env!("CARGO_PKG_VERSION"));

#[derive(Debug, Clone)]
pub struct Options {
    /// PEM certificates to trust instead of the system's.
    pub ca_file: Option<PathBuf>,
    /// Read for every request, because service account tokens rotate. It overrides a URL's credentials.
    pub bearer_token_file: Option<PathBuf>,
    /// For a whole request, from connecting to the last byte.
    pub timeout: Duration,
    pub max_reply_bytes: usize,
    /// Whether to obey `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`.
    pub use_proxies: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            ca_file: None,
            bearer_token_file: None,
            timeout: Duration::from_secs(10),
            max_reply_bytes: 16 << 20,
            use_proxies: true,
        }
    }
}

/// Follows no redirect, so credentials go only where the user sent them. Clones share connections.
#[derive(Clone)]
pub struct Client {
    direct: reqwest::Client,
    through_proxies: reqwest::Client,
    options: Options,
}

/// A complete reply, of any status.
#[derive(Debug)]
pub struct Response {
    pub status: StatusCode,
    pub body: Vec<u8>,
    url: String,
}

impl Client {
    pub fn new(options: Options) -> Result<Self, Error> {
        // A bad token file is reported now, and not only at the first request.
        if let Some(path) = &options.bearer_token_file {
            bearer_token(path)?;
        }
        let tls = tls::config(options.ca_file.as_deref())?;
        let builder = || {
            reqwest::Client::builder()
                .tls_backend_preconfigured(tls.clone())
                .redirect(redirect::Policy::none())
                .timeout(options.timeout)
                .user_agent(USER_AGENT)
        };
        let direct = builder().no_proxy().build().map_err(|error| Error::Tls(error.to_string()))?;
        let through_proxies = builder().build().map_err(|error| Error::Tls(error.to_string()))?;
        Ok(Self { direct, through_proxies, options })
    }

    pub async fn get(&self, url: &Url) -> Result<Response, Error> {
        self.send(url, self.request(Method::GET, url)?).await
    }

    pub async fn post_form(&self, url: &Url, fields: &[(&str, &str)]) -> Result<Response, Error> {
        self.send(url, self.request(Method::POST, url)?.form(fields)).await
    }

    fn request(&self, method: Method, url: &Url) -> Result<RequestBuilder, Error> {
        // A proxy cannot reach this machine's loopback address, which is where `kubectl port-forward` listens.
        let client = if self.options.use_proxies && !url.is_loopback() { &self.through_proxies } else { &self.direct };
        let credentials = match &self.options.bearer_token_file {
            Some(path) => Some(bearer_token(path)?),
            None => url.basic_auth().cloned(),
        };
        let request = client.request(method, url.without_credentials().clone()).header(ACCEPT, "application/json");
        Ok(match credentials {
            Some(credentials) => request.header(AUTHORIZATION, credentials),
            None => request,
        })
    }

    async fn send(&self, url: &Url, request: RequestBuilder) -> Result<Response, Error> {
        let failed = |error| Error::of_request(url, self.options.timeout, &error);
        let mut reply = request.send().await.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = reply.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > self.options.max_reply_bytes {
                return Err(Error::TooLarge { url: url.to_string(), limit_bytes: self.options.max_reply_bytes });
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Response { status: reply.status(), body, url: url.to_string() })
    }
}

impl Response {
    /// The body of a successful reply. Any other status is an error.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        if !self.status.is_success() {
            return Err(Error::Status { url: self.url.clone(), status: self.status });
        }
        serde_json::from_slice(&self.body)
            .map_err(|error| Error::Json { url: self.url.clone(), reason: error.to_string() })
    }
}

fn bearer_token(path: &Path) -> Result<HeaderValue, Error> {
    let refuse = |reason: String| Error::TokenFile { path: path.to_owned(), reason };
    let bytes = std::fs::read(path).map_err(|error| refuse(error.to_string()))?;
    let token = text::decode(&bytes).map_err(|error| refuse(error.to_string()))?;
    if token.trim().is_empty() {
        return Err(refuse("it is empty".to_owned()));
    }
    let mut value = HeaderValue::from_str(&format!("Bearer {}", token.trim()))
        .map_err(|_| refuse("it has several lines or control characters".to_owned()))?;
    value.set_sensitive(true);
    Ok(value)
}
