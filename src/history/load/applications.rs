//! Finds the run that a sample belongs to.

use std::collections::BTreeMap;

use super::earlier::names as earlier;
use crate::history::types::ApplicationHistory;
use crate::prometheus::promql::QueryLabel;
use crate::prometheus::query::QuerySample;

#[derive(Default)]
pub struct ApplicationIndex {
    by_key: BTreeMap<RunKey, ApplicationHistory>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunKey {
    pub run: String,
    namespace: String,
    cluster: String,
}

impl ApplicationIndex {
    /// The first sample of a run names it, and later ones fill in what that lacked.
    pub fn find_or_add(&mut self, sample: &QuerySample) -> &mut ApplicationHistory {
        let application = self.by_key.entry(RunKey::from_sample(sample)).or_insert_with_key(|key| ApplicationHistory {
            id: sample.label(QueryLabel::ApplicationId).to_owned(),
            run: key.run.clone(),
            cluster: sample.label(QueryLabel::Cluster).to_owned(),
            namespace: sample.namespace().to_owned(),
            ..ApplicationHistory::default()
        });
        learn_names(application, sample);
        application
    }

    pub fn find(&mut self, sample: &QuerySample) -> Option<&mut ApplicationHistory> {
        self.get_mut(&RunKey::from_sample(sample))
    }

    pub fn get_mut(&mut self, key: &RunKey) -> Option<&mut ApplicationHistory> {
        self.by_key.get_mut(key)
    }

    pub fn update_names(&mut self, sample: &QuerySample) {
        if let Some(application) = self.find(sample) {
            learn_names(application, sample);
        }
    }

    pub fn into_vec(self) -> Vec<ApplicationHistory> {
        self.by_key.into_values().collect()
    }
}

impl RunKey {
    pub fn is_of(&self, application: &ApplicationHistory) -> bool {
        (&self.run, &self.namespace, &self.cluster) == (&application.run, &application.namespace, &application.cluster)
    }

    pub fn from_sample(sample: &QuerySample) -> Self {
        let run = match sample.label(QueryLabel::ApplicationRun) {
            "" => earlier::application_run(sample),
            run => run.to_owned(),
        };
        Self { run, namespace: sample.namespace().to_owned(), cluster: sample.label(QueryLabel::Cluster).to_owned() }
    }
}

pub fn job_name(sample: &QuerySample) -> String {
    match sample.label(QueryLabel::JobName) {
        "" => earlier::job_name(sample),
        job_name => job_name.to_owned(),
    }
}

fn learn_names(application: &mut ApplicationHistory, sample: &QuerySample) {
    // Until the agent knows an application's name, it exports the normalised id in its place.
    if application.name.is_empty() || application.name == application.id.replace('_', "-") {
        application.name = sample.label(QueryLabel::ApplicationName).to_owned();
        application.exported_job_name = job_name(sample);
    }
    for (name, value) in sample.pod_labels() {
        application.pod_labels.entry(name.clone()).or_insert_with(|| value.clone());
    }
}
