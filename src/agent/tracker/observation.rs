//! One container instance, from its first reading until it has lingered.

use std::sync::Arc;

use super::counters::OwnLevels;
use super::interval::{ReadingAt, Reset, seconds};
use super::threads::ThreadSplit;
use super::totals::Totals;
use super::{counters, interval};
use crate::estimate::run::ContainerStep;
use crate::estimate::{Cap, Interval, NodeLoad};
use crate::model::{Container, CpuReading, Current, GroupId, Workload};

/// What a sample says of the node as a whole.
pub struct NodeAtSample {
    pub clock: f64,
    pub unix_time: f64,
    pub node_cpus: Option<f64>,
    pub load: Option<NodeLoad>,
}

pub struct Observation {
    id: String,
    /// The number under which the tracker holds its run's part.
    pub part_number: u64,
    workload: Arc<Workload>,
    /// The clock at its birth, if that was after the agent's.
    birth_clock: Option<f64>,
    /// The clock of the last sample that listed it, and whether that sample could read it.
    listed_clock: f64,
    is_readable: bool,
    end_unix_time: Option<f64>,
    last: Option<(f64, CpuReading)>,
    cpus: f64,
    own_levels: OwnLevels,
    totals: Totals,
    threads: ThreadSplit,
    has_thread_times: bool,
}

impl Observation {
    pub fn new(id: String, part_number: u64, workload: Arc<Workload>, now: &NodeAtSample) -> Self {
        let born_at = workload.started_at.filter(|_| !workload.outlives_run);
        let birth_clock = born_at.map(|born_at| now.clock - (now.unix_time - born_at));
        Self {
            id,
            part_number,
            workload,
            birth_clock: birth_clock.filter(|birth_clock| (0.0..=now.clock).contains(birth_clock)),
            listed_clock: now.clock,
            is_readable: false,
            end_unix_time: None,
            last: None,
            cpus: f64::INFINITY,
            own_levels: OwnLevels::default(),
            totals: Totals::default(),
            threads: ThreadSplit::default(),
            has_thread_times: false,
        }
    }

    /// Takes what can change while a container runs. Its names stay, or its totals would appear twice.
    pub fn describe(&mut self, changed: &Workload) {
        let workload = Arc::make_mut(&mut self.workload);
        workload.request_cores = changed.request_cores;
        workload.declared_limit = changed.declared_limit;
        workload.declared_limit_cores = changed.declared_limit_cores;
        workload.original_limit_cores = changed.original_limit_cores;
        // A LimitRange that is edited later no longer has the default that the pod got.
        if workload.limit_range.is_empty() {
            workload.limit_range.clone_from(&changed.limit_range);
        }
        workload.alerts_muted = changed.alerts_muted;
        workload.bounds = changed.bounds;
        workload.queue.clone_from(&changed.queue);
    }

    pub fn workload(&self) -> &Workload {
        &self.workload
    }

    pub fn is_running(&self) -> bool {
        self.end_unix_time.is_none()
    }

    /// The container's own cgroup.
    pub fn group(&self) -> Option<GroupId> {
        self.last_reading()?.group
    }

    pub fn cap(&self) -> Option<Cap> {
        counters::cap_above_the_limit(self.last_reading()?)
    }

    fn last_reading(&self) -> Option<&CpuReading> {
        self.last.as_ref().map(|(_, reading)| reading)
    }

