//! All that `recommend` says about one job. The serialised fields are its JSON.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::measured::{MeasuredChange, TypicalRun, timed};
use super::price::{self, CoreHours, Cost, Usage};
use crate::advice::{
    Cause, JobEvidence, JobStatus, Judgement, Outlook, Range, RoleJudgement, RunEvidence, SettingsChange,
    has_same_settings,
};
use crate::math::{known_sum, mean};
use crate::model::{CpuBounds, CpuSettings, LimitSource, Manager, ObservedState, Operator, Role};
use crate::spark::yarn_settings::YarnSetting;

/// Whose job it is.
#[derive(Debug, Default, Serialize)]
pub struct JobNames {
    pub name: String,
    pub cluster: String,
    pub namespace: String,
    /// What its runs have in common.
    pub selector: String,
    pub pod_labels: BTreeMap<String, String>,
    /// The operator that ran it, if one was seen.
    #[serde(skip)]
    pub operator: Option<Operator>,
    /// The name of the object from which its next run is made, if that is known.
    #[serde(skip)]
    pub object_name: Option<String>,
    /// The LimitRange that last gave it a default limit, if that is known.
    #[serde(skip)]
    pub limit_range: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Job {
    #[serde(flatten)]
    pub names: JobNames,
    pub manager: Option<Manager>,
    pub status: JobStatus,
    pub cause: Cause,
    pub reason: String,
    pub runs: usize,
    pub runs_under_current_settings: usize,
    pub streaming: bool,
    /// Absent when the role was not seen.
    pub driver: Option<RoleChange>,
    pub executor: Option<RoleChange>,
    /// These four are for the runs under the current settings. A streaming job has only the slowdown.
    pub run_seconds: Option<f64>,
    pub slowdown: Option<f64>,
    pub slowdown_is_upper_bound: bool,
    pub seconds_saved_per_run: Option<f64>,
    /// For as many runs as the window has, and never more than those lost.
    pub seconds_saved: Option<f64>,
    /// It includes what a larger request would save, which depends on the neighbours, or rests on such a slowdown.
    pub saving_is_upper_bound: bool,
    #[serde(flatten)]
    pub core_hours: CoreHours,
    /// These three are filled in once all jobs are known.
    pub per_30_days: CoreHours,
    pub cost: Option<Cost>,
    pub cost_per_30_days: Option<Cost>,
    /// What the last change of settings did.
    pub measured: Option<MeasuredChange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forecast: Option<Forecast>,
    pub notes: Vec<String>,
    pub history: Vec<RunPoint>,
    #[serde(skip)]
    pub stake_share: f64,
    /// Its slowdown then says nothing of its latest runs.
    #[serde(skip)]
    pub lacks_executors: bool,
    #[serde(skip)]
    pub held_by_default: Vec<HeldByDefault>,
    /// What its advice says of its limit. It holds no figure, so it stays the same from run to run.
    #[serde(skip)]
    pub limit_explanation: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct RoleChange {
    #[serde(flatten)]
    pub settings: SettingsChange,
    pub limit_source: Option<LimitSource>,
    /// What the kernel held its latest run to, which need not be what the pod declares.
    pub enforced_limit_cores: Option<f64>,
    pub remove_limit_instead: bool,
    #[serde(skip)]
    pub declared_source: Option<LimitSource>,
    /// Those of its current settings that are a fix, and so may be in no manifest.
    #[serde(skip)]
    pub fix: CpuSettings,
    #[serde(skip)]
    pub bounds: CpuBounds,
}

/// Containers of a job that a LimitRange's default holds back.
#[derive(Debug, Clone, Copy)]
pub struct HeldByDefault {
    pub default_cores: f64,
    pub wanted_cores: f64,
    /// In the job's runs under its current settings. A streaming job loses no run time.
    pub lost_seconds: Option<f64>,
    pub bounds: CpuBounds,
}

/// What only a job that was read from event logs has.
#[derive(Debug, Serialize)]
pub struct Forecast {
    pub outlook: Outlook,
    pub executor_cores: Option<f64>,
    /// Those, if the job leaves them to a default that Kubernetes does not have.
    #[serde(skip)]
    pub executor_cores_to_set: Option<f64>,
    /// The limit that the next two are for.
    pub limit_cores: Option<f64>,
    pub slowdown: Option<Range<f64>>,
    /// The runs that it rests on may have been slowed already, by a limit that their logs do not show.
    pub slowdown_is_lower_bound: bool,
    /// The likely time under that limit.
    pub run_seconds: Option<f64>,
    pub slowdown_as_proposed: Option<Range<f64>>,
    /// What the logs themselves hold of `used_core_hours`.
    pub task_cpu_core_hours: Option<f64>,
    pub queue: Option<String>,
    pub not_carried_over: BTreeSet<&'static YarnSetting>,
}

#[derive(Debug, Serialize)]
pub struct RunPoint {
    pub start_time_seconds: f64,
    pub state: ObservedState,
    pub run_seconds: f64,
    pub limit_delay_seconds: Option<f64>,
    pub limit_delay_is_upper_bound: bool,
    pub contention_delay_seconds: Option<f64>,
    /// Its settings differ from the previous run's.
    pub settings_changed: bool,
}

impl JobNames {
    /// Its name after its cluster and namespace, as far as it has those.
    pub fn full_name(&self) -> String {
        let parts = [&self.cluster, &self.namespace, &self.name].into_iter().filter(|part| !part.is_empty());
        parts.map(String::as_str).collect::<Vec<_>>().join("/")
    }
}

impl Job {
    pub fn new(names: JobNames, evidence: &JobEvidence, judgement: &Judgement) -> Self {
        let (runs, is_stream) = (&judgement.runs, evidence.is_stream);
        let has_enough = runs.are_enough(evidence);
        let typical = TypicalRun::new(&runs.current, is_stream);
        let savings = timed(&runs.current, is_stream).into_iter().map(|run| price::saving_seconds(judgement, run));
        let seconds_saved_per_run = mean(savings).filter(|_| has_enough);
        let lost_seconds = known_sum(evidence.runs.iter().map(|run| run.losses.cpu_delay_seconds())).unwrap_or(0.0);
        let effect = if has_enough { price::effect(judgement, is_stream) } else { price::Effect::default() };
        let role_change = |role| {
            judgement.role(role).map(|role| RoleChange {
                settings: role.change,
                limit_source: role.limit_source,
                enforced_limit_cores: runs.latest.role(role.kind).and_then(|each| each.enforced_limit?.cores),
                remove_limit_instead: role.remove_limit_instead,
                declared_source: role.declared_source,
                fix: fix_in_force(judgement, role),
                bounds: role.bounds,
            })
        };
        let on_limit = judgement.advice().find(|advice| advice.cause == Cause::Limit);
        let run_seconds = typical.run_seconds;
        let measured = MeasuredChange::new(judgement, typical, is_stream);
        Self {
            names,
            manager: runs.latest.manager,
            status: judgement.status,
            cause: judgement.cause,
            reason: judgement.reason.clone(),
            runs: evidence.runs.len(),
            runs_under_current_settings: runs
                .current
                .iter()
                .filter(|run| is_stream || run.state != ObservedState::Running)
                .count(),
            streaming: is_stream,
            driver: role_change(Role::Driver),
            executor: role_change(Role::Executor),
            run_seconds,
            slowdown: judgement.slowdown,
            slowdown_is_upper_bound: judgement.slowdown_is_upper_bound,
            seconds_saved_per_run,
            seconds_saved: seconds_saved_per_run.map(|seconds| (seconds * runs.working.len() as f64).min(lost_seconds)),
            saving_is_upper_bound: judgement
                .advice()
                .any(|advice| advice.saving_is_upper_bound && advice.cores.is_some()),
            core_hours: CoreHours::of_job(&Vec::from_iter(evidence.runs.iter().map(Usage::of_run)), effect),
            per_30_days: CoreHours::default(),
            cost: None,
            cost_per_30_days: None,
            notes: measured.iter().map(MeasuredChange::in_words).chain(judgement.notes.clone()).collect(),
            measured,
            forecast: None,
            history: history(evidence.runs),
            stake_share: effect.stake_share,
            lacks_executors: judgement.runs_without_executors > 0,
            held_by_default: held_by_default(judgement, is_stream),
            limit_explanation: on_limit.map(|advice| advice.explanation.clone()),
        }
    }

    pub fn role(&self, role: Role) -> Option<RoleChange> {
        match role {
            Role::Driver => self.driver,
            Role::Executor => self.executor,
        }
    }
}

/// What the admission policy raised, and what differs from earlier settings that called for a change.
fn fix_in_force(judgement: &Judgement, role: &RoleJudgement) -> CpuSettings {
    let (runs, now) = (&judgement.runs, role.change.current());
    let mended = runs.replaced.iter().zip(&judgement.replaced_causes).filter(|(_, causes)| !causes.is_empty());
    let last_runs = mended.filter_map(|(runs, _)| runs.last()).filter(|run| run.manager == runs.latest.manager);
    let before = Vec::from_iter(last_runs.filter_map(|run| Some(run.role(role.kind)?.settings())));
    let differs =
        |cores_in: fn(&CpuSettings) -> Option<f64>| before.iter().any(|then| cores_in(then) != cores_in(&now));
    let is_limit_a_fix = match role.declared_source {
        Some(LimitSource::Policy) => true,
        Some(LimitSource::Spec) => differs(|settings| settings.limit_cores),
        _ => false,
    };
    CpuSettings {
        request_cores: now.request_cores.filter(|_| differs(|settings| settings.request_cores)),
        limit_cores: now.limit_cores.filter(|_| is_limit_a_fix),
    }
}

fn held_by_default(judgement: &Judgement, is_stream: bool) -> Vec<HeldByDefault> {
    let defaulted = judgement.roles.iter().filter(|role| role.limit_source == Some(LimitSource::LimitRange));
    let held = defaulted.filter(|role| role.advice.iter().any(|advice| advice.cause == Cause::Limit));
    held.filter_map(|role| {
        let delays = judgement.runs.current.iter().map(|run| run.role(role.kind)?.run_delays.limit);
        Some(HeldByDefault {
            default_cores: role.change.limit_cores.current?,
            wanted_cores: role.wanted_limit_cores?,
            lost_seconds: known_sum(delays).filter(|_| !is_stream),
            bounds: role.bounds,
        })
    })
    .collect()
}

fn history(runs: &[RunEvidence]) -> Vec<RunPoint> {
    let point = |(index, run): (usize, &RunEvidence)| RunPoint {
        start_time_seconds: run.start_unix_seconds,
        state: run.state,
        run_seconds: run.losses.seconds,
        limit_delay_seconds: run.losses.limit,
        limit_delay_is_upper_bound: run.losses.limit_is_upper_bound,
        contention_delay_seconds: run.losses.contention,
        settings_changed: index > 0 && !has_same_settings(run, &runs[index - 1]),
    };
    runs.iter().enumerate().map(point).collect()
}
