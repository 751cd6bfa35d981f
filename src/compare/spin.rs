//! `spin`: the synthetic work of `demo`, the tests and the benchmarks. Hidden, and not part of the interface.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use rustix::time::{ClockId, clock_gettime};

#[derive(clap::Args)]
#[group(id = "spin")]
pub struct Args {
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: u16,
    /// Each thread's CPU time in each round
    #[arg(long, value_parser = humantime::parse_duration)]
    work: Duration,
    /// Each thread's sleep after its work
    #[arg(long, default_value = "0s", value_parser = humantime::parse_duration)]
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
    /// Threads that work after each round while the others stand still, like a JVM's garbage collector
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u16).range(0..=1024))]
    collectors: u16,
    /// Each collector's CPU time in each round
    #[arg(long, default_value = "0s", value_parser = humantime::parse_duration)]
    collect: Duration,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    for index in 0..args.light {
        thread::Builder::new().spawn(move || {
            loop {
                burn(Duration::from_micros(50));
                thread::sleep(Duration::from_millis(7 + 3 * u64::from(index)));
            }
        })?;
    }
    let allowed_cpus = sched_getaffinity(None)?;
    let everyone = Barrier::new(usize::from(args.threads + args.collectors));
    let (args, allowed_cpus, everyone) = (&args, &allowed_cpus, &everyone);
    thread::scope(|scope| {
        for index in 0..args.threads {
            scope.spawn(move || work(args, index, allowed_cpus, everyone));
        }
        for _ in 0..args.collectors {
            scope.spawn(|| collect(args, everyone));
        }
    });
    Ok(())
}

fn work(args: &Args, index: u16, allowed_cpus: &CpuSet, everyone: &Barrier) {
    // Every run gets the same sleeps, so that runs can be paired.
    let mut random = fastrand::Rng::with_seed(index.into());
    let cpus: Vec<usize> = (0..CpuSet::MAX_CPU).filter(|&cpu| allowed_cpus.is_set(cpu)).collect();
    for round in 0..args.rounds as usize {
        if args.hop {
            hop(cpus[(usize::from(index) + round * usize::from(args.threads)) % cpus.len()], allowed_cpus);
        }
        burn(args.work);
        if args.together || args.collectors > 0 {
            everyone.wait();
        }
        if args.collectors > 0 {
            everyone.wait();
        }
        thread::sleep(if args.vary { args.sleep.mul_f64(0.5 + random.f64()) } else { args.sleep });
    }
}

fn collect(args: &Args, everyone: &Barrier) {
    for _ in 0..args.rounds {
        everyone.wait();
        burn(args.collect);
        everyone.wait();
    }
}

/// Moves this thread to a CPU, and then leaves the scheduler free to move it on.
fn hop(cpu: usize, allowed_cpus: &CpuSet) {
    let mut only = CpuSet::new();
    only.set(cpu);
    sched_setaffinity(None, &only).and(sched_setaffinity(None, allowed_cpus)).expect("a thread may use its own CPUs");
}

/// Work is measured in CPU time, so it is the same amount on any machine, emulated ones included.
fn burn(work: Duration) {
    let used = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    let began = used();
    while used() - began < work {
        std::hint::black_box((0..2000u64).map(std::hint::black_box).sum::<u64>());
    }
}
