//! Reads today's LimitRanges and quotas, and asks `check` what they allow a job.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;

use super::options::{ClusterAccess, Options, PolicyApi, RecommendFormat};
use crate::advice::{Cause, JobEvidence, Judgement, KnownPolicies, RoleJudgement, RoleKind, judge};
use crate::check::{ClusterOptions, CpuPolicies, RunShape, cluster_serves};
use crate::kubernetes::is_namespace_name;
use crate::model::{CpuSettings, LimitSource, Manager, Role};

/// `None` when the user named no source of them. `places` are the jobs' clusters and namespaces.
pub fn read<'a>(
    options: &Options,
    places: impl IntoIterator<Item = (&'a str, &'a str)>,
    warnings: &mut Vec<String>,
) -> Result<Option<CpuPolicies>> {
    if options.cluster.is_none() && options.policy_files.is_empty() {
        return Ok(None);
    }
    let (clusters, mut namespaces): (BTreeSet<_>, BTreeSet<_>) =
        places.into_iter().filter(|(_, namespace)| !namespace.is_empty()).unzip();
    if clusters.len() > 1 {
        ensure!(
            options.format != RecommendFormat::Policy,
            "a policy is for one cluster, and the jobs are from several; choose one with --match 'cluster=\"NAME\"'"
        );
        warnings.push(
            "The jobs are from several clusters, and the same policies were applied to all. Give --match.".to_owned(),
        );
    }
    // A label in Prometheus may hold anything, and a namespace's name becomes part of a URL.
    namespaces.retain(|name| is_namespace_name(name));
    let clusters: Vec<_> =
        options.cluster.iter().flat_map(|access| namespaces.iter().map(|name| in_cluster(access, name))).collect();
    let policies = CpuPolicies::read(&options.policy_files, &clusters)?;
    let missing = Vec::from_iter(namespaces.into_iter().filter(|name| policies.lack_namespace(name)));
    if !missing.is_empty() {
        warnings.push(format!(
            "The cluster lacks these namespaces, so their policies are unknown: {}.",
            missing.join(", ")
        ));
    }
    Ok(Some(policies))
}

/// The user's choice, or else the best that the cluster serves.
pub fn policy_api(options: &Options) -> Result<PolicyApi> {
    let (None, Some(access)) = (options.policy_api, &options.cluster) else {
        return Ok(options.policy_api.unwrap_or(PolicyApi::V1));
    };
    for &api in PolicyApi::value_variants() {
        if cluster_serves(&in_cluster(access, ""), api.group_version(), "MutatingAdmissionPolicy")? {
            return Ok(api);
        }
    }
    bail!(
        "the cluster has no MutatingAdmissionPolicy. It takes Kubernetes 1.36, or 1.34 with the API server's \
         --feature-gates MutatingAdmissionPolicy=true and --runtime-config admissionregistration.k8s.io/v1beta1=true. \
         Use --output patch, or give --policy-api to write the policy anyway"
    )
}

fn in_cluster(access: &ClusterAccess, namespace: &str) -> ClusterOptions {
    ClusterOptions {
        namespace: namespace.to_owned(),
        kubeconfig: access.kubeconfig.clone(),
        context: access.context.clone(),
        timeout: access.timeout,
    }
}

/// `unseen_driver` takes its part of a quota where the evidence has no driver.
pub fn for_job(
    job: &JobEvidence,
    namespace: &str,
    unseen_driver: Option<CpuSettings>,
    policies: Option<&CpuPolicies>,
) -> Result<KnownPolicies> {
    let Some(policies) = policies else { return Ok(KnownPolicies::default()) };
    let unbounded = judge(job);
    if unbounded.runs.latest.manager != Some(Manager::Kubernetes) && job.planned.is_none() {
        return Ok(KnownPolicies::default());
    }
    let executors = unbounded.runs.current.iter().filter_map(|run| run.role(RoleKind::set_by_spark(Role::Executor)));
    let as_now = |role| unbounded.role(role).map(|role| as_written(job, role, role.change.current()));
    let mut shape = RunShape {
        driver: as_now(Role::Driver).or(unseen_driver),
        executor: as_now(Role::Executor),
        executors: executors.map(|role| role.most_containers).max().unwrap_or(0),
        spark_cores: unbounded.role(Role::Executor).and_then(|role| role.spark_cores),
    };
    let mut job = job.clone();
    job.policies.include_limit_ranges = policies.know_limit_ranges_of(namespace);
    // The role that has more to gain takes what it needs of a quota first. It has a second turn for what the other frees.
    let [first, second] = match gain_seconds(&unbounded, Role::Driver) > gain_seconds(&unbounded, Role::Executor) {
        true => [Role::Driver, Role::Executor],
        false => [Role::Executor, Role::Driver],
    };
    for role in [first, second, first].into_iter().filter(|&role| as_now(role).is_some()) {
        *shape.settings_mut(role) = as_now(role);
        *job.policies.bounds_mut(role) = policies.bounds(namespace, &shape, role)?;
        *shape.settings_mut(role) = judge(&job).role(role).map(|role| as_written(&job, role, role.change.proposed()));
    }
    Ok(KnownPolicies { refusal: policies.refusal(namespace, &shape)?, ..job.policies })
}

fn gain_seconds(judgement: &Judgement, role: Role) -> f64 {
    let advice = judgement.role(role).into_iter().flat_map(|role| &role.advice);
    advice.filter(|each| each.cause != Cause::Neither).filter_map(|each| each.saving_seconds).sum()
}

/// The settings that are written for the role. A limit that comes from elsewhere is not one of them.
fn as_written(job: &JobEvidence, role: &RoleJudgement, settings: CpuSettings) -> CpuSettings {
    let is_written = job.planned.is_some()
        || matches!(role.declared_source, Some(LimitSource::Spec | LimitSource::Policy))
        || settings.limit_cores != role.change.limit_cores.current;
    CpuSettings { limit_cores: settings.limit_cores.filter(|_| is_written), ..settings }
}
