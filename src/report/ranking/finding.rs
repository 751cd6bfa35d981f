//! All that the ranking says about one application.

use std::collections::BTreeMap;

use serde::Serialize;

use super::baseline::MeasuredSlowdown;
use super::verdict::RankingVerdict;
use super::{evidence, verdict};
use crate::advice::Advice;
use crate::advice::proposal::{SettingsChange, propose};
use crate::advice::remarks::SideAdvice;
use crate::estimate::slowdown;
use crate::history::{
    ApplicationHistory, LossSource, ObservedState, QueryWindow, ReportedWaitReason, RoleHistory, RunPartHistory,
    covered_seconds, is_named_as_a_stream, most_containers_at_once, seems_endless,
};
use crate::math::{known_max, known_sum, ratio};
use crate::model::{DelayKind, DelaySeconds, LIMIT_FACTORS, LimitSource, Manager, Role};

/// Seconds are the application's wall time unless their name says otherwise.
#[derive(Debug, Clone, Serialize)]
pub struct ApplicationFinding {
    pub application_name: String,
    pub application_id: String,
    pub application_run: String,
    pub job_name: String,
    pub cluster: String,
    pub namespace: String,
    pub pod_labels: BTreeMap<String, String>,
    /// Unix time at which its first container started.
    pub start_time_seconds: Option<f64>,
    /// Without this, nothing is known of the driver's limit or of what that cost.
    pub driver_seen: bool,
    pub manager: Option<Manager>,
    pub state: ObservedState,
    /// A delay is then added latency, and no advice has a saving.
    pub streaming: bool,
    pub verdict: RankingVerdict,
    pub duration_seconds: Option<f64>,
    pub lost_seconds: Option<f64>,
    pub limit_delay_seconds: Option<f64>,
    pub contention_delay_seconds: Option<f64>,
    pub waiting_seconds: Option<f64>,
    pub pending_reason: Option<ReportedWaitReason>,
    pub limit_delay_executor_seconds: Option<f64>,
    pub limit_delay_driver_seconds: Option<f64>,
    pub capped_delay_seconds: Option<f64>,
    pub wall_time_source: LossSource,
    pub estimated_slowdown: Option<f64>,
    pub measured: Option<MeasuredSlowdown>,
    /// The role that lost more to its limit. The fields from here to `whatif` describe it.
    pub role: Role,
    pub limit_source: Option<LimitSource>,
    pub limit_cores: Option<f64>,
    pub request_cores: Option<f64>,
    pub executor_cores: Option<f64>,
    pub usage_cores: Option<f64>,
    pub jit_and_gc_share: Option<f64>,
    pub whatif: Vec<WhatIfSaving>,
    /// The adviser's answer for each role that was seen.
    pub driver: Option<SettingsChange>,
    pub executor: Option<SettingsChange>,
    /// The change that answers the verdict, and those for any other material cause.
    pub advice: Option<Advice>,
    pub further_advice: Vec<Advice>,
    #[serde(skip)]
    pub remarks: Vec<SideAdvice>,
}

