//! Which of one role's limits the policy may raise, and to what.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::advice::THRESHOLDS;
use crate::check::CpuPolicies;
use crate::history::{Raise, RolePods};
use crate::model::LimitSource;
use crate::output::figure::cores_as_set;
use crate::recommend::job::{Job, RoleChange};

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
    /// Otherwise it keeps the raises that it has, and gets no other.
    pub takes_new_advice: bool,
}

impl Candidate<'_> {
    /// One for each request and limit that its pods are made with, and that should rise. A raise that was used in the
    /// window stays, whatever other settings the job has had since, because it touches no pod with those.
    pub fn decide(&self, policies: &CpuPolicies) -> Result<Vec<Decision>> {
        let settings_of = |raise: &Raise| [raise.request_cores, raise.from_cores].map(cores_as_set);
        let mut wanted = BTreeMap::<_, Vec<Raise>>::new();
        for used in self.pods.iter().filter_map(|pods| pods.raise) {
            wanted.insert(settings_of(&used), vec![used]);
        }
        let mut decisions = Vec::new();
        match self.advised() {
            Some(Decision::Raise(raise)) => wanted.entry(settings_of(&raise)).or_default().push(raise),
            left_out => decisions.extend(left_out),
        }
        for mut raises in wanted.into_values() {
            // The highest that is safe wins. If none is, the lowest gives the reason.
            raises.sort_by(|a, b| b.to_cores.total_cmp(&a.to_cores));
            let mut decision = None;
            for raise in raises {
                decision = Some(self.risk(raise, policies)?.map_or(Decision::Raise(raise), Decision::LeaveOut));
                if matches!(decision, Some(Decision::Raise(_))) {
                    break;
                }
            }
            decisions.extend(decision);
        }
        Ok(decisions)
    }

    /// What the proposal asks for. `None` if its limit should stay.
    fn advised(&self) -> Option<Decision> {
        let leave_out = |reason: &str| Some(Decision::LeaveOut(reason.to_owned()));
        let (request, limit) = (self.role.settings.request_cores, self.role.settings.limit_cores);
        let to_cores = limit.new_value().filter(|_| self.takes_new_advice)?;
        if request.proposed > request.current && self.job.slowdown < Some(1.0 + THRESHOLDS.material_share) {
            return leave_out("A higher limit helps it only with a larger request, which takes a patch.");
        }
        let from_cores = match self.role.declared_source {
            Some(LimitSource::Pod) => {
                return leave_out("Its limit is the whole pod's. Raise that in its pod template.");
            }
            Some(LimitSource::Policy) => {
                let mut used = self.pods.iter().rev().filter_map(|pods| pods.raise);
                used.find(|raise| Some(raise.to_cores) == limit.current).map(|raise| raise.from_cores)
            }
            _ => limit.current,
        };
        match request.current.zip(from_cores) {
            Some((request_cores, from_cores)) => Some(Decision::Raise(Raise { request_cores, from_cores, to_cores })),
            None => leave_out("Prometheus does not hold the settings that its pods are made with."),
        }
    }

    /// Why the raise might get a pod refused, or cost it its own CPUs.
    fn risk(&self, raise: Raise, policies: &CpuPolicies) -> Result<Option<String>> {
        let namespace = &self.job.names.namespace;
        if let Some(reason) = policies.risk_of_limit(namespace, raise.request_cores, raise.to_cores)? {
            return Ok(Some(reason));
        }
        let has_met_a_bound =
            !self.role.bounds.allow_no_limit() || self.role.declared_source == Some(LimitSource::LimitRange);
        // The kubelet gives exclusive CPUs only for whole cores, and only while the limit equals the request.
        let may_have_exclusive_cpus = raise.from_cores == raise.request_cores && raise.request_cores.fract() == 0.0;
        let reason = match self.pods.iter().map(|pods| pods.have_exclusive_cpus).max().flatten() {
            _ if policies.lack_namespace(namespace) => {
                "The cluster has no such namespace, so its LimitRanges and quotas are unknown."
            }
            _ if has_met_a_bound && !policies.know_limit_ranges_of(namespace) => {
                "It ran under a LimitRange or another bound that --policies lacks. Use --from-cluster."
            }
            Some(true) if may_have_exclusive_cpus => {
                "It has exclusive CPUs, which a limit above its request would take away."
            }
            None if may_have_exclusive_cpus => {
                "It may have exclusive CPUs, which a limit above its request would take away. An agent of this release \
                 can tell from its next run."
            }
            _ => return Ok(None),
        };
        Ok(Some(reason.to_owned()))
    }
}
