//! Narrows the queries to what the user asked for.

use std::collections::HashSet;

use super::applications::RunKey;
use super::earlier::names as earlier;
use super::loader::{BY_RUN, HistoryLoader, PART_LABELS, WAITED_SECONDS};
use crate::history::types::{ApplicationHistory, QueryWindow};
use crate::model::JobLabels;
use crate::prometheus::matcher::{LabelMatcher, MAX_MATCHER_BYTES};
use crate::prometheus::promql::{OverTime, QueryLabel, QueryScope, any_value, one_of};
use crate::prometheus::query::{Error, POD_LABEL_PREFIX, QuerySource};

/// Saves Prometheus work, and no more: a list that cannot be put into a query is left out, so the caller must still
/// drop what it does not want. An empty list matches everything.
#[derive(Default)]
pub struct HistoryFilter {
    pub namespaces: Vec<String>,
    pub ids: Vec<String>,
    pub job_labels: Option<JobLabels>,
}

/// What one part of a run is called. A driver and its executors may carry different names.
pub struct RunNames {
    pub id: String,
    pub name: String,
    pub run: String,
    pub job_name: String,
}

pub async fn list_runs(prometheus: &mut impl QuerySource, window: QueryWindow) -> Result<Vec<RunNames>, Error> {
    let mut loader = HistoryLoader::new(prometheus, window);
    let labels = BY_RUN.labels_and(&[QueryLabel::ApplicationName, QueryLabel::JobName]);
    let samples = loader.samples(loader.any_series_by(&labels)).await?;
    let names = samples.iter().map(|sample| RunNames {
        id: sample.label(QueryLabel::ApplicationId).to_owned(),
        name: sample.label(QueryLabel::ApplicationName).to_owned(),
        run: RunKey::from_sample(sample).run,
        job_name: super::applications::job_name(sample),
    });
    Ok(names.collect())
}

/// A pod label may be on a run's driver alone, or on its executors alone, so it selects runs and not series.
fn is_on_a_pod_label(matcher: &&LabelMatcher) -> bool {
    matcher.label.starts_with(POD_LABEL_PREFIX)
}

impl<'a, S: QuerySource> HistoryLoader<'a, S> {
    pub(super) fn new(prometheus: &'a mut S, window: QueryWindow) -> Self {
        let matchers = prometheus.matchers().iter().filter(|matcher| !is_on_a_pod_label(matcher));
        let scope =
            QueryScope { matchers: matchers.map(ToString::to_string).collect(), window_seconds: window.seconds };
        Self { prometheus, scope, end_unix_seconds: window.end_unix_seconds }
    }

    pub(super) async fn narrow_to(&mut self, filter: &HistoryFilter) -> Result<(), Error> {
        self.add_matcher(QueryLabel::ApplicationId, &filter.ids);
        if !filter.namespaces.is_empty() {
            let renamed = self.narrowed_by(any_value(QueryLabel::ExportedNamespace)).any_series_by(&[]);
            if self.samples(renamed).await?.is_empty() {
                self.add_matcher(QueryLabel::Namespace, &filter.namespaces);
            }
        }
        Ok(())
    }

    fn add_matcher(&mut self, label: QueryLabel, values: &[String]) {
        let matcher = one_of(label, values);
        // A query names its series up to four times, and has two such matchers beside the user's.
        if !values.is_empty() && matcher.len() <= MAX_MATCHER_BYTES / 3 {
            self.scope.matchers.push(matcher);
        }
    }

    /// A query for the values that `labels` have on the series of any run.
    fn any_series_by(&self, labels: &[QueryLabel]) -> String {
        let containers = earlier::containers_scope(&self.scope);
        [(&self.scope, PART_LABELS), (&containers, earlier::CONTAINER_SECONDS), (&self.scope, WAITED_SECONDS)]
            .map(|(scope, metric)| scope.over_time(OverTime::Max, metric, labels))
            .join(" or ")
    }

    /// Prometheus says which values each matcher accepts, so that its own regular expressions decide.
    pub(super) async fn keep_those_with_the_pod_labels(
        &mut self,
        applications: &mut Vec<ApplicationHistory>,
    ) -> Result<(), Error> {
        let matchers: Vec<_> = self.prometheus.matchers().iter().filter(is_on_a_pod_label).cloned().collect();
        for matcher in matchers {
            let label = &matcher.label;
            let matching = self.narrowed_by(matcher.to_string()).any_series_by(&[QueryLabel::Named(label)]);
            let samples = self.samples(matching).await?;
            let accepted: HashSet<_> = samples.iter().map(|sample| sample.label(QueryLabel::Named(label))).collect();
            applications.retain(|each| accepted.contains(each.pod_labels.get(label).map_or("", String::as_str)));
        }
        Ok(())
    }
}
