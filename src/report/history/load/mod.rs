//! The queries behind a [`FleetHistory`], and the joining of their answers.

mod applications;
mod containers;
mod delays;
mod lookup;
mod waiting;

use std::collections::HashMap;

use applications::ApplicationIndex;
pub use lookup::{ids_of, names_of};

use super::{FleetHistory, QueryWindow};
use crate::prometheus::promql::{OverTime, QueryLabel, QueryScope, one_of};
use crate::prometheus::query::{Error, QuerySample, QuerySource};

const OBSERVED_SECONDS: &str = "throttlescope_observed_seconds_total";
const WAITED_SECONDS: &str = "throttlescope_application_executor_wait_seconds_total";

const BY_APPLICATION: Grouping = Grouping { qualifier: QueryLabel::Namespace };
const BY_OBSERVATION: Grouping = Grouping { qualifier: QueryLabel::Observation };

/// An empty list matches everything.
#[derive(Default)]
pub struct HistoryFilter {
    pub namespaces: Vec<String>,
    pub ids: Vec<String>,
}

pub async fn load(
    prometheus: &mut impl QuerySource,
    window: QueryWindow,
    filter: &HistoryFilter,
) -> Result<FleetHistory, Error> {
    let mut matchers = Vec::new();
    for (label, values) in [(QueryLabel::Namespace, &filter.namespaces), (QueryLabel::ApplicationId, &filter.ids)] {
        if !values.is_empty() {
            matchers.push(one_of(label, values));
        }
    }
    let scope = QueryScope { matchers, window_seconds: window.seconds };
    let mut loader = HistoryLoader { prometheus, scope, end_unix_seconds: window.end_unix_seconds };
    let mut applications = ApplicationIndex::default();
    let left_out = loader.add_containers(&mut applications).await?;
    loader.add_waits(&mut applications).await?;
    loader.add_recorded_wall_time(&mut applications).await?;
    let mut warnings = prometheus.take_warnings();
    if left_out > 0 {
        warnings.push(format!(
            "Containers left out for want of a role or a time: {left_out}. Check that no relabelling drops \
             throttlescope's metrics or labels."
        ));
    }
    Ok(FleetHistory { applications: applications.into_vec(), warnings })
}

/// Answers are joined on the application's id and one more label.
#[derive(Clone, Copy)]
struct Grouping {
    qualifier: QueryLabel,
}

/// The values of a [`Grouping`]'s two labels.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct GroupKey {
    application_id: String,
    qualifier: String,
}

type ValueByGroup = HashMap<GroupKey, f64>;

impl Grouping {
    fn labels(self) -> [QueryLabel; 2] {
        [QueryLabel::ApplicationId, self.qualifier]
    }

    fn labels_and(self, more: &[QueryLabel]) -> Vec<QueryLabel> {
        [&self.labels(), more].concat()
    }

    fn key(self, sample: &QuerySample) -> GroupKey {
        GroupKey {
            application_id: sample.label(QueryLabel::ApplicationId).to_owned(),
            qualifier: sample.label(self.qualifier).to_owned(),
        }
    }
}

struct HistoryLoader<'a, S> {
    prometheus: &'a mut S,
    scope: QueryScope,
    end_unix_seconds: f64,
}

impl<S: QuerySource> HistoryLoader<'_, S> {
    async fn samples(&mut self, query: String) -> Result<Vec<QuerySample>, Error> {
        self.prometheus.query(&query, self.end_unix_seconds).await
    }

    async fn values(&mut self, query: String, grouping: Grouping) -> Result<ValueByGroup, Error> {
        let samples = self.samples(query).await?;
        Ok(samples.iter().map(|sample| (grouping.key(sample), sample.value)).collect())
    }

    /// For each group, the combination of `labels` that was scraped most often.
    async fn commonest_labels(
        &mut self,
        metric: &str,
        grouping: Grouping,
        labels: &[QueryLabel],
    ) -> Result<HashMap<GroupKey, QuerySample>, Error> {
        let query = self.scope.over_time(OverTime::Count, metric, &grouping.labels_and(labels));
        let mut samples = self.samples(query).await?;
        // The map keeps the last sample of each key, so the largest count must come last.
        samples.sort_by(|a, b| a.value.total_cmp(&b.value));
        Ok(samples.into_iter().map(|sample| (grouping.key(&sample), sample)).collect())
    }
}
