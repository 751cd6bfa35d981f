//! Requests with a deadline and a cap on the reply's size.

use std::path::{Path, PathBuf};
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Bytes;
use hyper::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderValue, USER_AGENT};
use hyper::{Method, Request, StatusCode};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use serde::de::DeserializeOwned;

use super::{Error, Url, tls};

#[derive(Debug, Clone)]
pub struct Options {
    /// PEM certificates to trust instead of the system's.
    pub ca_file: Option<PathBuf>,
    /// Read for every request, because service account tokens rotate. It overrides a URL's credentials.
    pub bearer_token_file: Option<PathBuf>,
    /// For a whole request, from connecting to the last byte.
    pub timeout: Duration,
    pub max_reply_bytes: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { ca_file: None, bearer_token_file: None, timeout: Duration::from_secs(10), max_reply_bytes: 16 << 20 }
    }
}

/// Follows no redirect, so credentials go only where the user sent them. Clones share connections.
#[derive(Clone)]
pub struct Client {
    inner: legacy::Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
    options: Options,
}

/// A complete reply, of any status.
#[derive(Debug)]
pub struct Response {
    pub status: StatusCode,
    pub body: Bytes,
    url: String,
}

impl Client {
    pub fn new(options: Options) -> Result<Self, Error> {
        options.bearer_token_file.as_deref().map(bearer_token).transpose()?;
        let tls = tls::config(options.ca_file.as_deref())?;
        let connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http().enable_http1().build();
        Ok(Self { inner: legacy::Client::builder(TokioExecutor::new()).build(connector), options })
    }

    pub async fn get(&self, url: &Url) -> Result<Response, Error> {
        self.send(url, Request::default()).await
    }

    pub async fn post_form(&self, url: &Url, fields: &[(&str, &str)]) -> Result<Response, Error> {
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let mut request = Request::new(Full::from(form));
        *request.method_mut() = Method::POST;
        request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        self.send(url, request).await
    }

    async fn send(&self, url: &Url, mut request: Request<Full<Bytes>>) -> Result<Response, Error> {
        *request.uri_mut() = url.uri().clone();
        let headers = request.headers_mut();
        headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
        headers.insert(USER_AGENT, HeaderValue::from_static(concat!("throttlescope/", env!("CARGO_PKG_VERSION"))));
        let token = self.options.bearer_token_file.as_deref().map(bearer_token).transpose()?;
        if let Some(credentials) = token.or_else(|| url.basic_auth().cloned()) {
            headers.insert(AUTHORIZATION, credentials);
        }
        let timeout = self.options.timeout;
        let reply = tokio::time::timeout(timeout, self.exchange(url, request)).await;
        reply.map_err(|_| Error::Timeout { url: url.to_string(), timeout })?
    }

    async fn exchange(&self, url: &Url, request: Request<Full<Bytes>>) -> Result<Response, Error> {
        let response = self.inner.request(request).await.map_err(|error| transport(url, &error))?;
        let (status, limit) = (response.status(), self.options.max_reply_bytes);
        match Limited::new(response.into_body(), limit).collect().await {
            Ok(body) => Ok(Response { status, body: body.to_bytes(), url: url.to_string() }),
            Err(error) if error.is::<LengthLimitError>() => Err(Error::TooLarge { url: url.to_string(), limit }),
            Err(error) => Err(transport(url, &*error)),
        }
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

/// hyper's own message says only which step failed; the innermost cause says why.
fn transport(url: &Url, error: &(dyn std::error::Error + 'static)) -> Error {
    let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    Error::Transport { url: url.to_string(), reason: cause.to_string() }
}

fn bearer_token(path: &Path) -> Result<HeaderValue, Error> {
    let refuse = |reason: String| Error::TokenFile { path: path.to_owned(), reason };
    let text = std::fs::read_to_string(path).map_err(|error| refuse(error.to_string()))?;
    let token = text.trim_start_matches('\u{feff}').trim();
    if token.is_empty() {
        return Err(refuse("it is empty".to_owned()));
    }
    let mut value = HeaderValue::from_str(&format!("Bearer {token}"))
        .map_err(|_| refuse("it has several lines or control characters".to_owned()))?;
    value.set_sensitive(true);
    Ok(value)
}
