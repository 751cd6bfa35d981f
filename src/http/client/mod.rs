//! Requests to JSON APIs, with a deadline and a cap on the reply's size.

mod error;
mod headers;
mod secrets;
mod sigv4;
mod tls;
mod url;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderValue, LOCATION, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, StatusCode, redirect};
use serde::de::DeserializeOwned;

pub use self::error::{Error, quoted};
pub use self::headers::parse_headers;
use self::secrets::Secrets;
pub use self::sigv4::Signer;
pub use self::tls::ClientCertificate;
pub use self::url::Url;
use super::backoff::Backoff;
use crate::text;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const MOST_RETRIES: u32 = 4;
const LONGEST_DOWNLOAD: Duration = Duration::from_hours(24);
const USER_AGENT: &str = concat!("throttlescope/", env!("CARGO_PKG_VERSION"));

#[derive(Debug, Clone)]
pub struct Options {
    /// PEM certificates to trust instead of the system's.
    pub ca_file: Option<PathBuf>,
    pub client_certificate: Option<ClientCertificate>,
    /// Read for every request, because service account tokens rotate. It overrides a URL's credentials.
    pub bearer_token_file: Option<PathBuf>,
    /// Sent with every request, in place of any header of the same name.
    pub headers: HeaderMap,
    /// Signs every request, and so replaces any other `Authorization` header.
    pub signer: Option<Signer>,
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
            client_certificate: None,
            bearer_token_file: None,
            headers: HeaderMap::new(),
            signer: None,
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
    /// Absent when proxies are not to be used.
    through_proxies: Option<reqwest::Client>,
    options: Options,
}

/// A complete reply, of any status.
pub struct Response {
    pub status: StatusCode,
    /// It may repeat the request's secrets, so what is quoted from it goes through `without_secrets`.
    pub body: Vec<u8>,
    url: String,
    headers: HeaderMap,
    secrets: Secrets,
}

impl Client {
    pub fn new(options: Options) -> Result<Self, Error> {
        // A bad token file is reported now, and not only at the first request.
        if let Some(path) = &options.bearer_token_file {
            bearer_token(path)?;
        }
        let tls = tls::config(options.ca_file.as_deref(), options.client_certificate.as_ref())?;
        let builder = || {
            reqwest::Client::builder()
                .tls_backend_preconfigured(tls.clone())
                .redirect(redirect::Policy::none())
                .timeout(options.timeout)
                .read_timeout(options.timeout)
                .user_agent(USER_AGENT)
        };
        let build = |builder: reqwest::ClientBuilder| builder.build().map_err(|error| Error::Setup(error.to_string()));
        let direct = build(builder().no_proxy())?;
        let through_proxies = options.use_proxies.then(|| build(builder())).transpose()?;
        Ok(Self { direct, through_proxies, options })
    }

    pub async fn get(&self, url: &Url) -> Result<Response, Error> {
        self.send(url, self.request(Method::GET, url)?).await
    }

