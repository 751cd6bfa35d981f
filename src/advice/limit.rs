//! What to do about a CPU limit that costs time.

use super::{Advice, round_up_to_tenth};
use crate::model::{LIMIT_FACTORS, LimitSource, Manager, Role, TOLERATED_SLOWDOWN};

const LIMIT_RANGE_DEFAULT: &str = "LimitRange spec.limits[].default.cpu";
const POD_LIMIT: &str = "pod template spec.resources.limits.cpu";
const YARN_STRICT_MODE: &str = "yarn.nodemanager.linux-container-executor.cgroups.strict-resource-usage";
const YARN_NODE_CAP: &str = "yarn.nodemanager.resource.percentage-physical-cpu-limit";
const FLOAT_ERROR_CORES: f64 = 1e-9;

/// Describes the role that lost most to its limit. Seconds are the application's wall time.
pub struct LimitEvidence {
    pub manager: Option<Manager>,
    pub role: Role,
    pub limit_source: Option<LimitSource>,
    pub limit_cores: Option<f64>,
    pub has_default_profile: bool,
    /// The largest that the agent recommends for a container of this role.
    pub recommended_limit_cores: Option<f64>,
    pub delay_seconds: f64,
    /// The delay that would remain at each of [`LIMIT_FACTORS`].
    pub whatif_delay_seconds: [Option<f64>; 3],
    /// How long the application would have taken with no limit on any role.
    pub unbounded_seconds: f64,
}

/// The setting to change depends on where the limit came from.
pub fn advise(evidence: &LimitEvidence) -> Advice {
    let new_limit_cores = new_limit_cores(evidence);
    let lift = |why: &str| Advice::saving_about(evidence.delay_seconds, why);
    let raise_or_remove = |setting: &str, why: &str| match new_limit_cores {
        Some(cores) => Advice::saving_about(saving_seconds(evidence, cores), why).by_setting(setting, cores),
        None => lift(why).by_removing(setting),
    };
    let spark_limit = format!("spark.kubernetes.{}.limit.cores", evidence.role.as_str());
    match evidence.limit_source {
        Some(LimitSource::Spec) => {
            raise_or_remove(&spark_limit, "The limit is in the pod's spec, from Spark or a template.")
        }
        Some(LimitSource::LimitRange) if !evidence.has_default_profile => raise_or_remove(
            LIMIT_RANGE_DEFAULT,
            "The limit is the namespace's default. Spark sets no limit for a custom resource profile.",
        ),
        Some(LimitSource::LimitRange) => {
            // A Spark setting can replace the namespace's default, but cannot remove it.
            let setting = if new_limit_cores.is_some() { &spark_limit } else { LIMIT_RANGE_DEFAULT };
            let why = "The limit is the default of the namespace's LimitRange. A new one must stay within its max.";
            raise_or_remove(setting, why)
        }
        Some(LimitSource::Pod) => raise_or_remove(POD_LIMIT, "The limit is the whole pod's, which sidecars share."),
        Some(LimitSource::Yarn) => lift("YARN's strict mode caps each container at the vcores it was granted.")
            .by_setting(YARN_STRICT_MODE, false),
        Some(LimitSource::Ancestor) if evidence.manager == Some(Manager::Yarn) => {
            lift("All of YARN's containers share one cap.").by_setting(YARN_NODE_CAP, 100)
        }
        Some(LimitSource::Ancestor) => {
            lift("Raise the quota of the parent cgroup, such as a systemd unit's CPUQuota; no Spark setting helps.")
        }
        Some(LimitSource::None) | None => {
            lift("Raise or remove the CPU limit. Prometheus does not hold where it came from.")
        }
    }
}

/// The limit to set when only an event log is at hand: a core for each task slot, and one for the JIT and GC.
pub fn cores_for_slots(task_slots: u32) -> f64 {
    f64::from(task_slots) + 1.0
}

/// The agent's recommendation, unless it is no higher than the present limit.
fn new_limit_cores(evidence: &LimitEvidence) -> Option<f64> {
    let cores = round_up_to_tenth(evidence.recommended_limit_cores?);
    evidence.limit_cores.is_none_or(|present| cores > present).then_some(cores)
}

/// A recommended limit still leaves the tolerated slowdown, or less if a what-if limit below it already shows less.
fn saving_seconds(evidence: &LimitEvidence, new_limit_cores: f64) -> f64 {
    let mut remaining_seconds = (TOLERATED_SLOWDOWN - 1.0) * evidence.unbounded_seconds.max(0.0);
    for (factor, whatif_seconds) in LIMIT_FACTORS.into_iter().zip(evidence.whatif_delay_seconds) {
        if let (Some(limit_cores), Some(whatif_seconds)) = (evidence.limit_cores, whatif_seconds)
            && limit_cores * factor <= new_limit_cores + FLOAT_ERROR_CORES
        {
            remaining_seconds = remaining_seconds.min(whatif_seconds);
        }
    }
    evidence.delay_seconds - remaining_seconds.min(evidence.delay_seconds)
}
