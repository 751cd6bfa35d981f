//! Whether the policy may raise one role's limit, and to what.

use anyhow::Result;

use crate::advice::Cause;
use crate::check::CpuPolicies;
use crate::history::RolePods;
use crate::model::{CpuSettings, LimitSource};
use crate::recommend::job::{Job, RoleChange};

/// It applies to a container that has the first two.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Raise {
    pub request_cores: f64,
    pub from_cores: f64,
    pub to_cores: f64,
}

pub enum Decision {
    Raise(Raise),
    /// With the reason, as a sentence.
    LeaveOut(String),
}

/// One role of a job.
pub struct Candidate<'a> {
    pub job: &'a Job,
    pub role: RoleChange,
    /// Its pods in each of the job's runs that had some, oldest first.
    pub pods: Vec<&'a RolePods>,
    /// Otherwise it keeps a raise that it has, and gets no other.
    pub takes_new_advice: bool,
}

impl Candidate<'_> {
    /// `None` if its limit should stay what its manifest says.
    pub fn decide(&self, policies: &CpuPolicies) -> Result<Option<Decision>> {
        let mut why_not = None;
        for to_cores in self.wanted_limits() {
            match self.raise_to(to_cores, policies)? {
                Decision::LeaveOut(reason) => why_not = Some(Decision::LeaveOut(reason)),
                raise => return Ok(Some(raise)),
            }
        }
        Ok(why_not)
    }

    /// The proposal, and failing that what the policy gives it already.
    fn wanted_limits(&self) -> impl Iterator<Item = f64> {
        let (request, limit) = (self.role.settings.request_cores, self.role.settings.limit_cores);
        // A limit that would rise only to stay above a larger request saves nothing alone.
        let helps_alone = self.job.cause != Cause::Neighbours || request.proposed <= request.current;
        let proposed = limit.new_value().filter(|_| self.takes_new_advice && helps_alone);
        proposed.into_iter().chain(limit.current.filter(|_| self.is_raised()))
    }

    fn is_raised(&self) -> bool {
        self.role.declared_source == Some(LimitSource::Policy)
    }

    fn raise_to(&self, to_cores: f64, policies: &CpuPolicies) -> Result<Decision> {
        let leave_out = |reason: &str| Ok(Decision::LeaveOut(reason.to_owned()));
        let namespace = &self.job.names.namespace;
        let CpuSettings { request_cores, limit_cores } = self.role.settings.current();
        let original_cores = self.pods.iter().rev().find_map(|pods| pods.original_limit_cores);
        let from_cores = if self.is_raised() { original_cores } else { limit_cores };
        let (Some(request_cores), Some(from_cores)) = (request_cores, from_cores.filter(|&cores| cores < to_cores))
        else {
            return leave_out("Prometheus does not hold the settings that its pods are made with.");
        };
        if self.role.declared_source == Some(LimitSource::Pod) {
            return leave_out("Its limit is the whole pod's. Raise that in its pod template.");
        }
        if policies.lack_namespace(namespace) {
            return leave_out("The cluster has no such namespace, so its LimitRanges and quotas are unknown.");
        }
        if let Some(reason) = policies.risk_of_limit(namespace, request_cores, to_cores)? {
            return Ok(Decision::LeaveOut(reason));
        }
        let has_met_a_bound =
            !self.role.bounds.allow_no_limit() || self.role.declared_source == Some(LimitSource::LimitRange);
        if has_met_a_bound && !policies.know_limit_ranges_of(namespace) {
            return leave_out("It ran under a LimitRange or another bound that --policies lacks. Use --from-cluster.");
        }
        // The kubelet gives exclusive CPUs only for whole cores, and only while the limit equals the request.
        let may_have_exclusive_cpus = from_cores == request_cores && request_cores.fract() == 0.0;
        match self.pods.iter().map(|pods| pods.have_exclusive_cpus).max().flatten() {
            Some(true) if may_have_exclusive_cpus => {
                leave_out("It has exclusive CPUs, which a limit above its request would take away.")
            }
            None if may_have_exclusive_cpus => leave_out(
                "It may have exclusive CPUs, which a limit above its request would take away. An agent of this \
                 release can tell from its next run.",
            ),
            _ => Ok(Decision::Raise(Raise { request_cores, from_cores, to_cores })),
        }
    }
}
