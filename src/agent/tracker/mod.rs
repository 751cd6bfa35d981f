//! Joins samples into a snapshot. It has no clock of its own, so a replay gives what the live run gave.

mod counters;
mod interval;
mod minutes;
mod node;
mod observation;
mod part;
#[cfg(test)]
mod part_tests;
mod proposals;
mod retired;
#[cfg(test)]
mod tests;
mod threads;
mod totals;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use interval::Reset;
use node::{ContainerInterval, NodeTotals};
use observation::{NodeAtSample, Observation};
use part::{ContainerFacts, RunPartTracker};
use retired::Retired;

use crate::model::{ErrorReason, JobLabels, Sample, Snapshot, Workload};
use crate::spark;

pub struct Tracker {
    /// Sets this run of the agent apart from others that saw the same containers.
    run_id: String,
    linger_seconds: f64,
    observations: BTreeMap<Arc<str>, Observation>,
    /// By number. Parts and observations are numbered in one sequence.
    parts: BTreeMap<u64, RunPartTracker>,
    /// Empty unless things linger for ever.
    retired: Retired,
    last_number: u64,
    last_clock: f64,
    node_room_cores: Option<f64>,
    counter_resets: u64,
    previous: Option<NodeTotals>,
    /// The last snapshot, without its containers and parts.
    summary: Snapshot,
}

impl Tracker {
    pub fn new(node: &str, run_id: &str, linger_seconds: f64) -> Self {
        Self {
            run_id: run_id.to_owned(),
            linger_seconds,
            observations: BTreeMap::new(),
            parts: BTreeMap::new(),
            retired: Retired::default(),
            last_number: 0,
            last_clock: 0.0,
            node_room_cores: None,
            counter_resets: 0,
            previous: None,
            summary: Snapshot { node: node.to_owned(), ..Snapshot::default() },
        }
    }

    pub fn observe(&mut self, sample: Sample) {
        let node = self.previous.as_ref().and_then(|previous| previous.until(&sample));
        self.previous = NodeTotals::from_sample(&sample).or(self.previous.take());
        let node_cpus = sample.node.map(|node| f64::from(node.cpus));
        let load = node.as_ref().map(|node| node.load);
        let now = NodeAtSample { clock: sample.clock, unix_time: sample.unix_time, node_cpus, load };
        for mut workload in sample.workloads {
            complete(Arc::make_mut(&mut workload), &self.summary.node);
            self.learn_of(workload, &now);
        }
        let mut intervals = Vec::new();
        for reading in sample.readings {
            self.bring_back(&reading.container_id);
            let Some(observation) = self.observations.get_mut(&reading.container_id) else { continue };
            match observation.observe(reading.cpu, &now) {
                Ok(interval) => intervals.extend(interval.map(|interval| (reading.container_id, interval))),
                Err(Reset) => self.counter_resets += 1,
            }
        }
        if let Some(node) = node {
            node.share_out(intervals.iter_mut().map(|(container_id, interval)| {
                let observation = &self.observations[container_id];
                ContainerInterval {
                    workload: observation.workload(),
                    group: observation.group(),
                    cap: observation.cap(),
                    interval,
                }
            }));
        }
        for (container_id, interval) in intervals {
            let Some(observation) = self.observations.get_mut(&container_id) else { continue };
            if let (Some(step), Some(part)) = (observation.add(interval), self.parts.get_mut(&observation.part_number))
            {
                part.add_step(step);
            }
        }
        self.settle(&now);
        if self.linger_seconds.is_infinite() {
            self.retire_what_has_ended();
        }

        self.last_clock = sample.clock;
        self.node_room_cores = sample.node_room_cores;
        self.summary.timestamp_seconds = sample.unix_time;
        self.summary.node_cpu_cores = node_cpus;
        self.summary.node_cpu_idle_seconds = sample.node.map(|node| node.idle_seconds);
        self.summary.node_cpu_steal_seconds = sample.node.and_then(|node| node.steal_seconds);
        self.summary.pod_watch_up = sample.pod_watch_up;
        self.summary.errors = sample.errors;
        self.summary.errors.insert(ErrorReason::CounterReset, self.counter_resets);
    }

    /// Begins an observation of a new container, or updates that of a known one.
    fn learn_of(&mut self, workload: Arc<Workload>, now: &NodeAtSample) {
        let container_id: Arc<str> = workload.container_id.as_str().into();
        self.bring_back(&container_id);
        if let Some(known) = self.observations.get_mut(&container_id)
            && known.workload().application_run == workload.application_run
        {
            return known.describe(&workload);
        }
        let part_number = self.find_or_begin_part(&workload, now);
        let (number, id) = self.next_number_and_id();
        let observation = Observation::new(id, part_number, workload, now);
        // A notebook's container has gone on to drive another run. Under a key that no sample lists, the earlier
        // observation ends and lingers like any other.
        if let Some(earlier) = self.observations.insert(Arc::clone(&container_id), observation) {
            self.observations.insert(format!("{container_id} before {number}").into(), earlier);
        }
    }

