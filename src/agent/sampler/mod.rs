//! Reads the watched workloads. A sweep reads all their files and gives one sample. A slice, of which there are several
//! between two sweeps, reads only usage and PSI. Idle workloads get no slices and few reads.

mod activity;
mod cgroup_search;
mod description;
mod schedule;
mod watched;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::agent::process::Finder;
use crate::agent::threads::Procfs;
use crate::cgroup::{CgroupReader, Hierarchy, PodIndex};
use crate::host;
use crate::model::{ErrorReason, Reading, Sample, Target};
pub use schedule::{Schedule, Tick};
use watched::{NoReading, Watched};

/// Left for HTTP clients, the API server, and files that are open for a moment.
const RESERVED_DESCRIPTORS: u64 = 400;
/// Each held file costs the kernel a page.
const MOST_HELD_DESCRIPTORS: u64 = 16_384;

const LONGEST_SWEEP_SECONDS: f64 = 5.0;

pub struct Sampler {
    reader: CgroupReader,
    procfs: Procfs,
    started: Instant,
    watched: BTreeMap<Arc<str>, Watched>,
    errors: BTreeMap<ErrorReason, u64>,
}

/// What the workloads of one sweep share.
struct SweepContext<'a> {
    reader: &'a mut CgroupReader,
    /// Present where workloads are found as processes.
    finder: Option<&'a mut Finder>,
    clock: f64,
    errors: &'a mut BTreeMap<ErrorReason, u64>,
    /// Made by the first workload in a sweep that needs it.
    pods: Option<PodIndex>,
}

impl Sampler {
    pub fn new(hierarchy: Hierarchy, procfs: &Path) -> Self {
        let reader = CgroupReader::new(hierarchy, descriptors_to_hold());
        Self {
            procfs: Procfs { path: procfs.to_owned(), budget: reader.descriptor_budget() },
            reader,
            started: Instant::now(),
            watched: BTreeMap::new(),
            errors: BTreeMap::new(),
        }
    }

    pub fn set_targets(&mut self, targets: Vec<Target>) {
        let mut before = std::mem::take(&mut self.watched);
        for target in targets {
            let (id, watched) = match before.remove_entry(target.workload.container_id.as_str()) {
                Some((id, mut watched)) => {
                    watched.set_target(target);
                    (id, watched)
                }
                None => (target.workload.container_id.as_str().into(), Watched::new(target)),
            };
            self.watched.insert(id, watched);
        }
    }

    /// How long slices should be until the next sweep. `None` when every workload is idle.
    pub fn wanted_slice_length(&self) -> Option<Duration> {
        self.watched.values().filter_map(Watched::wanted_slice_length).min()
    }

    pub fn slice(&mut self) {
        let clock = self.started.elapsed().as_secs_f64();
        self.watched.values_mut().for_each(|watched| watched.slice(clock));
    }

    pub fn sweep(&mut self, finder: Option<&mut Finder>) -> Sample {
        self.reader.begin_sweep();
        let mut sample =
            Sample { clock: self.started.elapsed().as_secs_f64(), unix_time: host::unix_time(), ..Sample::default() };
        sample.node = host::read_cpu_totals(&self.procfs.path).ok();
        if sample.node.is_none() {
            *self.errors.entry(ErrorReason::ProcRead).or_default() += 1;
        }
        let mut context = SweepContext {
            reader: &mut self.reader,
            finder,
            clock: sample.clock,
            errors: &mut self.errors,
            pods: None,
        };
        let mut any_busy_and_limited = false;
        for (id, watched) in &mut self.watched {
            let cpu = match watched.read(&mut context) {
                Ok(reading) => Some(reading),
                Err(NoReading::Unreadable) => None,
                Err(NoReading::Absent) => continue,
            };
            any_busy_and_limited |= !watched.is_idle() && cpu.as_ref().is_some_and(|cpu| cpu.binding_level().is_some());
            sample.workloads.extend(watched.changed_workload());
            sample.readings.push(Reading { container_id: Arc::clone(id), cpu });
        }
        // If the agent was paused in mid-sweep, some counters were read long after the sample's clock and would mislead.
        if self.started.elapsed().as_secs_f64() - sample.clock > LONGEST_SWEEP_SECONDS {
            sample.readings.iter_mut().for_each(|reading| reading.cpu = None);
            *self.errors.entry(ErrorReason::CgroupRead).or_default() += 1;
        }
        // Neighbours matter only to what lifting a limit would gain.
        let chains = self.watched.values().filter_map(Watched::chain);
        sample.competitors = match any_busy_and_limited {
            true => self.reader.competitors(chains),
            // This also closes the files of the neighbours that were being read.
            false => self.reader.competitors(std::iter::empty()),
        };
        // Threads take far longer to read, so they come last and leave the counters close together in time.
        for reading in &mut sample.readings {
            if let (Some(cpu), Some(watched)) = (&mut reading.cpu, self.watched.get_mut(&reading.container_id)) {
                watched.add_threads(cpu, &self.procfs, sample.clock);
            }
        }
        sample.errors = self.errors.clone();
        sample
    }
}

/// Raises the soft limit on open files as far as is useful and allowed.
fn descriptors_to_hold() -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.unwrap_or(u64::MAX);
    let wanted = maximum.unwrap_or(u64::MAX).min(MOST_HELD_DESCRIPTORS + RESERVED_DESCRIPTORS);
    let granted = wanted <= current || setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_ok();
    (if granted { wanted } else { current }).saturating_sub(RESERVED_DESCRIPTORS) as usize
}
