//! What the judgement is told. Unknown is `None`, and cores are for one container.

use super::loss::{Cause, Losses};
use crate::math::{known_sum, ratio};
use crate::model::{
    CpuBounds, CpuLimit, CpuSettings, DelaySeconds, LimitSource, Manager, ObservedState, Role, WaitReason,
};

#[derive(Debug, Clone)]
pub struct JobEvidence<'a> {
    /// Oldest first, and at least one.
    pub runs: &'a [RunEvidence],
    /// How many finished runs are enough. `None` asks about one run alone, which shows what its job lacks but not
    /// what it can do without.
    pub min_runs: Option<usize>,
    /// It never ends, so no setting makes it end sooner.
    pub is_stream: bool,
    /// Its names suggest that unrelated programs share it.
    pub may_be_shared: bool,
    /// Some of the data about it is known to be missing.
    pub has_gaps: bool,
    /// Present for runs that are forecast.
    pub planned: Option<PlannedSettings>,
    pub policies: KnownPolicies,
}

/// The executors of a job that is to run on Kubernetes.
#[derive(Debug, Clone, Copy)]
pub struct PlannedSettings {
    /// What they would get if it were submitted as it is.
    pub as_written: CpuSettings,
    /// What they have run with. On YARN a request for Kubernetes has no effect, so nothing shows that it is enough.
    pub tried_request_cores: Option<f64>,
}

/// What today's LimitRanges and quotas say, where the user gave them.
#[derive(Debug, Clone, Default)]
pub struct KnownPolicies {
    pub driver: CpuBounds,
    pub executor: CpuBounds,
    /// They tell of the namespace's LimitRanges, so those that the agent saw at the time no longer count.
    pub include_limit_ranges: bool,
    /// Why the job would be refused even within those bounds.
    pub refusal: Option<String>,
}

#[derive(Debug, Clone)]
pub struct RunEvidence {
    pub manager: Option<Manager>,
    pub start_unix_seconds: f64,
    pub state: ObservedState,
    /// How long it had run when it was first seen.
    pub unseen_seconds: f64,
    /// In wall time. A run whose loss to its limit is unknown is not judged by.
    pub losses: Losses,
    pub wait_reason: Option<WaitReason>,
    /// Its executors waited longer to start than for a node.
    pub was_slow_to_start: bool,
    /// Present when its loss to a limit is forecast, and not measured.
    pub forecast: Option<RunForecast>,
    /// Executors come first.
    pub roles: Vec<RoleEvidence>,
}

#[derive(Debug, Clone, Copy)]
pub struct RunForecast {
    pub delay_seconds: Range<f64>,
    /// It may already have lost time to a limit that its log does not show.
    pub may_have_had_a_limit: bool,
}

/// A figure's likely value, and the ends of what it may be.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Range<T> {
    pub low: T,
    pub likely: T,
    pub high: T,
}

/// A run's driver, its executors of the default resource profile, or its other executors.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RoleKind {
    pub role: Role,
    /// Spark's settings for request and limit apply to the default resource profile only.
    pub has_default_profile: bool,
    /// Nor do they apply to a driver in a pod that Spark did not make, which may have other work besides.
    pub client_mode: bool,
}

#[derive(Debug, Clone)]
pub struct RoleEvidence {
    pub kind: RoleKind,
    pub request_cores: Option<f64>,
    /// `spark.executor.cores`.
    pub spark_cores: Option<f64>,
    pub declared_limit: Option<CpuLimit>,
    pub enforced_limit: Option<CpuLimit>,
    /// It is known to have had CPUs of its own, which the kubelet gives only while its request equals its limit.
    pub has_exclusive_cpus: bool,
    pub bounds: CpuBounds,
    pub node_cores: Option<f64>,
    /// What the bursts of its busiest container need, to be slowed by no more than is tolerable.
    pub peak_demand_cores: Option<f64>,
    /// What it would use on average if nothing held it back.
    pub mean_demand_cores: Option<f64>,
    /// The request that its busiest container needs on a full node. `None` unless all of its CPU was seen.
    pub least_request_cores: Option<f64>,
    /// Its own time and losses. A driver that is held back while its executors work still answers them late.
    pub losses: Losses,
    /// The wall time that the run lost through it.
    pub run_delays: DelaySeconds,
    pub most_containers: usize,
    /// These two are summed over its containers.
    pub container_seconds: f64,
    pub used_core_seconds: Option<f64>,
}

