//! The series for each container, which then counts as a part, and the totals that their recording rules left.

use std::collections::HashMap;

use super::names::{CONTAINER_SECONDS, seems_to_be_upper_bound};
use super::periods::{EvenLoss, EvenLosses};
use crate::advice::{likely_room_cores, most_request_cores};
use crate::estimate::run::ContainerStep;
use crate::history::load::applications::{ApplicationIndex, RunKey};
use crate::history::load::loader::{BY_NODE, BY_RUN, GroupKey, Grouping, HistoryLoader, ValueByGroup};
use crate::history::loss::{LossSource, RunLoss};
use crate::history::overlap::covered_seconds;
use crate::history::types::RunPartHistory;
use crate::math::{known_max, ratio};
use crate::model::{CpuBounds, DelayKind, DelaySeconds, Role};
use crate::prometheus::promql::{OverTime, QueryLabel};
use crate::prometheus::query::{Error, QuerySample, QuerySource};
use crate::spark::is_default_profile;

/// The share of a run that the rules must have recorded for their result to be taken.
const LEAST_RECORDED_SHARE: f64 = 0.9;

/// Those agents' `observation` had few random bits, so it was unique only within an application.
const BY_CONTAINER: Grouping =
    Grouping { labels: &[QueryLabel::Cluster, QueryLabel::ApplicationId, QueryLabel::Observation] };

/// The answers to one query for each figure, by container.
struct ContainerAnswers {
    info: HashMap<GroupKey, QuerySample>,
    delays: HashMap<GroupKey, DelaySeconds>,
    node_cores: ValueByGroup,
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
    fn delays_of(&self, identity: &QuerySample) -> DelaySeconds {
        self.delays.get(&BY_CONTAINER.key(identity)).copied().unwrap_or_default()
    }

    /// `None` when the container's role is unknown, or nothing says when it ran.
    fn container(&self, identity: &QuerySample, seconds: f64) -> Option<RunPartHistory> {
        let key = BY_CONTAINER.key(identity);
        let get = |values: &ValueByGroup| values.get(&key).copied();
        let (info, delays) = (self.info.get(&key), self.delays_of(identity));
        let started = get(&self.started_unix_seconds);
        let ended = get(&self.ended_unix_seconds);
        let earliest_end = started.map(|start| start + seconds);
        let node_cores = info.and_then(|info| self.node_cores.get(&BY_NODE.key(info))).copied();
        let max_request_cores = node_cores
            .zip(get(&self.request_cores))
            .map(|(node, request)| most_request_cores(request, likely_room_cores(node) - request, 1.0));
        Some(RunPartHistory {
            client_mode: false,
            limit_delay_is_upper_bound: seems_to_be_upper_bound(delays.limit, delays.contention),
            role: identity.parsed_label(QueryLabel::Role)?,
            limit_source: info.and_then(|info| info.parsed_label(QueryLabel::LimitSource)),
            has_default_profile: info.is_none_or(|info| is_default_profile(info.label(QueryLabel::ResourceProfile))),
            started_unix_seconds: started,
            until_unix_seconds: ended.or(known_max([get(&self.last_scraped_unix_seconds), earliest_end]))?,
            seconds,
            ended: ended.is_some(),
            observed_seconds: seconds,
            most_containers: 1,
            container_seconds: seconds,
            usage_seconds: get(&self.usage_cores).map(|cores| cores * seconds),
            limit_delay_seconds: delays.limit,
            contention_delay_seconds: delays.contention,
            limit_cores: get(&self.limit_cores),
            declared_limit: None,
            least_request_cores: None,
            request_cores: get(&self.request_cores),
            executor_cores: get(&self.executor_cores),
            recommended_limit_cores: get(&self.recommended_limit_cores),
            bounds: CpuBounds { max_request_cores, ..CpuBounds::default() },
            node_cores,
            thread_cpu_seconds: get(&self.thread_cpu_seconds),
            jit_and_gc_cpu_seconds: get(&self.jit_and_gc_cpu_seconds),
        })
    }
}

