//! What `--output policy` does for each job: an entry that raises a limit, or the reason why there is none.
//!
//! `raise` says whether a limit may rise, and `namespace` for which pods, by way of a `selector`. Nothing is read from an
//! earlier policy: a pod that it changed says what it had, and that makes the same entry again.

mod namespace;
mod raise;
mod selector;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use namespace::NamespacePods;
use namespace::Scope;
use raise::{Candidate, Decision};

use super::job::Job;
use crate::advice::{Cause, JobStatus};
use crate::check::CpuPolicies;
use crate::history::{ApplicationHistory, Raise};
use crate::kubernetes::is_namespace_name;
use crate::model::{JobLabels, Manager, Role};

/// Both lists are in the order of the jobs' names, so that the text does not change with their figures.
#[derive(Debug, Default)]
pub struct AdmissionPlan {
    pub entries: Vec<Entry>,
    pub left_out: Vec<LeftOut>,
    /// The namespaces with entries of which the user's files say nothing. They are taken to have no quota.
    pub unmentioned_namespaces: Vec<String>,
}

#[derive(Debug)]
pub struct Entry {
    pub namespace: String,
    pub role: Role,
    pub scope: Scope,
    pub raise: Raise,
}

#[derive(Debug)]
pub struct LeftOut {
    pub job: String,
    /// Absent if it is the whole job.
    pub role: Option<Role>,
    pub reason: String,
}

pub struct JobWithRuns<'a> {
    pub job: Job,
    /// Oldest first.
    pub runs: &'a [&'a ApplicationHistory],
    /// The user's filters chose it.
    pub is_selected: bool,
}

/// The jobs are those of one cluster. `all_runs` also hold those of the jobs that were not judged.
pub fn plan(
    jobs: &[JobWithRuns],
    all_runs: &[ApplicationHistory],
    job_labels: Option<&JobLabels>,
    policies: &CpuPolicies,
) -> Result<AdmissionPlan> {
    if let Some(unread) = policies.first_unread() {
        bail!(
            "{unread}\n  So a higher limit might get a pod refused. If that object does not bound CPU limits, take it out of \
             --policies."
        );
    }
    let mut by_namespace = BTreeMap::<&str, Vec<&JobWithRuns>>::new();
    let on_kubernetes = jobs.iter().filter(|each| each.job.manager == Some(Manager::Kubernetes));
    for each in on_kubernetes.filter(|each| is_namespace_name(&each.job.names.namespace)) {
        by_namespace.entry(&each.job.names.namespace).or_default().push(each);
    }
    let mut plan = AdmissionPlan::default();
    for (namespace, mut jobs) in by_namespace {
        jobs.sort_by_key(|each| &each.job.names.name);
        let is_there =
            |run: &&ApplicationHistory| run.namespace == namespace && run.cluster == jobs[0].job.names.cluster;
        let mut runs: Vec<_> = all_runs.iter().filter(is_there).collect();
        runs.sort_by(|a, b| a.order_unix_seconds().total_cmp(&b.order_unix_seconds()));
        let roles = [Role::Executor, Role::Driver].map(|role| (role, NamespacePods::new(&runs, role, job_labels)));
        let entries_before = plan.entries.len();
        jobs.into_iter().try_for_each(|job| plan.add_job(job, &roles, policies))?;
        if plan.entries.len() > entries_before && !policies.tell_of(namespace) {
            plan.unmentioned_namespaces.push(namespace.to_owned());
        }
    }
    Ok(plan)
}

impl AdmissionPlan {
    fn add_job(&mut self, each: &JobWithRuns, roles: &[(Role, NamespacePods)], policies: &CpuPolicies) -> Result<()> {
        let (job, names) = (&each.job, &each.job.names);
        let mut has_a_decision = false;
        for (role, seen) in roles {
            let Some(change) = job.role(*role) else { continue };
            let pods = each.runs.iter().filter_map(|run| run.pods.get(role)).collect();
            let candidate = Candidate { job, role: change, pods, takes_new_advice: each.is_selected };
            for decision in candidate.decide(policies)? {
                has_a_decision = true;
                let (namespace, role) = (names.namespace.clone(), *role);
                match (decision, seen.scope_of(&names.name)) {
                    (Decision::Raise(raise), Ok(scope)) => self.entries.push(Entry { namespace, role, scope, raise }),
                    (Decision::LeaveOut(reason), _) | (_, Err(reason)) => {
                        self.left_out.push(LeftOut { job: names.full_name(), role: Some(role), reason });
                    }
                }
            }
        }
        if !has_a_decision && each.is_selected && (job.status, job.cause) == (JobStatus::Change, Cause::Limit) {
            let why = job.limit_explanation.as_ref().unwrap_or(&job.reason);
            let reason = format!("No higher limit is proposed for its own pods. {why}");
            self.left_out.push(LeftOut { job: names.full_name(), role: None, reason });
        }
        Ok(())
    }
}
