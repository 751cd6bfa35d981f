//! Loads the runs that the user's flags select.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use super::load::{HistoryFilter, RunNames, list_runs, load};
use super::types::{ApplicationHistory, FleetHistory, QueryWindow};
use crate::model::{JobLabels, exported_name};
use crate::prometheus::query::{Error, Prometheus};
use crate::spark;

/// An empty list selects everything.
pub struct RunSelection {
    pub since: Duration,
    /// Now, when absent.
    pub until: Option<Timestamp>,
    pub namespaces: Vec<String>,
    pub names_or_ids: Vec<String>,
    /// Exported pod labels that identify jobs, ahead of what the agents made of the pods.
    pub job_labels: Option<JobLabels>,
}

/// What becomes of the runs of the jobs that were not selected.
#[derive(Clone, Copy, PartialEq)]
pub enum OtherJobs {
    MayBeLeftOut,
    AreNeeded,
}

pub struct SelectedRuns {
    pub window: QueryWindow,
    /// It may also hold runs that were not selected: at least the other runs of the selected ones' jobs.
    pub history: FleetHistory,
    /// For each of the history's applications.
    pub is_selected: Vec<bool>,
    /// A sentence on each name that was asked for and fits nothing.
    pub unknown_names: Vec<String>,
}

impl SelectedRuns {
    /// A label that no run has would leave jobs to be told by their names, with no sign of that.
    pub fn warnings_on_flags(&self, selection: &RunSelection) -> Vec<String> {
        let runs = &self.history.applications;
        let is_exported = |key: &String| runs.iter().any(|run| run.pod_labels.contains_key(&exported_name(key)));
        let unused = selection
            .job_labels
            .iter()
            .filter(|chosen| !chosen.keys.is_empty() && !chosen.keys.iter().any(is_exported));
        let warning =
            "No run has a label that --job-labels names. Give those to the agents, as --job-labels or --pod-labels.";
        unused.map(|_| warning.to_owned()).collect()
    }
}

impl RunSelection {
    /// Whether an event log that starts then is meant. Logs have no window by default, so `since` is given apart.
    pub fn holds_log_from(&self, start_ms: u64, since: Option<Duration>) -> bool {
        let age_seconds = self.until.unwrap_or_else(Timestamp::now).as_second() as f64 - start_ms as f64 / 1e3;
        (self.until.is_none() || age_seconds >= 0.0) && since.is_none_or(|since| age_seconds <= since.as_secs_f64())
    }

    pub async fn load(&self, prometheus: &mut Prometheus) -> Result<SelectedRuns, Error> {
        self.load_with(prometheus, OtherJobs::MayBeLeftOut).await
    }

    pub async fn load_with(&self, prometheus: &mut Prometheus, others: OtherJobs) -> Result<SelectedRuns, Error> {
        let end_unix_seconds = self.until.unwrap_or_else(Timestamp::now).as_second() as f64;
        let window = QueryWindow { end_unix_seconds, seconds: self.since.as_secs() };
        let wanted = &self.names_or_ids;
        let listed = if wanted.is_empty() { Vec::new() } else { list_runs(prometheus, window).await? };
        // Labels that only this command was given can join runs of any names.
        let ids = if self.job_labels.is_some() { Vec::new() } else { ids_of_related_runs(wanted, &listed) };
        let mut filter =
            HistoryFilter { namespaces: self.namespaces.clone(), ids, job_labels: self.job_labels.clone() };
        if !filter.namespaces.is_empty() {
            // Runs off Kubernetes have no namespace, and may be a baseline.
            filter.namespaces.push(String::new());
        }
        if others == OtherJobs::AreNeeded {
            (filter.namespaces, filter.ids) = (Vec::new(), Vec::new());
        }
        let history = load(prometheus, window, &filter).await?;
        let is_in_scope =
            |each: &ApplicationHistory| self.namespaces.is_empty() || self.namespaces.contains(&each.namespace);
        let (mut named_runs, mut unknown_names) = (BTreeSet::new(), Vec::new());
        for text in wanted {
            let is_its_job = |each: &&ApplicationHistory| is_in_scope(each) && spark::is_called(&each.job.name, text);
            let of_job: Vec<_> = history.applications.iter().filter(is_its_job).map(|each| &each.run).collect();
            // The agents' guess at a name may cover a job's siblings too, so a job's own name goes first.
            let by_other_names = listed.iter().filter(|names| of_job.is_empty() && is_called(names, text));
            let its_runs: BTreeSet<_> = by_other_names.map(|names| &names.run).chain(of_job.clone()).collect();
            if !history.applications.iter().any(|each| is_in_scope(each) && its_runs.contains(&each.run)) {
                unknown_names.push(format!("No job or run is called {text:?}. Check the name, or widen --since."));
            }
            named_runs.extend(its_runs);
        }
        let is_selected =
            |each: &ApplicationHistory| is_in_scope(each) && (wanted.is_empty() || named_runs.contains(&each.run));
        Ok(SelectedRuns {
            window,
            is_selected: history.applications.iter().map(is_selected).collect(),
            history,
            unknown_names,
        })
    }
}

fn is_called(names: &RunNames, text: &str) -> bool {
    names.id == text
        || names.run == text
        || spark::is_called(&names.job_name, text)
        || spark::is_called(&names.name, text)
}

/// All the runs that may turn out to be of the same jobs as the wanted ones. Empty if that cannot be told.
fn ids_of_related_runs(wanted: &[String], listed: &[RunNames]) -> Vec<String> {
    let texts = listed.iter().flat_map(|names| [&names.name, &names.job_name]).chain(wanted);
    let families = spark::name_families(&Vec::from_iter(texts.map(String::as_str)));
    let (of_listed, of_wanted) = families.split_at(2 * listed.len());
    let runs = || listed.iter().zip(of_listed.chunks(2));
    let mut named_ids = BTreeSet::new();
    for (text, family) in wanted.iter().zip(of_wanted) {
        let named: Vec<_> = runs().filter(|(names, its)| is_called(names, text) || its.contains(family)).collect();
        if named.is_empty() {
            return Vec::new();
        }
        named_ids.extend(named.into_iter().map(|(names, _)| &names.id));
    }
    let related: BTreeSet<_> =
        runs().filter(|(names, _)| named_ids.contains(&names.id)).flat_map(|(_, its)| its).collect();
    let ids =
        runs().filter(|(_, its)| its.iter().any(|family| related.contains(family))).map(|(names, _)| names.id.clone());
    BTreeSet::from_iter(ids).into_iter().collect()
}
