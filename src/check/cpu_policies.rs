//! What `recommend` asks of `check`: how far a job's CPU settings may go, and whether new ones would be admitted.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::finding::Severity;
use super::judge;
use super::pod::{AmountsByResource, CPU};
use super::policy::Policies;
use super::read::{self, ClusterOptions, Inputs, PolicySet};
use super::source::BadInput;
use super::submission::{Language, Submission};
use crate::model::{CpuBounds, CpuSettings, Role};

/// The LimitRanges and ResourceQuotas of any number of namespaces.
pub struct CpuPolicies {
    set: PolicySet,
    /// Of these, it is known even if they have none.
    namespaces_in_cluster: BTreeSet<String>,
}

/// The CPU that one run asks for at its widest.
#[derive(Debug, Clone, Copy)]
pub struct RunShape {
    /// Absent when Spark's settings do not make the driver's pod, or it was not seen.
    pub driver: Option<CpuSettings>,
    /// Absent when the run had none that Spark's settings apply to.
    pub executor: Option<CpuSettings>,
    pub executors: usize,
    pub spark_cores: Option<f64>,
}

impl RunShape {
    pub fn settings_mut(&mut self, role: Role) -> &mut Option<CpuSettings> {
        if role == Role::Driver { &mut self.driver } else { &mut self.executor }
    }
}

impl CpuPolicies {
    /// A file's object replaces the cluster's of the same name. Also returns the namespaces that the cluster lacks.
    pub fn read(files: &[PathBuf], clusters: &[ClusterOptions]) -> anyhow::Result<(Self, Vec<String>)> {
        let (set, missing_namespaces) = read::policies(files, clusters)?;
        let asked = clusters.iter().map(|cluster| cluster.namespace.clone());
        let namespaces_in_cluster = asked.filter(|name| !missing_namespaces.contains(name)).collect();
        Ok((Self { set, namespaces_in_cluster }, missing_namespaces))
    }

    pub fn know_limit_ranges_of(&self, namespace: &str) -> bool {
        self.namespaces_in_cluster.contains(namespace) || self.set.has_limit_range_in(namespace)
    }

    /// The bounds on one role, were the run alone in its namespace.
    pub fn bounds(&self, namespace: &str, run: &RunShape, role: Role) -> Result<CpuBounds, BadInput> {
        let (submission, policies) = self.application(namespace, run)?;
        judge::cpu_bounds(&submission, &policies, role, run.executors)
    }

    /// Why the run would be refused, if it would be.
    pub fn refusal(&self, namespace: &str, run: &RunShape) -> Result<Option<String>, BadInput> {
        let (submission, policies) = self.application(namespace, run)?;
        let findings = judge::judge(&submission, &policies)?.findings;
        let mut errors = findings.into_iter().filter(|finding| finding.severity == Severity::Error);
        Ok(errors.find(|error| run.executor.is_some() || error.role != Some(Role::Executor)).map(|error| error.message))
    }

    fn application(&self, namespace: &str, run: &RunShape) -> Result<(Submission, Policies), BadInput> {
        let mut inputs = Inputs::new(Some(namespace.to_owned()));
        let mode = if run.driver.is_some() { "cluster" } else { "client" };
        inputs.add_flag(&format!("spark.submit.deployMode={mode}"))?;
        inputs.add_flag(&format!("spark.executor.instances={}", run.executors.max(1)))?;
        inputs.add_flag(&format!("spark.executor.cores={}", run.spark_cores.unwrap_or(1.0)))?;
        for (role, settings) in
            [(Role::Driver, run.driver.unwrap_or_default()), (Role::Executor, run.executor.unwrap_or_default())]
        {
            for (side, cores) in [("request", settings.request_cores), ("limit", settings.limit_cores)] {
                if let Some(cores) = cores {
                    inputs.add_flag(&format!("spark.kubernetes.{}.{side}.cores={cores:.3}", role.as_str()))?;
                }
            }
        }
        let (mut submission, _) = inputs.into_applications(Language::Jvm).applications.remove(0);
        let policies = only_about_cpu(self.set.select_for(&mut submission)?);
        Ok((submission, policies))
    }
}

/// The job's memory is not known, and what other jobs take from a quota will be different at its next run.
fn only_about_cpu(mut policies: Policies) -> Policies {
    let keep_cpu = |amounts: &mut AmountsByResource| amounts.retain(|name, _| name.rsplit('.').next() == Some(CPU));
    for range in &mut policies.limit_ranges {
        for bounds in [&mut range.container, &mut range.pod] {
            [&mut bounds.min, &mut bounds.max, &mut bounds.max_ratio].into_iter().for_each(keep_cpu);
        }
        [&mut range.default_limits, &mut range.default_requests].into_iter().for_each(keep_cpu);
    }
    for quota in &mut policies.quotas {
        keep_cpu(&mut quota.hard);
        quota.used.clear();
    }
    policies
}

#[cfg(test)]
impl CpuPolicies {
    pub fn from_objects(objects: &[serde_json::Value]) -> Self {
        let mut inputs = Inputs::new(None);
        objects.iter().for_each(|object| inputs.add_cluster_object(&object.to_string()).unwrap());
        Self { set: inputs.into_policies().unwrap(), namespaces_in_cluster: BTreeSet::new() }
    }

    /// Whether `check --strict` would pass the run.
    pub fn accept_strictly(&self, namespace: &str, run: &RunShape) -> bool {
        let (submission, policies) = self.application(namespace, run).unwrap();
        judge::judge(&submission, &policies).unwrap().findings.iter().all(|finding| finding.severity == Severity::Note)
    }
}
