//! One container instance, from its first reading until it has lingered.

use std::sync::Arc;

use super::counters::OwnLevels;
use super::interval::{Reset, seconds};
use super::threads::ThreadSplit;
use super::totals::Totals;
use super::{counters, interval};
use crate::estimate::Shares;
use crate::model::{Container, CpuReading, Current, Workload};

/// What a sample says of the node as a whole.
pub struct NodeAtSample<'a> {
    pub clock: f64,
    pub unix_time: f64,
    pub node_cpus: Option<f64>,
    pub shares: Option<&'a Shares>,
}

pub struct Observation {
    id: String,
    workload: Arc<Workload>,
    /// The clock at its birth, if that was after the agent's.
    born: Option<f64>,
    /// The clock of the last sample that listed it, and whether that sample could read it.
    listed: f64,
    readable: bool,
    end_time: Option<f64>,
    last: Option<(f64, CpuReading)>,
    cpus: f64,
    own_levels: OwnLevels,
    totals: Totals,
    threads: ThreadSplit,
}

impl Observation {
    pub fn new(id: String, workload: Arc<Workload>, now: &NodeAtSample) -> Self {
        let born = workload.started_at.map(|started_at| now.clock - (now.unix_time - started_at));
        Self {
            id,
            workload,
            born: born.filter(|born| (0.0..=now.clock).contains(born)),
            listed: now.clock,
            readable: false,
            end_time: None,
            last: None,
            cpus: f64::INFINITY,
            own_levels: OwnLevels::default(),
            totals: Totals::default(),
            threads: ThreadSplit::default(),
        }
    }

    /// Takes what can change while a container runs. Its names stay, or its totals would appear twice.
    pub fn describe(&mut self, changed: &Workload) {
        let workload = Arc::make_mut(&mut self.workload);
        workload.request_cores = changed.request_cores;
        workload.declared_limit = changed.declared_limit;
        workload.queue.clone_from(&changed.queue);
    }

    /// After a [`Reset`] the totals go on from the new reading.
    pub fn observe(&mut self, reading: Option<CpuReading>, now: &NodeAtSample) -> Result<(), Reset> {
        self.listed = now.clock;
        self.end_time = None;
        self.readable = reading.is_some();
        let Some(mut reading) = reading else { return Ok(()) };
        self.cpus = reading.cpus.map(f64::from).into_iter().chain(now.node_cpus).fold(f64::INFINITY, f64::min);
        self.own_levels.update(&reading);
        if let Some(threads) = reading.threads.take() {
            self.threads.update(&threads, seconds(reading.usage_ns));
        }
        let outcome = match self.last.take().or_else(|| self.born.zip(interval::at_birth(&reading))) {
            Some((clock, before)) if clock < now.clock => self.add_interval((clock, &before), &reading, now),
            _ => {
                self.totals.throttled_seconds = self.own_levels.largest_throttled_seconds(&reading);
                Ok(())
            }
        };
        self.last = Some((now.clock, reading));
        outcome
    }

    fn add_interval(
        &mut self,
        before: (f64, &CpuReading),
        reading: &CpuReading,
        now: &NodeAtSample,
    ) -> Result<(), Reset> {
        let mut interval = interval::between(before, (now.clock, reading), self.cpus)?;
        let on_node =
            now.shares.map(|shares| shares.available(reading.group, interval.usage_seconds / interval.seconds));
        interval.available = on_node.into_iter().chain(counters::cap_above_the_limit(reading)).reduce(f64::min);
        let limit = (!reading.limits_unknown).then(|| counters::limit_source(reading, &self.workload));
        self.totals.add(&interval, now.clock, limit, &self.workload);
        Ok(())
    }

    /// Ends the observation if this sample did not list it. False once it has lingered long enough.
    pub fn settle(&mut self, now: &NodeAtSample, linger_seconds: f64) -> bool {
        if self.listed < now.clock && self.end_time.is_none() {
            self.end_time = Some(now.unix_time);
            self.listed = now.clock;
            self.totals.forget_recent();
            self.last.iter().for_each(|(_, reading)| self.threads.finish(seconds(reading.usage_ns)));
        }
        self.end_time.is_none() || (self.last.is_some() && now.clock - self.listed < linger_seconds)
    }

    pub fn container(&self) -> Container {
        let ended = self.end_time.is_some();
        let last = self.last.as_ref().map(|(_, reading)| reading);
        let shown = last.filter(|_| self.readable || ended);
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
            end_time_seconds: self.end_time,
            current: shown.filter(|_| !ended).map(current),
            evidence: last.map(counters::evidence),
            counters: shown
                .map(|reading| self.own_levels.counters(reading, self.totals.throttled_seconds))
                .unwrap_or_default(),
            estimates: self.totals.estimates(self.cpus),
            thread_cpu_seconds: self.threads.seconds.clone(),
            collector: self.threads.collector,
        }
    }
}
