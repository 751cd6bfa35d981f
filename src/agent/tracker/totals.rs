//! The estimates of one observation, added up interval by interval.

use std::collections::VecDeque;

use crate::estimate;
use crate::estimate::{Demand, Estimator, Interval};
use crate::model::{Estimates, LIMIT_FACTORS, LimitSource, Role, Workload};

const RECENT_SECONDS: f64 = 60.0;

/// One interval's part in the last minute's gauges.
struct Recent {
    clock: f64,
    seconds: f32,
    usage: f32,
    limit_delay: f32,
}

#[derive(Default)]
pub struct Totals {
    estimator: Estimator,
    estimates: Estimates,
    demand: Demand,
    recent: VecDeque<Recent>,
    /// Reconciled from the levels, for kernels without `cpu.stat.local`.
    pub throttled_seconds: f64,
}

impl Totals {
    /// `limit` is `None` when it is not known whether there is one.
    pub fn add(&mut self, interval: &Interval, clock: f64, limit: Option<LimitSource>, workload: &Workload) {
        let estimate = self.estimator.step(interval);
        let add = |total: &mut Option<f64>, more: Option<f64>| {
            *total = more.map(|more| more + total.unwrap_or(0.0)).or(*total)
        };
        let totals = &mut self.estimates;
        totals.observed_seconds += interval.seconds;
        add(&mut totals.limit_delay_seconds, limit.map(|_| estimate.limit_delay));
        add(&mut totals.contention_delay_seconds, estimate.contention_delay);
        if limit.is_some_and(|source| source != LimitSource::None) {
            let whatif = totals.whatif_delay_seconds.get_or_insert_default();
            whatif.iter_mut().zip(LIMIT_FACTORS).for_each(|(total, factor)| *total += estimate.delay_at(factor));
        }
        // A cap on an ancestor, such as YARN's, is not a limit of the executor's own.
        if workload.role == Role::Executor && matches!(limit, None | Some(LimitSource::None | LimitSource::Ancestor)) {
            let delay_at = |cores| estimate.demand.iter().map(|span| span.delay_at(cores)).sum::<f64>();
            let capped = workload.executor_cores.filter(|&cores| cores > 0.0).map(delay_at);
            add(&mut totals.capped_delay_seconds, capped.map(|capped| (capped - estimate.limit_delay).max(0.0)));
        }
        estimate.demand.iter().for_each(|&span| self.demand.add(span));
        self.throttled_seconds += estimate.throttled;

        while self.recent.front().is_some_and(|oldest| oldest.clock <= clock - RECENT_SECONDS) {
            self.recent.pop_front();
        }
        let [seconds, usage, limit_delay] =
            [interval.seconds, interval.usage_seconds, estimate.limit_delay].map(|value| value as f32);
        self.recent.push_back(Recent { clock, seconds, usage, limit_delay });
    }

    pub fn forget_recent(&mut self) {
        self.recent = VecDeque::new();
    }

    pub fn estimates(&self, cpus: f64) -> Estimates {
        Estimates { recommended_limit_cores: self.demand.recommended_limit(cpus), ..self.estimates.clone() }
    }

    pub fn recent_usage_cores(&self) -> Option<f64> {
        let seconds = self.recent_total(|recent| recent.seconds);
        (seconds > 0.0).then(|| self.recent_total(|recent| recent.usage) / seconds)
    }

    pub fn recent_slowdown(&self) -> Option<f64> {
        self.estimates.limit_delay_seconds?;
        estimate::slowdown(self.recent_total(|recent| recent.seconds), self.recent_total(|recent| recent.limit_delay))
    }

    fn recent_total(&self, part: fn(&Recent) -> f32) -> f64 {
        self.recent.iter().map(|recent| f64::from(part(recent))).sum()
    }
}
