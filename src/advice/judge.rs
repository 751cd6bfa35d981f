//! Puts the roles' judgements together, and gives the verdict and its reason.

use super::evidence::{JobEvidence, Range, RoleKind, RunEvidence};
use super::loss::{Cause, main_cause, material_share, slowdown, typical_loss};
use super::outlook::{Outlook, forecast_slowdown, outlook};
use super::remedy::Advice;
use super::role::{RoleJudgement, judge_role};
use super::role_runs::RoleRuns;
use super::runs::{SortedRuns, losses_of};
use super::thresholds::THRESHOLDS;
use super::waiting;
use crate::math::mean;
use crate::model::{Manager, Role, label_enum};

label_enum!(
    /// In the order in which jobs are listed.
    JobStatus { Change = "change", AlreadyApplied = "already_applied", Fine = "fine", TooLittleData = "too_little_data" }
);

pub struct Judgement<'a> {
    pub status: JobStatus,
    /// What it loses most time to.
    pub cause: Cause,
    /// Why it has that status, as a sentence.
    pub reason: String,
    /// How many times as long its typical run takes for its limit.
    pub slowdown: Option<f64>,
    /// That, and what it loses to its limit, may be less than they are said to be.
    pub slowdown_is_upper_bound: bool,
    /// These two are known only for runs that are forecast.
    pub outlook: Outlook,
    pub forecast_slowdown: Option<Range<f64>>,
    /// Executors come first.
    pub roles: Vec<RoleJudgement>,
    pub advice_on_waiting: Option<Advice>,
    pub notes: Vec<String>,
    pub runs: SortedRuns<'a>,
    /// For each of the settings that were replaced: why they called for a change, if they did.
    pub replaced_causes: Vec<Vec<Cause>>,
    /// How many of the latest runs lack the executors that they should have had, and so may have lost any time.
    pub runs_without_executors: usize,
}

impl Judgement<'_> {
    /// That of the containers to which Spark's settings for the role apply, if they were seen.
    pub fn role(&self, role: Role) -> Option<&RoleJudgement> {
        self.roles.iter().find(|each| each.kind == RoleKind::set_by_spark(role))
    }

    pub fn advice(&self) -> impl Iterator<Item = &Advice> {
        self.roles.iter().flat_map(|role| &role.advice).chain(&self.advice_on_waiting)
    }
}

pub fn judge<'a>(job: &JobEvidence<'a>) -> Judgement<'a> {
    let runs = SortedRuns::new(job);
    let losses = losses_of(&runs.current);
    // A job that has yet to move needs a limit to start with, however few its runs.
    let may_advise = (runs.are_enough(job) || job.planned.is_some()) && !runs.current.is_empty();
    let roles = judge_roles(job, &runs, may_advise && job.policies.refusal.is_none());
    let longest_wait =
        runs.current.iter().max_by(|a, b| a.losses.waiting.unwrap_or(0.0).total_cmp(&b.losses.waiting.unwrap_or(0.0)));
    let advice_on_waiting =
        longest_wait.filter(|_| may_advise && material_share(&losses, Cause::Waiting).is_some()).map(|run| Advice {
            saving_seconds: mean_saving(job, &runs, |run| run.losses.waiting),
            ..waiting::advise(run)
        });
    let forecast_slowdown = forecast_slowdown(&runs.current);
    let mut judgement = Judgement {
        status: JobStatus::TooLittleData,
        cause: main_cause(&losses),
        reason: String::new(),
        slowdown: slowdown(&losses),
        slowdown_is_upper_bound: losses.iter().any(|run| run.limit_is_upper_bound),
        outlook: outlook(&runs.current, forecast_slowdown),
        forecast_slowdown,
        roles,
        advice_on_waiting,
        notes: Vec::new(),
        replaced_causes: runs.replaced.iter().map(|earlier| causes_for_change(job, earlier)).collect(),
        runs,
        runs_without_executors: runs_without_executors(job),
    };
    (judgement.status, judgement.reason) = verdict(job, &judgement);
    judgement.notes = notes(job, &judgement);
    judgement
}

fn judge_roles(job: &JobEvidence, runs: &SortedRuns, may_change: bool) -> Vec<RoleJudgement> {
    let latest_with = |kind| runs.current.iter().chain([&runs.latest]).rev().find_map(|run| run.role(kind));
    let with_savings = |latest| {
        let mut role = judge_role(&RoleRuns::new(job, runs, latest), may_change);
        let savings: Vec<_> = role
            .advice
            .iter()
            .map(|advice| mean_saving(job, runs, |run| role.saving_seconds(run, advice.cause)))
            .collect();
        role.advice.iter_mut().zip(savings).for_each(|(advice, seconds)| advice.saving_seconds = seconds);
        role
    };
    runs.kinds().into_iter().filter_map(latest_with).map(with_savings).collect()
}

fn mean_saving(job: &JobEvidence, runs: &SortedRuns, in_run: impl Fn(&RunEvidence) -> Option<f64>) -> Option<f64> {
    mean(runs.current.iter().filter_map(|run| in_run(run))).filter(|_| !job.is_stream)
}