impl ApplicationFinding {
    /// For a streaming job, which no setting makes end sooner.
    pub fn without_savings(mut self) -> Self {
        self.streaming = true;
        for advice in self.advice.iter_mut().chain(&mut self.further_advice) {
            advice.saving_seconds = None;
        }
        self.whatif.clear();
        self.remarks.retain(|remark| !matches!(remark, SideAdvice::KeepUnbounded { .. }));
        self
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct WhatIfSaving {
    pub limit_factor: f64,
    pub saving_seconds: f64,
}

pub fn describe_run(application: &ApplicationHistory, window: QueryWindow) -> ApplicationFinding {
    let (observed_seconds, delays) = (covered_seconds(&application.parts), application.loss.total());
    let (duration_seconds, waiting_seconds) = duration_and_waiting(application, observed_seconds);
    let roles = RoleHistory::all(application);
    let change_of = |role| {
        let evidence = &roles.iter().find(|each| each.is_set_by_spark(role))?.evidence;
        Some(SettingsChange::new(evidence.current, propose(evidence).settings))
    };
    let role = application.loss.role_that_lost_most(DelayKind::Limit);
    let worst = RunPartHistory::most_throttled(application.with_role(role));
    let summed_limit_delay = |role| known_sum(application.with_role(role).map(|part| part.limit_delay_seconds));
    let mut finding = ApplicationFinding {
        application_name: application.name.clone(),
        application_id: application.id.clone(),
        application_run: application.run.clone(),
        job_name: application.job_name.clone(),
        cluster: application.cluster.clone(),
        namespace: application.namespace.clone(),
        pod_labels: application.pod_labels.clone(),
        start_time_seconds: application.start_unix_seconds(),
        driver_seen: application.has_role(Role::Driver),
        manager: application.manager,
        state: ObservedState::of(&application.parts, window),
        streaming: false,
        verdict: verdict::of(observed_seconds, &delays, waiting_seconds),
        duration_seconds,
        lost_seconds: known_sum([delays.limit, delays.contention, waiting_seconds]),
        limit_delay_seconds: delays.limit,
        contention_delay_seconds: delays.contention,
        waiting_seconds,
        pending_reason: application.waiting.as_ref().and_then(|waiting| waiting.reason.clone()),
        limit_delay_executor_seconds: summed_limit_delay(Role::Executor),
        limit_delay_driver_seconds: summed_limit_delay(Role::Driver),
        capped_delay_seconds: delays.capped,
        wall_time_source: application.loss.source,
        estimated_slowdown: observed_seconds.zip(delays.limit).and_then(|(seconds, lost)| slowdown(seconds, lost)),
        measured: None,
        role,
        limit_source: worst.and_then(|worst| worst.limit_source),
        limit_cores: worst.and_then(|worst| worst.limit_cores),
        request_cores: worst.and_then(|worst| worst.request_cores),
        executor_cores: worst.and_then(|worst| worst.executor_cores),
        usage_cores: worst.and_then(RunPartHistory::usage_cores),
        jit_and_gc_share: jit_and_gc_share(application, role),
        whatif: whatif_savings(&application.loss.due_to(role)),
        driver: change_of(Role::Driver),
        executor: change_of(Role::Executor),
        advice: None,
        further_advice: Vec::new(),
        remarks: Vec::new(),
    };
    (finding.advice, finding.further_advice) = evidence::advice(application, &roles, &finding);
    finding.remarks = evidence::side_advice(&finding, application.loss.by_driver.limit);
    let is_a_stream = seems_endless(application, window) || is_named_as_a_stream(application, window);
    if is_a_stream { finding.without_savings() } else { finding }
}

/// A run cannot lose more time than it ran. Executors that are pending while others work hold it up only for the time
/// that it did not lose otherwise. Without its driver, the run was not observed while it waited, and is that much longer.
fn duration_and_waiting(application: &ApplicationHistory, duration: Option<f64>) -> (Option<f64>, Option<f64>) {
    let (waiting, delays) = (waiting_seconds(application), application.loss.total());
    let (Some(seconds), Some(waited_seconds)) = (duration, waiting) else { return (duration, waiting) };
    let rest_seconds = seconds - known_sum([delays.limit, delays.contention]).unwrap_or(0.0);
    if waited_seconds <= rest_seconds {
        (duration, waiting)
    } else if application.has_role(Role::Driver) {
        (duration, Some(rest_seconds))
    } else {
        (Some(seconds + waited_seconds), waiting)
    }
}

/// Executors wait side by side, so their summed wait is spread over as many as the application had at once.
fn waiting_seconds(application: &ApplicationHistory) -> Option<f64> {
    let waiting = application.waiting.as_ref()?;
    let observed_executors = most_containers_at_once(&Vec::from_iter(application.with_role(Role::Executor)));
    let peak_executors = known_max([waiting.peak_executors, Some(observed_executors as f64)])?;
    Some((waiting.scheduling_seconds + waiting.starting_seconds) / peak_executors.max(1.0))
}

fn jit_and_gc_share(application: &ApplicationHistory, role: Role) -> Option<f64> {
    let jit_and_gc_seconds = known_sum(application.with_role(role).map(|part| part.jit_and_gc_cpu_seconds))?;
    let all_seconds = known_sum(application.with_role(role).map(|part| part.thread_cpu_seconds))?;
    ratio(jit_and_gc_seconds, all_seconds)
}

fn whatif_savings(delays: &DelaySeconds) -> Vec<WhatIfSaving> {
    let saving = |(index, limit_factor)| {
        let present_seconds = delays.limit?;
        let remaining_seconds = delays.get(DelayKind::WhatIf(index))?;
        Some(WhatIfSaving { limit_factor, saving_seconds: (present_seconds - remaining_seconds).max(0.0) })
    };
    LIMIT_FACTORS.into_iter().enumerate().filter_map(saving).collect()
}
