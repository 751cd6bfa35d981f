//! The settings that bear on CPU, and on where a job runs. All others are dropped as they are read, because they may hold secrets.

use std::collections::{BTreeMap, BTreeSet};

use super::MAX_NAME_CHARS;
use crate::model::{PodKey, Role};
use crate::spark::yarn_settings::YarnSetting;

const CPU_SETTINGS: &[&str] = &[
    "spark.default.parallelism",
    "spark.driver.cores",
    "spark.dynamicAllocation.enabled",
    "spark.dynamicAllocation.initialExecutors",
    "spark.dynamicAllocation.maxExecutors",
    "spark.dynamicAllocation.minExecutors",
    "spark.executor.cores",
    "spark.executor.instances",
    "spark.executor.limitActiveProcessorCount.enabled",
    "spark.executor.memory",
    "spark.kubernetes.allocation.batch.delay",
    "spark.kubernetes.allocation.batch.size",
    "spark.kubernetes.driver.limit.cores",
    "spark.kubernetes.driver.request.cores",
    "spark.kubernetes.executor.limit.cores",
    "spark.kubernetes.executor.request.cores",
    "spark.sql.adaptive.enabled",
    "spark.sql.shuffle.partitions",
    "spark.task.cpus",
];

const CPU_JVM_FLAGS: &[&str] = &[
    "-XX:ActiveProcessorCount=",
    "-XX:CICompilerCount=",
    "-XX:ConcGCThreads=",
    "-XX:ParallelGCThreads=",
    "-XX:TieredStopAtLevel=",
];

/// Where a run was, and what it relied on there.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Platform {
    pub queue: Option<String>,
    pub namespace: Option<String>,
    /// Databricks gives every application the same name, and names the cluster after the job.
    pub databricks_cluster: Option<String>,
    pub yarn_settings: BTreeSet<&'static YarnSetting>,
    /// Those of the executors' pods, or else of the driver's. Only those that identify a job are ever shown.
    pub pod_labels: BTreeMap<String, String>,
    pub annotated_job_name: Option<String>,
}

impl Platform {
    pub fn place(&self) -> Option<&str> {
        self.namespace.as_deref().or(self.queue.as_deref())
    }

    pub(super) fn from_properties(properties: &BTreeMap<String, Option<String>>) -> Self {
        let name = |setting: &str| Some(properties.get(setting)?.as_ref()?.chars().take(MAX_NAME_CHARS).collect());
        let in_pods = |kind: &str| {
            let prefixes = Role::ALL.iter().map(|role| format!("spark.kubernetes.{}.{kind}.", role.as_str()));
            let with = |prefix: String| {
                properties.keys().filter_map(move |key| Some((key.strip_prefix(&prefix)?.to_owned(), name(key)?)))
            };
            prefixes.flat_map(with).collect::<BTreeMap<String, String>>()
        };
        Self {
            pod_labels: in_pods("label"),
            annotated_job_name: in_pods("annotation").remove(PodKey::JobName.as_str()),
            namespace: name("spark.kubernetes.namespace"),
            queue: name("spark.yarn.queue"),
            databricks_cluster: name("spark.databricks.clusterUsageTags.clusterName"),
            yarn_settings: properties
                .iter()
                .filter_map(|(key, value)| YarnSetting::find(key, value.as_ref()?))
                .collect(),
        }
    }
}

pub fn about_cpu(properties: BTreeMap<String, Option<String>>) -> BTreeMap<String, String> {
    let kept = properties.into_iter().filter_map(|(name, value)| {
        let value = value?;
        let value = match name.as_str() {
            // Only the kind of cluster is kept, because its address may hold a password.
            "spark.master" => value.split("://").next().unwrap_or_default().to_owned(),
            "spark.executor.extraJavaOptions" | "spark.executor.defaultJavaOptions" => {
                value.split_whitespace().filter(|flag| is_cpu_flag(flag)).collect::<Vec<_>>().join(" ")
            }
            name if CPU_SETTINGS.contains(&name) => value.trim().to_owned(),
            _ => return None,
        };
        (!value.is_empty()).then_some((name, value))
    });
    kept.collect()
}

fn is_cpu_flag(flag: &str) -> bool {
    (flag.starts_with("-XX:+Use") && flag.ends_with("GC")) || CPU_JVM_FLAGS.iter().any(|name| flag.starts_with(name))
}
