//! Gathers from a run's parts the evidence that the adviser decides on.

use super::overlap::{covered_seconds, most_containers_at_once};
use super::{ApplicationHistory, RunPartHistory};
use crate::advice::RoleLoss;
use crate::advice::proposal::{RoleEvidence, mean_demand_cores};
use crate::math::{known_max, known_sum, ratio};
use crate::model::{CpuBounds, CpuSettings, DelayKind, DelaySeconds, Role};

/// A part with under this share of the longest one's time, and of the busiest one's work for each container, is mostly
/// start-up, and says little about mean demand.
const TELLING_PART_SHARE: f64 = 0.2;

/// A run's driver, its executors of the default resource profile, or its other executors.
#[derive(Debug, Clone)]
pub struct RoleHistory {
    pub evidence: RoleEvidence,
    pub loss: RoleLoss,
    pub most_containers: usize,
    /// Summed over its containers.
    pub container_seconds: f64,
    pub used_core_seconds: Option<f64>,
}

impl RoleHistory {
    /// Those of the three that the run had.
    pub fn all(application: &ApplicationHistory) -> Vec<Self> {
        let kinds = [(Role::Executor, true), (Role::Executor, false), (Role::Driver, true)];
        kinds
            .into_iter()
            .filter_map(|(role, has_default_profile)| Self::gather(application, role, has_default_profile))
            .collect()
    }

    /// Whether Spark's settings for this role's request and limit apply to it.
    pub fn is_set_by_spark(&self, role: Role) -> bool {
        self.evidence.role == role && self.evidence.is_set_by_spark()
    }

    fn gather(application: &ApplicationHistory, role: Role, has_default_profile: bool) -> Option<Self> {
        let parts: Vec<_> =
            application.with_role(role).filter(|part| part.has_default_profile == has_default_profile).collect();
        let worst = RunPartHistory::most_throttled(parts.iter().copied())?;
        let own_containers = summed_delays(parts.iter().copied());
        let all_containers = summed_delays(application.with_role(role));
        // Executors of two kinds share the role's part of the run's loss by what the containers of each kind lost.
        let lost_by_run = DelaySeconds::from_fn(|kind| {
            let measure = if kind == DelayKind::Contention { kind } else { DelayKind::Limit };
            let share = ratio(own_containers.get(measure)?, all_containers.get(measure)?).unwrap_or(0.0);
            Some(application.loss.due_to(role).get(kind)? * share)
        });
        // A driver that is held back while its executors work still answers them late, so all of its delay is evidence.
        let own_delays = if role == Role::Driver { own_containers } else { lost_by_run };
        let longest_seconds = known_max(parts.iter().map(|part| Some(part.seconds)))?;
        let work_seconds = |part: &RunPartHistory| part.usage_cores().unwrap_or(0.0) * part.seconds;
        let most_work_seconds = known_max(parts.iter().map(|part| Some(work_seconds(part))))?;
        let telling = parts.iter().filter(|part| {
            part.seconds >= TELLING_PART_SHARE * longest_seconds
                || work_seconds(part) >= TELLING_PART_SHARE * most_work_seconds
        });
        let evidence = RoleEvidence {
            manager: application.manager,
            role,
            has_default_profile,
            client_mode: worst.client_mode,
            current: CpuSettings { request_cores: worst.request_cores, limit_cores: worst.limit_cores },
            limit_source: worst.limit_source,
            bounds: parts.iter().map(|part| part.bounds).fold(CpuBounds::default(), CpuBounds::and),
            spark_cores: worst.executor_cores,
            node_cores: worst.node_cores,
            peak_demand_cores: known_max(parts.iter().map(|part| part.recommended_limit_cores)),
            mean_demand_cores: known_max(telling.map(|part| mean_demand(part))),
            seconds: covered_seconds(parts.iter().copied()).unwrap_or(0.0),
            limit_delay_seconds: own_delays.limit,
            contention_delay_seconds: own_delays.contention,
            may_lower_request: false,
            request_that_served_cores: None,
        };
        let unbounded_seconds =
            covered_seconds(&application.parts).unwrap_or(0.0) - application.loss.total().limit.unwrap_or(0.0);
        Some(Self {
            evidence,
            loss: RoleLoss { delays: lost_by_run, unbounded_seconds },
            most_containers: most_containers_at_once(&parts),
            container_seconds: parts.iter().map(|part| part.container_seconds).sum(),
            used_core_seconds: known_sum(parts.iter().map(|part| part.usage_seconds)),
        })
    }
}

fn summed_delays<'a>(parts: impl Iterator<Item = &'a RunPartHistory>) -> DelaySeconds {
    parts.fold(DelaySeconds::default(), |sum, part| {
        let (limit, contention) = (part.limit_delay_seconds, part.contention_delay_seconds);
        sum.plus(&DelaySeconds { limit, contention, ..DelaySeconds::default() })
    })
}

fn mean_demand(part: &RunPartHistory) -> Option<f64> {
    let delay_seconds = known_sum([part.limit_delay_seconds, part.contention_delay_seconds]).unwrap_or(0.0);
    mean_demand_cores(part.usage_seconds?, part.container_seconds, delay_seconds)
}
