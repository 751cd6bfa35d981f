//! Single requests to the API server, each with a deadline.

use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::header::{DATE, RETRY_AFTER};
use kube::Client;
use kube::client::Body;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::client::describe;
use super::clock::ServerClock;
use super::failure::{MAX_OBJECT_BYTES, WatchFailure};
use super::list::ResumePoint;
use super::list_body;

const ANSWER_DEADLINE: Duration = Duration::from_secs(30);
const STATUS_DEADLINE: Duration = Duration::from_secs(60);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);
const MAX_STATUS_BYTES: usize = 16 << 10;

/// A request as `kube` builds it, which can fail.
pub type BuiltRequest = Result<hyper::Request<Vec<u8>>, kube::core::request::Error>;

/// The `Status` object with which the API server describes an error.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ErrorStatus {
    code: u16,
    message: String,
    details: Option<ErrorDetails>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ErrorDetails {
    retry_after_seconds: Option<u64>,
}

impl ErrorStatus {
    /// The `Retry-After` header, if there was one, takes precedence over the delay in the body.
    pub fn into_failure(self, retry_after_header_seconds: Option<u64>) -> WatchFailure {
        let seconds = retry_after_header_seconds.or(self.details.and_then(|details| details.retry_after_seconds));
        let retry_after = seconds.map(|seconds| Duration::from_secs(seconds).min(LONGEST_RETRY_AFTER));
        WatchFailure::Refused { code: self.code, message: self.message, retry_after }
    }
}

pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, WatchFailure> {
    serde_json::from_slice(json).map_err(|_| WatchFailure::Unreadable)
}

/// Asks for one page of a list, and hands each object to `each` as it arrives.
pub async fn fetch_page<O: DeserializeOwned + Send + 'static>(
    client: &Client,
    request: BuiltRequest,
    clock: &ServerClock,
    each: impl FnMut(O),
) -> Result<ResumePoint, WatchFailure> {
    list_body::read(send(client, request, clock).await?, each).await
}

async fn send(client: &Client, request: BuiltRequest, clock: &ServerClock) -> Result<Body, WatchFailure> {
    let request = request.map_err(|error| WatchFailure::Unreachable(error.to_string()))?;
    let response = timeout(ANSWER_DEADLINE, client.send(request.map(Body::from)))
        .await
        .map_err(|_| WatchFailure::Unreachable("no answer in time".to_owned()))?
        .map_err(|error| WatchFailure::Unreachable(describe(&error)))?;
    let (head, body) = response.into_parts();
    if head.status.is_success() {
        if let Some(date) = head.headers.get(DATE) {
            clock.set(date.as_bytes());
        }
        return Ok(body);
    }
    let retry_after = head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    let status: ErrorStatus = read_status(body).await.unwrap_or_default();
    Err(ErrorStatus { code: head.status.as_u16(), ..status }.into_failure(retry_after))
}

async fn read_status(body: Body) -> Option<ErrorStatus> {
    let json = timeout(STATUS_DEADLINE, Limited::new(body, MAX_STATUS_BYTES).collect()).await.ok()?.ok()?;
    parse(&json.to_bytes()).ok()
}

/// The answer to a watch: one JSON object on each line.
pub struct Lines {
    body: Body,
    buffer: Vec<u8>,
}

impl Lines {
    pub async fn open(client: &Client, request: BuiltRequest, clock: &ServerClock) -> Result<Self, WatchFailure> {
        send(client, request, clock).await.map(Self::from_body)
    }

    pub fn from_body(body: Body) -> Self {
        Self { body, buffer: Vec::new() }
    }

    /// `None` once the server has ended the watch in good order.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, WatchFailure> {
        let mut searched_bytes = 0;
        loop {
            if let Some(end) = self.buffer[searched_bytes..].iter().position(|byte| *byte == b'\n') {
                return Ok(Some(self.buffer.drain(..=searched_bytes + end).collect()));
            }
            searched_bytes = self.buffer.len();
            if searched_bytes > MAX_OBJECT_BYTES {
                return Err(WatchFailure::TooLarge);
            }
            match self.body.frame().await {
                Some(Ok(frame)) => self.buffer.extend_from_slice(&frame.into_data().unwrap_or_default()),
                None if self.buffer.is_empty() => return Ok(None),
                None | Some(Err(_)) => return Err(WatchFailure::Dropped),
            }
        }
    }
}
