//! Who is being watched, and where on the node to find them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{CpuBounds, OperatorObject, label_enum};

label_enum!(Manager { Kubernetes = "kubernetes", Yarn = "yarn", Standalone = "standalone" });

label_enum!(Role { Driver = "driver", Executor = "executor" });

label_enum!(
    /// Where a CPU limit came from, and so where to change it.
    LimitSource {
        None = "none",
        Spec = "spec",
        LimitRange = "limitrange",
        /// The admission policy that `recommend` writes raised it.
        Policy = "policy",
        Pod = "pod",
        Ancestor = "ancestor",
        Yarn = "yarn",
    }
);

impl LimitSource {
    /// Whether a number in a pod's spec is behind it, which can be changed there.
    pub fn is_in_pod_spec(self) -> bool {
        matches!(self, Self::Spec | Self::LimitRange | Self::Policy | Self::Pod)
    }
}

label_enum!(ThreadKind { Task = "task", Jit = "jit", Gc = "gc", Python = "python", Other = "other" });

label_enum!(Collector {
    Serial = "serial",
    Parallel = "parallel",
    G1 = "g1",
    Zgc = "zgc",
    Shenandoah = "shenandoah",
});

/// One instance of a Spark driver or executor. Text that is unknown or does not apply is empty.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    pub manager: Manager,
    pub role: Role,
    pub namespace: String,
    pub pod: String,
    pub container: String,
    pub application_id: String,
    pub application_name: String,
    /// The same for a run's driver and executors on every node, and different for any other run. Where it is empty,
    /// the tracker makes one from the id.
    #[serde(default)]
    pub application_run: String,
    /// What the runs of one recurring job share. Where it is empty, the tracker makes one from the name.
    #[serde(default)]
    pub job_name: String,
    /// The labels or the annotation that gave `job_name`, as `KEY=VALUE,…`. Empty if it comes from the name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub job_selector: String,
    /// The words of the application's name, where `application_name` lacks some: it is short, and only ASCII.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub full_name: String,
    /// The pod's labels that the user chose to export, by their names in Prometheus, such as `label_team`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pod_labels: BTreeMap<String, String>,
    /// Its pod asks for no alerts about the run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub alerts_muted: bool,
    /// Its container does other things before and after the run, as a notebook's does. What it used before it was
    /// first read is then not the run's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outlives_run: bool,
    /// A driver in a pod that Spark did not make, so that Spark's settings give it no request or limit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub client_mode: bool,
    pub executor_id: String,
    /// Unique on the node, and new after a restart. It has no runtime prefix.
    pub container_id: String,
    pub pod_uid: String,
    pub qos_class: String,
    pub resource_profile: String,
    pub queue: String,
    pub request_cores: Option<f64>,
    /// The cores that Spark believes it has.
    pub executor_cores: Option<f64>,
    /// `compare` was not told how many tasks its command runs, so those say nothing of its threads.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cores_are_assumed: bool,
    /// What the manager says about the limit. The kernel decides whether there is one.
    pub declared_limit: LimitSource,
    /// The limit in the pod's spec, which the node may not enforce or may scale. Earlier recordings lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared_limit_cores: Option<f64>,
    /// The limit that it had before the admission policy raised it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original_limit_cores: Option<f64>,
    /// The name of the LimitRange whose default its limit is.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub limit_range: String,
    /// What its pod and the LimitRanges of its namespace allow.
    #[serde(default, skip_serializing_if = "CpuBounds::is_empty")]
    pub bounds: CpuBounds,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operator_object: Option<OperatorObject>,
    /// Unix time. Kubernetes rounds it down to a second.
    pub started_at: Option<f64>,
}

impl Workload {
    /// Its request equals its limit, for CPU and memory and in all its pod's containers.
    pub fn is_guaranteed(&self) -> bool {
        self.qos_class == "Guaranteed"
    }

    pub fn unnamed(manager: Manager, role: Role) -> Self {
        Self {
            manager,
            role,
            namespace: String::new(),
            pod: String::new(),
            container: String::new(),
            application_id: String::new(),
            application_name: String::new(),
            application_run: String::new(),
            job_name: String::new(),
            job_selector: String::new(),
            full_name: String::new(),
            pod_labels: BTreeMap::new(),
            alerts_muted: false,
            outlives_run: false,
            client_mode: false,
            executor_id: String::new(),
            container_id: String::new(),
            pod_uid: String::new(),
            qos_class: String::new(),
            resource_profile: String::new(),
            queue: String::new(),
            request_cores: None,
            executor_cores: None,
            cores_are_assumed: false,
            declared_limit: LimitSource::None,
            declared_limit_cores: None,
            original_limit_cores: None,
            limit_range: String::new(),
            bounds: CpuBounds::default(),
            operator_object: None,
            started_at: None,
        }
    }
}

/// Where a workload's CPU time is accounted. Paths are relative to the cgroup mount.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    /// Below the cgroup of the pod that the node knows by this id: its UID, or a static pod's hash.
    /// A runtime class may be a sandboxed runtime, which hides the container's own cgroup.
    Pod { cgroup_id: String, runtime_class: bool },
    /// A cgroup that holds this workload alone.
    Cgroup(PathBuf),
    /// The same, below a parent that holds nothing else, as a pod holds its one container.
    CgroupWithParent(PathBuf),
    /// A process and its descendants, in a cgroup that others use too.
    Process { pid: i32, shared_cgroup: PathBuf },
}

/// A running workload to sample.
#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    pub workload: Workload,
    pub location: Location,
}
