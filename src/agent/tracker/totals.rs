//! The estimates of one observation, added up interval by interval.

use std::collections::VecDeque;

use crate::estimate;
use crate::estimate::{Demand, Estimator, Interval};
use crate::math::known_sum;
use crate::model::{DemandEvidence, Estimates, LIMIT_FACTORS, LimitSource, Role, Workload};

const RECENT_SECONDS: f64 = 60.0;

/// One interval's part in the last minute's gauges.
struct RecentInterval {
    clock: f64,
    seconds: f32,
    usage_seconds: f32,
    limit_delay_seconds: f32,
}

#[derive(Default)]
pub struct Totals {
    estimator: Estimator,
    estimates: Estimates,
    demand: Demand,
    recent: VecDeque<RecentInterval>,
    /// Reconciled from the levels, for kernels without `cpu.stat.local`.
    pub throttled_seconds: f64,
}

impl Totals {
    /// `limit` is `None` when it is not known whether there is one.
    pub fn add(&mut self, interval: &Interval, clock: f64, limit: Option<LimitSource>, workload: &Workload) {
        let estimate = self.estimator.step(interval);
        let totals = &mut self.estimates;
        totals.observed_seconds += interval.seconds;
        add_if_known(&mut totals.limit_delay_seconds, limit.map(|_| estimate.limit_delay_seconds));
        add_if_known(&mut totals.contention_delay_seconds, estimate.contention_delay_seconds);
        if limit.is_some_and(|source| source != LimitSource::None) {
            for (total, factor) in totals.whatif_delay_seconds.get_or_insert_default().iter_mut().zip(LIMIT_FACTORS) {
                *total += estimate.delay_at(factor);
            }
        }
        // A cap on an ancestor, such as YARN's, is not a limit of the executor's own.
        if workload.role == Role::Executor && matches!(limit, None | Some(LimitSource::None | LimitSource::Ancestor)) {
            let delay_at = |cores| estimate.demand.iter().map(|span| span.delay_at(cores)).sum::<f64>();
            add_if_known(
                &mut totals.capped_delay_seconds,
                workload.executor_cores.filter(|&cores| cores > 0.0).map(delay_at),
            );
        }
        for &span in &estimate.demand {
            self.demand.add(span, estimate.demand_evidence);
        }
        self.throttled_seconds += estimate.throttled_cpu_seconds;

        while self.recent.front().is_some_and(|oldest| oldest.clock <= clock - RECENT_SECONDS) {
            self.recent.pop_front();
        }
        self.recent.push_back(RecentInterval {
            clock,
            seconds: interval.seconds as f32,
            usage_seconds: interval.usage_seconds as f32,
            limit_delay_seconds: estimate.limit_delay_seconds as f32,
        });
    }

    pub fn demand_evidence(&self) -> Option<DemandEvidence> {
        self.demand.evidence()
    }

    pub fn forget_recent(&mut self) {
        self.recent = VecDeque::new();
    }

    pub fn estimates(&self, cpus: f64, spark_cores: Option<f64>) -> Estimates {
        Estimates {
            recommended_limit_cores: self.demand.recommended_limit(cpus, spark_cores),
            ..self.estimates.clone()
        }
    }

    pub fn recent_usage_cores(&self) -> Option<f64> {
        let seconds = self.recent_total(|recent| recent.seconds);
        (seconds > 0.0).then(|| self.recent_total(|recent| recent.usage_seconds) / seconds)
    }

    pub fn recent_slowdown(&self) -> Option<f64> {
        self.estimates.limit_delay_seconds?;
        estimate::slowdown(
            self.recent_total(|recent| recent.seconds),
            self.recent_total(|recent| recent.limit_delay_seconds),
        )
    }

    fn recent_total(&self, part: fn(&RecentInterval) -> f32) -> f64 {
        self.recent.iter().map(|recent| f64::from(part(recent))).sum()
    }
}

fn add_if_known(total: &mut Option<f64>, seconds: Option<f64>) {
    *total = known_sum([*total, seconds]);
}
