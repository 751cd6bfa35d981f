//! All that `recommend` says about one job. The serialised fields are its JSON.

use std::collections::BTreeMap;
use std::ops::Add;

use serde::Serialize;

use super::forecast::Forecast;
use super::price::price;
use super::runs::{JobRun, did_similar_work, recent};
use super::sizing::Sizing;
use super::summary::{CoreHours, Cost};
use super::{JobKey, notes};
use crate::advice::proposal::SettingsChange;
use crate::check::CpuPolicies;
use crate::history::{LEAST_STREAMING_SECONDS, ObservedState};
use crate::math::{known_max, median, ratio};
use crate::model::{LimitSource, Manager, OperatorObject, Role, label_enum};

label_enum!(
    /// In the order in which jobs are listed.
    JobStatus { Change = "change", AlreadyApplied = "already_applied", Fine = "fine", TooLittleData = "too_little_data" }
);

#[derive(Debug, Serialize)]
pub struct Job {
    pub name: String,
    pub cluster: String,
    pub namespace: String,
    pub manager: Option<Manager>,
    pub pod_labels: BTreeMap<String, String>,
    pub status: JobStatus,
    pub runs: usize,
    pub runs_under_current_settings: usize,
    pub streaming: bool,
    /// Absent when the role was not seen.
    pub driver: Option<RoleChange>,
    pub executor: Option<RoleChange>,
    /// These three are for the recent runs under the current settings. A streaming job has only the slowdown.
    pub run_seconds: Option<f64>,
    pub slowdown: Option<f64>,
    pub seconds_saved_per_run: Option<f64>,
    /// It includes what a larger request would save, which depends on the neighbours.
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
    /// The core-hours that the change frees or takes, and those that the lost time held. Jobs are ranked by it.
    #[serde(skip)]
    pub stake_core_hours: f64,
    #[serde(skip)]
    pub application_name: String,
    #[serde(skip)]
    pub operator_object: Option<OperatorObject>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct RoleChange {
    #[serde(flatten)]
    pub settings: SettingsChange,
    pub limit_source: Option<LimitSource>,
    pub remove_limit_instead: bool,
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

/// Medians of the runs under one set of settings. The slowdown is that of all their time together.
#[derive(Debug, Serialize)]
pub struct TypicalRun {
    pub runs: usize,
    pub run_seconds: Option<f64>,
    pub slowdown: Option<f64>,
    pub requested_core_hours: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct RunPoint {
    pub start_time_seconds: f64,
    pub state: ObservedState,
    pub run_seconds: f64,
    pub limit_delay_seconds: Option<f64>,
    pub contention_delay_seconds: Option<f64>,
    /// Its settings differ from the previous run's.
    pub settings_changed: bool,
}

impl Job {
    pub fn role(&self, role: Role) -> Option<RoleChange> {
        match role {
            Role::Driver => self.driver,
            Role::Executor => self.executor,
        }
    }

    /// Its name after its cluster and namespace, as far as it has those.
    pub fn full_name(&self) -> String {
        let parts = [&self.cluster, &self.namespace, &self.name].into_iter().filter(|part| !part.is_empty());
        parts.map(String::as_str).collect::<Vec<_>>().join("/")
    }
}

/// `runs` are oldest first, and at least one.
pub fn examine(key: JobKey, runs: Vec<JobRun>, min_runs: usize, policies: Option<&CpuPolicies>) -> anyhow::Result<Job> {
    // A run that has only begun, or failed at once, does not tell which settings the job has come to.
    let longest_seconds = known_max(runs.iter().map(|run| Some(run.working_seconds()))).unwrap_or(0.0);
    let got_to_work = |run: &&JobRun| run.role(Role::Executor).is_some() && !run.ended_at_its_start(longest_seconds);
    // During a move a job may run on both sides, and Kubernetes is where it is going.
    let has_moved = runs.iter().any(|run| run.manager == Some(Manager::Kubernetes));
    let at_home: Vec<_> = runs.iter().filter(|run| !has_moved || run.manager == Some(Manager::Kubernetes)).collect();
    let latest = at_home.iter().copied().rfind(got_to_work).unwrap_or(at_home[at_home.len() - 1]);
    let is_streaming = is_streaming(&runs);
    let is_complete = |run: &&JobRun| {
        (is_streaming || run.state != ObservedState::Running)
            && !run.ended_at_its_start(longest_seconds)
            && run.role(Role::Executor).is_some() == latest.role(Role::Executor).is_some()
    };
    let (current, others): (Vec<_>, Vec<_>) =
        runs.iter().filter(is_complete).partition(|run| run.has_settings_of(latest));
    let last_other = others.iter().rfind(|run| run.manager == latest.manager).or(others.last());
    let earlier: Vec<_> =
        others.iter().copied().filter(|run| last_other.is_some_and(|last| run.has_settings_of(last))).collect();
    let has_enough = match is_streaming {
        true => current.iter().map(|run| run.seconds).sum::<f64>() >= LEAST_STREAMING_SECONDS,
        false => current.len() >= min_runs,
    };

    let mut sizing = Sizing::of(
        if has_enough { &current } else { std::slice::from_ref(&latest) },
        &earlier,
        &key.namespace,
        policies,
    )?;
    let other_advice = if has_enough { notes::beyond_sparks_settings(latest, &sizing) } else { Vec::new() };
    let status = if !has_enough {
        sizing.keep_current_settings();
        JobStatus::TooLittleData
    } else if sizing.changes_anything() || !other_advice.is_empty() {
        JobStatus::Change
    } else if !earlier.is_empty() && Sizing::of(&earlier, &[], &key.namespace, None)?.changes_anything() {
        JobStatus::AlreadyApplied
    } else if sizing.calls_for_more_than_a_setting() {
        JobStatus::Change
    } else {
        JobStatus::Fine
    };

    let typical = TypicalRun::of(&current, is_streaming);
    let timed = timed(&current, is_streaming);
    let mean_saved_seconds =
        ratio(timed.iter().map(|run| sizing.saving_seconds(run)).fold(0.0, f64::add), timed.len() as f64);
    let (core_hours, stake_core_hours) = price(&runs, &current, &sizing, is_streaming);
    let role_change = |role| {
        sizing.roles().find(|each| each.evidence.role == role).map(|sized| RoleChange {
            settings: sized.change(),
            limit_source: sized.evidence.limit_source,
            remove_limit_instead: sized.proposal.removal_is_better,
        })
    };
    let mut job = Job {
        name: key.name,
        cluster: key.cluster,
        namespace: key.namespace,
        manager: latest.manager,
        pod_labels: latest.pod_labels.clone(),
        status,
        runs: runs.len(),
        runs_under_current_settings: current.len(),
        streaming: is_streaming,
        driver: role_change(Role::Driver),
        executor: role_change(Role::Executor),
        run_seconds: typical.run_seconds,
        slowdown: typical.slowdown,
        seconds_saved_per_run: mean_saved_seconds.filter(|_| has_enough),
        saving_is_upper_bound: sizing.roles().any(|role| role.answers_contention()),
        core_hours: CoreHours { core_hours_change: core_hours.core_hours_change.filter(|_| has_enough), ..core_hours },
        per_30_days: CoreHours::default(),
        cost: None,
        cost_per_30_days: None,
        measured: measured_change(&earlier, &current, typical, is_streaming),
        forecast: None,
        notes: Vec::new(),
        history: history(&runs),
        stake_core_hours,
        application_name: latest.application_name.clone(),
        operator_object: latest.operator_object.clone(),
    };
    job.notes = [notes::about(&job, &runs, &sizing, min_runs), other_advice].concat();
    Ok(job)
}

fn is_streaming(runs: &[JobRun]) -> bool {
    // One batch run that hung for a day does not make its job a streaming one.
    2 * runs.iter().filter(|run| run.seems_endless).count() >= runs.len()
        || runs.iter().any(|run| run.is_named_as_a_stream)
}

/// The recent runs whose length counts. One that was seen in part is shorter than it was, so it counts only where
/// there is no other.
fn timed<'a>(runs: &'a [&'a JobRun], is_streaming: bool) -> Vec<&'a JobRun> {
    let is_whole = |run: &JobRun| run.state == ObservedState::Finished;
    let has_whole_runs = recent(runs).iter().any(|run| is_whole(run));
    recent(runs).iter().copied().filter(|run| !is_streaming && (is_whole(run) || !has_whole_runs)).collect()
}

impl TypicalRun {
    fn of(runs: &[&JobRun], is_streaming: bool) -> Self {
        let timed = timed(runs, is_streaming);
        let known = || recent(runs).iter().filter_map(|run| Some((run.seconds, run.limit_delay_seconds?)));
        Self {
            runs: runs.len(),
            run_seconds: median(timed.iter().map(|run| run.seconds)),
            slowdown: ratio(known().map(|(seconds, _)| seconds).sum(), known().map(|(all, lost)| all - lost).sum()),
            requested_core_hours: median(timed.iter().filter_map(|run| run.requested_core_hours)),
        }
    }
}

fn measured_change(
    earlier: &[&JobRun],
    current: &[&JobRun],
    after: TypicalRun,
    is_streaming: bool,
) -> Option<MeasuredChange> {
    let last_earlier = earlier.last()?;
    let is_after = |run: &&&JobRun| {
        run.manager != last_earlier.manager || run.start_unix_seconds > last_earlier.start_unix_seconds
    };
    let first_after = current.iter().find(is_after)?;
    let before = TypicalRun::of(earlier, is_streaming);
    let similar_work = did_similar_work(earlier, current);
    let run_seconds = before.run_seconds.zip(after.run_seconds).filter(|_| similar_work);
    Some(MeasuredChange {
        changed_time_seconds: first_after.start_unix_seconds,
        moved: first_after.manager != last_earlier.manager,
        seconds_saved_per_run: run_seconds.map(|(before, after)| before - after),
        before,
        after,
        similar_work,
    })
}

fn history(runs: &[JobRun]) -> Vec<RunPoint> {
    let point = |(index, run): (usize, &JobRun)| RunPoint {
        start_time_seconds: run.start_unix_seconds,
        state: run.state,
        run_seconds: run.seconds,
        limit_delay_seconds: run.limit_delay_seconds,
        contention_delay_seconds: run.contention_delay_seconds,
        settings_changed: index > 0 && !run.has_settings_of(&runs[index - 1]),
    };
    runs.iter().enumerate().map(point).collect()
}
