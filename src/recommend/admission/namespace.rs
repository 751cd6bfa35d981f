//! The pods of one role that were seen in a namespace, and the selectors that tell each job's from the others'.

use std::collections::{BTreeMap, BTreeSet};

use super::selector::{PodSelector, SeenPod};
use crate::history::{ApplicationHistory, role_selectors};
use crate::model::{JobLabels, Role};

/// An entry is for the pods that fit `selector`, and none of `exceptions`.
#[derive(Debug)]
pub struct Scope {
    pub selector: PodSelector,
    pub exceptions: BTreeSet<PodSelector>,
}

/// By the job's name.
pub struct NamespacePods<'a> {
    jobs: BTreeMap<&'a str, JobPods>,
}

/// Those of a job's pods that are named as its latest are.
struct JobPods {
    selector: Option<PodSelector>,
    pods: Vec<SeenPod>,
}

impl<'a> NamespacePods<'a> {
    /// `runs` are all the namespace's, oldest first.
    pub fn new(runs: &[&'a ApplicationHistory], role: Role, job_labels: Option<&JobLabels>) -> Self {
        let mut seen = BTreeMap::<&str, Vec<(String, SeenPod)>>::new();
        for (run, selector) in runs.iter().zip(role_selectors(runs, role, job_labels)) {
            let Some((pods, selector)) = run.pods.get(&role).zip(selector) else { continue };
            let by_agent = pods.declared_job.as_ref().map(|job| job.selector.as_str());
            let pod = SeenPod::new(&pods.name, by_agent.into_iter().chain([selector.as_str()]));
            seen.entry(&run.job.name).or_default().push((selector, pod));
        }
        Self { jobs: seen.into_iter().filter_map(|(job, seen)| Some((job, JobPods::like_the_last(seen)?))).collect() }
    }

    /// Or else the reason why no entry can be for this job alone.
    pub fn scope_of(&self, job_name: &str) -> Result<Scope, String> {
        let own = self.jobs.get(job_name);
        let Some((own, selector)) = own.and_then(|own| Some((own, own.selector.clone()?))) else {
            return Err("Nothing on its pods names it. Give it the annotation throttlescope/job-name.".to_owned());
        };
        let mut exceptions = BTreeSet::new();
        let caught = self.jobs.iter().filter(|(_, other)| other.pods.iter().any(|pod| selector.fits(pod)));
        for (other_name, other) in caught.filter(|(name, _)| **name != job_name) {
            let exception = other.selector.as_ref().map(|its| its.as_exception_to(&selector));
            let Some(exception) = exception.filter(|exception| !own.pods.iter().any(|pod| exception.fits(pod))) else {
                return Err(format!(
                    "Its pods cannot be told from those of {other_name}. Give it the annotation throttlescope/job-name."
                ));
            };
            exceptions.insert(exception);
        }
        Ok(Scope { selector, exceptions })
    }
}

impl JobPods {
    fn like_the_last(seen: Vec<(String, SeenPod)>) -> Option<Self> {
        let selector = seen.last()?.0.clone();
        let pods: BTreeSet<_> = seen.into_iter().filter(|(its, _)| *its == selector).map(|(_, pod)| pod).collect();
        Some(Self { selector: PodSelector::for_pods(&selector, &Vec::from_iter(&pods)), pods: Vec::from_iter(pods) })
    }
}