    /// Gives the interval since the last reading, if there is one, to be passed on to [`Self::add`]. After a [`Reset`]
    /// the totals go on from the new reading.
    pub fn observe(&mut self, reading: Option<CpuReading>, now: &NodeAtSample) -> Result<Option<Interval>, Reset> {
        self.listed_clock = now.clock;
        // What a notebook did while it was not listed was not for this run.
        if self.end_unix_time.take().is_some() && self.workload.outlives_run {
            self.last = None;
        }
        self.is_readable = reading.is_some();
        let Some(mut reading) = reading else { return Ok(None) };
        let cpu_counts = reading.cpus.map(f64::from).into_iter().chain(now.node_cpus);
        self.cpus = cpu_counts.filter(|&cpus| cpus >= 1.0).fold(f64::INFINITY, f64::min);
        self.own_levels.update(&reading);
        self.has_thread_times |= !reading.thread_times.is_empty();
        if let Some(threads) = reading.threads.take() {
            self.threads.update(&threads, seconds(reading.usage_ns));
        }
        let earlier = self.last.take().or_else(|| self.birth_clock.zip(interval::at_birth(&reading)));
        let interval = match earlier.filter(|(clock, _)| *clock < now.clock) {
            Some((clock, before)) => {
                let (start, end) =
                    (ReadingAt { clock, reading: &before }, ReadingAt { clock: now.clock, reading: &reading });
                interval::between(start, end, self.cpus).map(Some)
            }
            None => {
                self.totals.throttled_seconds = self.own_levels.largest_throttled_seconds(&reading);
                Ok(None)
            }
        };
        // The slices and threads have been used, and would only take up memory.
        self.last = Some((now.clock, CpuReading { slices: Vec::new(), thread_times: Vec::new(), ..reading }));
        let most_slots = self.workload.executor_cores.filter(|_| !self.workload.cores_are_assumed);
        Ok(interval?.map(|interval| Interval { most_slots, node: now.load, ..interval }))
    }

    /// Adds the estimates of the interval that [`Self::observe`] gave.
    pub fn add(&mut self, mut interval: Interval) -> Option<ContainerStep> {
        let (clock, reading) = self.last.as_ref()?;
        // With no earlier sample of the node, the cap is all that is known of what it could have had.
        interval.available_cores = interval.available_cores.or(self.cap().map(|cap| cap.cores));
        let limit = (!reading.limits_unknown).then(|| counters::limit_source(reading, &self.workload));
        Some(self.totals.add(&interval, *clock, limit, &self.workload))
    }

    /// Ends the observation if this sample did not list it. False once it has lingered long enough.
    pub fn settle(&mut self, now: &NodeAtSample, linger_seconds: f64) -> bool {
        if self.listed_clock < now.clock && self.end_unix_time.is_none() {
            self.end_unix_time = Some(now.unix_time);
            self.listed_clock = now.clock;
            self.totals.forget_recent();
            if let Some((_, reading)) = &self.last {
                self.threads.finish(seconds(reading.usage_ns));
            }
        }
        self.end_unix_time.is_none() || (self.last.is_some() && now.clock - self.listed_clock < linger_seconds)
    }

    /// The kubelet's static CPU manager confines a Guaranteed container to as many CPUs as it requests.
    pub fn has_exclusive_cpus(&self) -> bool {
        let cpuset_cores = self.last_reading().and_then(|reading| reading.cpus).map(f64::from);
        self.workload.is_guaranteed() && cpuset_cores.is_some() && cpuset_cores == self.workload.request_cores
    }

    pub fn last_limit_cores(&self) -> Option<f64> {
        self.last_reading()?.binding_level()?.limit_cores()
    }

    pub fn container(&self) -> Container {
        let ended = self.end_unix_time.is_some();
        let last = self.last_reading();
        let shown = last.filter(|_| self.is_readable || ended);
        let current = |reading| Current {
            usage_cores: self.totals.recent_usage_cores(),
            slowdown_ratio: self.totals.recent_slowdown(),
            ..counters::settings(reading)
        };
        let declared = self.workload.declared_limit;
        Container {
            observation: self.id.clone(),
            workload: Arc::clone(&self.workload),
            limit_source: last.map_or(declared, |reading| counters::limit_source(reading, &self.workload)),
            start_time_seconds: self.workload.started_at,
            end_time_seconds: self.end_unix_time,
            current: shown.filter(|_| !ended).map(current),
            evidence: last
                .map(|reading| counters::evidence(reading, self.has_thread_times, self.totals.demand_evidence())),
            counters: shown
                .map(|reading| self.own_levels.counters(reading, self.totals.throttled_seconds))
                .unwrap_or_default(),
            estimates: self.totals.estimates(self.cpus, self.workload.executor_cores),
            thread_cpu_seconds: self.threads.seconds.clone(),
            collector: self.threads.collector,
        }
    }
}
