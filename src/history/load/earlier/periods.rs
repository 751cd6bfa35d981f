//! A run's loss from parts of which only the totals are known.
//!
//! In each period in which the same parts were under way, the run loses the weighted mean of the shares that its
//! executors' parts lost. The driver is taken to have done its work while none of those had any, as far as that time
//! was enough for it.

use std::collections::{BTreeMap, HashMap};

use crate::history::load::applications::RunKey;
use crate::history::overlap::for_each_period;
use crate::history::types::ApplicationHistory;
use crate::math::{known_max, ratio};
use crate::model::{DelayKind, DelaySeconds, Role};

/// The weight of those agents was made to be cubed: it then counts each executor once, and favours long work.
const WEIGHT_POWER: i32 = 3;

/// The parts that have yet to be combined, by their run.
pub type EvenLosses = BTreeMap<RunKey, Vec<EvenLoss>>;

/// What one part or container lost over `seconds`.
pub struct EvenLoss {
    /// Its place among its run's parts.
    pub part_index: usize,
    pub seconds: f64,
    /// The time in which it had work, times the cube root of how many of its containers did.
    pub weight_seconds: f64,
    pub delays: DelaySeconds,
}

impl EvenLoss {
    fn share_lost(&self, kind: DelayKind) -> Option<f64> {
        ratio(self.delays.get(kind)?, self.seconds)
    }

    fn busy_share(&self) -> Option<f64> {
        Some(ratio(self.weight_seconds, self.seconds)?.min(1.0))
    }
}

pub fn add_loss(application: &mut ApplicationHistory, losses: &[EvenLoss]) {
    let ApplicationHistory { parts, loss: run_loss, .. } = application;
    let loss_by_part: HashMap<usize, &EvenLoss> = losses.iter().map(|loss| (loss.part_index, loss)).collect();
    let mut waited_seconds = BTreeMap::<usize, f64>::new();
    for_each_period(&Vec::from_iter(&*parts), |seconds, present| {
        // While one of today's agents watched a role too, as in a rollout, that role's loss is in its minutes.
        let [drivers, executors] = [Role::Driver, Role::Executor].map(|role| {
            let of_role = present.iter().filter(|&&index| parts[index].role == role);
            of_role.map(|index| loss_by_part.get(index).copied()).collect::<Option<Vec<_>>>()
        });
        let executors_busy_share = match &executors {
            Some(executors) => known_max(executors.iter().map(|part| part.busy_share())).unwrap_or(0.0),
            None => 1.0,
        };
        for kind in DelayKind::ALL {
            if let Some(share) = executors.as_ref().and_then(|executors| mean_share_lost(executors, kind)) {
                run_loss.add(Role::Executor, kind, share * seconds);
            }
        }
        for driver in drivers.iter().flatten() {
            *waited_seconds.entry(driver.part_index).or_default() += seconds * (1.0 - executors_busy_share);
        }
    });
    for (part_index, seconds) in waited_seconds {
        let driver = loss_by_part[&part_index];
        let counted_share = ratio(seconds, driver.weight_seconds).unwrap_or(0.0).min(1.0);
        for kind in DelayKind::ALL {
            if let Some(delay_seconds) = driver.delays.get(kind) {
                run_loss.add(Role::Driver, kind, counted_share * delay_seconds);
            }
        }
    }
}

fn mean_share_lost(executors: &[&EvenLoss], kind: DelayKind) -> Option<f64> {
    executors.iter().find_map(|part| part.delays.get(kind))?;
    let known = || executors.iter().filter(|part| part.delays.get_or_none_lost(kind).is_some());
    let weight = |part: &&EvenLoss| part.weight_seconds.powi(WEIGHT_POWER);
    let weighted_shares = known().map(|part| weight(part) * part.share_lost(kind).unwrap_or(0.0));
    ratio(weighted_shares.sum(), known().map(weight).sum())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::RunPartHistory;
    use crate::report::ranking::tests::executor;

    /// The role, start and length of a part, the share of it that it had work, and its delay if that is known.
    type RunPart = (Role, f64, f64, f64, Option<f64>);

    fn lost(parts: &[RunPart]) -> Option<f64> {
        let mut application = ApplicationHistory::default();
        let mut losses = Vec::new();
        for (part_index, &(role, start, seconds, busy_share, limit)) in parts.iter().enumerate() {
            application.parts.push(RunPartHistory { role, ..executor(start, seconds, 0.0) });
            let delays = DelaySeconds { limit, ..DelaySeconds::default() };
            losses.push(EvenLoss { part_index, seconds, weight_seconds: busy_share * seconds, delays });
        }
        add_loss(&mut application, &losses);
        application.loss.total().limit.map(f64::round)
    }

    fn busy(start: f64, delay: f64) -> RunPart {
        (Role::Executor, start, 100.0, 1.0, Some(delay))
    }

    #[test]
    fn executors_side_by_side_lose_their_mean_and_in_turn_their_sum() {
        assert_eq!(lost(&[busy(0.0, 40.0), busy(0.0, 20.0)]), Some(30.0));
        assert_eq!(lost(&[busy(0.0, 40.0), busy(300.0, 20.0)]), Some(60.0));
    }

    #[test]
    fn neither_an_idle_executor_nor_one_with_no_estimate_dilutes_a_straggler() {
        let (idle, unknown) = ((Role::Executor, 0.0, 100.0, 0.001, Some(0.0)), (Role::Executor, 0.0, 100.0, 1.0, None));
        assert_eq!(lost(&[busy(0.0, 40.0), idle, unknown]), Some(40.0));
        assert_eq!(lost(&[unknown]), None);
    }

    #[test]
    fn a_driver_counts_while_no_executor_has_work() {
        let driver = (Role::Driver, 0.0, 300.0, 1.0, Some(150.0));
        assert_eq!(lost(&[driver, busy(0.0, 0.0), busy(200.0, 0.0)]), Some(50.0));
        assert_eq!(lost(&[driver, (Role::Executor, 0.0, 300.0, 0.001, Some(0.0))]), Some(150.0));
        let at_its_start = (Role::Driver, 0.0, 120.0, 20.0 / 120.0, Some(10.0));
        assert_eq!(lost(&[at_its_start, busy(20.0, 0.0)]), Some(10.0));
    }
}
