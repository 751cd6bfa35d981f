//! What there is to say about a job besides its numbers.

use super::job::{Job, JobStatus};
use super::runs::JobRun;
use super::sizing::{RoleSizing, Sizing};
use crate::advice::proposal::propose;
use crate::advice::{limit, neighbours};
use crate::model::{LimitSource, Manager, Role};
use crate::output::figure::{core_hours, cores, day_and_minute, duration, slowdown};

/// A driver that has been alone for this long is no longer just starting.
const LONE_DRIVER_SECONDS: f64 = 120.0;

pub fn about(job: &Job, runs: &[JobRun], sizing: &Sizing, min_runs: usize) -> Vec<String> {
    let mut notes = Vec::new();
    if job.status == JobStatus::TooLittleData {
        notes.push(match job.streaming {
            true => "It has run for under an hour with its current settings.".to_owned(),
            false => format!(
                "It has finished {} of the {min_runs} runs needed under its current settings.",
                job.runs_under_current_settings
            ),
        });
    }
    if job.streaming {
        notes.push(
            "It seems to be a streaming job, so a delay is added latency, and no run time is claimed.".to_owned(),
        );
    }
    let is_lone_driver = |run: &&JobRun| run.roles.iter().all(|role| role.evidence.role == Role::Driver);
    let lone_drivers = runs.iter().rev().take_while(is_lone_driver).filter(|run| run.seconds >= LONE_DRIVER_SECONDS);
    if let (count @ 1.., Some(_)) = (lone_drivers.count(), job.executor) {
        notes.push(format!(
            "No executor was seen in its last {}. If its settings changed, see whether its pods are refused or pending.",
            if count == 1 { "run".to_owned() } else { format!("{count} runs") }
        ));
    }
    notes.extend(measured(job));
    if let Some(refusal) = &sizing.refusal {
        notes.push(format!("Nothing is proposed, because under today's policies {refusal}."));
    }
    if job.status != JobStatus::TooLittleData {
        notes.extend(sizing.roles().flat_map(about_role));
    }
    let saw_driver = runs.iter().flat_map(|run| &run.roles).any(|role| role.evidence.role == Role::Driver);
    if !saw_driver && job.status == JobStatus::Change {
        notes.push("The driver was not seen, so its settings are unknown.".to_owned());
    }
    notes
}

fn measured(job: &Job) -> Option<String> {
    let change = job.measured.as_ref()?;
    let (before, after, when) = (&change.before, &change.after, day_and_minute(change.changed_time_seconds));
    let event = if change.moved { "it moved to Kubernetes" } else { "its settings changed" };
    Some(match change.seconds_saved_per_run {
        Some(_) => format!(
            "Since {event} on {when}, a run takes {} against {}, and requests {} core-hours against {}.",
            duration(after.run_seconds),
            duration(before.run_seconds),
            core_hours(after.requested_core_hours),
            core_hours(before.requested_core_hours),
        ),
        None if !change.similar_work => format!(
            "Since {event} on {when}, its runs do a very different amount of work, so their times are \
             not compared. See whether they fail."
        ),
        None => format!(
            "Since {event} on {when}, its slowdown is {} against {}.",
            slowdown(after.slowdown),
            slowdown(before.slowdown)
        ),
    })
}

fn about_role(sized: &RoleSizing) -> Vec<String> {
    let RoleSizing { evidence, proposal } = sized;
    let (role, change) = (evidence.role.as_str(), sized.change());
    let mut notes = Vec::new();
    if proposal.limit_is_held_back {
        notes.push(format!(
            "The {role} could use {} cores, but the namespace's LimitRange or quota allows a limit of {}.",
            cores(evidence.peak_demand_cores),
            cores(proposal.settings.limit_cores)
        ));
    } else if proposal.removal_is_better {
        notes.push(format!("Removing the {role}'s limit is better than raising it, unless a quota requires one."));
    }
    if proposal.request_is_held_back {
        notes.push(format!(
            "The {role} could use a request of {}, but its nodes or its quota have no room.",
            cores(evidence.mean_demand_cores)
        ));
    }
    let (request, new_request) = (change.request_cores.current, change.request_cores.new_value());
    if new_request.is_some() && new_request == evidence.request_that_served_cores {
        notes.push(format!(
            "The {role} has been starved since its request was lowered, so the earlier one is proposed."
        ));
    }
    if new_request.is_some() && new_request < request && change.limit_cores.current.is_none() {
        notes.push(format!("Java before 11.0.17 and 17.0.5 takes the {role}'s CPU count from its request."));
    }
    let uses_under_half = evidence.mean_demand_cores.is_some_and(|cores| Some(2.0 * cores) < request);
    if uses_under_half && evidence.contention_delay_seconds.is_none() && evidence.manager == Some(Manager::Kubernetes) {
        notes.push(format!(
            "The {role} uses under half of its request. Whether that can be lowered takes PSI or hostPID to tell."
        ));
    }
    if evidence.limit_source == Some(LimitSource::Pod) && change.limit_cores.new_value().is_some() {
        notes.push(format!(
            "The {role}'s limit is the whole pod's: set it in the pod template's spec.resources.limits.cpu."
        ));
    }
    notes
}

/// What to change where Spark's settings for request and limit do not reach: off Kubernetes, under a parent cgroup's
/// quota, for custom resource profiles and for client-mode drivers.
pub fn beyond_sparks_settings(latest: &JobRun, sizing: &Sizing) -> Vec<String> {
    let mut notes = Vec::new();
    for role in &latest.roles {
        // The evidence of several runs is at hand for the default profile only.
        let sized = sizing.roles().find(|sized| role.is_set_by_spark(sized.evidence.role));
        let evidence = sized.map_or(&role.evidence, |sized| &sized.evidence);
        let is_out_of_reach =
            sized.is_none() || matches!(evidence.limit_source, Some(LimitSource::Yarn | LimitSource::Ancestor));
        if evidence.is_throttled() && is_out_of_reach {
            notes.push(limit::advise(evidence, &propose(evidence), &role.loss).sentence());
        }
        if evidence.is_contended() && evidence.manager == Some(Manager::Yarn) {
            let advice = neighbours::advise(evidence, &propose(evidence), &role.loss);
            notes.extend(advice.setting.is_some().then(|| advice.sentence()));
        }
    }
    notes
}
