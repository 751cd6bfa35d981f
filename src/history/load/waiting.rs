//! What `cluster` exported about executors that had yet to run.

use super::applications::ApplicationIndex;
use super::loader::{BY_RUN, HistoryLoader, WAITED_SECONDS};
use crate::history::types::{ExecutorWaits, ReportedWaitReason};
use crate::model::Manager;
use crate::prometheus::promql::{OverTime, QueryLabel};
use crate::prometheus::query::{Error, QuerySample, QuerySource};

const EXECUTORS: &str = "throttlescope_application_executors";
const PENDING_EXECUTORS: &str = "throttlescope_application_pending_executors";

impl<S: QuerySource> HistoryLoader<'_, S> {
    pub(super) async fn add_waits(&mut self, applications: &mut ApplicationIndex) -> Result<(), Error> {
        let mut waits = self.growth(WAITED_SECONDS, &BY_RUN.labels_and(&[QueryLabel::Stage])).await?;
        if waits.is_empty() {
            return Ok(());
        }
        // An application that no agent saw is listed only if it waited. Its longest wait comes first and adds it,
        // so that its stages with no wait then find it.
        waits.sort_by(|a, b| b.value.total_cmp(&a.value));
        for wait in waits {
            if wait.value > 0.0 || applications.find(&wait).is_some() {
                add_wait(applications, &wait);
            }
        }
        // A run takes its executors' name once it has one. The counter runs on, so that name has the larger value.
        let mut names = self.samples(self.scope.with_all_labels(WAITED_SECONDS)).await?;
        names.sort_by(|a, b| b.value.total_cmp(&a.value));
        names.iter().for_each(|sample| applications.update_names(sample));

        for peak in self.samples(self.scope.over_time(OverTime::Max, EXECUTORS, BY_RUN.labels)).await? {
            if let Some(waiting) = waits_of(applications, &peak) {
                waiting.peak_executors = Some(peak.value);
            }
        }
        for pending in self.commonest_labels(PENDING_EXECUTORS, BY_RUN, &[QueryLabel::Reason]).await?.values() {
            if let Some(waiting) = waits_of(applications, pending) {
                waiting.reason = Some(reason(pending));
            }
        }
        Ok(())
    }
}

fn waits_of<'a>(applications: &'a mut ApplicationIndex, sample: &QuerySample) -> Option<&'a mut ExecutorWaits> {
    applications.find(sample)?.waiting.as_mut()
}

fn add_wait(applications: &mut ApplicationIndex, wait: &QuerySample) {
    let application = applications.find_or_add(wait);
    application.manager.get_or_insert(Manager::Kubernetes);
    let waiting = application.waiting.get_or_insert_default();
    match wait.label(QueryLabel::Stage) {
        "scheduling" => waiting.scheduling_seconds += wait.value,
        _ => waiting.starting_seconds += wait.value,
    }
}

fn reason(pending: &QuerySample) -> ReportedWaitReason {
    match pending.parsed_label(QueryLabel::Reason) {
        Some(reason) => ReportedWaitReason::Known(reason),
        None => ReportedWaitReason::Unrecognised(pending.label(QueryLabel::Reason).to_owned()),
    }
}
