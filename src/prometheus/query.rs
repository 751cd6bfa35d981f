//! Queries against Prometheus's HTTP API.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};
use reqwest::StatusCode;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::matcher::LabelMatcher;
use super::promql::QueryLabel;
use crate::http;
use crate::http::{Client, Response, Url};
use crate::output::Progress;

pub const POD_LABEL_PREFIX: &str = "label_";
/// What the bodies of queries hold. Servers disagree on whether a parameter of the same name in the URL wins.
pub const QUERY_FIELDS: [&str; 5] = ["query", "time", "start", "end", "step"];
/// Prometheus gives each query one core. Few at once leave it room for its rules and dashboards.
const QUERIES_AT_ONCE: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Http(#[from] http::Error),
    #[error("{url} refused a query{}; if it was too large, shorten --since or give --namespace", http::quoted(.words))]
    Refused { url: String, words: String },
    #[error(
        "{url} answered {status}{}; give credentials that have not expired and may query it: a bearer token file, \
         user:password@ in the URL, --header or, for Amazon, the workspace's --sigv4-region",
        http::quoted(.words)
    )]
    NotSignedIn { url: String, status: StatusCode, words: String },
}

/// What answers queries: a server, or a fuzzer's input.
pub trait QuerySource {
    /// Samples that are not finite numbers count as absent.
    async fn query(&mut self, query: &str, unix_seconds: f64) -> Result<Vec<QuerySample>, Error>;
    /// Hands over each query's answer with its index, in their order. A server is asked several at a time.
    async fn query_each(
        &mut self,
        queries: &[String],
        unix_seconds: f64,
        mut take: impl FnMut(usize, Vec<QuerySample>),
    ) -> Result<(), Error> {
        for (index, query) in queries.iter().enumerate() {
            take(index, self.query(query, unix_seconds).await?);
        }
        Ok(())
    }
    /// Evaluates one query at each step from the first to the last Unix time of each range, and hands over the series
    /// range by range.
    async fn query_ranges(
        &mut self,
        query: &str,
        ranges: &[(f64, f64)],
        step_seconds: f64,
        take: impl FnMut(RangeSeries),
    ) -> Result<(), Error>;
    fn take_warnings(&mut self) -> Vec<String>;
    /// The user's choice of series, which the caller puts into its queries.
    fn matchers(&self) -> &[LabelMatcher];
}

pub struct Prometheus {
    client: Client,
    endpoint: Url,
    range_endpoint: Url,
    matchers: Vec<LabelMatcher>,
    warnings: BTreeSet<String>,
    progress: Option<Progress>,
    answered_queries: usize,
    read_series: usize,
}

/// One series of an answer.
pub struct QuerySample {
    labels: BTreeMap<String, String>,
    pub value: f64,
}

/// One series of an answer over time.
pub struct RangeSeries {
    /// Its first value, which carries the labels.
    pub first: QuerySample,
    /// Unix times and values, in order.
    pub values: Vec<(f64, f64)>,
}

fn finite_number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

impl QuerySample {
    /// `None` unless the value is a finite number.
    pub fn new(labels: BTreeMap<String, String>, value: &str) -> Option<Self> {
        Some(Self { labels, value: finite_number(value)? })
    }

    /// Empty when absent, as in PromQL.
    pub fn label(&self, label: QueryLabel) -> &str {
        self.labels.get(label.name()).map_or("", String::as_str)
    }

    /// The Spark pod's namespace. Monitoring that does not honour labels puts the agent's own in its place.
    pub fn namespace(&self) -> &str {
        match self.label(QueryLabel::ExportedNamespace) {
            "" => self.label(QueryLabel::Namespace),
            namespace => namespace,
        }
    }

    /// The labels that `--pod-labels` exports, by their names in Prometheus.
    pub fn pod_labels(&self) -> impl Iterator<Item = (&String, &String)> {
        self.labels.iter().filter(|(name, _)| name.starts_with(POD_LABEL_PREFIX))
    }

    /// The label as a variant of an enum, or `None` if it names none.
    pub fn parsed_label<T: DeserializeOwned>(&self, label: QueryLabel) -> Option<T> {
        T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(self.label(label))).ok()
    }
}

#[derive(Deserialize)]
pub struct QueryReply<S = InstantSeries> {
    data: ReplyData<S>,
    /// Thanos and Mimir answer with what they have when a store is down, and say so here.
    #[serde(default)]
    warnings: Vec<String>,
    /// VictoriaMetrics sets this flag instead.
    #[serde(default, rename = "isPartial")]
    partial: bool,
}

#[derive(Deserialize)]
struct ReplyData<S> {
    result: Vec<S>,
}

#[derive(Deserialize)]
pub struct InstantSeries {
    metric: BTreeMap<String, String>,
    /// The Unix time, and the number as text.
    value: (f64, String),
}

#[derive(Deserialize)]
struct SeriesOverTime {
    metric: BTreeMap<String, String>,
    values: Vec<(f64, String)>,
}

