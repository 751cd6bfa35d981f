//! The estimates of one observation, added up interval by interval.

use std::collections::VecDeque;

use crate::advice::least_request_cores;
use crate::estimate;
use crate::estimate::run::ContainerStep;
use crate::estimate::{Demand, Estimator, Interval};
use crate::model::{
    DelaySeconds, DemandEvidence, Estimates, LIMIT_FACTORS, LimitSource, Role, Workload, is_upper_bound,
};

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
    observed_seconds: f64,
    delays: DelaySeconds,
    delay_by_counters_alone_seconds: f64,
    demand: Demand,
    recent: VecDeque<RecentInterval>,
    /// Reconciled from the levels, for kernels without `cpu.stat.local`.
    pub throttled_seconds: f64,
}

impl Totals {
    /// `limit` is `None` when it is not known whether there is one. Returns what was added.
    pub fn add(
        &mut self,
        interval: &Interval,
        clock: f64,
        limit: Option<LimitSource>,
        workload: &Workload,
    ) -> ContainerStep {
        let estimate = self.estimator.step(interval);
        let is_limited = limit.is_some_and(|source| source != LimitSource::None);
        // A cap on an ancestor, such as YARN's, is not a limit of the executor's own.
        let could_be_capped =
            workload.role == Role::Executor && matches!(limit, None | Some(LimitSource::None | LimitSource::Ancestor));
        let cap_cores = workload.executor_cores.filter(|&cores| could_be_capped && cores > 0.0);
        let delays = DelaySeconds {
            limit: limit.map(|_| estimate.limit_delay_seconds),
            contention: estimate.contention_delay_seconds,
            capped: cap_cores.map(|cores| estimate.demand.iter().map(|span| span.delay_at(cores)).sum()),
            whatif: LIMIT_FACTORS.map(|factor| is_limited.then(|| estimate.delay_at(factor))),
        };
        self.observed_seconds += interval.seconds;
        self.delays = self.delays.plus(&delays);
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
        let step = ContainerStep { seconds: interval.seconds, usage_seconds: interval.usage_seconds, delays };
        self.delay_by_counters_alone_seconds += step.delay_by_counters_alone_seconds();
        step
    }

    pub fn demand_evidence(&self) -> Option<DemandEvidence> {
        self.demand.evidence()
    }

    pub fn forget_recent(&mut self) {
        self.recent = VecDeque::new();
    }

    pub fn estimates(&self, cpus: f64, spark_cores: Option<f64>) -> Estimates {
        let DelaySeconds { limit, contention, capped, whatif } = self.delays;
        Estimates {
            observed_seconds: self.observed_seconds,
            limit_delay_seconds: limit,
            limit_delay_is_upper_bound: is_upper_bound(limit, self.delay_by_counters_alone_seconds),
            contention_delay_seconds: contention,
            // The what-if delays are known all together or not at all.
            whatif_delay_seconds: whatif[0].map(|_| whatif.map(Option::unwrap_or_default)),
            capped_delay_seconds: capped,
            recommended_limit_cores: self.demand.recommended_limit(cpus, spark_cores),
            least_request_cores: (self.demand.mean_cores().zip(self.demand.recommended_limit(cpus, None)))
                .map(|(mean_cores, peak_cores)| least_request_cores(mean_cores, peak_cores, spark_cores)),
        }
    }

    pub fn recent_usage_cores(&self) -> Option<f64> {
        let seconds = self.recent_total(|recent| recent.seconds);
        (seconds > 0.0).then(|| self.recent_total(|recent| recent.usage_seconds) / seconds)
    }

    pub fn recent_slowdown(&self) -> Option<f64> {
        self.delays.limit?;
        estimate::slowdown(
            self.recent_total(|recent| recent.seconds),
            self.recent_total(|recent| recent.limit_delay_seconds),
        )
    }

    fn recent_total(&self, part: fn(&RecentInterval) -> f32) -> f64 {
        self.recent.iter().map(|recent| f64::from(part(recent))).sum()
    }
}
