//! Runs a command under limits while the agent's own sampler and tracker watch it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::bail;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::temporary_cgroups;
use super::temporary_cgroups::{CpuLimit, TemporaryCgroups};
use crate::agent::live::LiveTracker;
use crate::agent::recording::{Header, Record, RecordingWriter};
use crate::agent::sampler::{Sampler, Schedule, Tick};
use crate::agent::tracker::Tracker;
use crate::cgroup::Hierarchy;
use crate::host::{self, KernelPaths};
use crate::model::{LimitSource, Location, Manager, MeasuredRun, Role, Snapshot, Target, Workload};
use crate::output::{figure, note};

const SAMPLE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
#[error("interrupted; the command was stopped and its cgroups removed")]
pub struct Interrupted {
    pub signal: u8,
}

pub struct Plan {
    pub name: String,
    pub command: Vec<OsString>,
    pub cgroup_parent: PathBuf,
    /// What `capped_delay_seconds` is estimated for in the unbounded runs.
    pub executor_cores: f64,
}

pub struct Experiment {
    plan: Plan,
    hierarchy: Hierarchy,
    sampler: Sampler,
    run_id: String,
    recording: Option<RecordingWriter>,
    signal: Arc<AtomicUsize>,
    finished: Arc<AtomicBool>,
    live: Arc<LiveTracker>,
    pub runs: Vec<MeasuredRun>,
}

impl Experiment {
    /// Fails where cgroups cannot be created.
    pub fn new(plan: Plan, paths: &KernelPaths, record: Option<&Path>) -> anyhow::Result<Self> {
        let (hierarchy, procfs) = (paths.hierarchy()?, &paths.procfs);
        let signal = Arc::new(AtomicUsize::new(0));
        // Nothing but an experiment handles these two, so without one they end the process as usual.
        let finished = Arc::new(AtomicBool::new(false));
        for number in [SIGHUP, SIGQUIT] {
            signal_hook::flag::register_conditional_default(number, Arc::clone(&finished))?;
        }
        for number in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
        }
        host::read_cpu_totals(procfs)?;
        let (node, run_id) = (host::host_name(), crate::agent::new_run_id());
        let trial = plan.cgroup_parent.join(format!("throttlescope-{run_id}-0"));
        TemporaryCgroups::create(&hierarchy, &trial, None).inspect_err(|_| finished.store(true, Ordering::Relaxed))?;
        let header = Header::new(&node, &run_id, &host::kernel_release());
        Ok(Self {
            plan,
            sampler: Sampler::new(hierarchy.clone(), procfs),
            hierarchy,
            recording: record.map(|path| RecordingWriter::create(path, &header)).transpose()?,
            signal,
            finished,
            live: LiveTracker::new(Tracker::new(&node, &run_id, f64::INFINITY), None),
            run_id,
            runs: Vec::new(),
        })
    }

    /// Each round runs the command once at each limit and once unbounded.
    pub fn run_rounds(&mut self, limits: &[CpuLimit], rounds: u32) -> anyhow::Result<()> {
        let mut order: Vec<Option<CpuLimit>> = limits.iter().copied().map(Some).chain([None]).collect();
        for round in 1..=rounds {
            for &limit in &order {
                let variant = limit.map_or("unbounded".to_owned(), |limit| format!("limit {}", limit.cores));
                note(&format!("round {round} of {rounds}, {variant}: running"));
                let seconds = self.run(round, limit)?;
                note(&format!("round {round} of {rounds}, {variant}: {}", figure::duration(seconds)));
            }
            // Neither side always goes first, so warm caches and drift favour neither.
            order.reverse();
        }
        Ok(())
    }

    /// Returns the run's wall time in seconds.
    fn run(&mut self, round: u32, limit: Option<CpuLimit>) -> anyhow::Result<f64> {
        self.check_signal()?;
        let container_id = format!("throttlescope-{}-{}", self.run_id, self.runs.len() + 1);
        let cgroups = TemporaryCgroups::create(&self.hierarchy, &self.plan.cgroup_parent.join(&container_id), limit)?;
        let mut child = cgroups.spawn_paused(&self.plan.command)?;
        let workload = self.workload(&container_id, round, limit);
        self.sampler
            .set_targets(vec![Target { workload, location: Location::CgroupWithParent(cgroups.container.clone()) }]);
        let mut schedule = Schedule::new(SAMPLE_INTERVAL);
        schedule.advance();
        self.sweep()?;

        let began = Instant::now();
        temporary_cgroups::let_begin(&mut child)?;
        let (sender, ended) = mpsc::channel();
        std::thread::spawn(move || sender.send((child.wait(), began.elapsed())));
        let (status, elapsed) = loop {
            if let Ok(outcome) = ended.recv_timeout(schedule.until_next_tick()) {
                break outcome;
            }
            self.check_signal()?;
            match schedule.advance() {
                Tick::Sweep => self.sweep()?,
                Tick::Slice => self.sampler.slice(),
            }
        };
        self.sweep()?;
        // A second sample, without it, marks its end.
        self.sampler.set_targets(Vec::new());
        self.sweep()?;
        let status = status?;
        if !status.success() {
            bail!("the command failed ({status}); make it succeed on its own, since a failed run cannot be compared");
        }
        let run = MeasuredRun {
            container_id,
            round,
            limit_cores: limit.map(|limit| limit.cores),
            wall_seconds: elapsed.as_secs_f64(),
        };
        self.record(Record::Run(run.clone()))?;
        self.runs.push(run);
        Ok(elapsed.as_secs_f64())
    }

    pub fn snapshot(&self) -> anyhow::Result<Snapshot> {
        self.live.fresh_snapshot().map_err(anyhow::Error::msg)
    }

    pub fn finish(self) -> Arc<LiveTracker> {
        self.finished.store(true, Ordering::Relaxed);
        self.live
    }

    fn sweep(&mut self) -> anyhow::Result<()> {
        let sample = self.sampler.sweep(None);
        self.record(Record::Sample(sample.clone()))?;
        self.live.observe(sample, Instant::now(), true);
        Ok(())
    }

    fn record(&mut self, record: Record) -> anyhow::Result<()> {
        self.recording.as_mut().map_or(Ok(()), |writer| writer.write(&record))
    }

    fn check_signal(&self) -> Result<(), Interrupted> {
        match self.signal.load(Ordering::Relaxed) {
            0 => Ok(()),
            signal => Err(Interrupted { signal: signal as u8 }),
        }
    }

    /// The command's arguments may hold secrets, so only the plan's name describes it.
    fn workload(&self, container_id: &str, round: u32, limit: Option<CpuLimit>) -> Workload {
        let variant = limit.map_or("unbounded".to_owned(), |limit| format!("limit-{}", limit.cores));
        Workload {
            container: format!("{variant}-{round}"),
            application_id: format!("{}-{variant}-{round}", self.plan.name),
            application_name: self.plan.name.clone(),
            executor_id: "1".to_owned(),
            container_id: container_id.to_owned(),
            executor_cores: Some(self.plan.executor_cores),
            declared_limit: if limit.is_some() { LimitSource::Spec } else { LimitSource::None },
            started_at: Some(host::unix_time()),
            ..Workload::unnamed(Manager::Standalone, Role::Executor)
        }
    }
}
