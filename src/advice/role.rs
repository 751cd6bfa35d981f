//! The judgement of one role: what its settings should be, and what there is to say about that.

use super::bounds::within_bounds;
use super::change::SettingsChange;
use super::evidence::{RoleKind, RunEvidence};
use super::loss::Cause;
use super::remedy::{self, Advice, Proposal};
use super::role_runs::RoleRuns;
use super::{limit, request};
use crate::model::{CpuBounds, CpuSettings, LimitSource};

pub struct RoleJudgement {
    pub kind: RoleKind,
    pub change: SettingsChange,
    /// Where the limit that holds it back comes from, or else the one that it declares.
    pub limit_source: Option<LimitSource>,
    pub declared_source: Option<LimitSource>,
    pub spark_cores: Option<f64>,
    pub bounds: CpuBounds,
    /// The limit that would be proposed without those.
    pub wanted_limit_cores: Option<f64>,
    pub remove_limit_instead: bool,
    pub advice: Vec<Advice>,
    pub notes: Vec<String>,
}

/// With `may_change` false, it only says what the settings are.
pub fn judge_role(role: &RoleRuns, may_change: bool) -> RoleJudgement {
    let unchanged = RoleJudgement {
        kind: role.latest.kind,
        change: SettingsChange::new(role.as_written(), role.settings),
        limit_source: role.limit_source(),
        declared_source: role.latest.limit().map(|limit| limit.source),
        spark_cores: role.latest.spark_cores,
        bounds: role.bounds,
        wanted_limit_cores: role.settings.limit_cores,
        remove_limit_instead: false,
        advice: Vec::new(),
        notes: Vec::new(),
    };
    if !may_change {
        return unchanged;
    }
    let (request_cores, request_basis) = request::wanted(role);
    let wanted = CpuSettings { request_cores, limit_cores: limit::wanted(role, request_cores) };
    let admitted = within_bounds(role.settings, wanted, role.bounds, role.has_settable_request());
    let (change, remove_limit_instead) =
        (SettingsChange::new(role.as_written(), admitted), limit::is_better_removed(role, wanted.limit_cores));
    let proposal = Proposal { change, wanted, request_basis, remove_limit_instead };
    let advice: Vec<_> =
        remedy::for_limit(role, &proposal).into_iter().chain(remedy::for_request(role, &proposal)).collect();
    let notes = remedy::notes(role, &proposal, &advice);
    RoleJudgement { change, wanted_limit_cores: wanted.limit_cores, remove_limit_instead, notes, advice, ..unchanged }
}

impl RoleJudgement {
    /// The wall time that following its advice on one cause would have saved in this run.
    pub fn saving_seconds(&self, run: &RunEvidence, cause: Cause) -> Option<f64> {
        let role = run.role(self.kind)?;
        match self.change.limit_cores.new_value() {
            Some(cores) if cause == Cause::Limit => limit::saving_seconds(run, role, cores),
            _ => role.run_delay_seconds(cause),
        }
    }

    /// What the new settings alone would have saved. What a larger request saves is an upper bound.
    pub fn proposal_saving_seconds(&self, run: &RunEvidence) -> f64 {
        let by_limit = self.change.limit_cores.new_value().and(self.saving_seconds(run, Cause::Limit));
        let by_request = run.losses.contention.and(self.saving_seconds(run, Cause::Neighbours));
        by_limit.unwrap_or(0.0) + by_request.filter(|_| self.raises_request()).unwrap_or(0.0)
    }

    /// Whether it does so against neighbours, and not only so that a new limit is admitted.
    pub fn raises_request(&self) -> bool {
        self.advice.iter().any(|advice| advice.cause == Cause::Neighbours && advice.cores.is_some())
    }
}
