//! Finds the application that a sample belongs to.

use std::collections::BTreeMap;

use super::{BY_APPLICATION, GroupKey, Grouping};
use crate::prometheus::promql::QueryLabel;
use crate::prometheus::query::QuerySample;
use crate::report::history::ApplicationHistory;

#[derive(Default)]
pub struct ApplicationIndex {
    pub by_key: BTreeMap<GroupKey, ApplicationHistory>,
}

impl ApplicationIndex {
    pub fn find_or_add(&mut self, sample: &QuerySample) -> &mut ApplicationHistory {
        let application = self.by_key.entry(key(sample)).or_insert_with(|| ApplicationHistory {
            id: sample.label(QueryLabel::ApplicationId).to_owned(),
            namespace: sample.label(QueryLabel::Namespace).to_owned(),
            ..ApplicationHistory::default()
        });
        learn_name(application, sample);
        application
    }

    pub fn update_name(&mut self, sample: &QuerySample) {
        if let Some(application) = self.by_key.get_mut(&key(sample)) {
            learn_name(application, sample);
        }
    }

    pub fn into_vec(self) -> Vec<ApplicationHistory> {
        self.by_key.into_values().collect()
    }
}

/// A driver off Kubernetes may have no id, and then only its name tells it from others.
fn key(sample: &QuerySample) -> GroupKey {
    let has_id = !sample.label(QueryLabel::ApplicationId).is_empty();
    let grouping = if has_id { BY_APPLICATION } else { Grouping { qualifier: QueryLabel::ApplicationName } };
    grouping.key(sample)
}

/// Until the agent knows an application's name, it exports the normalised id in its place.
fn learn_name(application: &mut ApplicationHistory, sample: &QuerySample) {
    if application.name.is_empty() || application.name == application.id.replace('_', "-") {
        application.name = sample.label(QueryLabel::ApplicationName).to_owned();
    }
}
