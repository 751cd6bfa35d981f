//! Reads a family of delay counters, one for each kind of delay.

use std::collections::HashMap;

use crate::history::load::loader::{GroupKey, Grouping, HistoryLoader, ValueByGroup};
use crate::model::{DelayKind, DelaySeconds};
use crate::prometheus::promql::QueryLabel;
use crate::prometheus::query::{Error, QuerySample, QuerySource};

const KINDS: [&str; 4] = ["limit", "contention", "capped", "whatif"];

impl<S: QuerySource> HistoryLoader<'_, S> {
    /// `pattern` is the counters' name, with `KIND` in place of the kind.
    pub(super) async fn delays(
        &mut self,
        pattern: &str,
        grouping: Grouping,
    ) -> Result<HashMap<GroupKey, DelaySeconds>, Error> {
        let labels = grouping.labels_and(&[QueryLabel::LimitFactor]);
        let mut delays = HashMap::<GroupKey, DelaySeconds>::new();
        let store = |index: usize, samples: Vec<QuerySample>| {
            for sample in samples {
                if let Some(kind) = DelayKind::from_labels(KINDS[index], sample.label(QueryLabel::LimitFactor)) {
                    *delays.entry(grouping.key(&sample)).or_default().get_mut(kind) = Some(sample.value);
                }
            }
        };
        self.growth_of_each(&KINDS.map(|kind| pattern.replace("KIND", kind)), &labels, store).await?;
        Ok(delays)
    }

    pub(super) async fn growth_by(&mut self, metric: &str, grouping: Grouping) -> Result<ValueByGroup, Error> {
        let samples = self.growth(metric, grouping.labels).await?;
        Ok(samples.iter().map(|sample| (grouping.key(sample), sample.value)).collect())
    }
}
