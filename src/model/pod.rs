//! The little that is kept of a Kubernetes pod. Times are Unix seconds.

use std::collections::BTreeMap;

use super::label_enum;

label_enum!(
    /// Every label, annotation and environment variable that is kept. Any other may hold a secret.
    PodKey {
        SparkRole = "spark-role",
        SparkAppId = "spark-app-selector",
        SparkAppName = "spark-app-name",
        SparkExecutorId = "spark-exec-id",
        SparkResourceProfile = "spark-exec-resourceprofile-id",
        KubeflowSchedule = "sparkoperator.k8s.io/scheduled-app-name",
        KubeflowApp = "sparkoperator.k8s.io/app-name",
        ApacheApp = "spark.operator/spark-app-name",
        ApacheCluster = "spark.operator/spark-cluster-name",
        RadanalyticsApp = "radanalytics.io/SparkApplication",
        RadanalyticsAppLowercase = "radanalytics.io/sparkapplication",
        EmrJobId = "emr-containers.amazonaws.com/job.id",
        EmrComponent = "emr-containers.amazonaws.com/component",
        YunikornQueue = "yunikorn.apache.org/queue",
        LegacyQueue = "queue",
        VolcanoQueue = "scheduling.volcano.sh/queue-name",
        VolcanoGroup = "scheduling.k8s.io/group-name",
        KueueQueue = "kueue.x-k8s.io/queue-name",
        Placeholder = "internal.yunikorn.apache.org/placeholder",
        OlderPlaceholder = "yunikorn.apache.org/placeholder",
        LegacyPlaceholder = "placeholder",
        AppName = "app.kubernetes.io/name",
        LegacyAppName = "app",
        DefaultContainer = "kubectl.kubernetes.io/default-container",
        LimitRanger = "kubernetes.io/limit-ranger",
        ConfigHash = "kubernetes.io/config.hash",
        MirrorHash = "kubernetes.io/config.mirror",
        JobName = "throttlescope/job-name",
        Alerts = "throttlescope/alerts",
        OriginalLimit = "throttlescope/original-cpu-limit",
        RaisedLimit = "throttlescope/raised-cpu-limit",
        EnvAppId = "SPARK_APPLICATION_ID",
        EnvExecutorId = "SPARK_EXECUTOR_ID",
        EnvExecutorCores = "SPARK_EXECUTOR_CORES",
        EnvResourceProfile = "SPARK_RESOURCE_PROFILE_ID",
        EnvDriverAddress = "SPARK_DRIVER_BIND_ADDRESS",
    }
);

/// Labels, annotations or environment variables, less those that [`PodKey`] does not name.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PodTags {
    pairs: Vec<(PodKey, Box<str>)>,
}

impl PodTags {
    /// An empty value counts as none. Of repeated variables the last wins, as it does in the container.
    pub fn get(&self, key: PodKey) -> Option<&str> {
        self.pairs.iter().rfind(|(known, _)| *known == key).map(|(_, value)| &**value).filter(|value| !value.is_empty())
    }

    pub fn first_of(&self, keys: &[PodKey]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(*key))
    }

    /// True also for a variable whose value the kubelet fills in.
    pub fn has(&self, key: PodKey) -> bool {
        self.pairs.iter().any(|(known, _)| *known == key)
    }
}

impl<S: AsRef<str>> FromIterator<(S, S)> for PodTags {
    fn from_iter<I: IntoIterator<Item = (S, S)>>(pairs: I) -> Self {
        let kept = pairs.into_iter().filter_map(|(name, value)| {
            let key = PodKey::ALL.iter().find(|key| key.as_str() == name.as_ref())?;
            Some((*key, value.as_ref().into()))
        });
        let mut kept: Vec<_> = kept.collect();
        kept.shrink_to_fit();
        Self { pairs: kept }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pod {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub labels: PodTags,
    pub annotations: PodTags,
    /// The labels that `--pod-labels` chose, by their names in Prometheus.
    pub exported_labels: BTreeMap<String, String>,
    /// The keys and values of those that `--job-labels` chose.
    pub job_labels: Vec<(String, String)>,
    /// The pod that owns this one. Spark makes a driver the owner of its executors, if it knows the driver's pod.
    pub owner_pod_uid: Option<String>,
    /// Its IP addresses. A pod in the node's network has none of its own.
    pub addresses: Vec<String>,
    /// `HOSTNAME.SUBDOMAIN`, if it has both, as a StatefulSet's pods do.
    pub dns_name: Option<String>,
    /// Its labels or its spec suggest that it starts drivers in client mode.
    pub may_start_driver: bool,
    /// It is a DaemonSet's or a static pod, so its requests are never free for Spark.
    pub belongs_to_node: bool,
    /// Its `restartPolicy` is `Never`.
    pub never_restarts: bool,
    pub created_at: Option<f64>,
    /// Deletion has been asked for. Its containers may still run.
    pub deleting: bool,
    /// It has succeeded or failed.
    pub finished: bool,
    pub qos_class: String,
    /// It names a RuntimeClass, as sandboxed pods do.
    pub runtime_class: bool,
    pub scheduler: String,
    pub scheduling: Scheduling,
    /// `spec.resources`, which all its containers share.
    pub cpu: CpuResources,
    /// Without init containers, and so without native sidecars.
    pub containers: Vec<PodContainer>,
    /// The kubelet's reason for each container that has not started, init containers included.
    pub waiting_reasons: Vec<String>,
}

impl Pod {
    /// What is left for one container of a request and a limit that all the pod's containers share.
    pub fn left_for(&self, container: &str, shared: CpuResources) -> CpuResources {
        let others = || self.containers.iter().filter(|each| each.name != container).map(|each| each.cpu);
        let left = |cores: f64, taken_cores: f64| ((cores - taken_cores) * 1000.0).round() / 1000.0;
        CpuResources {
            request: shared.request.map(|cores| left(cores, others().filter_map(|cpu| cpu.request).sum())),
            limit: shared.limit.map(|cores| left(cores, others().filter_map(|cpu| cpu.limit).sum())),
        }
    }
}

/// What the `PodScheduled` condition says.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Scheduling {
    #[default]
    Untried,
    Refused {
        reason: String,
        message: String,
    },
    Bound {
        at: Option<f64>,
    },
}

/// In cores.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct CpuResources {
    pub request: Option<f64>,
    pub limit: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct PodContainer {
    pub name: String,
    pub env: PodTags,
    /// The host in an executor's `SPARK_DRIVER_URL`.
    pub driver_host: Option<String>,
    /// What the spec asks for.
    pub cpu: CpuResources,
    /// The request in force, which lags the spec during a resize. Older kubelets do not report it.
    pub enacted_request: Option<f64>,
    /// Its CPU limit is known to have come from a client, and not from a LimitRange or a webhook.
    pub limit_has_author: bool,
    /// Its CPU limit was last set by an in-place resize.
    pub limit_resized: bool,
    /// Without the runtime's prefix.
    pub id: String,
    pub state: ContainerState,
    pub restarted: bool,
    /// Of the latest start.
    pub started_at: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ContainerState {
    #[default]
    Waiting,
    Running,
    Terminated,
}
