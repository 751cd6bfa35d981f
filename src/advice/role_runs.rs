//! One role through a job's runs: where it starts from, what bounds it, and whether it lost time.

use super::evidence::{JobEvidence, PlannedSettings, RoleEvidence, RunEvidence};
use super::loss::{Cause, Losses, material_share, recent};
use super::runs::{SortedRuns, losses_of};
use crate::math::{known_min, known_sum};
use crate::model::{CpuBounds, CpuSettings, LimitSource, Manager, Role};

pub struct RoleRuns<'a> {
    pub job: &'a JobEvidence<'a>,
    pub runs: &'a SortedRuns<'a>,
    pub latest: &'a RoleEvidence,
    /// What a proposal starts from.
    pub settings: CpuSettings,
    pub bounds: CpuBounds,
}

impl<'a> RoleRuns<'a> {
    pub fn new(job: &'a JobEvidence<'a>, runs: &'a SortedRuns<'a>, latest: &'a RoleEvidence) -> Self {
        let rooms = recent(&runs.current).iter().map(|run| run.role(latest.kind)?.bounds.max_request_cores);
        let room = CpuBounds { max_request_cores: known_min(rooms), ..CpuBounds::default() };
        let seen = if job.policies.include_limit_ranges { room } else { latest.bounds.and(room) };
        let bounds = seen.and(match latest.kind.role {
            Role::Driver => job.policies.driver,
            Role::Executor => job.policies.executor,
        });
        // A job that has yet to move has never been admitted, so its request may have to be brought within bounds.
        let admitted = |planned: PlannedSettings| {
            let at_least = planned.tried_request_cores.map(|cores| cores.max(bounds.min_request_cores.unwrap_or(0.0)));
            let request_cores = known_min([at_least, bounds.max_request_cores, bounds.max_limit_cores]);
            CpuSettings { request_cores, ..planned.as_written }
        };
        Self { job, runs, latest, settings: job.planned.map_or(latest.settings(), admitted), bounds }
    }

    /// The role in each of these runs that had it.
    pub fn in_each(&self, runs: &[&'a RunEvidence]) -> Vec<&'a RoleEvidence> {
        runs.iter().filter_map(|run| run.role(self.latest.kind)).collect()
    }

    /// Its own losses, against the time that would remain if the run lost nothing else. Otherwise a small loss would
    /// come to count only after a large one had been mended.
    pub fn losses(&self, runs: &[&RunEvidence], cause: Cause) -> Vec<Losses> {
        let in_run = |run: &&RunEvidence| {
            let role = run.role(self.latest.kind)?;
            let remaining_share = run.share_without_other_losses(role, role.run_delay_seconds(cause));
            Some(Losses { seconds: role.losses.seconds * remaining_share, ..role.losses })
        };
        runs.iter().filter_map(in_run).collect()
    }

    /// The runs' loss may count though no role's does, and is then put down to the role that lost most.
    pub fn accounts_for(&self, cause: Cause) -> bool {
        let runs = &self.runs.current;
        let lost = |kind| known_sum(runs.iter().map(|run| run.role(kind)?.run_delay_seconds(cause)));
        let lost_most =
            self.runs.kinds().into_iter().rev().reduce(|most, kind| if lost(kind) >= lost(most) { kind } else { most });
        lost_most == Some(self.latest.kind) && material_share(&losses_of(runs), cause).is_some()
    }

    pub fn is_throttled(&self) -> bool {
        let losses = self.losses(&self.runs.current, Cause::Limit);
        self.job.planned.is_none()
            && (material_share(&losses, Cause::Limit).is_some() || self.accounts_for(Cause::Limit))
    }

    /// What the job's settings say now.
    pub fn as_written(&self) -> CpuSettings {
        self.job.planned.map_or(self.settings, |planned| planned.as_written)
    }

    pub fn has_settable_request(&self) -> bool {
        let is_on_kubernetes = self.runs.latest.manager == Some(Manager::Kubernetes) || self.job.planned.is_some();
        is_on_kubernetes && self.latest.kind.is_set_by_spark()
    }

    pub fn limit_source(&self) -> Option<LimitSource> {
        let enforced = self.latest.enforced_limit.map(|limit| limit.source);
        enforced.filter(|source| *source == LimitSource::Ancestor).or(self.latest.limit().map(|limit| limit.source))
    }
}
