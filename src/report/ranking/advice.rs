//! The one change that would save an application the most time.

use serde::Serialize;

use super::wall::Wall;
use super::{Finding, Verdict, with_role, worst};
use crate::math::{known_max, ratio};
use crate::model::{LIMIT_FACTORS, LimitSource, Manager, Role, TOLERATED_SLOWDOWN};
use crate::report::history::{Application, Observation, Waiting};

#[derive(Debug, Clone, Serialize)]
pub struct Advice {
    /// Absent when no single setting helps.
    pub setting: Option<String>,
    /// Absent when the setting should be removed.
    pub value: Option<String>,
    pub saving_seconds: Option<f64>,
    /// The saving is the most that the change can give, not what to expect.
    pub saving_is_upper_bound: bool,
    pub explanation: String,
}

impl Advice {
    fn at_most(saving_seconds: Option<f64>, explanation: &str) -> Self {
        let explanation = explanation.to_owned();
        Self { setting: None, value: None, saving_seconds, saving_is_upper_bound: true, explanation }
    }

    fn set(self, setting: &str, value: Option<String>) -> Self {
        Self { setting: Some(setting.to_owned()), value, ..self }
    }
}

pub fn advise(application: &Application, wall: &Wall, finding: &Finding) -> Option<Advice> {
    match finding.verdict {
        Verdict::Limit => about_limit(application, wall, finding.role),
        Verdict::Neighbours => about_neighbours(application, wall),
        Verdict::Waiting => {
            Some(Advice::at_most(finding.waiting_seconds, about_waiting(application.waiting.as_ref()?)))
        }
        Verdict::Neither | Verdict::Unknown => None,
    }
}

fn about_limit(application: &Application, wall: &Wall, role: Role) -> Option<Advice> {
    let worst = worst(application, role, |each| each.delays.limit)?;
    let delay = wall.due_to(role, &|delays| delays.limit)?;
    let removed = |why: &str| Advice { saving_is_upper_bound: false, ..Advice::at_most(Some(delay), why) };
    let target = known_max(with_role(application, role).map(|each| each.recommended_limit_cores))
        .map(round_up)
        .filter(|&target| worst.limit_cores.is_none_or(|limit| target > limit));
    let raised = |setting: &str, why: &str| match target {
        Some(target) => {
            let saving_seconds = Some(delay - remaining(wall, worst, target).min(delay));
            Advice { saving_seconds, ..removed(why) }.set(setting, Some(target.to_string()))
        }
        None => removed(why).set(setting, None),
    };
    let spark_limit = format!("spark.kubernetes.{}.limit.cores", role.as_str());
    let range_default = "LimitRange spec.limits[].default.cpu";
    Some(match (worst.limit_source, application.manager) {
        (Some(LimitSource::Spec), _) => {
            raised(&spark_limit, "The limit is in the pod's spec, from Spark or a template.")
        }
        (Some(LimitSource::LimitRange), _) if !worst.default_profile => raised(
            range_default,
            "The limit is the namespace's default. Spark sets no limit for a custom resource profile.",
        ),
        (Some(LimitSource::LimitRange), _) => raised(
            if target.is_some() { &spark_limit } else { range_default },
            "The limit is the default of the namespace's LimitRange. A new one must stay within its max.",
        ),
        (Some(LimitSource::Pod), _) => {
            raised("pod template spec.resources.limits.cpu", "The limit is the whole pod's, which sidecars share.")
        }
        (Some(LimitSource::Yarn), _) => removed("YARN's strict mode caps each container at the vcores it was granted.")
            .set("yarn.nodemanager.linux-container-executor.cgroups.strict-resource-usage", Some("false".into())),
        (Some(LimitSource::Ancestor), Some(Manager::Yarn)) => removed("All of YARN's containers share one cap.")
            .set("yarn.nodemanager.resource.percentage-physical-cpu-limit", Some("100".into())),
        (Some(LimitSource::Ancestor), _) => {
            removed("Raise the quota of the parent cgroup, such as a systemd unit's CPUQuota; no Spark setting helps.")
        }
        (Some(LimitSource::None) | None, _) => {
            removed("Raise or remove the CPU limit. Prometheus does not hold where it came from.")
        }
    })
}

