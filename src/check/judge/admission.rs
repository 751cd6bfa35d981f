//! Passes one pod through the API server's stages of admission.

use super::pod::DefaultedPod;
use super::refusal::PodRefusal;
use super::{limit_range, quota, validation};
use crate::check::policy::Policies;
use crate::check::spark_key::SparkKey;
use crate::check::spark_settings::PodSettings;
use crate::check::submission::{Submission, WrittenDriver};
use crate::model::Role;

/// Everything that decides whether one of the application's pods is admitted, apart from its own settings.
#[derive(Clone, Copy)]
pub struct Admission<'a> {
    pub submission: &'a Submission,
    pub policies: &'a Policies,
    /// The application's driver, once it is running.
    pub driver: Option<&'a DefaultedPod>,
}

/// The outcome of creating one pod.
pub struct PodOutcome {
    pub role: Role,
    /// `None` for a pod that Spark does not make, and that no setting of Spark's can mend.
    pub settings: Option<PodSettings>,
    pub pod: DefaultedPod,
    pub refusals: Vec<PodRefusal>,
}

impl PodOutcome {
    pub fn is_admitted(&self) -> bool {
        self.refusals.is_empty()
    }

    pub fn is_refused_for(&self, resource: &str) -> bool {
        self.refusals.iter().any(|refusal| refusal.resource == resource)
    }
}

impl Admission<'_> {
    pub fn try_pod(&self, settings: &PodSettings) -> PodOutcome {
        let pod = DefaultedPod::build(self.submission, settings, &self.policies.limit_ranges);
        PodOutcome { role: settings.role, settings: Some(settings.clone()), refusals: self.refusals(&pod), pod }
    }

    pub fn try_written_driver(&self, driver: &WrittenDriver) -> PodOutcome {
        let pod = DefaultedPod::as_written(driver, &self.policies.limit_ranges);
        PodOutcome { role: Role::Driver, settings: None, refusals: self.refusals(&pod), pod }
    }

    /// The API server stops at the first stage that refuses; this reports every stage.
    fn refusals(&self, pod: &DefaultedPod) -> Vec<PodRefusal> {
        let mut refusals = validation::validate(pod);
        refusals.extend(self.policies.limit_ranges.iter().flat_map(|range| limit_range::enforce(pod, range)));
        refusals.extend(self.policies.quotas.iter().flat_map(|quota| quota::enforce(quota, pod, self.driver)));
        refusals
    }

    /// The setting and value in backticks, in the application's own format. `None` if that cannot express it.
    pub fn assignment(&self, key: SparkKey, value: &str) -> Option<String> {
        self.submission.spelling(key).map(|spelling| format!("`{}`", spelling.assignment(key, value)))
    }
}
