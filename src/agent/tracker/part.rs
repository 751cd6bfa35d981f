//! One run's part on this node, from its first container until it has lingered.

use std::collections::BTreeSet;

use super::minutes::{Growth, Minutes};
use super::observation::{NodeAtSample, Observation};
use crate::estimate::run::{self, ContainerStep};
use crate::math::{known_max, known_min, known_sum, ratio};
use crate::model::{
    Container, CpuBounds, CpuLimit, CpuSettings, DelaySeconds, LimitSource, Manager, OperatorObject, RunPart,
    RunPartNames, RunPartTotals, ThreadKind, Workload, is_upper_bound, minute_before,
};

/// How long an ended part waits for a scrape, so that a run that ends while Prometheus is away is not lost.
const LONGEST_WAIT_FOR_SCRAPE_SECONDS: f64 = 3600.0;

pub struct RunPartTracker {
    id: String,
    names: RunPartNames,
    operator_object: Option<OperatorObject>,
    client_mode: bool,
    most_containers: u32,
    totals: RunPartTotals,
    /// Summed over containers.
    delay_by_counters_alone_seconds: f64,
    minutes: Minutes,
    /// The clocks between which the totals were counted. Absent until the first step.
    counted_clocks: Option<(f64, f64)>,
    /// What its containers did since the previous sample.
    steps: Vec<ContainerStep>,
    /// The clock of the last sample in which a container ran, and of the last one before the scrape that followed.
    live_clock: f64,
    scraped_clock: Option<f64>,
    /// What remains of the containers that the tracker has dropped.
    departed: Option<ContainerFacts>,
}

impl RunPartTracker {
    pub fn new(id: String, workload: &Workload, now: &NodeAtSample) -> Self {
        Self {
            id,
            names: RunPartNames {
                manager: workload.manager,
                role: workload.role,
                namespace: workload.namespace.clone(),
                application_id: workload.application_id.clone(),
                application_name: workload.application_name.clone(),
                application_run: workload.application_run.clone(),
                job_name: workload.job_name.clone(),
                job_selector: workload.job_selector.clone(),
                full_name: workload.full_name.clone(),
                resource_profile: workload.resource_profile.clone(),
                pod_labels: workload.pod_labels.clone(),
            },
            operator_object: workload.operator_object.clone(),
            client_mode: workload.client_mode,
            most_containers: 1,
            totals: RunPartTotals {
                first_observed_time_seconds: now.unix_time,
                last_observed_time_seconds: now.unix_time,
                ..RunPartTotals::default()
            },
            delay_by_counters_alone_seconds: 0.0,
            minutes: Minutes::default(),
            counted_clocks: None,
            steps: Vec::new(),
            live_clock: now.clock,
            scraped_clock: None,
            departed: None,
        }
    }

    pub fn is_home_of(&self, workload: &Workload) -> bool {
        self.names.is_of(workload)
    }

    pub fn application_run(&self) -> &str {
        &self.names.application_run
    }

    /// Takes one container's step that ends in the present sample.
    pub fn add_step(&mut self, step: ContainerStep) {
        self.steps.push(step);
    }

    /// Adds up the steps of the present sample.
    pub fn finish_sample(&mut self, now: &NodeAtSample) {
        let Some(longest_seconds) = self.steps.iter().map(|step| step.seconds).reduce(f64::max) else { return };
        let before = self.totals.clone();
        let wall_seconds = self.extend_to(now, longest_seconds);
        self.most_containers = self.most_containers.max(self.steps.len() as u32);
        let totals = &mut self.totals;
        totals.observed_seconds += wall_seconds;
        let (busy_share, summed_busy_share) = run::busy_shares(&self.steps);
        totals.busy_seconds += wall_seconds * busy_share;
        let lost = DelaySeconds::from_fn(|kind| Some(wall_seconds * run::share_lost(&self.steps, kind)?));
        totals.wall_delays = totals.wall_delays.plus(&lost);
        for step in self.steps.drain(..) {
            self.delay_by_counters_alone_seconds += step.delay_by_counters_alone_seconds();
            totals.usage_seconds += step.usage_seconds;
            totals.container_observed_seconds += step.seconds;
            totals.container_limit_delay_seconds = known_sum([totals.container_limit_delay_seconds, step.delays.limit]);
            totals.container_contention_delay_seconds =
                known_sum([totals.container_contention_delay_seconds, step.delays.contention]);
        }
        self.minutes.add(&Growth {
            before: &before,
            after: totals,
            seconds: wall_seconds,
            busy_share,
            summed_busy_share,
        });
    }

