//! One workload: finding its cgroup, reading it, and noticing when it has gone.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use crate::agent::process::{Finder, ThreadMeter};
use crate::cgroup;
use crate::cgroup::{Chain, Place, PodIndex, Reader};
use crate::model::{CpuReading, ErrorReason, LimitSource, Location, Manager, Target, ThreadUsage, Workload};

const THREAD_INTERVAL_SECONDS: f64 = 10.0;
/// Without `hostPID` no pod ever shows a process, so looking again is all but useless.
const HIDDEN_THREAD_INTERVAL_SECONDS: f64 = 120.0;
/// A pod's status trails its containers, so a cgroup may be missing for this long with nothing wrong.
const GRACE_SECONDS: f64 = 5.0;
/// After that, a search walks the whole mount too seldom to cost anything.
const SEARCH_INTERVAL_SECONDS: f64 = 10.0;

pub struct Context<'a> {
    pub reader: &'a mut Reader,
    /// Present where workloads are found as processes.
    pub finder: Option<&'a mut Finder>,
    pub clock: f64,
    pub errors: &'a mut BTreeMap<ErrorReason, u64>,
    /// Made by the first workload in a sweep that needs it.
    pub pods: Option<PodIndex>,
}

pub struct Watched {
    target: Target,
    place: Option<Place>,
    chain: Option<Chain>,
    /// The clocks of the first and the last search for its place.
    searched: Option<(f64, f64)>,
    announced: bool,
    warned: bool,
    limits_unknown: bool,
    granted_cores: Option<f64>,
    throttled_periods: u64,
    /// Absent while it is being throttled, when the kernel's counters say more than slices would.
    slices: Option<Vec<(f64, u64)>>,
    tree_pids: Vec<i32>,
    threads: ThreadMeter,
    threads_due: f64,
}