/// The delay left at `target`: what the recommendation tolerates, or less if a smaller what-if limit shows less.
fn remaining(wall: &Wall, worst: &Observation, target: f64) -> f64 {
    let unthrottled = wall.seconds.unwrap_or(0.0) - wall.delays.limit.unwrap_or(0.0);
    let reached = (0..LIMIT_FACTORS.len())
        .filter(|&index| worst.limit_cores.is_some_and(|limit| limit * LIMIT_FACTORS[index] <= target + 1e-9))
        .filter_map(|index| wall.due_to(worst.role, &|delays| delays.whatif[index]));
    reached.fold((TOLERATED_SLOWDOWN - 1.0) * unthrottled.max(0.0), f64::min)
}

/// On a busy node CPU is shared in proportion to requests, so the request should cover what the container would use.
fn about_neighbours(application: &Application, wall: &Wall) -> Option<Advice> {
    let role = wall.role_that_lost_most(|delays| delays.contention);
    let worst = worst(application, role, |each| each.delays.contention)?;
    let advice = |why: &str| Advice::at_most(wall.due_to(role, &|delays| delays.contention), why);
    let uncontended = worst.seconds - worst.delays.contention.unwrap_or(0.0);
    let wanted = worst.usage_cores.and_then(|usage| ratio(usage * worst.seconds, uncontended));
    let target = known_max([wanted.map(round_up), worst.executor_cores])
        .map(|target| worst.limit_cores.map_or(target, |limit| target.min(limit)))
        .filter(|&target| worst.request_cores.is_some_and(|request| target > request));
    let fewer_vcores = worst.request_cores.is_some() && worst.request_cores < worst.executor_cores;
    Some(match (application.manager, target) {
        (Some(Manager::Kubernetes), Some(target)) if worst.default_profile => {
            advice("Busy nodes share CPU in proportion to requests, and this one is below what the job would use.")
                .set(&format!("spark.kubernetes.{}.request.cores", role.as_str()), Some(target.to_string()))
        }
        (Some(Manager::Yarn), _) if fewer_vcores => advice("YARN granted fewer vcores than Spark runs tasks.").set(
            "yarn.scheduler.capacity.resource-calculator",
            Some("org.apache.hadoop.yarn.util.resource.DominantResourceCalculator".into()),
        ),
        _ => advice("Run it on less busy nodes, or make its neighbours request the CPU that they use."),
    })
}

fn about_waiting(waiting: &Waiting) -> &'static str {
    match waiting.reason.as_deref() {
        Some("insufficient_cpu") => "No node had the CPU: add nodes, or lower spark.kubernetes.executor.request.cores.",
        Some("insufficient_memory") => "No node had the memory: add nodes, or lower spark.executor.memory.",
        Some("taint") => "Taints kept executors off the nodes: add tolerations to the executor's pod template.",
        Some("affinity") => "No node matched: widen the executors' node selector or affinity, or add such nodes.",
        Some("volume") => "Executors waited for volumes: check their claims and the storage class.",
        Some("queue_quota") => "The scheduler's queue was full: raise its quota, or ask for fewer executors.",
        Some("image_pull") => "The image could not be pulled: check spark.kubernetes.container.image and its secrets.",
        _ if waiting.starting_seconds > waiting.scheduling_seconds => {
            "Scheduled executors were slow to start: pull the image ahead of time, and check init containers."
        }
        _ => "Executors waited for a node: see the scheduler's events for their pods.",
    }
}

/// To a tenth of a core, without letting float error add one.
fn round_up(cores: f64) -> f64 {
    (cores * 10.0 - 1e-6).ceil() / 10.0
}
