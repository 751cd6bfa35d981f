//! What the agents exported about each container.

use std::collections::HashMap;

use super::delays::DelayMetric;
use super::{ApplicationIndex, BY_OBSERVATION, GroupKey, HistoryLoader, OBSERVED_SECONDS, ValueByGroup};
use crate::math::known_max;
use crate::model::Role;
use crate::prometheus::promql::{OverTime, QueryLabel, any_value, one_of, sum_by};
use crate::prometheus::query::{Error, QuerySample, QuerySource};
use crate::report::history::{ContainerHistory, DelaySeconds};

/// Past this many, naming observations in a query costs more than reading all.
const MAX_NAMED_OBSERVATIONS: usize = 1000;

/// The answers to one query for each figure, by observation.
struct ContainerAnswers {
    info: HashMap<GroupKey, QuerySample>,
    delays: HashMap<GroupKey, DelaySeconds>,
    started_unix_seconds: ValueByGroup,
    ended_unix_seconds: ValueByGroup,
    last_scraped_unix_seconds: ValueByGroup,
    usage_cores: ValueByGroup,
    limit_cores: ValueByGroup,
    request_cores: ValueByGroup,
    executor_cores: ValueByGroup,
    recommended_limit_cores: ValueByGroup,
    thread_cpu_seconds: ValueByGroup,
    jit_and_gc_cpu_seconds: ValueByGroup,
}

impl ContainerAnswers {
    /// `None` when the container's role is unknown, or nothing says when it ran.
    fn container(&self, identity: &QuerySample, observed_seconds: f64) -> Option<ContainerHistory> {
        let key = BY_OBSERVATION.key(identity);
        let get = |values: &ValueByGroup| values.get(&key).copied();
        let info = self.info.get(&key);
        let started = get(&self.started_unix_seconds);
        let ended = get(&self.ended_unix_seconds);
        let earliest_end = started.map(|start| start + observed_seconds);
        Some(ContainerHistory {
            role: identity.parsed_label(QueryLabel::Role)?,
            limit_source: info.and_then(|info| info.parsed_label(QueryLabel::LimitSource)),
            has_default_profile: info.is_none_or(|info| matches!(info.label(QueryLabel::ResourceProfile), "" | "0")),
            started_unix_seconds: started,
            until_unix_seconds: ended.or(known_max([get(&self.last_scraped_unix_seconds), earliest_end]))?,
            observed_seconds,
            ended: ended.is_some(),
            delays: self.delays.get(&key).copied().unwrap_or_default(),
            usage_cores: get(&self.usage_cores),
            limit_cores: get(&self.limit_cores),
            request_cores: get(&self.request_cores),
            executor_cores: get(&self.executor_cores),
            recommended_limit_cores: get(&self.recommended_limit_cores),
            thread_cpu_seconds: get(&self.thread_cpu_seconds),
            jit_and_gc_cpu_seconds: get(&self.jit_and_gc_cpu_seconds),
        })
    }
}

