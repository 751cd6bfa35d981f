//! `spin`: the synthetic work of `demo`, the tests and the benchmarks. Hidden, and not part of the interface.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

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
    /// Background threads that wake often and do almost nothing, like a JVM's timers
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u16).range(0..=1024))]
    light: u16,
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
    let barrier = Barrier::new(args.threads.into());
    thread::scope(|scope| {
        for _ in 0..args.threads {
            scope.spawn(|| {
                for _ in 0..args.rounds {
                    burn(args.work);
                    if args.together {
                        barrier.wait();
                    }
                    thread::sleep(args.sleep);
                }
            });
        }
    });
    Ok(())
}

/// Work is measured in CPU time, so it is the same amount on any machine, emulated ones included.
fn burn(work: Duration) {
    let used = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    let began = used();
    while used() - began < work {
        std::hint::black_box((0..2000u64).map(std::hint::black_box).sum::<u64>());
    }
}
