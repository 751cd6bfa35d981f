//! Runs a command under limits while the agent's own sampler and tracker watch it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::bail;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::temporary_cgroups::{CpuLimit, TemporaryCgroups};
use super::{disturbance, temporary_cgroups};
use crate::agent::live::LiveTracker;
use crate::agent::recording::{Header, Record, RecordingWriter};
use crate::agent::sampler::{Sampler, Schedule, Tick};
use crate::agent::tracker::Tracker;
use crate::cgroup::Hierarchy;
use crate::host::{self, KernelPaths};
use crate::model::{LimitSource, Location, Manager, MeasuredRun, Role, Sample, Snapshot, Target, Workload};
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
    /// How many copies of the command run side by side, as the executors of one run do.
    pub executors: u16,
    /// Stands for `spark.executor.cores`.
    pub executor_cores: f64,
    pub cores_are_assumed: bool,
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
    runs_begun: u64,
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
            runs_begun: 0,
            runs: Vec::new(),
        })
    }

    /// Runs the command once at each limit and once unbounded. Rounds are counted from 1.
    pub fn run_round(&mut self, limits: &[CpuLimit], round: u32) -> anyhow::Result<()> {
        let mut order: Vec<Option<CpuLimit>> = limits.iter().copied().map(Some).chain([None]).collect();
        // Neither side always goes first, so warm caches and drift favour neither.
        if round.is_multiple_of(2) {
            order.reverse();
        }
        for limit in order {
            let variant = limit.map_or("unbounded".to_owned(), |limit| format!("limit {}", limit.cores));
            note(&format!("round {round}, {variant}: running"));
            let run = self.run(round, limit)?;
            note(&format!("round {round}, {variant}: {}", figure::duration(run.wall_seconds)));
            self.record(Record::Run(run.clone()))?;
            self.runs.push(run);
        }
        Ok(())
    }

    fn run(&mut self, round: u32, limit: Option<CpuLimit>) -> anyhow::Result<MeasuredRun> {
        self.check_signal()?;
        self.runs_begun += 1;
        let (mut cgroups, mut children, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        for executor in 1..=self.plan.executors {
            let workload = self.workload(round, limit, executor);
            let pod = self.plan.cgroup_parent.join(&workload.container_id);
            let own_cgroups = TemporaryCgroups::create(&self.hierarchy, &pod, limit)?;
            children.push(own_cgroups.spawn_paused(&self.plan.command)?);
            targets.push(Target { workload, location: Location::CgroupWithParent(own_cgroups.container.clone()) });
            cgroups.push(own_cgroups);
        }
        // They begin together, however long it took to set them up.
        let started_at = Some(host::unix_time());
        targets.iter_mut().for_each(|target| target.workload.started_at = started_at);
        let mut container_ids: Vec<String> =
            targets.iter().map(|target| target.workload.container_id.clone()).collect();
        self.sampler.set_targets(targets);

        let mut schedule = Schedule::new(SAMPLE_INTERVAL);
        schedule.advance();
        let first = self.sweep()?;
        schedule.set_slice_length(self.sampler.wanted_slice_length());
        let (statuses, elapsed) = self.sample_until_all_end(children, schedule)?;
        let last = self.sweep()?;
        // A further sample, without them, marks their end.
        self.sampler.set_targets(Vec::new());
        self.sweep()?;
        if let Some(status) = statuses.iter().find(|status| !status.success()) {
            bail!("the command failed ({status}); make it succeed on its own, since a failed run cannot be compared");
        }
        Ok(MeasuredRun {
            container_id: container_ids.remove(0),
            other_container_ids: container_ids,
            round,
            limit_cores: limit.map(|limit| limit.cores),
            wall_seconds: elapsed.as_secs_f64(),
            disturbance: disturbance::during(&first, &last),
        })
    }

    fn sample_until_all_end(
        &mut self,
        mut children: Vec<Child>,
        mut schedule: Schedule,
    ) -> anyhow::Result<(Vec<ExitStatus>, Duration)> {
        let began = Instant::now();
        children.iter_mut().try_for_each(temporary_cgroups::let_begin)?;
        let (sender, ended) = mpsc::channel();
        std::thread::spawn(move || {
            let statuses: std::io::Result<Vec<ExitStatus>> = children.iter_mut().map(Child::wait).collect();
            sender.send((statuses, began.elapsed()))
        });
        loop {
            if let Ok((statuses, elapsed)) = ended.recv_timeout(schedule.until_next_tick()) {
                return Ok((statuses?, elapsed));
            }
            self.check_signal()?;
            match schedule.advance() {
                Tick::Sweep => {
                    self.sweep()?;
                    schedule.set_slice_length(self.sampler.wanted_slice_length());
                }
                Tick::Slice => self.sampler.slice(),
            }
        }
    }

    pub fn snapshot(&self) -> anyhow::Result<Snapshot> {
        self.live.fresh_snapshot().map_err(anyhow::Error::msg)
    }

    pub fn finish(self) -> Arc<LiveTracker> {
        self.finished.store(true, Ordering::Relaxed);
        self.live
    }

    fn sweep(&mut self) -> anyhow::Result<Sample> {
        let sample = self.sampler.sweep(None);
        self.record(Record::Sample(sample.clone()))?;
        self.live.observe(sample.clone(), Instant::now(), true);
        Ok(sample)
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
    fn workload(&self, round: u32, limit: Option<CpuLimit>, executor: u16) -> Workload {
        let variant = limit.map_or("unbounded".to_owned(), |limit| format!("limit-{}", limit.cores));
        Workload {
            container: format!("{variant}-{round}"),
            application_id: format!("{}-{variant}-{round}", self.plan.name),
            application_name: self.plan.name.clone(),
            executor_id: executor.to_string(),
            container_id: format!("throttlescope-{}-{}-{executor}", self.run_id, self.runs_begun),
            executor_cores: Some(self.plan.executor_cores),
            cores_are_assumed: self.plan.cores_are_assumed,
            declared_limit: if limit.is_some() { LimitSource::Spec } else { LimitSource::None },
            ..Workload::unnamed(Manager::Standalone, Role::Executor)
        }
    }
}