impl<S: QuerySource> HistoryLoader<'_, S> {
    /// Returns how many containers had to be left out.
    pub(super) async fn add_containers(
        &mut self,
        applications: &mut ApplicationIndex,
        losses: &mut EvenLosses,
    ) -> Result<usize, Error> {
        let mut observed = self.growth_by(CONTAINER_SECONDS, BY_CONTAINER).await?;
        // The agent exports a container for a while after its end, so some had ended before the window began.
        observed.retain(|_, seconds| *seconds > 0.0);
        if observed.is_empty() {
            return Ok(0);
        }
        let identities = self.identities().await?;
        let answers = self.container_answers().await?;
        let mut left_out = 0;
        for identity in &identities {
            // An observation appears twice when its application's name was learned late.
            let Some(observed_seconds) = observed.remove(&BY_CONTAINER.key(identity)) else {
                applications.update_names(identity);
                continue;
            };
            let Some(container) = answers.container(identity, observed_seconds) else {
                left_out += 1;
                continue;
            };
            let application = applications.find_or_add(identity);
            application.manager = identity.parsed_label(QueryLabel::Manager);
            let (seconds, delays) = (container.seconds, answers.delays_of(identity));
            let busy_share = container
                .usage_seconds
                .map_or(1.0, |usage_seconds| ContainerStep { seconds, usage_seconds, delays }.busy_share());
            let loss =
                EvenLoss { part_index: application.parts.len(), seconds, weight_seconds: seconds * busy_share, delays };
            losses.entry(RunKey::from_sample(identity)).or_default().push(loss);
            application.parts.push(container);
        }
        Ok(left_out)
    }

    /// The labels that say whose each container is.
    async fn identities(&mut self) -> Result<Vec<QuerySample>, Error> {
        let more = [QueryLabel::Observation, QueryLabel::Manager, QueryLabel::ApplicationName, QueryLabel::Role];
        let query = self.scope.over_time(OverTime::Max, CONTAINER_SECONDS, &BY_RUN.labels_and(&more));
        let mut identities = self.samples(query).await?;
        // A name set in the program reaches the executors but not the driver's pod, so executors come first.
        identities.sort_by_key(|identity| identity.parsed_label(QueryLabel::Role) != Some(Role::Executor));
        Ok(identities)
    }

    async fn container_answers(&mut self) -> Result<ContainerAnswers, Error> {
        let info_labels = [QueryLabel::LimitSource, QueryLabel::ResourceProfile, QueryLabel::Node];
        let by_kind = BY_CONTAINER.labels_and(&[QueryLabel::Kind]);
        let threads = self.growth("throttlescope_thread_cpu_seconds_total", &by_kind).await?;
        let jit_and_gc = threads.iter().filter(|sample| matches!(sample.label(QueryLabel::Kind), "jit" | "gc"));
        Ok(ContainerAnswers {
            info: self.commonest_labels("throttlescope_container_info", BY_CONTAINER, &info_labels).await?,
            delays: self.delays("throttlescope_KIND_delay_seconds_total", BY_CONTAINER).await?,
            node_cores: self.node_cores().await?,
            started_unix_seconds: self.last_values("throttlescope_container_start_time_seconds", BY_CONTAINER).await?,
            ended_unix_seconds: self.last_values("throttlescope_container_end_time_seconds", BY_CONTAINER).await?,
            last_scraped_unix_seconds: self.last_scraped().await?,
            usage_cores: self.usage_cores().await?,
            limit_cores: self.last_values("throttlescope_cpu_limit_cores", BY_CONTAINER).await?,
            request_cores: self.last_values("throttlescope_cpu_request_cores", BY_CONTAINER).await?,
            executor_cores: self.last_values("throttlescope_executor_cores", BY_CONTAINER).await?,
            recommended_limit_cores: self.last_values("throttlescope_recommended_limit_cores", BY_CONTAINER).await?,
            thread_cpu_seconds: sum_by_container(threads.iter()),
            jit_and_gc_cpu_seconds: sum_by_container(jit_and_gc),
        })
    }

    /// It holds for containers with no end time: those that still run, and those whose agent went away.
    async fn last_scraped(&mut self) -> Result<ValueByGroup, Error> {
        self.values(self.scope.time_of_last_growth(CONTAINER_SECONDS, BY_CONTAINER.labels), BY_CONTAINER).await
    }

    /// The kernel's counter may be older than the observation, so its total serves only where there is one scrape.
    async fn usage_cores(&mut self) -> Result<ValueByGroup, Error> {
        let labels = BY_CONTAINER.labels;
        let metrics = ["throttlescope_cpu_usage_seconds_total", CONTAINER_SECONDS];
        let [total_used, total_observed] = metrics.map(|metric| self.scope.over_time(OverTime::Max, metric, labels));
        let mut cores = self.values(format!("{total_used} / {total_observed}"), BY_CONTAINER).await?;
        let [used, observed] = metrics.map(|metric| self.scope.growth_between_scrapes(metric, labels));
        cores.extend(self.values(format!("{used} / ({observed} > 0)"), BY_CONTAINER).await?);
        Ok(cores)
    }

    /// Those rules saw each scrape, so where they recorded a run they knew more than its containers' totals tell.
    pub(super) async fn prefer_recorded_totals(&mut self, applications: &mut ApplicationIndex) -> Result<(), Error> {
        let recorded = self.growth("application:throttlescope_observed_wall_seconds:total", BY_RUN.labels).await?;
        let delays = self.delays("application:throttlescope_KIND_delay_wall_seconds:total", BY_RUN).await?;
        for observed in recorded {
            let Some(application) = applications.find(&observed) else { continue };
            let Some(delays) = delays.get(&BY_RUN.key(&observed)) else { continue };
            let least_seconds = LEAST_RECORDED_SHARE * covered_seconds(&application.parts).unwrap_or(0.0);
            if application.loss.source == LossSource::ContainerTotals && observed.value >= least_seconds {
                application.loss = split_between_roles(delays, &application.loss);
            }
        }
        Ok(())
    }
}

/// The rules recorded no roles, so each gets the share that it has of the containers' loss.
fn split_between_roles(recorded: &DelaySeconds, by_containers: &RunLoss) -> RunLoss {
    let mut loss = RunLoss { source: LossSource::RecordingRules, ..RunLoss::default() };
    for kind in DelayKind::ALL {
        let Some(seconds) = recorded.get(kind) else { continue };
        let by_driver = by_containers.by_driver.get(kind).zip(by_containers.total().get(kind));
        let drivers_share = by_driver.and_then(|(part, whole)| ratio(part, whole)).unwrap_or(0.0);
        loss.add(Role::Driver, kind, seconds * drivers_share);
        loss.add(Role::Executor, kind, seconds * (1.0 - drivers_share));
    }
    loss
}

fn sum_by_container<'a>(samples: impl Iterator<Item = &'a QuerySample>) -> ValueByGroup {
    let mut sums = ValueByGroup::new();
    for sample in samples {
        *sums.entry(BY_CONTAINER.key(sample)).or_default() += sample.value;
    }
    sums
}