    /// Returns how many of the last `seconds` had not been counted. A new container's first step reaches back to its
    /// birth, over time that the others have covered.
    fn extend_to(&mut self, now: &NodeAtSample, seconds: f64) -> f64 {
        let step_start = now.clock - seconds;
        let (first, new_seconds) = match self.counted_clocks {
            Some((first, last)) => (first, (first - step_start).max(0.0) + now.clock - last.max(step_start)),
            None => (f64::INFINITY, seconds),
        };
        if step_start < first {
            self.totals.first_observed_time_seconds = now.unix_time - seconds;
        }
        self.counted_clocks = Some((first.min(step_start), now.clock));
        self.totals.last_observed_time_seconds = now.unix_time;
        new_seconds
    }

    pub fn note_running_container(&mut self, now: &NodeAtSample) {
        self.live_clock = now.clock;
        self.scraped_clock = None;
    }

    pub fn note_departure(&mut self, facts: ContainerFacts) {
        self.departed = self.departed.take().into_iter().chain([facts]).reduce(ContainerFacts::merged);
    }

    /// `clock` is that of the latest sample, and `unix_seconds` the time of the scrape.
    pub fn note_scrape(&mut self, clock: f64, unix_seconds: f64) {
        let shows_final_totals = minute_before(unix_seconds) >= self.totals.last_observed_time_seconds;
        if clock > self.live_clock && shows_final_totals {
            self.scraped_clock.get_or_insert(clock);
        }
    }

    /// Lingering counts from the first scrape that showed the final totals.
    pub fn has_lingered(&self, now: &NodeAtSample, linger_seconds: f64) -> bool {
        let since_clock = self.scraped_clock.unwrap_or(self.live_clock + LONGEST_WAIT_FOR_SCRAPE_SECONDS);
        now.clock > self.live_clock && now.clock - since_clock >= linger_seconds
    }

    /// `members` are its containers that the tracker still holds.
    pub fn part(&self, members: Vec<ContainerFacts>, unix_seconds: f64) -> RunPart {
        let running: Vec<_> = members.iter().filter(|facts| facts.end_time_seconds.is_none()).collect();
        let count = |source| running.iter().filter(|facts| facts.limit_sources.contains(source)).count() as u32;
        let all = members.iter().chain(&self.departed).cloned().reduce(ContainerFacts::merged).unwrap_or_default();
        RunPart {
            observation: self.id.clone(),
            names: self.names.clone(),
            alerts_muted: all.alerts_muted,
            start_time_seconds: all.start_time_seconds,
            containers: all.limit_sources.iter().map(|source| (*source, count(source))).collect(),
            limit_source: all.limit_source.unwrap_or(LimitSource::None),
            limit_cores: all.limit_cores,
            declared_limit: all.declared_limit,
            original_limit_cores: all.original_limit_cores,
            limit_range: all.limit_range,
            has_exclusive_cpus: all.has_exclusive_cpus,
            request_cores: all.request_cores,
            executor_cores: all.executor_cores,
            recommended_limit_cores: all.recommended_limit_cores,
            least_request_cores: all.least_request_cores,
            recent_slowdown: all.recent_slowdown,
            limit_delay_is_upper_bound: is_upper_bound(
                self.totals.container_limit_delay_seconds,
                self.delay_by_counters_alone_seconds,
            ),
            jit_and_gc_share: all.jit_and_gc_cpu_seconds.and_then(|seconds| ratio(seconds, all.thread_cpu_seconds)),
            most_containers: self.most_containers,
            operator_object: self.operator_object.clone(),
            client_mode: self.client_mode,
            bounds: all.bounds,
            // The proposal needs the run's other parts, so these three are filled in afterwards.
            current: CpuSettings::default(),
            proposed: CpuSettings::default(),
            advice: Vec::new(),
            totals: self.totals.clone(),
            closed_minute: self.minutes.last_closed(unix_seconds, &self.totals),
        }
    }
}

