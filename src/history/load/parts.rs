//! What the agents exported about each run's part on each node.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::applications::{ApplicationIndex, RunKey};
use super::earlier::names as earlier;
use super::loader::{BY_NODE, GroupKey, Grouping, HistoryLoader, PART_LABELS};
use super::span::TimeSpan;
use crate::history::types::{Raise, RolePods, RunPartHistory};
use crate::model::{CpuBounds, CpuLimit, JobName, LimitSource, MINUTE_SECONDS, OperatorObject, Role};
use crate::prometheus::promql::{OverTime, QueryLabel, QueryScope};
use crate::prometheus::query::{Error, QuerySample, QuerySource};
use crate::spark::is_default_profile;

pub const BY_PART: Grouping = Grouping { labels: &[QueryLabel::Cluster, QueryLabel::Node, QueryLabel::Observation] };

/// Counters stop at the whole minute, and are scraped within the next one. So the samples that tell of a window's end
/// come this long after it.
const SAMPLE_DELAY_SECONDS: u64 = 2 * MINUTE_SECONDS as u64;
/// Most parts that are older than the window have a sample this soon after its start.
const FIRST_SAMPLE_SECONDS: u64 = 300;

/// The answers about one part, which are filled in query by query.
#[derive(Default)]
struct RunPartAnswers {
    /// The most containers that ran at once, by where their limit came from.
    containers: Vec<(LimitSource, usize)>,
    declared_sources: BTreeSet<LimitSource>,
    limit_range: Option<String>,
    job_selector: Option<String>,
    full_name: Option<String>,
    bounds: CpuBounds,
    operator_object: Option<OperatorObject>,
    started_unix_seconds: Option<f64>,
    /// The counters below hold what happened between these two times.
    since_unix_seconds: Option<f64>,
    until_unix_seconds: Option<f64>,
    ended_unix_seconds: Option<f64>,
    observed_seconds: Option<f64>,
    usage_seconds: Option<f64>,
    container_seconds: Option<f64>,
    limit_delay_seconds: Option<f64>,
    contention_delay_seconds: Option<f64>,
    limit_cores: Option<f64>,
    declared_limit_cores: Option<f64>,
    original_limit_cores: Option<f64>,
    exclusive_cpus: Option<f64>,
    request_cores: Option<f64>,
    executor_cores: Option<f64>,
    recommended_limit_cores: Option<f64>,
    least_request_cores: Option<f64>,
    jit_and_gc_share: Option<f64>,
    client_mode: Option<f64>,
    is_upper_bound: Option<f64>,
}

