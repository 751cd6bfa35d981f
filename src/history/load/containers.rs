//! When each container of one run lost its time. A run's own series change once a minute, and these at each scrape.

use std::collections::BTreeMap;

use super::applications::RunKey;
use super::loader::{BY_RUN, GroupKey, HistoryLoader, key_of};
use crate::history::types::{ApplicationHistory, ContainerDelay, QueryWindow};
use crate::math::{known_max, known_min};
use crate::model::Role;
use crate::prometheus::promql::{OverTime, QueryLabel, one_of};
use crate::prometheus::query::{Error, QuerySource, RangeSeries};

/// Nobody scrapes more often.
const LEAST_STEP_SECONDS: f64 = 5.0;
/// Prometheus refuses over 11,000 steps.
const STEPS: (f64, f64) = (60.0, 10_000.0);
/// A run with very many containers gets longer steps, so that a reply holds about this many values.
const VALUES_IN_REPLY: f64 = 500_000.0;
/// A container's last figures are scraped within this time after its end.
const LAST_SCRAPE_SECONDS: f64 = 120.0;

#[derive(Default)]
struct ContainerAnswers {
    role: Option<Role>,
    start_unix_seconds: Option<f64>,
    /// Its observed time and its delay, by the moment for which they were asked.
    counters: BTreeMap<i64, [Option<f64>; 2]>,
}

pub async fn container_delays(
    prometheus: &mut impl QuerySource,
    application: &ApplicationHistory,
) -> Result<Vec<ContainerDelay>, Error> {
    let since = known_min(application.parts.iter().map(|part| Some(part.since_unix_seconds())));
    let until = known_max(application.parts.iter().map(|part| Some(part.until_unix_seconds + LAST_SCRAPE_SECONDS)));
    let Some((since, until)) = since.zip(until) else { return Ok(Vec::new()) };
    let containers: usize = application.parts.iter().map(|part| part.most_containers).sum();
    let steps = (VALUES_IN_REPLY / containers.max(1) as f64).clamp(STEPS.0, STEPS.1);
    let step_seconds = ((until - since) / steps).ceil().max(LEAST_STEP_SECONDS);

    let each_step = QueryWindow { end_unix_seconds: until, seconds: step_seconds as u64 };
    let loader = HistoryLoader::new(prometheus, each_step);
    let scope = loader.scope.narrowed_by(one_of(QueryLabel::ApplicationId, &[&application.id]));
    let labels = BY_RUN.labels_and(&[QueryLabel::Role, QueryLabel::Observation]);
    let queries = [
        scope.over_time(OverTime::Max, "throttlescope_observed_seconds_total", &labels),
        scope.over_time(OverTime::Max, "throttlescope_limit_delay_seconds_total", &labels),
        scope.time_of_start("throttlescope_observed_seconds_total", &labels),
    ];
    let mut answers = BTreeMap::<GroupKey, ContainerAnswers>::new();
    for (index, query) in queries.iter().enumerate() {
        let take = |series: RangeSeries| {
            if RunKey::from_sample(&series.first).is_of(application) {
                let container = answers.entry(key_of(&series.first, &labels)).or_default();
                container.role = series.first.parsed_label(QueryLabel::Role);
                series.values.into_iter().for_each(|(unix_seconds, value)| container.add(index, unix_seconds, value));
            }
        };
        let range = (since.floor(), until.ceil() + step_seconds);
        loader.prometheus.query_ranges(query, &[range], step_seconds, take).await?;
    }
    Ok(answers.into_values().filter_map(ContainerAnswers::into_delay).collect())
}

impl ContainerAnswers {
    fn add(&mut self, query_index: usize, unix_seconds: f64, value: f64) {
        match query_index {
            0 | 1 => self.counters.entry(unix_seconds as i64).or_default()[query_index] = Some(value),
            _ => self.start_unix_seconds = known_min([self.start_unix_seconds, Some(value)]),
        }
    }

    /// Its observed time says exactly when each figure was taken, whenever it was scraped.
    fn into_delay(self) -> Option<ContainerDelay> {
        let known = |(&asked, &[observed, delay]): (&i64, &[Option<f64>; 2])| Some((asked as f64, observed?, delay?));
        let counters: Vec<_> = self.counters.iter().filter_map(known).collect();
        // One that lived between two steps began no later than this.
        let latest_start = known_min(counters.iter().map(|(asked, observed, _)| Some(asked - observed)))?;
        let start = known_min([self.start_unix_seconds, Some(latest_start)])?;
        let mut points = vec![(start, 0.0)];
        points.extend(counters.iter().map(|&(_, observed, delay)| (start + observed, delay)));
        points.dedup_by(|later, earlier| later.0 <= earlier.0);
        Some(ContainerDelay { role: self.role?, limit_delay_seconds: points })
    }
}
