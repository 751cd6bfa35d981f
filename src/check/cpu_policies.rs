//! What `recommend` asks of `check`: how far a job's CPU settings may go, and whether new ones would be admitted.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::finding::Severity;
use super::judge;
use super::pod::{AmountsByResource, CPU};
use super::policy::{LimitRange, Policies};
use super::read::{self, ClusterOptions, Inputs, PolicySet};
use super::source::BadInput;
use super::submission::{Language, Submission};
use crate::model::{CpuBounds, CpuSettings, Role};
use crate::output::figure::cores_as_set;

/// The LimitRanges and ResourceQuotas of any number of namespaces.
pub struct CpuPolicies {
    set: PolicySet,
    /// Of these, it is known even if they have none.
    namespaces_in_cluster: BTreeSet<String>,
    namespaces_not_in_cluster: Vec<String>,
}

/// The limit that a LimitRange gives to a container that states none.
pub struct DefaultLimit {
    pub limit_range: String,
    pub cores: f64,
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
    /// A file's object replaces the cluster's of the same name.
    pub fn read(files: &[PathBuf], clusters: &[ClusterOptions]) -> anyhow::Result<Self> {
        let (set, namespaces_not_in_cluster) = read::policies(files, clusters)?;
        let asked = clusters.iter().map(|cluster| cluster.namespace.clone());
        let namespaces_in_cluster = asked.filter(|name| !namespaces_not_in_cluster.contains(name)).collect();
        Ok(Self { set, namespaces_in_cluster, namespaces_not_in_cluster })
    }

    pub fn know_limit_ranges_of(&self, namespace: &str) -> bool {
        self.namespaces_in_cluster.contains(namespace) || self.set.has_limit_range_in(namespace)
    }

    pub fn tell_of(&self, namespace: &str) -> bool {
        self.know_limit_ranges_of(namespace) || !self.set.in_namespace(Some(namespace)).quotas.is_empty()
    }

    /// A line on an object in the files that is a rule on pods, of a kind that is not read.
    pub fn first_unread(&self) -> Option<&str> {
        self.set.unread.first().map(String::as_str)
    }

    pub fn lack_namespace(&self, namespace: &str) -> bool {
        self.namespaces_not_in_cluster.iter().any(|name| name == namespace)
    }

    pub fn default_limits(&self, namespace: &str) -> Vec<DefaultLimit> {
        let default = |range: LimitRange| {
            let cores = range.default_limits.get(CPU)?.quantity.as_f64();
            Some(DefaultLimit { limit_range: range.identity.name, cores })
        };
        self.set.in_namespace(Some(namespace)).limit_ranges.into_iter().filter_map(default).collect()
    }

    /// Why any higher limit in the namespace might get a pod refused, as a sentence. That depends on what else runs,
    /// and on a pod's sidecars, and neither is known before the pod is made.
    pub fn risk_of_any_raise(&self, namespace: &str) -> Option<String> {
        let policies = self.set.in_namespace(Some(namespace));
        let quota = policies.quotas.iter().find(|quota| quota.hard.contains_key("limits.cpu"));
        let bounds_pods =
            |range: &&LimitRange| range.pod.max.contains_key(CPU) || range.pod.max_ratio.contains_key(CPU);
        let by_quota = quota.map(|quota| {
            format!(
                "ResourceQuota {} counts limits.cpu, so a higher limit could get a later pod refused.",
                quota.identity.name
            )
        });
        by_quota.or_else(|| {
            let name = &policies.limit_ranges.iter().find(bounds_pods)?.identity.name;
            Some(format!("LimitRange {name} bounds whole pods, so a higher limit could get one with sidecars refused."))
        })
    }

    /// Why a container with these settings might get its own pod or another refused, as a sentence.
    pub fn risk_of_limit(
        &self,
        namespace: &str,
        request_cores: f64,
        limit_cores: f64,
    ) -> Result<Option<String>, BadInput> {
        let executor = Some(CpuSettings { request_cores: Some(request_cores), limit_cores: Some(limit_cores) });
        let (submission, policies) =
            self.application(namespace, &RunShape { driver: None, executor, executors: 1, spark_cores: None })?;
        for range in policies.limit_ranges {
            let name = range.identity.name.clone();
            let findings =
                judge::judge(&submission, &Policies { limit_ranges: vec![range], quotas: Vec::new() })?.findings;
            if findings.iter().any(|finding| finding.severity == Severity::Error) {
                let (limit, request) = (cores_as_set(limit_cores), cores_as_set(request_cores));
                return Ok(Some(format!(
                    "LimitRange {name} would refuse a limit of {limit} with a request of {request}."
                )));
            }
        }
        Ok(self.risk_of_any_raise(namespace))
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
        Self {
            set: inputs.into_policies().unwrap(),
            namespaces_in_cluster: BTreeSet::new(),
            namespaces_not_in_cluster: Vec::new(),
        }
    }

    /// Whether `check --strict` would pass the run.
    pub fn accept_strictly(&self, namespace: &str, run: &RunShape) -> bool {
        let (submission, policies) = self.application(namespace, run).unwrap();
        judge::judge(&submission, &policies).unwrap().findings.iter().all(|finding| finding.severity == Severity::Note)
    }
}