impl<'a> JobEvidence<'a> {
    pub fn of_one_run(run: &'a RunEvidence, is_stream: bool) -> Self {
        Self {
            runs: std::slice::from_ref(run),
            min_runs: None,
            is_stream,
            may_be_shared: false,
            has_gaps: false,
            planned: None,
            policies: KnownPolicies::default(),
        }
    }
}

impl KnownPolicies {
    pub fn bounds_mut(&mut self, role: Role) -> &mut CpuBounds {
        if role == Role::Driver { &mut self.driver } else { &mut self.executor }
    }
}

impl RunEvidence {
    pub fn role(&self, kind: RoleKind) -> Option<&RoleEvidence> {
        self.roles.iter().find(|each| each.kind == kind)
    }

    pub fn executors(&self) -> impl Iterator<Item = &RoleEvidence> {
        self.roles.iter().filter(|each| each.kind.role == Role::Executor)
    }

    /// The share of the role's time that would remain if the run lost nothing to CPU but these seconds of the role's.
    /// The run is taken to have lost the rest before or after the role's time, as far as that was long enough.
    pub fn share_without_other_losses(&self, role: &RoleEvidence, own_seconds: Option<f64>) -> f64 {
        let other_seconds = self.losses.cpu_delay_seconds().unwrap_or(0.0) - own_seconds.unwrap_or(0.0);
        let by_role = known_sum([role.run_delays.limit, role.run_delays.contention]).unwrap_or(0.0);
        let outside_seconds = (self.losses.seconds - role.losses.seconds).max(0.0);
        let within_seconds = (other_seconds - outside_seconds).max(by_role - own_seconds.unwrap_or(0.0));
        1.0 - ratio(within_seconds, role.losses.seconds).unwrap_or(0.0)
    }

    pub fn executor_cpu_seconds(&self) -> Option<f64> {
        known_sum(self.executors().map(|each| each.used_core_seconds))
    }
}

impl RoleKind {
    /// The containers to which Spark's settings for the role's request and limit apply.
    pub const fn set_by_spark(role: Role) -> Self {
        Self { role, has_default_profile: true, client_mode: false }
    }

    pub fn is_set_by_spark(self) -> bool {
        self == Self::set_by_spark(self.role)
    }
}

impl RoleEvidence {
    /// The limit that a proposal is for. The enforced one stands in for what earlier releases did not store, and for
    /// containers off Kubernetes, which declare none.
    pub fn limit(&self) -> Option<CpuLimit> {
        let Some(declared) = self.declared_limit else { return self.enforced_limit };
        let enforced_cores = self.own_enforced_cores().filter(|_| declared.source != LimitSource::None);
        Some(CpuLimit { cores: declared.cores.or(enforced_cores), ..declared })
    }

    pub fn settings(&self) -> CpuSettings {
        CpuSettings { request_cores: self.request_cores, limit_cores: self.limit().and_then(|limit| limit.cores) }
    }

    /// How many cores the node gives it for each that it declares.
    pub fn enforced_share(&self) -> f64 {
        let both = self.own_enforced_cores().zip(self.settings().limit_cores);
        both.and_then(|(enforced, declared)| ratio(enforced, declared)).unwrap_or(1.0)
    }

    pub fn run_delay_seconds(&self, cause: Cause) -> Option<f64> {
        match cause {
            Cause::Limit => self.run_delays.limit,
            Cause::Neighbours => self.run_delays.contention,
            _ => None,
        }
    }

    fn own_enforced_cores(&self) -> Option<f64> {
        self.enforced_limit.filter(|limit| limit.source.is_in_pod_spec())?.cores
    }
}

impl<T> Range<T> {
    pub fn map<U>(&self, mut of: impl FnMut(&T) -> U) -> Range<U> {
        Range { low: of(&self.low), likely: of(&self.likely), high: of(&self.high) }
    }
}

/// The mean usage of containers, had they not been held back for `delay_seconds` of their `seconds`.
pub fn mean_demand_cores(usage_seconds: f64, seconds: f64, delay_seconds: f64) -> Option<f64> {
    ratio(usage_seconds, seconds - delay_seconds)
}
