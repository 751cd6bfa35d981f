//! Instant queries against Prometheus's HTTP API.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::http;
use crate::http::{Client, Url};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Http(#[from] http::Error),
    #[error("{url} refused a query: {message}; if it was too large, shorten --since or give --namespace")]
    Refused { url: String, message: String },
}

/// What answers queries: a server, or a fuzzer's input.
pub trait Ask {
    /// Samples that are not finite numbers count as absent.
    async fn query(&mut self, query: &str, time: f64) -> Result<Vec<Sample>, Error>;
    fn take_warnings(&mut self) -> Vec<String>;
}

pub struct Prometheus {
    client: Client,
    endpoint: Url,
    warnings: BTreeSet<String>,
}

pub struct Sample {
    labels: BTreeMap<String, String>,
    pub value: f64,
}

impl Sample {
    pub fn new(labels: BTreeMap<String, String>, value: &str) -> Option<Self> {
        Some(Self { labels, value: value.parse().ok().filter(|value: &f64| value.is_finite())? })
    }

    /// Empty when absent, as in PromQL.
    pub fn label(&self, name: &str) -> &str {
        self.labels.get(name).map_or("", String::as_str)
    }
}

#[derive(Deserialize)]
pub struct Reply {
    data: Vector,
    /// Thanos and Mimir answer with what they have when a store is down, and say so here.
    #[serde(default)]
    warnings: Vec<String>,
    /// VictoriaMetrics says it here.
    #[serde(default, rename = "isPartial")]
    partial: bool,
}

#[derive(Deserialize)]
struct Vector {
    result: Vec<Series>,
}

#[derive(Deserialize)]
struct Series {
    metric: BTreeMap<String, String>,
    value: (f64, String),
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
}

impl Prometheus {
    pub fn new(client: Client, base: &Url) -> Self {
        Self { client, endpoint: base.join("/api/v1/query"), warnings: BTreeSet::new() }
    }
}

impl Ask for Prometheus {
    async fn query(&mut self, query: &str, time: f64) -> Result<Vec<Sample>, Error> {
        tracing::debug!(query, "asking Prometheus");
        let time = format!("{time:.3}");
        let response = self.client.post_form(&self.endpoint, &[("query", query), ("time", &time)]).await?;
        let reply: Reply = response.json().map_err(|error| match serde_json::from_slice(&response.body) {
            Ok(Refusal { error: message }) if !matches!(response.status.as_u16(), 401 | 403 | 404) => {
                Error::Refused { url: self.endpoint.to_string(), message: message.chars().take(300).collect() }
            }
            _ => Error::Http(error),
        })?;
        self.warnings.extend(reply.warnings.iter().map(|warning| format!("Prometheus warned: {warning}")));
        self.warnings.extend(reply.partial.then(|| "Prometheus gave a partial reply.".to_owned()));
        Ok(reply.data.result.into_iter().filter_map(|series| Sample::new(series.metric, &series.value.1)).collect())
    }

    fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings).into_iter().collect()
    }
}
