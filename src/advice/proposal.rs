//! The one adviser: from the evidence about a role to the request and limit that it should have. The agent, `top`,
//! `report` and `recommend` all show its result. docs/recommend.md explains each rule.

use serde::Serialize;

use super::{round_down_to_tenth, round_up_to_tenth};
use crate::math::{known_max, ratio};
use crate::model::{CpuBounds, CpuSettings, LimitSource, Manager, Role};

/// A cause is material from this share of the role's time, and this many seconds.
pub const MATERIAL_SHARE: f64 = 0.05;
pub const MATERIAL_SECONDS: f64 = 1.0;
/// A larger request costs capacity, so it takes more than that: this share of the time lost to neighbours.
const STARVED_SHARE: f64 = 0.1;
/// A request is changed only by at least this factor, so that noise between runs does not move it back and forth.
const LEAST_REQUEST_CHANGE: f64 = 1.25;
/// A lowered request keeps this much above the mean demand, and lets even a node that is always full add only this
/// share to the run's time.
const MEAN_HEADROOM: f64 = 1.1;
const DELAY_ON_FULL_NODE: f64 = 0.1;
/// Up to a limit of one core, the JVM sees one CPU and picks its serial collector.
const LEAST_NEW_LIMIT_CORES: f64 = 1.1;
/// A limit of this share of the node protects nobody from the job, and can still throttle it.
const POINTLESS_LIMIT_SHARE: f64 = 0.75;

/// What is known of a run's driver, or of its executors. Cores are for one container.
#[derive(Debug, Clone)]
pub struct RoleEvidence {
    pub manager: Option<Manager>,
    pub role: Role,
    /// Spark's settings for request and limit apply to the default resource profile only.
    pub has_default_profile: bool,
    /// Nor do they apply to a driver in a pod that Spark did not make, which may have other work besides.
    pub client_mode: bool,
    pub current: CpuSettings,
    pub limit_source: Option<LimitSource>,
    pub bounds: CpuBounds,
    /// `spark.executor.cores`.
    pub spark_cores: Option<f64>,
    pub node_cores: Option<f64>,
    /// What its bursts need: the agent's recommended limit.
    pub peak_demand_cores: Option<f64>,
    /// What it would use on average if nothing held it back.
    pub mean_demand_cores: Option<f64>,
    /// The role's own time, and how much of that it lost.
    pub seconds: f64,
    pub limit_delay_seconds: Option<f64>,
    pub contention_delay_seconds: Option<f64>,
    /// One run shows what a job lacks. It takes several to show what it can do without.
    pub may_lower_request: bool,
    /// A larger request that the job had before, and with which it was not starved.
    pub request_that_served_cores: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Proposal {
    /// A setting that should stay is as it was. A limit is never lowered, added or removed.
    pub settings: CpuSettings,
    /// The bounds keep it below what the evidence calls for.
    pub limit_is_held_back: bool,
    pub request_is_held_back: bool,
    /// No limit would serve better than the proposed one, and nothing known stands in the way.
    pub removal_is_better: bool,
}

impl Proposal {
    pub fn to_keep(settings: CpuSettings) -> Self {
        Self { settings, limit_is_held_back: false, request_is_held_back: false, removal_is_better: false }
    }
}

/// A proposal beside what it would replace, as the JSON of `report` and `recommend` has it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct SettingsChange {
    pub request_cores: CoresChange,
    /// `None` is no limit.
    pub limit_cores: CoresChange,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct CoresChange {
    pub current: Option<f64>,
    pub proposed: Option<f64>,
}

impl SettingsChange {
    pub fn new(current: CpuSettings, proposed: CpuSettings) -> Self {
        Self {
            request_cores: CoresChange { current: current.request_cores, proposed: proposed.request_cores },
            limit_cores: CoresChange { current: current.limit_cores, proposed: proposed.limit_cores },
        }
    }

