//! What the queries share: their scope, and the labels on which their answers are joined.

use std::collections::HashMap;

use super::span::TimeSpan;
use crate::prometheus::promql::{OverTime, QueryLabel, QueryScope};
use crate::prometheus::query::{Error, QuerySample, QuerySource};

/// Each of these has a series wherever its kind of exporter knew of a run, and so serves to list them.
pub const PART_LABELS: &str = "throttlescope_run_pod_labels";
pub const WAITED_SECONDS: &str = "throttlescope_application_executor_wait_seconds_total";

pub const BY_NODE: Grouping = Grouping { labels: &[QueryLabel::Cluster, QueryLabel::Node] };
pub const NODE_CORES: &str = "throttlescope_node_cpu_cores";
pub const BY_RUN: Grouping = Grouping {
    labels: &[
        QueryLabel::Cluster,
        QueryLabel::Namespace,
        QueryLabel::ExportedNamespace,
        QueryLabel::ApplicationId,
        QueryLabel::ApplicationRun,
    ],
};

/// The labels on which the answers to several queries are joined.
#[derive(Clone, Copy)]
pub struct Grouping {
    pub labels: &'static [QueryLabel<'static>],
}

/// The values of a [`Grouping`]'s labels, in one piece, because there may be hundreds of thousands.
pub type GroupKey = Box<str>;
pub type ValueByGroup = HashMap<GroupKey, f64>;

impl Grouping {
    pub fn labels_and(self, more: &[QueryLabel<'static>]) -> Vec<QueryLabel<'static>> {
        [self.labels, more].concat()
    }

    pub fn key(self, sample: &QuerySample) -> GroupKey {
        key_of(sample, self.labels)
    }
}

pub fn key_of(sample: &QuerySample, labels: &[QueryLabel]) -> GroupKey {
    labels.iter().map(|label| sample.label(*label)).collect::<Vec<_>>().join("\0").into()
}

pub struct HistoryLoader<'a, S> {
    pub prometheus: &'a mut S,
    pub scope: QueryScope,
    pub end_unix_seconds: f64,
}

impl<S: QuerySource> HistoryLoader<'_, S> {
    /// A loader of the series that also have this matcher.
    pub fn narrowed_by(&mut self, matcher: String) -> HistoryLoader<'_, S> {
        self.with_scope(self.scope.narrowed_by(matcher))
    }

    pub fn with_scope(&mut self, scope: QueryScope) -> HistoryLoader<'_, S> {
        HistoryLoader { prometheus: self.prometheus, scope, end_unix_seconds: self.end_unix_seconds }
    }

    /// A loader of the same series in a window that ends this much later.
    pub fn extended_by(&mut self, seconds: u64) -> HistoryLoader<'_, S> {
        let scope = QueryScope { window_seconds: self.scope.window_seconds + seconds, ..self.scope.clone() };
        HistoryLoader { prometheus: self.prometheus, scope, end_unix_seconds: self.end_unix_seconds + seconds as f64 }
    }

    pub fn window(&self) -> TimeSpan {
        let since_unix_seconds = self.end_unix_seconds - self.scope.window_seconds as f64;
        TimeSpan { since_unix_seconds, until_unix_seconds: self.end_unix_seconds }
    }

    pub async fn samples(&mut self, query: String) -> Result<Vec<QuerySample>, Error> {
        self.prometheus.query(&query, self.end_unix_seconds).await
    }

    pub async fn values(&mut self, query: String, grouping: Grouping) -> Result<ValueByGroup, Error> {
        let samples = self.samples(query).await?;
        Ok(samples.iter().map(|sample| (grouping.key(sample), sample.value)).collect())
    }

    pub async fn last_values(&mut self, metric: &str, grouping: Grouping) -> Result<ValueByGroup, Error> {
        self.values(self.scope.over_time(OverTime::Last, metric, grouping.labels), grouping).await
    }

    /// A node's series have none of a run's labels, so the filters on those do not apply.
    pub async fn node_cores(&mut self) -> Result<ValueByGroup, Error> {
        let scope = QueryScope { matchers: Vec::new(), ..self.scope };
        self.values(scope.over_time(OverTime::Last, NODE_CORES, BY_NODE.labels), BY_NODE).await
    }

    /// What each of these counters, which start from zero, gained in the window. `increase()` would lose all before
    /// the first scrape. The values at the start have queries of their own, because with `offset` Prometheus would
    /// look up every series of the window a second time.
    pub async fn growth_of_each(
        &mut self,
        metrics: &[impl AsRef<str>],
        labels: &[QueryLabel<'_>],
        mut take: impl FnMut(usize, Vec<QuerySample>),
    ) -> Result<(), Error> {
        let start_unix_seconds = self.window().since_unix_seconds;
        let queries: Vec<_> = metrics.iter().map(|metric| self.scope.instant(metric.as_ref(), labels)).collect();
        let mut at_start = Vec::<ValueByGroup>::new();
        let remember = |_, samples: Vec<QuerySample>| {
            at_start.push(samples.iter().map(|sample| (key_of(sample, labels), sample.value)).collect());
        };
        self.prometheus.query_each(&queries, start_unix_seconds, remember).await?;

        let queries: Vec<_> =
            metrics.iter().map(|metric| self.scope.over_time(OverTime::Max, metric.as_ref(), labels)).collect();
        let subtract = |index: usize, mut samples: Vec<QuerySample>| {
            for sample in &mut samples {
                sample.value = (sample.value - at_start[index].get(&key_of(sample, labels)).unwrap_or(&0.0)).max(0.0);
            }
            take(index, samples);
        };
        self.prometheus.query_each(&queries, self.end_unix_seconds, subtract).await
    }

    pub async fn growth(&mut self, metric: &str, labels: &[QueryLabel<'_>]) -> Result<Vec<QuerySample>, Error> {
        let mut answer = Vec::new();
        self.growth_of_each(&[metric], labels, |_, samples| answer = samples).await?;
        Ok(answer)
    }

    /// For each group, the combination of `labels` that was scraped most often.
    pub async fn commonest_labels(
        &mut self,
        metric: &str,
        grouping: Grouping,
        labels: &[QueryLabel<'static>],
    ) -> Result<HashMap<GroupKey, QuerySample>, Error> {
        let query = self.scope.over_time(OverTime::Count, metric, &grouping.labels_and(labels));
        let mut samples = self.samples(query).await?;
        // The map keeps the last sample of each key, so the largest count must come last.
        samples.sort_by(|a, b| a.value.total_cmp(&b.value));
        Ok(samples.into_iter().map(|sample| (grouping.key(&sample), sample)).collect())
    }
}
