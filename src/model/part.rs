//! What the agent has added up for a run on its node. Prometheus combines these few series instead of every
//! container's; deploy/prometheus/README.md has the method.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    CpuBounds, CpuLimit, CpuSettings, DelaySeconds, LimitSource, Manager, OperatorObject, Role, Workload, label_enum,
};

/// A run's nodes are combined once for each minute of the clock.
pub const MINUTE_SECONDS: f64 = 60.0;
/// Within a minute, these parts tell nodes that worked in turn from nodes that worked side by side.
pub const SLOTS_IN_MINUTE: usize = 6;

/// The last whole minute before a Unix time. A time on the minute itself ends the minute before.
pub fn minute_before(unix_seconds: f64) -> f64 {
    ((unix_seconds / MINUTE_SECONDS).ceil() - 1.0) * MINUTE_SECONDS
}

/// A run's driver, or its executors of one resource profile, from the first container on this node to the last.
/// Totals start at zero and outlive single containers. Unknown values are `None`, never zero.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunPart {
    pub observation: String,
    #[serde(flatten)]
    pub names: RunPartNames,
    pub alerts_muted: bool,
    pub client_mode: bool,
    /// When its oldest container started, which may be before the agent did.
    pub start_time_seconds: Option<f64>,
    /// Running containers, by where their limit comes from. A source that it once had stays, with 0.
    pub containers: BTreeMap<LimitSource, u32>,
    /// These five are those of the container that ran last; of several, the one with the lowest limit.
    /// The first two are what the kernel enforces.
    pub limit_source: LimitSource,
    pub limit_cores: Option<f64>,
    /// What its pod's spec says. Absent off Kubernetes.
    pub declared_limit: Option<CpuLimit>,
    pub request_cores: Option<f64>,
    pub executor_cores: Option<f64>,
    /// These two are that container's too, as in [`Workload`].
    pub original_limit_cores: Option<f64>,
    #[serde(default)]
    pub limit_range: String,
    /// One of its containers had CPUs of its own.
    #[serde(default)]
    pub has_exclusive_cpus: bool,
    pub recommended_limit_cores: Option<f64>,
    pub least_request_cores: Option<f64>,
    /// The largest of its running containers' slowdowns over the last minute.
    pub recent_slowdown: Option<f64>,
    #[serde(default)]
    pub limit_delay_is_upper_bound: bool,
    pub jit_and_gc_share: Option<f64>,
    /// The most containers that it had at once.
    pub most_containers: u32,
    pub operator_object: Option<OperatorObject>,
    /// What its namespace's LimitRanges allow, and its node has room for.
    pub bounds: CpuBounds,
    /// The settings as they are, and what the judgement of this part alone would make of them.
    pub current: CpuSettings,
    pub proposed: CpuSettings,
    pub advice: Vec<AlertAdvice>,
    #[serde(flatten)]
    pub totals: RunPartTotals,
    /// What Prometheus is shown in place of `totals`. Absent until its first minute is over.
    pub closed_minute: Option<ClosedMinute>,
}

/// A part at the last whole minute of the clock.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClosedMinute {
    pub totals: RunPartTotals,
    /// The time in which it had work, in each part of the minute that ended then.
    pub slot_busy_seconds: [f64; SLOTS_IN_MINUTE],
    /// How many of its containers had work in that minute, on average while any did. It is 1 if none did.
    pub busy_containers: f64,
}

impl ClosedMinute {
    /// The minute before a part began: zero for each of these totals that is known.
    pub fn before(totals: &RunPartTotals) -> Self {
        let totals = RunPartTotals::default().part_way_to(totals, 0.0, totals.first_observed_time_seconds);
        Self { totals, slot_busy_seconds: [0.0; SLOTS_IN_MINUTE], busy_containers: 1.0 }
    }
}

label_enum!(
    /// Whether a run has ended, and was seen whole.
    ObservedState {
        Running = "running",
        Finished = "finished",
        /// Seen in part: it began before the window or the agent did, or its agent went away.
        Partial = "partial",
        /// Only `cluster` saw it.
        Unobserved = "unobserved",
    }
);

label_enum!(AlertCause { Limit = "limit", Neighbours = "neighbours" });

/// What an alert on one cause tells its reader to do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AlertAdvice {
    pub cause: AlertCause,
    /// The setting that takes `cores`. It is empty if the remedy is another, which the explanation then names.
    pub setting: String,
    pub cores: f64,
    pub explanation: String,
}

/// Whose part it is. The fields are those of [`Workload`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunPartNames {
    pub manager: Manager,
    pub role: Role,
    pub namespace: String,
    pub application_id: String,
    pub application_name: String,
    pub application_run: String,
    pub job_name: String,
    #[serde(default)]
    pub job_selector: String,
    #[serde(default)]
    pub full_name: String,
    pub resource_profile: String,
    pub pod_labels: BTreeMap<String, String>,
}

impl RunPartNames {
    pub fn is_of(&self, workload: &Workload) -> bool {
        (&self.application_run, self.role, &self.resource_profile)
            == (&workload.application_run, workload.role, &workload.resource_profile)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RunPartTotals {
    /// The Unix times between which the totals were counted.
    pub first_observed_time_seconds: f64,
    pub last_observed_time_seconds: f64,
    /// The part of that time in which it had a container.
    pub observed_seconds: f64,
    /// The part of that in which a container had work, whether or not it got a CPU for it.
    pub busy_seconds: f64,
    /// The wall time that the run would have lost if these were all its containers.
    pub wall_delays: DelaySeconds,
    /// These four are summed over containers.
    pub usage_seconds: f64,
    pub container_observed_seconds: f64,
    pub container_limit_delay_seconds: Option<f64>,
    pub container_contention_delay_seconds: Option<f64>,
}

impl RunPartTotals {
    /// The totals at `unix_seconds`, by when this share of the growth up to `later` had happened.
    pub fn part_way_to(&self, later: &Self, share: f64, unix_seconds: f64) -> Self {
        let between = |before: f64, after: f64| before + share * (after - before);
        let between_known = |before: Option<f64>, after: Option<f64>| Some(between(before.unwrap_or(0.0), after?));
        Self {
            first_observed_time_seconds: later.first_observed_time_seconds,
            last_observed_time_seconds: unix_seconds,
            observed_seconds: between(self.observed_seconds, later.observed_seconds),
            busy_seconds: between(self.busy_seconds, later.busy_seconds),
            wall_delays: DelaySeconds::from_fn(|kind| {
                between_known(self.wall_delays.get(kind), later.wall_delays.get(kind))
            }),
            usage_seconds: between(self.usage_seconds, later.usage_seconds),
            container_observed_seconds: between(self.container_observed_seconds, later.container_observed_seconds),
            container_limit_delay_seconds: between_known(
                self.container_limit_delay_seconds,
                later.container_limit_delay_seconds,
            ),
            container_contention_delay_seconds: between_known(
                self.container_contention_delay_seconds,
                later.container_contention_delay_seconds,
            ),
        }
    }
}
