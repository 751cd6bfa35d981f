//! The estimates of delay: each container's from the agents, and each application's from the recording rules.

use std::collections::HashMap;

use super::{ApplicationIndex, BY_APPLICATION, GroupKey, Grouping, HistoryLoader};
use crate::model::LIMIT_FACTORS;
use crate::prometheus::promql::QueryLabel;
use crate::prometheus::query::{Error, QuerySample, QuerySource};
use crate::report::history::{DelaySeconds, RecordedWallTime};

const RECORDED_SECONDS: &str = "application:throttlescope_observed_wall_seconds:total";

/// The what-if delays share one metric, in which a label tells the factors apart.
#[derive(Clone, Copy)]
pub enum DelayMetric {
    Limit,
    Contention,
    Capped,
    WhatIf,
}

impl DelayMetric {
    const ALL: [Self; 4] = [Self::Limit, Self::Contention, Self::Capped, Self::WhatIf];

    pub fn agent_name(self) -> String {
        format!("throttlescope_{}_delay_seconds_total", self.stem())
    }

    fn rule_name(self) -> String {
        format!("application:throttlescope_{}_delay_wall_seconds:total", self.stem())
    }

    fn stem(self) -> &'static str {
        match self {
            Self::Limit => "limit",
            Self::Contention => "contention",
            Self::Capped => "capped",
            Self::WhatIf => "whatif",
        }
    }

    fn store(self, sample: &QuerySample, delays: &mut DelaySeconds) {
        let seconds = Some(sample.value.max(0.0));
        match self {
            Self::Limit => delays.limit = seconds,
            Self::Contention => delays.contention = seconds,
            Self::Capped => delays.capped = seconds,
            Self::WhatIf => {
                let factor = sample.label(QueryLabel::LimitFactor).parse();
                if let Some(index) = LIMIT_FACTORS.iter().position(|&known| factor == Ok(known)) {
                    delays.whatif[index] = seconds;
                }
            }
        }
    }
}

impl<S: QuerySource> HistoryLoader<'_, S> {
    pub(super) async fn delays(
        &mut self,
        name_of: fn(DelayMetric) -> String,
        grouping: Grouping,
    ) -> Result<HashMap<GroupKey, DelaySeconds>, Error> {
        let labels = grouping.labels_and(&[QueryLabel::LimitFactor]);
        let mut delays = HashMap::new();
        for metric in DelayMetric::ALL {
            for sample in self.samples(self.scope.growth(&name_of(metric), &labels)).await? {
                metric.store(&sample, delays.entry(grouping.key(&sample)).or_default());
            }
        }
        Ok(delays)
    }

    pub(super) async fn add_recorded_wall_time(&mut self, applications: &mut ApplicationIndex) -> Result<(), Error> {
        let query = self.scope.growth(RECORDED_SECONDS, &BY_APPLICATION.labels());
        let recorded_seconds = self.values(query, BY_APPLICATION).await?;
        if recorded_seconds.is_empty() {
            return Ok(());
        }
        for (key, delays) in self.delays(DelayMetric::rule_name, BY_APPLICATION).await? {
            if let Some(application) = applications.by_key.get_mut(&key)
                && let Some(&seconds) = recorded_seconds.get(&key)
            {
                application.recorded = Some(RecordedWallTime { seconds, delays });
            }
        }
        Ok(())
    }
}