    /// For a question that may be asked twice. While the server says that it is busy, it is asked again a few times,
    /// as far as the waiting fits within the timeout.
    pub async fn post_form(&self, url: &Url, fields: &[(&str, &str)]) -> Result<Response, Error> {
        let (began, mut backoff) = (Instant::now(), Backoff::new(FIRST_RETRY, self.options.timeout.max(FIRST_RETRY)));
        let mut retries = 0;
        loop {
            let response = self.send(url, self.request(Method::POST, url)?.form(fields)).await?;
            let is_busy = matches!(response.status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
            let wait = response.retry_after().unwrap_or_else(|| backoff.next_delay());
            if !is_busy || retries == MOST_RETRIES || began.elapsed().saturating_add(wait) > self.options.timeout {
                return Ok(response);
            }
            tracing::info!("{url} answered {}; asking again in {wait:.1?}", response.status);
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    fn request(&self, method: Method, url: &Url) -> Result<RequestBuilder, Error> {
        let client = self.proxy_client(url).unwrap_or(&self.direct);
        let credentials = match &self.options.bearer_token_file {
            Some(path) => Some(bearer_token(path)?),
            None => url.basic_auth().cloned(),
        };
        let request = client.request(method, url.as_sent()).header(ACCEPT, "application/json");
        let request = match credentials {
            Some(credentials) => request.header(AUTHORIZATION, credentials),
            None => request,
        };
        Ok(request.headers(self.options.headers.clone()))
    }

    /// The client for a URL that the environment sends through an HTTP proxy.
    fn proxy_client(&self, url: &Url) -> Option<&reqwest::Client> {
        let client = self.through_proxies.as_ref()?;
        matches!(url.environment_proxy()?.scheme_str(), Some("http" | "https")).then_some(client)
    }

    /// Writes a body of any size to `output`. The timeout is for each pause in it, and not for the whole.
    pub async fn download(&self, url: &Url, output: &mut impl Write) -> Result<(), Error> {
        let request = self.request(Method::GET, url)?.timeout(LONGEST_DOWNLOAD).header(ACCEPT, "*/*");
        self.exchange(url, request, Some(output)).await?.success()
    }

    async fn send(&self, url: &Url, request: RequestBuilder) -> Result<Response, Error> {
        self.exchange(url, request, None::<&mut Vec<u8>>).await
    }

    /// With an `output`, the body of a successful reply goes there.
    async fn exchange(
        &self,
        url: &Url,
        request: RequestBuilder,
        output: Option<&mut impl Write>,
    ) -> Result<Response, Error> {
        // A proxy's own refusal looks like the server's, so messages say when there was one.
        let url = match self.proxy_client(url) {
            Some(_) => format!("{url} (through the environment's proxy; NO_PROXY can exempt it)"),
            None => url.to_string(),
        };
        let failed = |error| Error::of_request(&url, self.options.timeout, error);
        let (client, request) = request.build_split();
        let mut request = request.map_err(failed)?;
        if let Some(signer) = &self.options.signer {
            signer
                .sign(&mut request)
                .map_err(|error| Error::Unsigned { url: url.clone(), reason: error.to_string() })?;
        }
        let secrets = Secrets::in_request(&request);
        let mut reply = client.execute(request).await.map_err(failed)?;
        let (mut body, mut output) = (Vec::new(), output.filter(|_| reply.status().is_success()));
        while let Some(chunk) = reply.chunk().await.map_err(failed)? {
            match &mut output {
                Some(output) => output.write_all(&chunk).map_err(Error::Unsaved)?,
                None if body.len() + chunk.len() <= self.options.max_reply_bytes => body.extend_from_slice(&chunk),
                None => return Err(Error::TooLarge { url, limit_bytes: self.options.max_reply_bytes }),
            }
        }
        Ok(Response { status: reply.status(), body, url, headers: reply.headers().clone(), secrets })
    }
}

impl Response {
    /// Where a redirect leads, if that is a whole URL. It carries none of the request's credentials.
    pub fn redirect_target(&self) -> Option<Url> {
        let location = self.headers.get(LOCATION).filter(|_| self.status.is_redirection())?.to_str().ok()?;
        location.contains("://").then(|| location.parse().ok())?
    }

    /// How long the server asks to be left alone, as seconds or as a date.
    fn retry_after(&self) -> Option<Duration> {
        let text = self.headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
        let until_date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
        let by_date = || Some(until_date()?.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default());
        text.parse().ok().map(Duration::from_secs).or_else(by_date)
    }

    pub fn without_secrets(&self, text: &str) -> String {
        self.secrets.hide(text)
    }

    fn success(&self) -> Result<(), Error> {
        if self.status.is_success() {
            return Ok(());
        }
        let words = self.without_secrets(&String::from_utf8_lossy(&self.body));
        Err(Error::Status { url: self.url.clone(), status: self.status, words })
    }

    /// The body of a successful reply. Any other status is an error.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        self.success()?;
        serde_json::from_slice(&self.body)
            .map_err(|error| Error::Json { url: self.url.clone(), reason: self.without_secrets(&error.to_string()) })
    }
}

fn bearer_token(path: &Path) -> Result<HeaderValue, Error> {
    let refuse = |reason: String| Error::TokenFile { path: path.to_owned(), reason };
    let bytes = std::fs::read(path).map_err(|error| refuse(error.to_string()))?;
    let token = text::decode(&bytes).exact().map_err(|error| refuse(error.to_string()))?;
    if token.trim().is_empty() {
        return Err(refuse("it is empty".to_owned()));
    }
    let mut value = HeaderValue::from_str(&format!("Bearer {}", token.trim()))
        .map_err(|_| refuse("it has several lines or control characters".to_owned()))?;
    value.set_sensitive(true);
    Ok(value)
}