    pub fn is_any(&self) -> bool {
        self.request_cores.new_value().or(self.limit_cores.new_value()).is_some()
    }
}

impl CoresChange {
    /// `None` when it stays as it is.
    pub fn new_value(self) -> Option<f64> {
        self.proposed.filter(|_| self.proposed != self.current)
    }
}

/// The mean usage of containers, had they not been held back for `delay_seconds` of their `seconds`.
pub fn mean_demand_cores(usage_seconds: f64, seconds: f64, delay_seconds: f64) -> Option<f64> {
    ratio(usage_seconds, seconds - delay_seconds)
}

/// The most that a container may ask for if all the `containers` of its run share out what is `spare` between them.
pub fn with_share_of_spare(cores: f64, spare_cores: f64, containers: f64) -> f64 {
    round_down_to_tenth(cores + spare_cores / containers.max(1.0)).max(cores)
}

/// The same for a request. Room for only a little more counts as none, or each run would be offered another crumb.
pub fn most_request_cores(request_cores: f64, spare_cores: f64, containers: f64) -> f64 {
    let most_cores = with_share_of_spare(request_cores, spare_cores, containers);
    if most_cores >= LEAST_REQUEST_CHANGE * request_cores { most_cores } else { request_cores }
}

/// A guess for a node whose allocatable CPU is not known. The kubelet's reserve and DaemonSets take some of any node.
pub fn likely_room_cores(node_cores: f64) -> f64 {
    0.9 * node_cores - 0.3
}

impl RoleEvidence {
    /// All that an event log tells: that the executors' limit slowed their slots. Each slot needs a core, and the JIT
    /// and GC one more.
    pub fn of_event_log(limit_cores: f64, task_slots: u32) -> Self {
        Self {
            manager: Some(Manager::Kubernetes),
            role: Role::Executor,
            has_default_profile: true,
            client_mode: false,
            current: CpuSettings { request_cores: None, limit_cores: Some(limit_cores) },
            limit_source: Some(LimitSource::Spec),
            bounds: CpuBounds::default(),
            spark_cores: Some(task_slots.into()),
            node_cores: None,
            peak_demand_cores: Some(f64::from(task_slots) + 1.0),
            mean_demand_cores: None,
            seconds: MATERIAL_SECONDS,
            limit_delay_seconds: Some(MATERIAL_SECONDS),
            contention_delay_seconds: None,
            may_lower_request: false,
            request_that_served_cores: None,
        }
    }

    pub fn is_throttled(&self) -> bool {
        self.has_lost(self.limit_delay_seconds, MATERIAL_SHARE)
    }

    pub fn is_contended(&self) -> bool {
        self.has_lost(self.contention_delay_seconds, MATERIAL_SHARE)
    }

    pub fn is_starved(&self) -> bool {
        self.has_lost(self.contention_delay_seconds, STARVED_SHARE)
    }

    /// Whether Spark's settings for the role's request and limit apply.
    pub fn is_set_by_spark(&self) -> bool {
        self.has_default_profile && !self.client_mode
    }

    fn has_lost(&self, delay_seconds: Option<f64>, share: f64) -> bool {
        delay_seconds.is_some_and(|seconds| seconds >= MATERIAL_SECONDS.max(share * self.seconds))
    }

    fn has_settable_limit(&self) -> bool {
        matches!(self.limit_source, Some(LimitSource::Spec | LimitSource::LimitRange | LimitSource::Pod))
    }