/// A metric, and the field that takes its value.
type Figure = (&'static str, fn(&mut RunPartAnswers) -> &mut Option<f64>);

const UNTIL: &str = "throttlescope_run_last_observed_time_seconds";
const COUNTERS: [Figure; 5] = [
    ("throttlescope_run_observed_seconds_total", |part| &mut part.observed_seconds),
    ("throttlescope_run_cpu_usage_seconds_total", |part| &mut part.usage_seconds),
    ("throttlescope_run_observed_container_seconds_total", |part| &mut part.container_seconds),
    ("throttlescope_run_limit_delay_container_seconds_total", |part| &mut part.limit_delay_seconds),
    ("throttlescope_run_contention_delay_container_seconds_total", |part| &mut part.contention_delay_seconds),
];
const GAUGES: [Figure; 14] = [
    ("throttlescope_run_original_limit_cores", |part| &mut part.original_limit_cores),
    ("throttlescope_run_exclusive_cpus", |part| &mut part.exclusive_cpus),
    ("throttlescope_run_limit_delay_is_upper_bound", |part| &mut part.is_upper_bound),
    ("throttlescope_run_declared_limit_cores", |part| &mut part.declared_limit_cores),
    ("throttlescope_run_client_mode", |part| &mut part.client_mode),
    ("throttlescope_run_start_time_seconds", |part| &mut part.started_unix_seconds),
    ("throttlescope_run_first_observed_time_seconds", |part| &mut part.since_unix_seconds),
    ("throttlescope_run_end_time_seconds", |part| &mut part.ended_unix_seconds),
    ("throttlescope_run_limit_cores", |part| &mut part.limit_cores),
    ("throttlescope_run_request_cores", |part| &mut part.request_cores),
    ("throttlescope_run_executor_cores", |part| &mut part.executor_cores),
    ("throttlescope_run_recommended_limit_cores", |part| &mut part.recommended_limit_cores),
    ("throttlescope_run_least_request_cores", |part| &mut part.least_request_cores),
    ("throttlescope_run_jit_and_gc_ratio", |part| &mut part.jit_and_gc_share),
];

impl RunPartAnswers {
    fn counted(&self) -> Option<TimeSpan> {
        Some(TimeSpan { since_unix_seconds: self.since_unix_seconds?, until_unix_seconds: self.until_unix_seconds? })
    }

    /// The part of the part that lies in the window. `None` when its role is unknown.
    fn part(&self, identity: &QuerySample, counted: TimeSpan, window: TimeSpan) -> Option<RunPartHistory> {
        let (kept, kept_share) = (counted.within(window), counted.share_within(window));
        let in_window = |total: Option<f64>| total.map(|total| total * kept_share);
        let usage_seconds = in_window(self.usage_seconds);
        Some(RunPartHistory {
            role: identity.parsed_label(QueryLabel::Role)?,
            limit_source: self.limit_source(),
            has_default_profile: is_default_profile(identity.label(QueryLabel::ResourceProfile)),
            client_mode: self.client_mode.is_some(),
            limit_delay_is_upper_bound: self.is_upper_bound.map_or_else(
                || earlier::seems_to_be_upper_bound(self.limit_delay_seconds, self.contention_delay_seconds),
                |mark| mark == 1.0,
            ),
            started_unix_seconds: self.started_unix_seconds,
            until_unix_seconds: kept.until_unix_seconds,
            seconds: kept.seconds(),
            // A part goes on if a new container comes while it lingers, so an earlier end does not count.
            ended: self.ended_unix_seconds >= self.until_unix_seconds
                && counted.until_unix_seconds <= window.until_unix_seconds,
            observed_seconds: in_window(self.observed_seconds).unwrap_or(kept.seconds()),
            most_containers: self.containers.iter().map(|(_, count)| *count).fold(1, usize::max),
            container_seconds: in_window(self.container_seconds).unwrap_or(kept.seconds()),
            usage_seconds,
            limit_delay_seconds: in_window(self.limit_delay_seconds),
            contention_delay_seconds: in_window(self.contention_delay_seconds),
            limit_cores: self.limit_cores,
            declared_limit: self.declared_source().map(|source| CpuLimit { source, cores: self.declared_limit_cores }),
            request_cores: self.request_cores,
            executor_cores: self.executor_cores,
            recommended_limit_cores: self.recommended_limit_cores,
            least_request_cores: self.least_request_cores,
            bounds: self.bounds,
            node_cores: None,
            thread_cpu_seconds: self.jit_and_gc_share.and(usage_seconds),
            jit_and_gc_cpu_seconds: self.jit_and_gc_share.zip(usage_seconds).map(|(share, seconds)| share * seconds),
        })
    }

    /// What the admission policy did to its last container.
    fn raise(&self) -> Option<Raise> {
        let (from_cores, to_cores) = (self.original_limit_cores?, self.declared_limit_cores?);
        (to_cores > from_cores).then_some(Raise { request_cores: self.request_cores?, from_cores, to_cores })
    }

    /// Where its last limit came from, of the sources that it has had.
    fn declared_source(&self) -> Option<LimitSource> {
        // A limit that was resized in place has become the pod's own.
        let standing = |source: &LimitSource| match source {
            LimitSource::Policy => (self.raise().is_some(), false, false),
            source => (false, true, *source == LimitSource::Spec),
        };
        self.declared_sources.iter().copied().max_by_key(standing)
    }

    /// That of most of the limited containers. A LimitRange's default that was resized in place has become the pod's own.
    fn limit_source(&self) -> Option<LimitSource> {
        let standing = |&&(source, count): &&(LimitSource, usize)| {
            (source != LimitSource::None, count, source == LimitSource::Spec)
        };
        self.containers.iter().max_by_key(standing).map(|(source, _)| *source)
    }
}

type AnswersByRunPart = HashMap<GroupKey, RunPartAnswers>;

/// A part that has been added to its run, at `index`.
pub struct ListedRunPart {
    pub key: GroupKey,
    pub run: RunKey,
    pub index: usize,
}

/// For each run that today's agents saw: each part's role, and the time that its counters were read for. That may reach a
/// little beyond the window.
pub type CountedRunParts = BTreeMap<RunKey, Vec<(Role, TimeSpan)>>;

/// What there is still to do about the parts that were added.
#[derive(Default)]
pub struct AddedRunParts {
    pub left_out: usize,
    pub counted: CountedRunParts,
    pub earlier: Vec<ListedRunPart>,
}

impl<S: QuerySource> HistoryLoader<'_, S> {
    pub(super) async fn add_parts(&mut self, applications: &mut ApplicationIndex) -> Result<AddedRunParts, Error> {
        let window = self.window();
        let mut loader = self.extended_by(SAMPLE_DELAY_SECONDS);
        let mut parts = loader.part_answers(window).await?;
        let mut added = AddedRunParts::default();
        if parts.is_empty() {
            return Ok(added);
        }
        let node_cores = loader.node_cores().await?;
        let mut identities = loader.samples(loader.scope.with_all_labels(PART_LABELS)).await?;
        // A name set in the program reaches the executors but not the driver's pod, so executors come first.
        identities.sort_by_key(|identity| identity.parsed_label(QueryLabel::Role) != Some(Role::Executor));
        added.left_out = parts.len();
        for identity in identities {
            // Taking it out makes a part that was scraped twice count once.
            let Some((key, answers)) = parts.remove_entry(&BY_PART.key(&identity)) else { continue };
            let Some(counted) = answers.counted() else { continue };
            let Some(part) = answers.part(&identity, counted, window) else { continue };
            let (run, application) = (RunKey::from_sample(&identity), applications.find_or_add(&identity));
            if earlier::is_earlier_part(&identity) {
                added.earlier.push(ListedRunPart { key, run, index: application.parts.len() });
            } else {
                added.counted.entry(run).or_default().push((part.role, counted));
            }
            application.manager = identity.parsed_label(QueryLabel::Manager);
            let (name, raise) = (identity.label(QueryLabel::JobName).to_owned(), answers.raise());
            let declared_job = answers.job_selector.map(|selector| JobName { name, selector });
            if part.has_default_profile && !part.client_mode {
                let pods = application.pods.entry(part.role).or_insert_with(|| RolePods {
                    name: identity.label(QueryLabel::ApplicationName).to_owned(),
                    declared_job: declared_job.clone(),
                    pod_labels: identity.pod_labels().map(|(name, value)| (name.clone(), value.clone())).collect(),
                    ..RolePods::default()
                });
                pods.raise = pods.raise.or(raise);
                let are_exclusive = answers.exclusive_cpus.map(|mark| mark == 1.0);
                pods.have_exclusive_cpus = pods.have_exclusive_cpus.max(are_exclusive);
            }
            application.limit_range = application.limit_range.take().or(answers.limit_range);
            application.declared_job = application.declared_job.take().or(declared_job);
            application.full_name = application.full_name.take().or(answers.full_name);
            application.operator_object = application.operator_object.take().or(answers.operator_object);
            application
                .parts
                .push(RunPartHistory { node_cores: node_cores.get(&BY_NODE.key(&identity)).copied(), ..part });
            added.left_out -= 1;
        }
        Ok(added)
    }

    async fn part_answers(&mut self, window: TimeSpan) -> Result<AnswersByRunPart, Error> {
        let until = self.last_values(UNTIL, BY_PART).await?;
        // The agent exports a part for a while after its end, so some had ended before the window began.
        let reaching_window = until.into_iter().filter(|(_, until)| *until > window.since_unix_seconds);
        let answers = |until| RunPartAnswers { until_unix_seconds: Some(until), ..RunPartAnswers::default() };
        let mut parts: AnswersByRunPart = reaching_window.map(|(key, until)| (key, answers(until))).collect();
        if !parts.is_empty() {
            self.fill_in_figures(&mut parts).await?;
            self.count_from_first_samples(&mut parts, window).await?;
            self.fill_in_labelled_figures(&mut parts).await?;
        }
        parts.retain(|_, part| part.counted().is_none_or(|counted| counted.within(window).seconds() > 0.0));
        Ok(parts)
    }

    async fn fill_in_figures(&mut self, parts: &mut AnswersByRunPart) -> Result<(), Error> {
        let figures = [&COUNTERS[..], &GAUGES].concat();
        let query = |(metric, _): &Figure| self.scope.over_time(OverTime::Last, metric, BY_PART.labels);
        let queries: Vec<_> = figures.iter().map(query).collect();
        let store = |index: usize, samples: Vec<QuerySample>| {
            let (_, field) = figures[index];
            for sample in samples {
                parts.entry(BY_PART.key(&sample)).and_modify(|part| *field(part) = Some(sample.value));
            }
        };
        self.prometheus.query_each(&queries, self.end_unix_seconds, store).await
    }

    /// Of a part that is older than the window, only what came after its first sample there is known to lie within it.
    /// Looking for that sample in the whole window costs as much as all the other queries, so that comes second.
    async fn count_from_first_samples(&mut self, parts: &mut AnswersByRunPart, window: TimeSpan) -> Result<(), Error> {
        let is_older =
            |part: &RunPartAnswers| part.since_unix_seconds.is_some_and(|since| since < window.since_unix_seconds);
        let mut older: HashMap<_, _> = parts.iter_mut().filter(|(_, part)| is_older(part)).collect();
        for window_seconds in [FIRST_SAMPLE_SECONDS.min(self.scope.window_seconds), self.scope.window_seconds] {
            if older.is_empty() {
                break;
            }
            let scope = QueryScope { window_seconds, ..self.scope.clone() };
            let metrics = COUNTERS.iter().map(|(metric, _)| *metric).chain([UNTIL]);
            let queries: Vec<_> =
                metrics.map(|metric| scope.over_time(OverTime::Min, metric, BY_PART.labels)).collect();
            let subtract = |index: usize, samples: Vec<QuerySample>| {
                for sample in samples {
                    let key = BY_PART.key(&sample);
                    match (older.get_mut(&key), COUNTERS.get(index)) {
                        (Some(part), Some((_, field))) => *field(part) = field(part).map(|last| last - sample.value),
                        (Some(part), None) => {
                            part.since_unix_seconds = Some(sample.value);
                            older.remove(&key);
                        }
                        (None, _) => {}
                    }
                }
            };
            self.prometheus.query_each(&queries, window.since_unix_seconds + window_seconds as f64, subtract).await?;
        }
        Ok(())
    }

    async fn fill_in_labelled_figures(&mut self, parts: &mut AnswersByRunPart) -> Result<(), Error> {
        let query =
            |function, metric, labels: &[_]| self.scope.over_time(function, metric, &BY_PART.labels_and(labels));
        let containers = query(OverTime::Max, "throttlescope_run_containers", &[QueryLabel::LimitSource]);
        let bounds = query(OverTime::Last, "throttlescope_run_proposal_bound", &[QueryLabel::Bound]);
        let objects =
            query(OverTime::Last, "throttlescope_run_operator_info", &[QueryLabel::Operator, QueryLabel::Object]);
        let labels = [QueryLabel::LimitSource, QueryLabel::LimitRange, QueryLabel::JobSelector, QueryLabel::FullName];
        let declarations = query(OverTime::Last, "throttlescope_run_declared_info", &labels);
        self.fill_in(parts, declarations, |part, sample| {
            part.declared_sources.extend(sample.parsed_label::<LimitSource>(QueryLabel::LimitSource));
            let text = |label| Some(sample.label(label).to_owned()).filter(|text| !text.is_empty());
            part.limit_range = part.limit_range.take().or(text(QueryLabel::LimitRange));
            (part.job_selector, part.full_name) = (text(QueryLabel::JobSelector), text(QueryLabel::FullName));
        })
        .await?;
        self.fill_in(parts, containers, |part, sample| {
            let source = sample.parsed_label(QueryLabel::LimitSource);
            part.containers.extend(source.map(|source| (source, sample.value as usize)));
        })
        .await?;
        self.fill_in(parts, bounds, |part, sample| {
            if let Some(bound) = sample.parsed_label(QueryLabel::Bound) {
                *part.bounds.get_mut(bound) = Some(sample.value);
            }
        })
        .await?;
        self.fill_in(parts, objects, |part, sample| {
            let name = sample.label(QueryLabel::Object).to_owned();
            part.operator_object =
                sample.parsed_label(QueryLabel::Operator).map(|operator| OperatorObject { operator, name });
        })
        .await
    }

    async fn fill_in(
        &mut self,
        parts: &mut AnswersByRunPart,
        query: String,
        store: impl Fn(&mut RunPartAnswers, &QuerySample),
    ) -> Result<(), Error> {
        for sample in self.samples(query).await? {
            if let Some(part) = parts.get_mut(&BY_PART.key(&sample)) {
                store(part, &sample);
            }
        }
        Ok(())
    }
}
