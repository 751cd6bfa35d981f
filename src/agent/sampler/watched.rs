//! Reads one workload in each sweep, and notices when it has gone.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use super::SweepContext;
use super::activity::Activity;
use super::cgroup_search::{CgroupSearch, SearchResult};
use super::description::Description;
use super::schedule::{LONG_SLICE, SHORT_SLICE};
use crate::agent::threads::{Procfs, ThreadReader};
use crate::cgroup::{self, CgroupChain, CgroupPaths};
use crate::model::{CpuReading, ErrorReason, Location, Target, UsageAt, Workload};

/// Why a sweep has no reading of a workload.
pub enum NoReading {
    /// There is nothing of it on the node, yet or any more.
    Absent,
    /// It is there, and the failure has been counted.
    Unreadable,
}

pub struct Watched {
    target: Target,
    search: Option<CgroupSearch>,
    paths: Option<CgroupPaths>,
    chain: Option<CgroupChain>,
    limits_unknown: bool,
    has_warned: bool,
    /// For a workload without a cgroup of its own: its process and that one's descendants.
    process_tree: Vec<i32>,
    description: Description,
    activity: Activity,
    slices: Vec<UsageAt>,
    last_slice_clock: f64,
    threads: ThreadReader,
}

impl Watched {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            search: None,
            paths: None,
            chain: None,
            limits_unknown: false,
            has_warned: false,
            process_tree: Vec::new(),
            description: Description::default(),
            activity: Activity::default(),
            slices: Vec::new(),
            last_slice_clock: 0.0,
            threads: ThreadReader::default(),
        }
    }

    pub fn set_target(&mut self, target: Target) {
        if target.location != self.target.location {
            *self = Self::new(target);
        } else if target != self.target {
            self.target = target;
            self.description.mark_outdated();
        }
    }

    pub fn chain(&self) -> Option<&CgroupChain> {
        self.chain.as_ref()
    }

    /// The workload, if the tracker has not heard of it as it is now.
    pub fn changed_workload(&mut self) -> Option<Arc<Workload>> {
        self.description.take_update(&self.target, self.chain.as_ref())
    }

    pub fn is_idle(&self) -> bool {
        self.chain.is_none() || self.activity.is_idle()
    }

    pub fn wanted_slice_length(&self) -> Option<Duration> {
        let slice = if self.relies_on_pressure() { SHORT_SLICE } else { LONG_SLICE };
        (!self.is_idle()).then_some(slice)
    }

    /// It is waiting, and only PSI can tell for how long.
    fn relies_on_pressure(&self) -> bool {
        self.activity.is_waiting() && self.activity.has_pressure() && !self.threads.tell_the_wait()
    }

    pub fn slice(&mut self, clock: f64) {
        let relies_on_pressure = self.relies_on_pressure();
        let (Some(wanted), Some(chain)) = (self.wanted_slice_length(), &mut self.chain) else { return };
        // Another workload may be why ticks come this often.
        if clock - self.last_slice_clock < (wanted - SHORT_SLICE / 2).as_secs_f64() {
            return;
        }
        self.last_slice_clock = clock;
        self.slices.extend(chain.usage_ns().map(|usage_ns| (clock, usage_ns)));
        if relies_on_pressure {
            chain.refresh_pressure();
        }
    }

    pub fn read(&mut self, context: &mut SweepContext) -> Result<CpuReading, NoReading> {
        let slices = std::mem::take(&mut self.slices);
        self.last_slice_clock = context.clock;
        if let Some(chain) = &self.chain
            && let Some(reading) = self.activity.reading_from_usage(context.clock, || chain.usage_ns())
        {
            return Ok(reading);
        }
        let outcome = self.read_in_full(context);
        match &outcome {
            Ok(reading) => self.activity.note_full_read(context.clock, reading),
            Err(_) => self.activity = Activity::default(),
        }
        Ok(CpuReading { slices, ..outcome? })
    }

    fn read_in_full(&mut self, context: &mut SweepContext) -> Result<CpuReading, NoReading> {
        let mut reading = self.read_cgroups(context)?;
        if let Location::Process { pid, .. } = self.target.location {
            reading.usage_ns = self.read_process_tree(pid, context)?;
        }
        self.description.learn_from(&self.target, &reading);
        Ok(CpuReading { limits_unknown: self.limits_unknown, ..reading })
    }

    pub fn add_threads(&mut self, reading: &mut CpuReading, procfs: &Procfs, clock: f64) {
        if self.is_idle() {
            return self.threads.skip(reading.usage_ns);
        }
        let pids = || match self.target.location {
            Location::Process { .. } => self.process_tree.clone(),
            _ => self.chain.as_ref().map(CgroupChain::pids).unwrap_or_default(),
        };
        reading.thread_times = self.threads.read(procfs, pids, reading.usage_ns, clock);
        reading.threads = self.threads.usage();
    }

    fn read_cgroups(&mut self, context: &mut SweepContext) -> Result<CpuReading, NoReading> {
        if self.paths.is_none() {
            self.paths = self.search(context);
        }
        let paths = self.paths.as_ref().ok_or(NoReading::Absent)?;
        let outcome = match &mut self.chain {
            Some(chain) => context.reader.read(chain),
            None => context.reader.open(paths).and_then(|chain| context.reader.read(self.chain.insert(chain))),
        };
        outcome.map_err(|error| match error {
            cgroup::Error::Gone(_) => {
                self.chain = None;
                self.description.mark_outdated();
                NoReading::Absent
            }
            error => self.fail(context, error.reason(), &error.to_string()),
        })
    }

    /// Returns the tree's CPU time in nanoseconds.
    fn read_process_tree(&mut self, pid: i32, context: &mut SweepContext) -> Result<u64, NoReading> {
        match context.finder.as_mut().ok_or(NoReading::Absent)?.tree(pid) {
            Ok(tree) => {
                self.process_tree = tree.pids;
                Ok(tree.usage.as_nanos() as u64)
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Err(NoReading::Absent),
            Err(error) => {
                Err(self.fail(context, ErrorReason::ProcRead, &format!("cannot read process {pid}: {error}")))
            }
        }
    }

    fn search(&mut self, context: &mut SweepContext) -> Option<CgroupPaths> {
        let search = self.search.get_or_insert_with(|| CgroupSearch::begin(context.clock));
        let stand_in = match search.attempt(&self.target, context) {
            SearchResult::Found(paths) => return Some(paths),
            SearchResult::TryLater => return None,
            SearchResult::OutOfSight(root) => Some(root),
            SearchResult::Missing => None,
        };
        self.limits_unknown = stand_in.is_some();
        let mount = context.reader.hierarchy().cpu.display();
        let problem = format!("it has no cgroup under {mount}; --path.cgroupfs must be the host's cgroup mount");
        self.fail(context, ErrorReason::CgroupNotFound, &problem);
        stand_in
    }

    /// Counts every failure and logs the first.
    fn fail(&mut self, context: &mut SweepContext, reason: ErrorReason, problem: &str) -> NoReading {
        *context.errors.entry(reason).or_default() += 1;
        if !self.has_warned {
            self.has_warned = true;
            let Workload { namespace, pod, container, .. } = &self.target.workload;
            tracing::warn!(?namespace, ?pod, ?container, "cannot sample a container: {problem}");
        }
        NoReading::Unreadable
    }
}