    fn find_or_begin_part(&mut self, workload: &Workload, now: &NodeAtSample) -> u64 {
        self.parts.extend(self.retired.take_parts_of(&workload.application_run));
        if let Some((&number, _)) = self.parts.iter().find(|(_, part)| part.is_home_of(workload)) {
            return number;
        }
        let (number, id) = self.next_number_and_id();
        self.parts.insert(number, RunPartTracker::new(id, workload, now));
        number
    }

    fn next_number_and_id(&mut self) -> (u64, String) {
        self.last_number += 1;
        (self.last_number, format!("{}{:02x}", self.run_id, self.last_number))
    }

    /// Ends what the sample did not list, and drops what has lingered long enough.
    fn settle(&mut self, now: &NodeAtSample) {
        self.observations.retain(|_, observation| {
            let is_kept = observation.settle(now, self.linger_seconds);
            let Some(part) = self.parts.get_mut(&observation.part_number) else { return is_kept };
            if observation.is_running() {
                part.note_running_container(now);
            } else if !is_kept {
                part.note_departure(ContainerFacts::from_container(&observation.container(), observation));
            }
            is_kept
        });
        self.parts.retain(|_, part| {
            part.finish_sample(now);
            !part.has_lingered(now, self.linger_seconds)
        });
    }

    fn retire_what_has_ended(&mut self) {
        self.retired.observations.extend(self.observations.extract_if(.., |_, observation| !observation.is_running()));
        let occupied: BTreeSet<_> = self.observations.values().map(|observation| observation.part_number).collect();
        for (number, part) in self.parts.extract_if(.., |number, _| !occupied.contains(number)) {
            self.retired.add_part(number, part);
        }
    }

    /// A container that had ended may be listed again.
    fn bring_back(&mut self, container_id: &str) {
        if let Some((key, observation)) = self.retired.observations.remove_entry(container_id) {
            self.parts.extend(self.retired.take_parts_of(&observation.workload().application_run));
            self.observations.insert(key, observation);
        }
    }

    /// The snapshot for a scrape, which may come in a later minute than the latest sample did.
    pub fn scrape(&mut self, seconds_since_sample: f64) -> Snapshot {
        let unix_seconds = self.summary.timestamp_seconds + seconds_since_sample;
        self.parts.values_mut().for_each(|part| part.note_scrape(self.last_clock, unix_seconds));
        self.snapshot_at(unix_seconds)
    }

    pub fn snapshot(&self) -> Snapshot {
        self.snapshot_at(self.summary.timestamp_seconds)
    }

    fn snapshot_at(&self, unix_seconds: f64) -> Snapshot {
        let observations: BTreeMap<_, _> = self.observations.iter().chain(&self.retired.observations).collect();
        let parts: BTreeMap<_, _> = self.parts.iter().chain(self.retired.parts()).collect();
        let containers: Vec<_> = observations.values().map(|observation| observation.container()).collect();
        let mut members = BTreeMap::<u64, Vec<ContainerFacts>>::new();
        for (observation, container) in observations.values().zip(&containers) {
            let facts = ContainerFacts::from_container(container, observation);
            members.entry(observation.part_number).or_default().push(facts);
        }
        let parts =
            parts.into_iter().map(|(number, part)| part.part(members.remove(number).unwrap_or_default(), unix_seconds));
        let mut parts: Vec<_> = parts.collect();
        proposals::add(&mut parts, self.summary.node_cpu_cores, self.node_room_cores);
        Snapshot { containers, parts, ..self.summary.clone() }
    }
}

/// Only pods say which run and job they belong to. Processes do not, and nor do earlier releases' recordings.
fn complete(workload: &mut Workload, node: &str) {
    if workload.application_run.is_empty() {
        workload.application_run = match workload.application_id.as_str() {
            // A client-mode driver's process has no id yet, so it is a run of its own.
            "" => format!("{node}.{}", workload.container_id),
            id => spark::application_run(&workload.namespace, id, None),
        };
    }
    if workload.job_name.is_empty() {
        let (labels, object) = (&workload.pod_labels, workload.operator_object.as_ref());
        let name = if workload.full_name.is_empty() { &workload.application_name } else { &workload.full_name };
        (workload.job_name, workload.job_selector) =
            match spark::job_from_exported_labels(&JobLabels::default(), labels, object) {
                Some(job) => (job.name, job.selector),
                None => (spark::job_name(name, &workload.application_id), String::new()),
            };
    }
    // A pod is Guaranteed only if its limit is its request, which tells the limit where a recording lacks it.
    if workload.is_guaranteed() && workload.declared_limit.is_in_pod_spec() {
        workload.declared_limit_cores = workload.declared_limit_cores.or(workload.request_cores);
    }
}
