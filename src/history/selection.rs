//! Loads the runs that the user's flags select.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use super::load::{RunNames, list_runs};
use super::{ApplicationHistory, FleetHistory, HistoryFilter, QueryWindow, load};
use crate::prometheus::query::{Error, Prometheus};
use crate::spark;

/// An empty list selects everything.
pub struct RunSelection {
    pub since: Duration,
    /// Now, when absent.
    pub until: Option<Timestamp>,
    pub namespaces: Vec<String>,
    pub names_or_ids: Vec<String>,
}

pub struct SelectedRuns {
    pub window: QueryWindow,
    /// It may also hold runs that were not selected: at least the other runs of the selected ones' jobs.
    pub history: FleetHistory,
    /// For each of the history's applications.
    pub is_selected: Vec<bool>,
}

impl RunSelection {
    pub async fn load(&self, prometheus: &mut Prometheus) -> Result<SelectedRuns, Error> {
        let end_unix_seconds = self.until.unwrap_or_else(Timestamp::now).as_second() as f64;
        let window = QueryWindow { end_unix_seconds, seconds: self.since.as_secs() };
        let wanted = &self.names_or_ids;
        let listed = if wanted.is_empty() { Vec::new() } else { list_runs(prometheus, window).await? };
        let named: Vec<_> = listed.iter().filter(|names| wanted.iter().any(|text| is_called(names, text))).collect();

        let mut filter = HistoryFilter { namespaces: self.namespaces.clone(), ids: ids_of_jobs(&named, &listed) };
        // An id that nothing has keeps the list from being empty, which would load everything.
        filter.ids.extend(wanted.first().cloned());
        if !filter.namespaces.is_empty() {
            // Runs off Kubernetes have no namespace, and may be a baseline.
            filter.namespaces.push(String::new());
        }
        let history = load(prometheus, window, &filter).await?;
        let is_selected = |application: &ApplicationHistory| {
            (wanted.is_empty() || named.iter().any(|names| names.run == application.run))
                && (self.namespaces.is_empty() || self.namespaces.contains(&application.namespace))
        };
        Ok(SelectedRuns { window, is_selected: history.applications.iter().map(is_selected).collect(), history })
    }
}

fn is_called(names: &RunNames, text: &str) -> bool {
    let name = spark::normalise_name(text);
    let given = [
        (&names.id, text),
        (&names.run, text),
        (&names.job_name, text),
        (&names.job_name, &name),
        (&names.name, &name),
    ];
    given.into_iter().any(|(known, text)| !known.is_empty() && known == text)
}

/// A measured slowdown needs the job's other runs, so those are loaded too and not counted as selected.
fn ids_of_jobs(selected: &[&RunNames], listed: &[RunNames]) -> Vec<String> {
    let selected_ids: BTreeSet<_> = selected.iter().map(|names| &names.id).collect();
    let parts = listed.iter().filter(|names| selected_ids.contains(&names.id));
    let jobs: BTreeSet<_> = parts.map(|names| &names.job_name).collect();
    let ids: BTreeSet<_> =
        listed.iter().filter(|names| jobs.contains(&names.job_name)).map(|names| &names.id).collect();
    ids.into_iter().cloned().collect()
}
