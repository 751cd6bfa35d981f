//! Threads that sleep until they are given CPU time to use up.

use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// A member drops the sender when it has done the work.
type Order = (Duration, Sender<()>);

pub struct Team {
    members: Vec<Sender<Order>>,
}

impl Team {
    pub fn spawn(name: &str, size: u16) -> io::Result<Self> {
        let member = |_| {
            let (sender, orders) = channel::<Order>();
            thread::Builder::new()
                .name(name.to_owned())
                .spawn(|| orders.into_iter().for_each(|order| burn(order.0)))?;
            Ok(sender)
        };
        Ok(Self { members: (0..size).map(member).collect::<io::Result<_>>()? })
    }

    /// Gives each member this much work. The result is disconnected once all have done it.
    pub fn start(&self, work: Duration) -> Receiver<()> {
        let (at_work, done) = channel();
        for member in &self.members {
            member.send((work, at_work.clone())).expect("a member lives as long as its team");
        }
        done
    }

    pub fn run(&self, work: Duration) {
        self.start(work).iter().for_each(drop);
    }
}

/// Work is measured in CPU time, so it is the same amount on any machine, emulated ones included.
pub fn burn(work: Duration) {
    let used = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    let began = used();
    while used() - began < work {
        std::hint::black_box((0..2000u64).map(std::hint::black_box).sum::<u64>());
    }
}
