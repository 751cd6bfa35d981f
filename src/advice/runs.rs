//! Which of a job's runs count, which had the same settings, and which did similar work.

use std::collections::BTreeSet;

use super::evidence::{JobEvidence, RoleEvidence, RoleKind, RunEvidence};
use super::loss::{Cause, Losses, material_share};
use super::thresholds::THRESHOLDS;
use crate::math::{FLOAT_ERROR, known_max};
use crate::model::{LimitSource, Manager, ObservedState};

/// Each list is oldest first.
pub struct SortedRuns<'a> {
    /// Those that got to work, under whatever settings.
    pub working: Vec<&'a RunEvidence>,
    /// Those under the settings that are judged. It is empty if no run tells anything.
    pub current: Vec<&'a RunEvidence>,
    /// Those under each of the settings that these replaced, with the latest settings first.
    pub replaced: Vec<Vec<&'a RunEvidence>>,
    /// The last of `current`, or else of all.
    pub latest: &'a RunEvidence,
    /// Runs with different settings take turns, and `current` are those that lose most.
    pub settings_alternate: bool,
    /// Those that count towards having enough.
    pub finished: usize,
}

impl<'a> SortedRuns<'a> {
    pub(super) fn new(job: &JobEvidence<'a>) -> Self {
        let last = &job.runs[job.runs.len() - 1];
        let working = working_runs(job.runs);
        let known = working.iter().copied().filter(|run| run.losses.limit.is_some() || job.min_runs.is_none());
        let mut groups = by_settings(known.collect());
        // During a move a job may run on both sides, and Kubernetes is where it is going.
        groups.sort_by_key(|group| group[0].manager != Some(Manager::Kubernetes));
        let is_in_use = |index: &usize| *index == 0 || takes_turns(&groups[*index], &groups[0], job);
        let in_use: Vec<_> = (0..groups.len()).filter(is_in_use).collect();
        let finished =
            in_use.iter().flat_map(|&index| &groups[index]).filter(|run| run.state != ObservedState::Running);
        let worst = in_use.iter().rev().max_by(|&&a, &&b| lost_share(&groups[a]).total_cmp(&lost_share(&groups[b])));
        let current = worst.map(|&index| groups[index].clone()).unwrap_or_default();
        Self {
            replaced: groups.get(1..).filter(|_| in_use.len() == 1).unwrap_or_default().to_vec(),
            latest: current.last().copied().unwrap_or(last),
            settings_alternate: in_use.len() > 1,
            finished: finished.count(),
            working,
            current,
        }
    }

    /// Those under the settings just before.
    pub fn earlier(&self) -> &[&'a RunEvidence] {
        self.replaced.first().map_or(&[], Vec::as_slice)
    }

    /// The roles that the judged runs had, with the executors first.
    pub fn kinds(&self) -> Vec<RoleKind> {
        let roles = self.current.iter().chain([&self.latest]).flat_map(|run| &run.roles);
        BTreeSet::from_iter(roles.map(|role| role.kind)).into_iter().rev().collect()
    }

    pub fn are_enough(&self, job: &JobEvidence) -> bool {
        let seconds: f64 = self.current.iter().map(|run| run.losses.seconds).sum();
        let is_enough =
            |least| if job.is_stream { seconds >= THRESHOLDS.least_stream_seconds } else { self.finished >= least };
        job.min_runs.is_none_or(is_enough)
    }
}

pub fn losses_of(runs: &[&RunEvidence]) -> Vec<Losses> {
    runs.iter().map(|run| run.losses).collect()
}

fn lost_share(runs: &[&RunEvidence]) -> f64 {
    [Cause::Limit, Cause::Neighbours].into_iter().filter_map(|cause| material_share(&losses_of(runs), cause)).sum()
}

