//! All that `recommend` says about one job. The serialised fields are its JSON.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::price::{self, CoreHours, Cost, SECONDS_PER_HOUR, Usage};
use crate::advice::{
    Cause, JobEvidence, JobStatus, Judgement, Outlook, Range, RunEvidence, SettingsChange, Work, did_similar_work,
    has_same_settings, recent, slowdown,
};
use crate::math::{known_sum, mean, median};
use crate::model::{LimitSource, Manager, ObservedState, Operator, Role};
use crate::output::figure;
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
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct RoleChange {
    #[serde(flatten)]
    pub settings: SettingsChange,
    pub limit_source: Option<LimitSource>,
    /// What the kernel held its latest run to, which need not be what the pod declares.
    pub enforced_limit_cores: Option<f64>,
    pub remove_limit_instead: bool,
    /// Only a pod template can raise such a limit.
    #[serde(skip)]
    pub limit_is_the_pods: bool,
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
pub struct MeasuredChange {
    /// The start of the first run under the current settings.
    pub changed_time_seconds: f64,
    /// The runs before were under another manager, such as YARN.
    pub moved: bool,
    pub before: TypicalRun,
    pub after: TypicalRun,
    /// Otherwise the runs failed or had other input, and their times say nothing about the settings.
    pub similar_work: bool,
    /// Absent for a streaming job, and unless the work was similar.
    pub seconds_saved_per_run: Option<f64>,
}

/// Medians of the recent runs under one set of settings.
#[derive(Debug, Serialize)]
pub struct TypicalRun {
    pub runs: usize,
    pub run_seconds: Option<f64>,
    pub slowdown: Option<f64>,
    pub slowdown_is_upper_bound: bool,
    pub requested_core_hours: Option<f64>,
    #[serde(skip)]
    executor_cpu_seconds: Option<f64>,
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
                limit_is_the_pods: role.declared_source == Some(LimitSource::Pod),
            })
        };
        let run_seconds = typical.run_seconds;
        let measured = MeasuredChange::new(&runs.earlier, &runs.current, typical, is_stream);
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
        }
    }

    pub fn role(&self, role: Role) -> Option<RoleChange> {
        match role {
            Role::Driver => self.driver,
            Role::Executor => self.executor,
        }
    }
}

/// The runs whose length counts. One that was seen in part is shorter than it was, so it counts only where there is no
/// other.
fn timed<'a>(runs: &[&'a RunEvidence], is_stream: bool) -> Vec<&'a RunEvidence> {
    let has_whole_runs = runs.iter().any(|run| run.state == ObservedState::Finished);
    let state = if has_whole_runs { ObservedState::Finished } else { ObservedState::Partial };
    runs.iter().copied().filter(|run| !is_stream && run.state == state).collect()
}

impl TypicalRun {
    fn new(runs: &[&RunEvidence], is_stream: bool) -> Self {
        let timed = timed(runs, is_stream);
        let middle =
            |value_of: fn(&RunEvidence) -> Option<f64>| median(recent(&timed).iter().filter_map(|run| value_of(run)));
        Self {
            runs: runs.len(),
            run_seconds: middle(|run| Some(run.losses.seconds)),
            slowdown: slowdown(&Vec::from_iter(runs.iter().map(|run| run.losses))),
            slowdown_is_upper_bound: runs.iter().any(|run| run.losses.limit_is_upper_bound),
            requested_core_hours: middle(|run| Some(Usage::of_run(run).requested? / SECONDS_PER_HOUR)),
            executor_cpu_seconds: middle(RunEvidence::executor_cpu_seconds),
        }
    }
}

impl MeasuredChange {
    fn new(earlier: &[&RunEvidence], current: &[&RunEvidence], after: TypicalRun, is_stream: bool) -> Option<Self> {
        let last_earlier = earlier.last()?;
        let is_after = |run: &&&RunEvidence| {
            run.manager != last_earlier.manager || run.start_unix_seconds > last_earlier.start_unix_seconds
        };
        let first_after = current.iter().find(is_after)?;
        let before = TypicalRun::new(earlier, is_stream);
        let cpu_seconds = before.executor_cpu_seconds.zip(after.executor_cpu_seconds);
        let similar_work = cpu_seconds.is_none_or(|(a, b)| did_similar_work(Work::CpuTime, a, b));
        let run_seconds = before.run_seconds.zip(after.run_seconds).filter(|_| similar_work);
        Some(Self {
            changed_time_seconds: first_after.start_unix_seconds,
            moved: first_after.manager != last_earlier.manager,
            seconds_saved_per_run: run_seconds.map(|(before, after)| before - after),
            before,
            after,
            similar_work,
        })
    }

    fn in_words(&self) -> String {
        let (before, after) = (&self.before, &self.after);
        let event = if self.moved { "it moved to Kubernetes" } else { "its settings changed" };
        let result = match self.seconds_saved_per_run {
            Some(_) => format!(
                "a run takes {} against {}, and requests {} core-hours against {}",
                figure::duration(after.run_seconds),
                figure::duration(before.run_seconds),
                figure::core_hours(after.requested_core_hours),
                figure::core_hours(before.requested_core_hours),
            ),
            None if !self.similar_work => {
                "its runs do a different amount of work, so their times are not compared. See whether they fail"
                    .to_owned()
            }
            None => format!(
                "its slowdown is {} against {}",
                figure::at_most(after.slowdown_is_upper_bound, figure::slowdown(after.slowdown)),
                figure::at_most(before.slowdown_is_upper_bound, figure::slowdown(before.slowdown))
            ),
        };
        format!("Since {event} on {}, {result}.", figure::day_and_minute(self.changed_time_seconds))
    }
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
