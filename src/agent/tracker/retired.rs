//! What a tracker that forgets nothing has set aside.
//!
//! A replay shows every container of a recording. If each sample went through all those that have ended, its time
//! would grow with the square of the recording's length.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::observation::Observation;
use super::part::RunPartTracker;

#[derive(Default)]
pub struct Retired {
    pub observations: BTreeMap<Arc<str>, Observation>,
    /// With their numbers, by `application_run`.
    parts: BTreeMap<String, Vec<(u64, RunPartTracker)>>,
}

impl Retired {
    pub fn add_part(&mut self, number: u64, part: RunPartTracker) {
        self.parts.entry(part.application_run().to_owned()).or_default().push((number, part));
    }

    /// For a run that has a container on the node again.
    pub fn take_parts_of(&mut self, application_run: &str) -> Vec<(u64, RunPartTracker)> {
        self.parts.remove(application_run).unwrap_or_default()
    }

    pub fn parts(&self) -> impl Iterator<Item = (&u64, &RunPartTracker)> {
        self.parts.values().flatten().map(|(number, part)| (number, part))
    }
}