impl<S: QuerySource> HistoryLoader<'_, S> {
    /// Returns how many containers had to be left out.
    pub(super) async fn add_containers(&mut self, applications: &mut ApplicationIndex) -> Result<usize, Error> {
        let query = self.scope.growth(OBSERVED_SECONDS, &BY_OBSERVATION.labels());
        let mut observed = self.values(query, BY_OBSERVATION).await?;
        // The agent exports a container for a while after its end, so some had ended before the window began.
        observed.retain(|_, seconds| *seconds > 0.0);
        if observed.is_empty() {
            return Ok(0);
        }
        let identities = self.identities().await?;
        let answers = self.container_answers(&observed).await?;
        let mut left_out = 0;
        for identity in &identities {
            // An observation appears twice when its application's name was learned late.
            let Some(observed_seconds) = observed.remove(&BY_OBSERVATION.key(identity)) else {
                applications.update_name(identity);
                continue;
            };
            let Some(container) = answers.container(identity, observed_seconds) else {
                left_out += 1;
                continue;
            };
            let application = applications.find_or_add(identity);
            application.manager = identity.parsed_label(QueryLabel::Manager);
            application.containers.push(container);
        }
        Ok(left_out)
    }

    /// The labels that say whose each container is.
    async fn identities(&mut self) -> Result<Vec<QuerySample>, Error> {
        let labels = [QueryLabel::Manager, QueryLabel::Namespace, QueryLabel::ApplicationName, QueryLabel::Role];
        let query = self.scope.over_time(OverTime::Max, OBSERVED_SECONDS, &BY_OBSERVATION.labels_and(&labels));
        let mut identities = self.samples(query).await?;
        // A name set in the program reaches the executors but not the driver's pod, so executors come first.
        identities.sort_by_key(|identity| identity.parsed_label(QueryLabel::Role) != Some(Role::Executor));
        Ok(identities)
    }

    async fn container_answers(&mut self, observed: &ValueByGroup) -> Result<ContainerAnswers, Error> {
        let info_labels = [QueryLabel::LimitSource, QueryLabel::ResourceProfile];
        let ended_unix_seconds = self.gauge("throttlescope_container_end_time_seconds").await?;
        let without_end: Vec<_> = observed.keys().filter(|key| !ended_unix_seconds.contains_key(key)).collect();
        Ok(ContainerAnswers {
            info: self.commonest_labels("throttlescope_container_info", BY_OBSERVATION, &info_labels).await?,
            delays: self.delays(DelayMetric::agent_name, BY_OBSERVATION).await?,
            started_unix_seconds: self.gauge("throttlescope_container_start_time_seconds").await?,
            ended_unix_seconds,
            last_scraped_unix_seconds: self.last_scraped(&without_end).await?,
            usage_cores: self.usage_cores().await?,
            limit_cores: self.gauge("throttlescope_cpu_limit_cores").await?,
            request_cores: self.gauge("throttlescope_cpu_request_cores").await?,
            executor_cores: self.gauge("throttlescope_executor_cores").await?,
            recommended_limit_cores: self.gauge("throttlescope_recommended_limit_cores").await?,
            thread_cpu_seconds: self.thread_cpu_seconds(any_value(QueryLabel::Kind)).await?,
            jit_and_gc_cpu_seconds: self.thread_cpu_seconds(one_of(QueryLabel::Kind, &["jit", "gc"])).await?,
        })
    }

    /// The last scrape of containers with no end time: those that still run, and those whose agent went away.
    async fn last_scraped(&mut self, without_end: &[&GroupKey]) -> Result<ValueByGroup, Error> {
        let labels = BY_OBSERVATION.labels();
        let query = self.scope.last_scrape_of_current(OBSERVED_SECONDS, &labels);
        let mut last_scraped = self.values(query, BY_OBSERVATION).await?;
        let gone: Vec<&String> =
            without_end.iter().filter(|key| !last_scraped.contains_key(key)).map(|key| &key.qualifier).collect();
        if gone.is_empty() {
            return Ok(last_scraped);
        }
        let scope = if gone.len() <= MAX_NAMED_OBSERVATIONS {
            self.scope.narrowed_by(one_of(QueryLabel::Observation, &gone))
        } else {
            self.scope.clone()
        };
        let query = scope.last_scrape_in_window(OBSERVED_SECONDS, &labels);
        for (key, unix_seconds) in self.values(query, BY_OBSERVATION).await? {
            last_scraped.entry(key).or_insert(unix_seconds);
        }
        Ok(last_scraped)
    }

    /// The kernel's counter may be older than the observation, so its total serves only where there is one scrape.
    async fn usage_cores(&mut self) -> Result<ValueByGroup, Error> {
        let labels = BY_OBSERVATION.labels();
        let metrics = ["throttlescope_cpu_usage_seconds_total", OBSERVED_SECONDS];
        let [used, observed] = metrics.map(|metric| self.scope.growth_between_scrapes(metric, &labels));
        let [total_used, total_observed] = metrics.map(|metric| self.scope.over_time(OverTime::Max, metric, &labels));
        self.values(format!("{used} / ({observed} > 0) or {total_used} / {total_observed}"), BY_OBSERVATION).await
    }

    async fn thread_cpu_seconds(&mut self, kind_matcher: String) -> Result<ValueByGroup, Error> {
        let labels = BY_OBSERVATION.labels_and(&[QueryLabel::Kind]);
        let by_kind = self.scope.narrowed_by(kind_matcher).growth("throttlescope_thread_cpu_seconds_total", &labels);
        self.values(sum_by(&BY_OBSERVATION.labels(), &by_kind), BY_OBSERVATION).await
    }

    async fn gauge(&mut self, metric: &str) -> Result<ValueByGroup, Error> {
        self.values(self.scope.over_time(OverTime::Last, metric, &BY_OBSERVATION.labels()), BY_OBSERVATION).await
    }
}