/// A run that has only begun, or failed at once, tells neither what its job needs nor which settings it has come to.
fn working_runs(runs: &[RunEvidence]) -> Vec<&RunEvidence> {
    let most_cpu_seconds = known_max(runs.iter().map(RunEvidence::executor_cpu_seconds)).unwrap_or(0.0);
    let only_started = |role: &RoleEvidence| {
        let start_up_cpu_seconds = THRESHOLDS.start_up_cpu_seconds * role.most_containers as f64;
        let most = start_up_cpu_seconds.min(THRESHOLDS.start_up_work_share * most_cpu_seconds);
        role.losses.seconds < THRESHOLDS.start_up_seconds
            && role.used_core_seconds.is_some_and(|seconds| seconds < most)
    };
    let has_executors = runs.iter().any(|run| run.executors().next().is_some());
    runs.iter().filter(|run| !has_executors || !run.executors().all(only_started)).collect()
}

/// The group of the latest run comes first. Each run is compared with its group's next, so slow drift is no change.
fn by_settings(runs: Vec<&RunEvidence>) -> Vec<Vec<&RunEvidence>> {
    let mut groups: Vec<Vec<&RunEvidence>> = Vec::new();
    for run in runs.into_iter().rev() {
        match groups.iter_mut().find(|group| has_same_settings(run, group[group.len() - 1])) {
            Some(group) => group.push(run),
            None => groups.push(vec![run]),
        }
    }
    groups.iter_mut().for_each(|group| group.reverse());
    groups
}

/// Whether other settings are still in use beside those of the `latest` run, and were not replaced by them.
fn takes_turns(other: &[&RunEvidence], latest: &[&RunEvidence], job: &JobEvidence) -> bool {
    let start = |run: &&RunEvidence| run.start_unix_seconds;
    let (its_first, its_last) = (start(&other[0]), start(&other[other.len() - 1]));
    if other[0].manager != latest[0].manager {
        return false;
    }
    if job.may_be_shared {
        return start(&latest[0]) <= its_last || Some(latest.len()) < job.min_runs;
    }
    let longest_pause = known_max(other.windows(2).map(|pair| Some(start(&pair[1]) - start(&pair[0]))));
    let has_missed_its_turn =
        longest_pause.is_none_or(|pause| start(&latest[latest.len() - 1]) - its_last > 1.5 * pause);
    !has_missed_its_turn && latest.iter().any(|run| (its_first..=its_last).contains(&start(run)))
}

/// A role that one of the two was not seen to have tells nothing either way.
pub fn has_same_settings(a: &RunEvidence, b: &RunEvidence) -> bool {
    // A parent cgroup's quota and the size of YARN's go with the node, and not with the job.
    let limit = |role: &RoleEvidence| match role.limit() {
        Some(limit) if limit.source.is_in_pod_spec() => (false, limit.cores),
        limit => (limit.is_some_and(|limit| limit.source == LimitSource::Yarn), None),
    };
    let is_same = |a: &RoleEvidence, b: &RoleEvidence| {
        (a.spark_cores, limit(a).0) == (b.spark_cores, limit(b).0)
            && is_same_setting(a.request_cores, b.request_cores)
            && is_same_setting(limit(a).1, limit(b).1)
    };
    a.manager == b.manager && a.roles.iter().all(|role| b.role(role.kind).is_none_or(|other| is_same(role, other)))
}

pub fn is_same_setting(a: Option<f64>, b: Option<f64>) -> bool {
    a == b || a.zip(b).is_some_and(|(a, b)| a.max(b) < THRESHOLDS.same_settings_factor * a.min(b) - FLOAT_ERROR)
}

/// A measure of how much two runs did.
#[derive(Clone, Copy)]
pub enum Work {
    /// Their records, or the time of their stages.
    Exact,
    CpuTime,
}

pub fn did_similar_work(measure: Work, a: f64, b: f64) -> bool {
    let noise_factor = match measure {
        Work::Exact => 1.0,
        Work::CpuTime => THRESHOLDS.cpu_time_noise_factor,
    };
    a.max(b) <= THRESHOLDS.similar_work_factor * noise_factor * a.min(b)
}
