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
use super::failure::Failure;

const ANSWER_DEADLINE: Duration = Duration::from_secs(30);
const BODY_DEADLINE: Duration = Duration::from_secs(60);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);
const MAX_STATUS_BYTES: usize = 16 << 10;
const MAX_LIST_BYTES: usize = 256 << 20;
/// Several times the largest object that etcd stores.
const MAX_LINE_BYTES: usize = 16 << 20;

pub type Request = Result<hyper::Request<Vec<u8>>, kube::core::request::Error>;

/// The API server's account of an error.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Status {
    code: u16,
    message: String,
    details: Option<Details>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    retry_after_seconds: Option<u64>,
}

impl Status {
    /// `retry_after_seconds` is that of a header, where there are headers.
    pub fn into_failure(self, retry_after_seconds: Option<u64>) -> Failure {
        let seconds = retry_after_seconds.or(self.details.and_then(|details| details.retry_after_seconds));
        let retry_after = seconds.map(|seconds| Duration::from_secs(seconds).min(LONGEST_RETRY_AFTER));
        Failure::Refused { code: self.code, message: self.message, retry_after }
    }
}

pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(json).map_err(|_| Failure::Unreadable)
}

pub async fn fetch<T: DeserializeOwned>(client: &Client, request: Request, clock: &ServerClock) -> Result<T, Failure> {
    parse(&read(send(client, request, clock).await?, MAX_LIST_BYTES).await?)
}

async fn send(client: &Client, request: Request, clock: &ServerClock) -> Result<Body, Failure> {
    let request = request.map_err(|error| Failure::Unreachable(error.to_string()))?;
    let response = timeout(ANSWER_DEADLINE, client.send(request.map(Body::from)))
        .await
        .map_err(|_| Failure::Unreachable("no answer in time".to_owned()))?
        .map_err(|error| Failure::Unreachable(describe(&error)))?;
    let (head, body) = response.into_parts();
    if head.status.is_success() {
        head.headers.get(DATE).inspect(|date| clock.set(date.as_bytes()));
        return Ok(body);
    }
    let retry_after = head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    let status: Status = read(body, MAX_STATUS_BYTES).await.and_then(|json| parse(&json)).unwrap_or_default();
    Err(Status { code: head.status.as_u16(), ..status }.into_failure(retry_after))
}

async fn read(body: Body, max_bytes: usize) -> Result<Vec<u8>, Failure> {
    let whole = async {
        let (mut body, mut bytes) = (Limited::new(body, max_bytes), Vec::new());
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|error| Failure::Unreachable(error.to_string()))?;
            bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
        }
        Ok(bytes)
    };
    timeout(BODY_DEADLINE, whole).await.map_err(|_| Failure::Unreachable("the answer stalled".to_owned()))?
}

/// The answer to a watch: one JSON object on each line.
pub struct Lines {
    body: Body,
    buffer: Vec<u8>,
}

impl Lines {
    pub async fn open(client: &Client, request: Request, clock: &ServerClock) -> Result<Self, Failure> {
        send(client, request, clock).await.map(Self::of)
    }

    pub fn of(body: Body) -> Self {
        Self { body, buffer: Vec::new() }
    }

    /// `None` once the server has ended the watch in good order.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        let mut searched = 0;
        loop {
            if let Some(end) = self.buffer[searched..].iter().position(|byte| *byte == b'\n') {
                return Ok(Some(self.buffer.drain(..=searched + end).collect()));
            }
            searched = self.buffer.len();
            if searched > MAX_LINE_BYTES {
                return Err(Failure::Unreadable);
            }
            match self.body.frame().await {
                Some(Ok(frame)) => self.buffer.extend_from_slice(frame.data_ref().map_or(&[], |data| data)),
                None if self.buffer.is_empty() => return Ok(None),
                None | Some(Err(_)) => return Err(Failure::Dropped),
            }
        }
    }
}
