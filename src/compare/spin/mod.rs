//! `spin`: the synthetic work of `demo`, the tests and the benchmarks. Hidden, and not part of the interface.
//! Its threads have the names of an executor's.

mod team;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Barrier, Mutex, PoisonError, RwLock};
use std::thread;
use std::time::Duration;

use humantime::parse_duration;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use team::{Team, burn};

/// A task can be paused for a collection this often.
const SAFEPOINT_SPACING: Duration = Duration::from_millis(1);

#[derive(clap::Args)]
#[group(id = "spin")]
pub struct Args {
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: u16,
    /// The name of those threads
    #[arg(long, default_value = "Executor task l")]
    name: String,
    /// Each thread's CPU time in each round
    #[arg(long, value_parser = parse_duration)]
    work: Duration,
    /// Each thread's sleep after its work
    #[arg(long, default_value = "0s", value_parser = parse_duration)]
    sleep: Duration,
    #[arg(long, default_value_t = 1)]
    rounds: u32,
    /// Threads wait for each other before they sleep, like the tasks of a stage
    #[arg(long)]
    together: bool,
    /// Each sleep lasts from half to one and a half times --sleep, like a request to object storage
    #[arg(long)]
    vary: bool,
    /// Each thread goes to another CPU in each round
    #[arg(long)]
    hop: bool,
    /// Background threads that wake often and do almost nothing, like a JVM's timers
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u16).range(0..=1024))]
    light: u16,
    /// Threads that work while all tasks are paused, like a JVM's garbage collector
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u16).range(0..=1024))]
    collectors: u16,
    /// Each collector's CPU time in each pause
    #[arg(long, default_value = "0s", value_parser = parse_duration)]
    collect: Duration,
    /// The tasks' CPU time, in all, between two pauses [default: that of one round]
    #[arg(long, value_parser = parse_duration)]
    collect_every: Option<Duration>,
    /// Threads for which each task waits in each round, like a Python worker or a native library's pool
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u16).range(0..=64))]
    helpers: u16,
    /// Each helper's CPU time in each round
    #[arg(long, default_value = "0s", value_parser = parse_duration)]
    helper_work: Duration,
    /// Threads for which nothing waits, like a JVM's compilers
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u16).range(0..=64))]
    compilers: u16,
    /// Each compiler's CPU time in each round
    #[arg(long, default_value = "0s", value_parser = parse_duration)]
    compile: Duration,
}

/// What the tasks share.
struct Stage<'a> {
    args: &'a Args,
    allowed_cpus: CpuSet,
    round_end: Barrier,
    /// Tasks hold this for reading while they work, and a collection for writing.
    heap: RwLock<()>,
    /// A collection holds this from when it is wanted, or a busy task could keep it waiting for ever.
    gate: Mutex<()>,
    worked_us: AtomicU64,
    collectors: Team,
    compilers: Team,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    for index in 0..args.light {
        thread::Builder::new().name(format!("timer-{index}")).spawn(move || {
            loop {
                burn(Duration::from_micros(50));
                thread::sleep(Duration::from_millis(7 + 3 * u64::from(index)));
            }
        })?;
    }
    let stage = &Stage {
        args: &args,
        allowed_cpus: sched_getaffinity(None)?,
        round_end: Barrier::new(args.threads.into()),
        heap: RwLock::new(()),
        gate: Mutex::new(()),
        worked_us: AtomicU64::new(0),
        // The Serial collector has no threads of its own.
        collectors: Team::spawn(if args.collectors == 1 { "VM Thread" } else { "GC Thread#0" }, args.collectors)?,
        compilers: Team::spawn("C2 CompilerThre", args.compilers)?,
    };
    thread::scope(|scope| {
        for index in 0..args.threads {
            let helpers = Team::spawn("tokio-runtime-w", args.helpers)?;
            thread::Builder::new().name(args.name.clone()).spawn_scoped(scope, move || stage.task(index, &helpers))?;
        }
        Ok(())
    })
}

impl Stage<'_> {
    fn task(&self, index: u16, helpers: &Team) {
        let args = self.args;
        // Every run gets the same sleeps, so that runs can be paired.
        let mut random = fastrand::Rng::with_seed(index.into());
        let cpus: Vec<usize> = (0..CpuSet::MAX_CPU).filter(|&cpu| self.allowed_cpus.is_set(cpu)).collect();
        for round in 0..args.rounds as usize {
            if args.hop {
                hop(cpus[(usize::from(index) + round * usize::from(args.threads)) % cpus.len()], &self.allowed_cpus);
            }
            if index == 0 {
                self.compilers.start(args.compile);
            }
            self.work_one_round();
            helpers.run(args.helper_work);
            if args.together {
                self.round_end.wait();
            }
            thread::sleep(if args.vary { args.sleep.mul_f64(0.5 + random.f64()) } else { args.sleep });
        }
        // An executor's threads outlive their tasks.
        self.round_end.wait();
    }

    fn work_one_round(&self) {
        let args = self.args;
        if args.collectors == 0 || args.collect.is_zero() {
            return burn(args.work);
        }
        let spacing_us = args.collect_every.unwrap_or(args.work * args.threads.into()).as_micros().max(1) as u64;
        let mut left = args.work;
        while !left.is_zero() {
            let piece = left.min(SAFEPOINT_SPACING);
            left -= piece;
            drop(self.gate.lock());
            let working = self.heap.read().unwrap_or_else(PoisonError::into_inner);
            burn(piece);
            drop(working);
            let piece_us = piece.as_micros() as u64;
            let before_us = self.worked_us.fetch_add(piece_us, Ordering::Relaxed);
            if (before_us + piece_us) / spacing_us > before_us / spacing_us {
                let _closed = self.gate.lock();
                let _paused = self.heap.write().unwrap_or_else(PoisonError::into_inner);
                self.collectors.run(args.collect);
            }
        }
    }
}

/// Moves this thread to a CPU, and then leaves the scheduler free to move it on.
fn hop(cpu: usize, allowed_cpus: &CpuSet) {
    let mut only = CpuSet::new();
    only.set(cpu);
    sched_setaffinity(None, &only).and(sched_setaffinity(None, allowed_cpus)).expect("a thread may use its own CPUs");
}