    fn settable_request(&self) -> Option<f64> {
        self.current.request_cores.filter(|_| self.manager == Some(Manager::Kubernetes) && self.is_set_by_spark())
    }
}

pub fn propose(evidence: &RoleEvidence) -> Proposal {
    let wanted_request = wanted_request(evidence);
    let wanted_limit = wanted_limit(evidence, wanted_request);
    let settings = within_bounds(evidence, CpuSettings { request_cores: wanted_request, limit_cores: wanted_limit });
    let is_most_of_node =
        wanted_limit.zip(evidence.node_cores).is_some_and(|(limit, node)| limit >= POINTLESS_LIMIT_SHARE * node);
    Proposal {
        settings,
        limit_is_held_back: settings.limit_cores < wanted_limit,
        request_is_held_back: settings.request_cores < wanted_request,
        removal_is_better: evidence.is_throttled()
            && evidence.limit_source == Some(LimitSource::Spec)
            && evidence.bounds.allow_no_limit()
            && (is_most_of_node || wanted_limit == evidence.current.limit_cores),
    }
}

/// A full node shares its CPU in proportion to requests, so a container is sure of its request and of no more.
fn wanted_request(evidence: &RoleEvidence) -> Option<f64> {
    let (Some(current), Some(mean)) = (evidence.settable_request(), evidence.mean_demand_cores) else {
        return evidence.current.request_cores;
    };
    if evidence.is_starved() {
        let for_demand = (mean >= LEAST_REQUEST_CHANGE * current).then(|| round_up_to_tenth(mean));
        return known_max([Some(current), for_demand, evidence.request_that_served_cores]);
    }
    // Where contention is unknown, low usage may be all that the neighbours left.
    let is_undisturbed = evidence.contention_delay_seconds.is_some() && !evidence.is_contended();
    let Some(peak) = evidence.peak_demand_cores.filter(|_| evidence.may_lower_request && is_undisturbed) else {
        return Some(current);
    };
    // At worst all the work comes in bursts at the peak, each of which is stretched to what the request allows.
    let enough_for_bursts = 1.0 / (1.0 / peak + DELAY_ON_FULL_NODE / mean);
    Some(round_up_to_tenth(enough_for_bursts.max(MEAN_HEADROOM * mean).max(0.1)).min(current))
}

/// A limit that changes becomes one that `check --strict` accepts: a core for each task slot, and more than one.
fn wanted_limit(evidence: &RoleEvidence, wanted_request: Option<f64>) -> Option<f64> {
    let current = evidence.current.limit_cores;
    let (peak, request) = (evidence.peak_demand_cores.map(round_up_to_tenth), wanted_request);
    // Once neighbours no longer hold it back, a limit below its demand would.
    let is_next_in_the_way = request > evidence.current.request_cores && (peak > current || request > current);
    if !evidence.has_settable_limit() || !(evidence.is_throttled() || is_next_in_the_way) {
        return current;
    }
    let least = [current, peak, request, evidence.spark_cores];
    Some(least.into_iter().flatten().fold(LEAST_NEW_LIMIT_CORES, f64::max))
}

/// The bounds only cut a change short. They never push a setting past where it is now.
fn within_bounds(evidence: &RoleEvidence, wanted: CpuSettings) -> CpuSettings {
    let RoleEvidence { current, bounds, .. } = evidence;
    let at_most = |cores: f64, bound: Option<f64>| bound.map_or(cores, |bound| cores.min(bound));
    let least_limit = current.limit_cores.unwrap_or(0.0);
    let mut limit = wanted.limit_cores.map(|cores| at_most(cores, bounds.max_limit_cores).max(least_limit));
    let (Some(current_request), Some(wanted_request)) = (current.request_cores, wanted.request_cores) else {
        return CpuSettings { limit_cores: limit, ..*current };
    };
    let most_request = match evidence.settable_request() {
        Some(_) => at_most(at_most(f64::INFINITY, bounds.max_request_cores), limit).max(current_request),
        None => current_request,
    };
    let mut request = wanted_request.max(bounds.min_request_cores.unwrap_or(0.0).min(current_request));
    if let (Some(max_ratio), Some(cores)) = (bounds.max_limit_ratio, limit) {
        let least_request = if fits_ratio(cores, current_request, max_ratio) { current_request } else { f64::INFINITY };
        request = request.max(round_up_to_tenth(cores / max_ratio).min(least_request)).min(most_request);
        limit = Some(cores.min(most_limit_by_ratio(request, max_ratio)).max(least_limit));
        if limit.is_some_and(|cores| !fits_ratio(cores, request, max_ratio)) {
            request = request.max(current_request);
        }
    }
    if request < current_request && request * LEAST_REQUEST_CHANGE > current_request {
        request = current_request;
    }
    CpuSettings { request_cores: Some(request.min(most_request)), limit_cores: limit }
}

/// The API server divides millicores in floating point, and its rounding decides a ratio on the boundary.
fn fits_ratio(limit_cores: f64, request_cores: f64, max_ratio: f64) -> bool {
    let milli = |value: f64| (value * 1000.0).round();
    milli(limit_cores) / milli(request_cores) * 1000.0 <= milli(max_ratio)
}

fn most_limit_by_ratio(request_cores: f64, max_ratio: f64) -> f64 {
    let milli = (request_cores * max_ratio * 1000.0).round();
    let fits = fits_ratio(milli / 1000.0, request_cores, max_ratio);
    (if fits { milli } else { milli - 1.0 }) / 1000.0
}

#[cfg(test)]
pub mod tests;