#[derive(Deserialize)]
struct ErrorReply {
    error: String,
}

impl Prometheus {
    pub fn new(client: Client, base: &Url, matchers: Vec<LabelMatcher>) -> Self {
        Self {
            client,
            endpoint: base.join("/api/v1/query"),
            range_endpoint: base.join("/api/v1/query_range"),
            matchers,
            warnings: BTreeSet::new(),
            progress: None,
            answered_queries: 0,
            read_series: 0,
        }
    }

    fn read(&mut self, response: Response) -> Result<Vec<QuerySample>, Error> {
        let sample = |InstantSeries { metric, value: (_time, value) }| QuerySample::new(metric, &value);
        Ok(self.read_series(response)?.into_iter().filter_map(sample).collect())
    }

    fn read_series<S: DeserializeOwned>(&mut self, response: Response) -> Result<Vec<S>, Error> {
        let reply: QueryReply<S> = response.json().map_err(|error| self.explain(error, &response))?;
        let warnings = reply.warnings.iter().map(|warning| response.without_secrets(warning));
        self.warnings.extend(warnings.map(|warning| format!("Prometheus warned: {warning}")));
        if reply.partial {
            self.warnings.insert("Prometheus gave a partial reply.".to_owned());
        }
        self.answered_queries += 1;
        self.read_series += reply.data.result.len();
        let progress = self.progress.get_or_insert_with(|| Progress::new(&self.endpoint.to_string()));
        progress.show(|| format!("read {} series in {} queries", self.read_series, self.answered_queries));
        Ok(reply.data.result)
    }

    /// The error in the server's own words where it gave some, and with a remedy that applies to Prometheus.
    fn explain(&self, error: http::Error, response: &Response) -> Error {
        let reply = serde_json::from_slice::<ErrorReply>(&response.body).ok();
        match (error, reply.map(|reply| response.without_secrets(&reply.error))) {
            // With these statuses a smaller query would not help.
            (http::Error::Status { url, status, words }, said) if matches!(status.as_u16(), 401 | 403) => {
                Error::NotSignedIn { url, status, words: said.unwrap_or(words) }
            }
            (http::Error::Status { url, status, .. }, Some(words)) if matches!(status.as_u16(), 404 | 429) => {
                Error::Http(http::Error::Status { url, status, words })
            }
            (_, Some(words)) => Error::Refused { url: self.endpoint.to_string(), words },
            (error, None) => Error::Http(error),
        }
    }
}

async fn send(client: &Client, endpoint: &Url, query: &str, unix_seconds: f64) -> Result<Response, http::Error> {
    tracing::debug!(query, "asking Prometheus");
    client.post_form(endpoint, &[("query", query), ("time", &format!("{unix_seconds:.3}"))]).await
}

impl QuerySource for Prometheus {
    async fn query(&mut self, query: &str, unix_seconds: f64) -> Result<Vec<QuerySample>, Error> {
        let response = send(&self.client, &self.endpoint, query, unix_seconds).await?;
        self.read(response)
    }

    async fn query_each(
        &mut self,
        queries: &[String],
        unix_seconds: f64,
        mut take: impl FnMut(usize, Vec<QuerySample>),
    ) -> Result<(), Error> {
        let (client, endpoint) = (self.client.clone(), self.endpoint.clone());
        let requests = stream::iter(queries).map(|query| send(&client, &endpoint, query, unix_seconds));
        let mut responses = requests.buffered(QUERIES_AT_ONCE).enumerate();
        while let Some((index, response)) = responses.next().await {
            take(index, self.read(response?)?);
        }
        Ok(())
    }

    async fn query_ranges(
        &mut self,
        query: &str,
        ranges: &[(f64, f64)],
        step_seconds: f64,
        mut take: impl FnMut(RangeSeries),
    ) -> Result<(), Error> {
        let (client, endpoint, step) = (self.client.clone(), self.range_endpoint.clone(), step_seconds.to_string());
        let send_range = async |(start, end): &(f64, f64)| {
            tracing::debug!(query, "asking Prometheus");
            let (start, end) = (start.to_string(), end.to_string());
            client.post_form(&endpoint, &[("query", query), ("start", &start), ("end", &end), ("step", &step)]).await
        };
        let mut responses = stream::iter(ranges).map(&send_range).buffered(QUERIES_AT_ONCE);
        while let Some(response) = responses.next().await {
            for SeriesOverTime { metric, values } in self.read_series(response?)? {
                let values: Vec<_> =
                    values.iter().filter_map(|(time, text)| Some((*time, finite_number(text)?))).collect();
                if let Some(&(_, value)) = values.first() {
                    take(RangeSeries { first: QuerySample { labels: metric, value }, values });
                }
            }
        }
        Ok(())
    }

    fn take_warnings(&mut self) -> Vec<String> {
        // The queries are over, so their progress must not stand in the way of the result.
        self.progress = None;
        std::mem::take(&mut self.warnings).into_iter().collect()
    }

    fn matchers(&self) -> &[LabelMatcher] {
        &self.matchers
    }
}
