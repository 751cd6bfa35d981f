//! All that the ranking says about one application.

use std::collections::BTreeMap;

use serde::Serialize;

use super::baseline::MeasuredSlowdown;
use crate::advice::{Advice, Cause, JobEvidence, SettingsChange, judge};
use crate::history::{
    ApplicationHistory, LossSource, QueryWindow, ReportedWaitReason, RunPartHistory, duration_and_waiting, is_stream,
    run_evidence,
};
use crate::math::{known_sum, ratio};
use crate::model::{DelayKind, DelaySeconds, LIMIT_FACTORS, LimitSource, Manager, ObservedState, Role};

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
    pub verdict: Cause,
    pub reason: String,
    pub duration_seconds: Option<f64>,
    pub lost_seconds: Option<f64>,
    pub limit_delay_seconds: Option<f64>,
    /// So then are the time lost, the estimated slowdown and the savings.
    pub limit_delay_is_upper_bound: bool,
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
    /// The proposal for each role that was seen.
    pub driver: Option<SettingsChange>,
    pub executor: Option<SettingsChange>,
    /// The change that answers the verdict, and those for any other material cause.
    pub advice: Option<Advice>,
    pub further_advice: Vec<Advice>,
    /// What the driver lost to its limit while executors were busy, which did not hold the run up.
    #[serde(skip)]
    pub uncounted_driver_seconds: Option<f64>,
    /// It should have had executors, and none was seen.
    #[serde(skip)]
    pub lacks_executors: bool,
}

impl ApplicationFinding {
    /// For a streaming job, which no setting makes end sooner.
    pub fn without_savings(mut self) -> Self {
        self.streaming = true;
        for advice in self.advice.iter_mut().chain(&mut self.further_advice) {
            advice.saving_seconds = None;
        }
        self.whatif.clear();
        self
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct WhatIfSaving {
    pub limit_factor: f64,
    pub saving_seconds: f64,
}

pub fn describe_run(application: &ApplicationHistory, window: QueryWindow) -> ApplicationFinding {
    let (run, delays) = (run_evidence(application, window), application.loss.total());
    let (duration_seconds, waiting_seconds) = duration_and_waiting(application);
    let judgement = judge(&JobEvidence::of_one_run(&run, false));
    let change_of = |role| judgement.role(role).map(|role| role.change);
    // The main advice is the one that saves most on the main cause. Of equals the executors' comes first.
    let mut advice: Vec<_> = judgement.advice().cloned().collect();
    let standing = |each: &Advice| (each.cause == judgement.cause, each.saving_seconds.unwrap_or(0.0));
    advice.sort_by(|a, b| standing(b).0.cmp(&standing(a).0).then(standing(b).1.total_cmp(&standing(a).1)));
    let has_main_advice =
        advice.first().is_some_and(|first| first.cause == judgement.cause && first.cause != Cause::Neither);
    let role = application.loss.role_that_lost_most(DelayKind::Limit);
    let worst = RunPartHistory::most_throttled(application.with_role(role));
    let summed_limit_delay = |role| known_sum(application.with_role(role).map(|part| part.limit_delay_seconds));
    let finding = ApplicationFinding {
        application_name: application.name.clone(),
        application_id: application.id.clone(),
        application_run: application.run.clone(),
        job_name: application.job.name.clone(),
        cluster: application.cluster.clone(),
        namespace: application.namespace.clone(),
        pod_labels: application.pod_labels.clone(),
        start_time_seconds: application.start_unix_seconds(),
        driver_seen: application.has_role(Role::Driver),
        manager: application.manager,
        state: run.state,
        streaming: false,
        verdict: judgement.cause,
        reason: judgement.reason.clone(),
        duration_seconds,
        lost_seconds: known_sum([delays.limit, delays.contention, waiting_seconds]),
        limit_delay_seconds: delays.limit,
        limit_delay_is_upper_bound: run.losses.limit_is_upper_bound,
        contention_delay_seconds: delays.contention,
        waiting_seconds,
        pending_reason: application.waiting.as_ref().and_then(|waiting| waiting.reason.clone()),
        limit_delay_executor_seconds: summed_limit_delay(Role::Executor),
        limit_delay_driver_seconds: summed_limit_delay(Role::Driver),
        capped_delay_seconds: delays.capped,
        wall_time_source: application.loss.source,
        estimated_slowdown: judgement.slowdown,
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
        advice: has_main_advice.then(|| advice.remove(0)),
        further_advice: advice,
        lacks_executors: judgement.runs_without_executors > 0,
        uncounted_driver_seconds: summed_limit_delay(Role::Driver)
            .map(|all| all - application.loss.by_driver.limit.unwrap_or(0.0)),
    };
    if is_stream(&[application], window) { finding.without_savings() } else { finding }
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