/// What a part shows of one container, or of several merged, beside its totals.
#[derive(Clone, Default)]
pub struct ContainerFacts {
    start_time_seconds: Option<f64>,
    end_time_seconds: Option<f64>,
    alerts_muted: bool,
    limit_sources: BTreeSet<LimitSource>,
    bounds: CpuBounds,
    limit_source: Option<LimitSource>,
    limit_cores: Option<f64>,
    declared_limit: Option<CpuLimit>,
    original_limit_cores: Option<f64>,
    limit_range: String,
    has_exclusive_cpus: bool,
    request_cores: Option<f64>,
    executor_cores: Option<f64>,
    recommended_limit_cores: Option<f64>,
    least_request_cores: Option<f64>,
    recent_slowdown: Option<f64>,
    jit_and_gc_cpu_seconds: Option<f64>,
    thread_cpu_seconds: f64,
}

impl ContainerFacts {
    /// The observation adds what its container no longer shows once it has ended.
    pub fn from_container(container: &Container, observation: &Observation) -> Self {
        let Workload { manager, declared_limit: source, declared_limit_cores: cores, .. } = *container.workload;
        let seconds_of = |kind| container.thread_cpu_seconds.get(&kind).copied();
        Self {
            start_time_seconds: container.start_time_seconds,
            end_time_seconds: container.end_time_seconds,
            alerts_muted: container.workload.alerts_muted,
            limit_sources: [container.limit_source].into(),
            bounds: container.workload.bounds,
            limit_source: Some(container.limit_source),
            limit_cores: observation.last_limit_cores(),
            declared_limit: (manager == Manager::Kubernetes).then_some(CpuLimit { source, cores }),
            original_limit_cores: container.workload.original_limit_cores,
            limit_range: container.workload.limit_range.clone(),
            has_exclusive_cpus: observation.has_exclusive_cpus(),
            recent_slowdown: container.current.as_ref().and_then(|current| current.slowdown_ratio),
            request_cores: container.workload.request_cores,
            executor_cores: container.workload.executor_cores,
            recommended_limit_cores: container.estimates.recommended_limit_cores,
            least_request_cores: container.estimates.least_request_cores,
            jit_and_gc_cpu_seconds: known_sum([ThreadKind::Jit, ThreadKind::Gc].map(seconds_of)),
            thread_cpu_seconds: container.thread_cpu_seconds.values().sum(),
        }
    }

    /// Settings are those of the container that ran last; of several, the one with the lowest limit.
    fn merged(self, other: Self) -> Self {
        let standing = |facts: &Self| {
            (facts.end_time_seconds.unwrap_or(f64::INFINITY), -facts.limit_cores.unwrap_or(f64::INFINITY))
        };
        let (latest, earlier) = if standing(&other) > standing(&self) { (other, self) } else { (self, other) };
        let ended_together = latest.end_time_seconds == earlier.end_time_seconds;
        Self {
            start_time_seconds: known_min([latest.start_time_seconds, earlier.start_time_seconds]),
            alerts_muted: latest.alerts_muted || (earlier.alerts_muted && ended_together),
            has_exclusive_cpus: latest.has_exclusive_cpus || earlier.has_exclusive_cpus,
            limit_sources: &latest.limit_sources | &earlier.limit_sources,
            recommended_limit_cores: known_max([latest.recommended_limit_cores, earlier.recommended_limit_cores]),
            least_request_cores: known_max([latest.least_request_cores, earlier.least_request_cores]),
            jit_and_gc_cpu_seconds: known_sum([latest.jit_and_gc_cpu_seconds, earlier.jit_and_gc_cpu_seconds]),
            thread_cpu_seconds: latest.thread_cpu_seconds + earlier.thread_cpu_seconds,
            recent_slowdown: known_max([latest.recent_slowdown, earlier.recent_slowdown]),
            ..latest
        }
    }
}