impl Watched {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            place: None,
            chain: None,
            searched: None,
            announced: false,
            warned: false,
            limits_unknown: false,
            granted_cores: None,
            throttled_periods: 0,
            slices: None,
            tree_pids: Vec::new(),
            threads: ThreadMeter::default(),
            threads_due: 0.0,
        }
    }

    pub fn retargeted(self, target: Target) -> Self {
        if target.location != self.target.location {
            return Self::new(target);
        }
        Self { announced: self.announced && target == self.target, target, ..self }
    }

    pub fn chain(&self) -> Option<&Chain> {
        self.chain.as_ref()
    }

    /// The workload, if the tracker has not heard of it as it is now.
    pub fn announce(&mut self) -> Option<Arc<Workload>> {
        if std::mem::replace(&mut self.announced, true) {
            return None;
        }
        let mut workload = self.target.workload.clone();
        workload.request_cores = workload.request_cores.or(self.granted_cores);
        if let (Location::Pod { .. }, Some(second)) = (&self.target.location, workload.started_at) {
            // Kubernetes gives whole seconds; the cgroup's directory knows better.
            let created = self.chain.as_ref().and_then(Chain::changed_at);
            workload.started_at = created.filter(|created| (second..second + 1.0).contains(created)).or(Some(second));
        }
        Some(Arc::new(workload))
    }

    pub fn slice(&mut self, clock: f64) {
        if let (Some(slices), Some(chain)) = (&mut self.slices, &self.chain) {
            slices.extend(chain.usage_ns().map(|usage_ns| (clock, usage_ns)));
        }
    }

    /// `None` while there is nothing of it on the node; `Some(None)` when it is there and cannot be read.
    pub fn read(&mut self, context: &mut Context) -> Option<Option<CpuReading>> {
        let slices = self.slices.take().unwrap_or_default();
        let mut reading = match self.read_cgroups(context)? {
            Ok(reading) => reading,
            Err(cgroup::Error::Gone(_)) => {
                (self.chain, self.announced) = (None, false);
                return None;
            }
            Err(error) => {
                self.fail(context, error.reason(), &error.to_string());
                return Some(None);
            }
        };
        if let Location::Process { pid, .. } = self.target.location {
            match context.finder.as_mut()?.tree(pid) {
                Ok(tree) => (reading.usage_ns, self.tree_pids) = (tree.usage.as_nanos() as u64, tree.pids),
                Err(error) if error.kind() == ErrorKind::NotFound => return None,
                Err(error) => {
                    self.fail(context, ErrorReason::ProcRead, &format!("cannot read process {pid}: {error}"));
                    return Some(None);
                }
            }
        }
        if self.target.workload.manager == Manager::Yarn {
            // YARN gives a container the default weight for each vcore.
            let granted = reading.weight.map(|weight| weight.relative());
            self.announced &= std::mem::replace(&mut self.granted_cores, granted) == granted;
        }
        let throttled_periods = reading.levels.iter().fold(0u64, |sum, level| sum.wrapping_add(level.nr_throttled));
        let unthrottled = std::mem::replace(&mut self.throttled_periods, throttled_periods) == throttled_periods;
        self.slices = unthrottled.then(Vec::new);
        reading.slices = slices;
        reading.limits_unknown = self.limits_unknown;
        Some(Some(reading))
    }

    fn read_cgroups(&mut self, context: &mut Context) -> Option<Result<CpuReading, cgroup::Error>> {
        if self.place.is_none() {
            self.place = self.search(context);
        }
        let place = self.place.as_ref()?;
        let chain = match &mut self.chain {
            Some(chain) => chain,
            None => match context.reader.open(place) {
                Ok(chain) => self.chain.insert(chain),
                Err(error) => return Some(Err(error)),
            },
        };
        Some(context.reader.read(chain))
    }

    fn search(&mut self, context: &mut Context) -> Option<Place> {
        let (first, last) = *self.searched.get_or_insert((context.clock, context.clock));
        if last - first >= GRACE_SECONDS && context.clock - last < SEARCH_INTERVAL_SECONDS {
            return None;
        }
        self.searched = Some((first, context.clock));
        let overdue = context.clock - first >= GRACE_SECONDS;
        let reader = &mut *context.reader;
        let existing = |reader: &mut Reader, place: Place| reader.open(&place).is_ok().then_some(place);
        let place = match &self.target.location {
            Location::Cgroup(path) => existing(reader, Place::own(path)),
            Location::CgroupWithParent(path) => existing(reader, Place::with_parent(path)),
            Location::Process { shared_cgroup, .. } if self.target.workload.declared_limit == LimitSource::Yarn => {
                existing(reader, Place { is_accounted: false, ..Place::own(shared_cgroup) })
            }
            Location::Process { shared_cgroup, .. } => existing(reader, Place::shared(shared_cgroup)),
            Location::Pod { cgroup_id, runtime_class } => {
                let pods = context.pods.get_or_insert_with(|| PodIndex::scan(reader.hierarchy()));
                let mut is_empty = |place: &Place| reader.open(place).is_ok_and(|chain| chain.usage_ns() == Some(0));
                let own = pods.container(cgroup_id, &self.target.workload.container_id);
                // A sandbox makes no cgroup for the container, or an unused one, and does all its work in one place.
                // A pod that works in several is an ordinary one, whose sidecar has outlived the container.
                let hidden = own.as_ref().map_or(*runtime_class || overdue, |own| *runtime_class && is_empty(own))
                    && pods.children(cgroup_id).iter().filter(|child| !is_empty(child)).count() <= 1;
                if hidden { pods.whole_pod(cgroup_id) } else { own }
            }
        };
        // A process can still be measured where its cgroup is out of sight.
        self.limits_unknown = place.is_none() && matches!(self.target.location, Location::Process { .. });
        if self.limits_unknown || (place.is_none() && overdue) {
            let mount = context.reader.hierarchy().cpu.display();
            let problem = format!("it has no cgroup under {mount}; --path.cgroupfs must be the host's cgroup mount");
            self.fail(context, ErrorReason::CgroupNotFound, &problem);
        }
        place.or_else(|| self.limits_unknown.then(|| Place::shared(Path::new(""))))
    }

    /// Counts every failure and logs the first.
    fn fail(&mut self, context: &mut Context, reason: ErrorReason, problem: &str) {
        *context.errors.entry(reason).or_default() += 1;
        if !std::mem::replace(&mut self.warned, true) {
            let Workload { namespace, pod, container, .. } = &self.target.workload;
            tracing::warn!(?namespace, ?pod, ?container, "cannot sample a container: {problem}");
        }
    }

    pub fn threads(&mut self, procfs: &Path, clock: f64) -> Option<ThreadUsage> {
        if clock < self.threads_due {
            return None;
        }
        // Slightly early, so that jitter does not put it off to the sweep after.
        self.threads_due = clock + THREAD_INTERVAL_SECONDS - 0.05;
        let pids = match self.target.location {
            Location::Process { .. } => self.tree_pids.clone(),
            _ => self.chain.as_ref()?.pids(),
        };
        if pids.is_empty() && matches!(self.target.location, Location::Pod { .. }) {
            self.threads_due = clock + HIDDEN_THREAD_INTERVAL_SECONDS;
        }
        self.threads.sample(procfs, &pids)
    }
}