/// An all-clear comes last, so that only a job with nothing else to be said of it gets one.
fn verdict(job: &JobEvidence, judgement: &Judgement) -> (JobStatus, String) {
    if let Some(reason) = lack_of_runs(job, &judgement.runs) {
        return (JobStatus::TooLittleData, reason);
    }
    if let Some(reason) = reason_to_change(job, judgement) {
        return (JobStatus::Change, reason);
    }
    if job.has_gaps || judgement.runs_without_executors > 0 || judgement.cause == Cause::Unknown {
        return (JobStatus::TooLittleData, "Some of the data about it is missing.".to_owned());
    }
    if job.planned.is_some() {
        return (JobStatus::Fine, "The limit is safe, and its request should stay.".to_owned());
    }
    if judgement.replaced_causes.first().is_some_and(|causes| !causes.is_empty()) {
        return (
            JobStatus::AlreadyApplied,
            "Its earlier settings called for a change, and these call for none.".to_owned(),
        );
    }
    let knows_neighbours = judgement.runs.current.iter().any(|run| run.losses.contention.is_some());
    let unknown = if knows_neighbours { "" } else { " What neighbours cost it takes PSI or hostPID to tell." };
    (JobStatus::Fine, format!("It loses under {:.0}% of its time.{unknown}", 100.0 * THRESHOLDS.material_share))
}

fn lack_of_runs(job: &JobEvidence, runs: &SortedRuns) -> Option<String> {
    let least = job.min_runs.filter(|_| !runs.are_enough(job))?;
    Some(match runs.finished {
        _ if runs.current.is_empty() => "None of its runs shows what a limit costs it.".to_owned(),
        _ if job.is_stream => "It has run for under an hour with its current settings.".to_owned(),
        count => format!("It has finished {count} of the {least} runs needed under its current settings."),
    })
}

fn reason_to_change(job: &JobEvidence, judgement: &Judgement) -> Option<String> {
    // The limit that a job gets when it moves is no change of one that it has.
    let is_first_limit = |advice: &Advice| {
        advice.cause == Cause::Limit
            && advice.is_plain
            && job.planned.is_some_and(|planned| planned.as_written.limit_cores.is_none())
    };
    let first_advice = judgement.advice().find(|advice| !is_first_limit(advice));
    let lowers_a_request =
        judgement.roles.iter().any(|role| role.change.request_cores.proposed < role.change.request_cores.current);
    let reason = match (judgement.outlook, judgement.cause) {
        _ if job.policies.refusal.is_some() => "Today's policies would refuse it.",
        (Outlook::Slower, _) => "The limit would slow it.",
        (Outlook::Unsure, _) => "Its logs cannot rule out that a limit slows it.",
        (Outlook::Unknown, cause @ (Cause::Limit | Cause::Neighbours | Cause::Waiting)) => {
            return Some(loss_in_words(judgement, cause));
        }
        _ => match first_advice?.cause {
            Cause::Limit if job.planned.is_some() => "It needs a higher limit than it has or may have.",
            Cause::Limit => "A limit holds back its driver or some of its executors.",
            Cause::Neighbours => "Neighbours hold back its driver or some of its executors.",
            _ if lowers_a_request => "It requests more than it needs.",
            _ => "It needs a larger request.",
        },
    };
    Some(reason.to_owned())
}

fn loss_in_words(judgement: &Judgement, cause: Cause) -> String {
    let losses = losses_of(&judgement.runs.current);
    let share = material_share(&losses, cause).unwrap_or(0.0);
    let is_typical = typical_loss(&losses, cause).is_some_and(|loss| loss.share() == share);
    let what = match cause {
        Cause::Limit => "to its CPU limit",
        Cause::Neighbours => "to other work on its nodes",
        _ => "waiting for executors",
    };
    let bound = if cause == Cause::Limit && judgement.slowdown_is_upper_bound { "up to " } else { "" };
    format!(
        "{} loses {bound}{:.0}% of its time {what}.",
        if is_typical { "It" } else { "At its worst it" },
        100.0 * share
    )
}

fn causes_for_change(job: &JobEvidence, runs: &[&RunEvidence]) -> Vec<Cause> {
    let Some(&latest) = runs.last() else { return Vec::new() };
    let then = SortedRuns {
        working: runs.to_vec(),
        current: runs.to_vec(),
        replaced: Vec::new(),
        latest,
        settings_alternate: false,
        finished: usize::MAX,
    };
    judge_roles(job, &then, true).iter().flat_map(|role| &role.advice).map(|advice| advice.cause).collect()
}

/// A driver that Spark started on Kubernetes asks for executors. Any other may run in local mode.
fn runs_without_executors(job: &JobEvidence) -> usize {
    let lone = job.runs.iter().rev().take_while(|run| run.executors().next().is_none());
    let had_executors = lone.clone().count() < job.runs.len();
    let is_submitted = |run: &RunEvidence| {
        run.manager == Some(Manager::Kubernetes) && run.role(RoleKind::set_by_spark(Role::Driver)).is_some()
    };
    lone.filter(|run| {
        job.planned.is_none()
            && (had_executors || is_submitted(run))
            && run.losses.seconds >= THRESHOLDS.lone_driver_seconds
    })
    .count()
}

fn notes(job: &JobEvidence, judgement: &Judgement) -> Vec<String> {
    let mut notes = Vec::new();
    if job.may_be_shared || judgement.runs.settings_alternate {
        notes.push(
            "Its runs may be unrelated: they have a default or cut name, start together, or take turns with different \
             settings. Any proposal is only for those with the settings shown. Give each program a name or job labels \
             of its own."
                .to_owned(),
        );
    }
    if let count @ 1.. = judgement.runs_without_executors {
        notes.push(format!(
            "No executor was seen in its last {}. See whether its pods are refused or pending, and whether agents run on their nodes.",
            if count == 1 { "run".to_owned() } else { format!("{count} runs") }
        ));
    }
    notes.extend(
        job.policies.refusal.iter().map(|why| format!("Nothing is proposed, because under today's policies {why}.")),
    );
    notes.extend(judgement.roles.iter().flat_map(|role| role.notes.clone()));
    notes.extend(judgement.advice_on_waiting.iter().map(Advice::sentence));
    notes
}
