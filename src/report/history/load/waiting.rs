//! What `cluster` exported about executors that had yet to run.

use std::collections::HashMap;

use super::{Applications, BY_APPLICATION, Loader, WAITED, application, key};
use crate::model::Manager;
use crate::prometheus::query::{Ask, Error};

impl<A: Ask> Loader<'_, A> {
    pub(super) async fn waiting(&mut self, applications: &mut Applications) -> Result<(), Error> {
        let by = format!("{BY_APPLICATION},application_name,stage");
        let mut waits = self.samples(self.scope.growth(WAITED, &by)).await?;
        if waits.is_empty() {
            return Ok(());
        }
        // An application that no agent saw is listed only if it waited. Largest first, so that it is known by then.
        waits.sort_by(|a, b| b.value.total_cmp(&a.value));
        for wait in waits {
            if wait.value > 0.0 || applications.contains_key(&key(&wait, BY_APPLICATION)) {
                let application = application(applications, &wait);
                application.manager.get_or_insert(Manager::Kubernetes);
                let waiting = application.waiting.get_or_insert_default();
                match wait.label("stage") {
                    "scheduling" => waiting.scheduling_seconds += wait.value.max(0.0),
                    _ => waiting.starting_seconds += wait.value.max(0.0),
                }
            }
        }
        let query = self.scope.over_time("max", "throttlescope_application_executors", BY_APPLICATION);
        let executors = self.values(query, BY_APPLICATION).await?;
        let by = format!("{BY_APPLICATION},reason");
        let query = self.scope.over_time("count", "throttlescope_application_pending_executors", &by);
        let mut pending = self.samples(query).await?;
        pending.sort_by(|a, b| a.value.total_cmp(&b.value));
        let reasons: HashMap<_, _> =
            pending.iter().map(|each| (key(each, BY_APPLICATION), each.label("reason"))).collect();
        for (key, application) in applications {
            if let Some(waiting) = &mut application.waiting {
                waiting.executors = executors.get(key).copied();
                waiting.reason = reasons.get(key).map(|&reason| reason.to_owned());
            }
        }
        Ok(())
    }
}
