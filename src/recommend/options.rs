//! What the flags of `recommend` say. docs/recommend.md explains each.

use std::path::PathBuf;
use std::time::Duration;

use crate::eventlog::LogAccess;
use crate::history::RunSelection;
use crate::model::Operator;
use crate::prometheus::access::PrometheusAccess;

pub struct Options {
    pub prometheus: Option<PrometheusAccess>,
    /// With these, Prometheus is not asked.
    pub logs: Option<LogOptions>,
    pub selection: RunSelection,
    pub min_runs: usize,
    pub policy_files: Vec<PathBuf>,
    /// `None` to leave the cluster alone.
    pub cluster: Option<ClusterAccess>,
    pub group_by: Option<String>,
    pub price_per_core_hour: Option<f64>,
    pub currency: Option<String>,
    pub top: Option<usize>,
    pub fail_above: Option<f64>,
    /// For patches, in place of the one that the agent saw.
    pub operator: Option<Operator>,
    pub patch_has_namespace: bool,
    /// Without it, the cluster is asked if it may be.
    pub policy_api: Option<PolicyApi>,
    pub format: RecommendFormat,
}

pub struct ClusterAccess {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub timeout: Duration,
}

pub struct LogOptions {
    pub paths: Vec<PathBuf>,
    /// In place of each job's own limit, or else its executor cores.
    pub limit_cores: Option<f64>,
    /// Without it, runs of any age count.
    pub since: Option<Duration>,
    pub access: LogAccess,
}

/// The versions of MutatingAdmissionPolicy, with the best first.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum PolicyApi {
    /// Kubernetes 1.36 and later
    V1,
    /// Kubernetes 1.34 and 1.35, with the feature turned on
    V1beta1,
}

impl PolicyApi {
    pub fn group_version(self) -> &'static str {
        match self {
            Self::V1 => "admissionregistration.k8s.io/v1",
            Self::V1beta1 => "admissionregistration.k8s.io/v1beta1",
        }
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum RecommendFormat {
    Table,
    Json,
    Csv,
    Markdown,
    Html,
    /// Flags for spark-submit
    Conf,
    /// YAML for kustomize or `kubectl patch --local --type merge`
    Patch,
    /// An admission policy that raises the jobs' limits, for `kubectl apply`
    Policy,
}
