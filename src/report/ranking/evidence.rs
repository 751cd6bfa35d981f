//! Asks [`crate::advice`] about each material cause of a run's loss.

use super::ApplicationFinding;
use super::verdict::{NOTABLE_WAIT_SECONDS, RankingVerdict, material_seconds};
use crate::advice::proposal::propose;
use crate::advice::remarks::{RemarkEvidence, SideAdvice};
use crate::advice::waiting::WaitEvidence;
use crate::advice::{Advice, limit, neighbours, remarks, waiting};
use crate::history::{ApplicationHistory, ReportedWaitReason, RoleHistory};
use crate::model::{DelayKind, Role};

/// The advice that answers the verdict, and the rest of what the adviser would change.
pub fn advice(
    application: &ApplicationHistory,
    roles: &[RoleHistory],
    finding: &ApplicationFinding,
) -> (Option<Advice>, Vec<Advice>) {
    let lost_most = |kind| {
        let lost_seconds = |index: &usize| roles[*index].loss.delays.get(kind).unwrap_or(f64::NEG_INFINITY);
        // Of equals the last one wins, so this favours the executors.
        (0..roles.len()).rev().max_by(|a, b| lost_seconds(a).total_cmp(&lost_seconds(b)))
    };
    let (mut main, mut further) = (None, Vec::new());
    let mut add = |advice, is_main, is_material| match (is_main, is_material) {
        (true, _) => main = Some(advice),
        (false, true) => further.push(advice),
        (false, false) => {}
    };
    for (index, RoleHistory { evidence, loss, .. }) in roles.iter().enumerate() {
        let proposal = propose(evidence);
        let is_main = |verdict, kind| finding.verdict == verdict && lost_most(kind) == Some(index);
        add(
            limit::advise(evidence, &proposal, loss),
            is_main(RankingVerdict::Limit, DelayKind::Limit),
            proposal.settings.limit_cores != evidence.current.limit_cores,
        );
        add(
            neighbours::advise(evidence, &proposal, loss),
            is_main(RankingVerdict::Neighbours, DelayKind::Contention),
            proposal.settings.request_cores != evidence.current.request_cores,
        );
    }
    if let Some(evidence) = about_waiting(application, finding) {
        let least_seconds = material_seconds(finding.duration_seconds).max(NOTABLE_WAIT_SECONDS);
        add(
            waiting::advise(&evidence),
            finding.verdict == RankingVerdict::Waiting,
            finding.waiting_seconds >= Some(least_seconds),
        );
    }
    (main, further)
}

pub fn side_advice(finding: &ApplicationFinding, counted_driver_seconds: Option<f64>) -> Vec<SideAdvice> {
    let Some(duration_seconds) = finding.duration_seconds else { return Vec::new() };
    remarks::advise(&RemarkEvidence {
        duration_seconds,
        capped_delay_seconds: finding.capped_delay_seconds,
        uncounted_driver_seconds: finding
            .limit_delay_driver_seconds
            .map(|all| all - counted_driver_seconds.unwrap_or(0.0)),
        main_advice_is_on_driver_limit: finding.verdict == RankingVerdict::Limit && finding.role == Role::Driver,
    })
}

fn about_waiting(application: &ApplicationHistory, finding: &ApplicationFinding) -> Option<WaitEvidence> {
    let waits = application.waiting.as_ref()?;
    Some(WaitEvidence {
        waiting_seconds: finding.waiting_seconds,
        reason: waits.reason.as_ref().and_then(ReportedWaitReason::known),
        scheduling_seconds: waits.scheduling_seconds,
        starting_seconds: waits.starting_seconds,
    })
}
