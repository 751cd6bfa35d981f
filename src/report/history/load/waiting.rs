//! What `cluster` exported about executors that had yet to run.

use super::{ApplicationIndex, BY_APPLICATION, HistoryLoader, WAITED_SECONDS};
use crate::model::Manager;
use crate::prometheus::promql::{OverTime, QueryLabel};
use crate::prometheus::query::{Error, QuerySample, QuerySource};
use crate::report::history::ReportedWaitReason;

const EXECUTORS: &str = "throttlescope_application_executors";
const PENDING_EXECUTORS: &str = "throttlescope_application_pending_executors";

impl<S: QuerySource> HistoryLoader<'_, S> {
    pub(super) async fn add_waits(&mut self, applications: &mut ApplicationIndex) -> Result<(), Error> {
        let labels = BY_APPLICATION.labels_and(&[QueryLabel::ApplicationName, QueryLabel::Stage]);
        let mut waits = self.samples(self.scope.growth(WAITED_SECONDS, &labels)).await?;
        if waits.is_empty() {
            return Ok(());
        }
        // An application that no agent saw is listed only if it waited. Its longest wait comes first and adds it,
        // so that its stages with no wait then find it.
        waits.sort_by(|a, b| b.value.total_cmp(&a.value));
        for wait in waits {
            if wait.value > 0.0 || applications.by_key.contains_key(&BY_APPLICATION.key(&wait)) {
                add_wait(applications, &wait);
            }
        }
        let query = self.scope.over_time(OverTime::Max, EXECUTORS, &BY_APPLICATION.labels());
        let peak_executors = self.values(query, BY_APPLICATION).await?;
        let pending = self.commonest_labels(PENDING_EXECUTORS, BY_APPLICATION, &[QueryLabel::Reason]).await?;
        for (key, application) in &mut applications.by_key {
            if let Some(waiting) = &mut application.waiting {
                waiting.peak_executors = peak_executors.get(key).copied();
                waiting.reason = pending.get(key).map(reason);
            }
        }
        Ok(())
    }
}

fn add_wait(applications: &mut ApplicationIndex, wait: &QuerySample) {
    let application = applications.find_or_add(wait);
    application.manager.get_or_insert(Manager::Kubernetes);
    let waiting = application.waiting.get_or_insert_default();
    let seconds = wait.value.max(0.0);
    match wait.label(QueryLabel::Stage) {
        "scheduling" => waiting.scheduling_seconds += seconds,
        _ => waiting.starting_seconds += seconds,
    }
}

fn reason(pending: &QuerySample) -> ReportedWaitReason {
    match pending.parsed_label(QueryLabel::Reason) {
        Some(reason) => ReportedWaitReason::Known(reason),
        None => ReportedWaitReason::Unrecognised(pending.label(QueryLabel::Reason).to_owned()),
    }
}
