//! Reads how long a container's threads ran, and how long they stood in a run queue. On Kubernetes this needs `hostPID`.
//!
//! A JVM has hundreds of threads, of which a few do the work. Those are followed in every sweep, through files that are
//! held open. The rest are read only at a listing.

mod listing;
mod listing_schedule;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use listing::{ListedProcess, read_name};
use listing_schedule::ListingSchedule;

use crate::agent::process::stat::TaskInstance;
use crate::cgroup::{DescriptorBudget, HeldFile};
use crate::model::{ThreadKind, ThreadRole, ThreadTime, ThreadUsage, UNREAD_THREADS_SHARE};
use crate::spark::threads::{self, GcEvidence, JAVA};

/// A thread whose name says nothing is followed once it uses this share of the container's CPU time.
const WORKING_SHARE: f64 = 0.01;
/// A thread is followed for this long after it last worked, which spans the time between most collections.
const FOLLOWED_SECONDS: f64 = 30.0;
/// The cgroup and the threads are read a moment apart, and the kernel counts CPU time at its ticks.
const SKEW_NS: f64 = 10e6;
/// A new thread may still have its creator's name at its first listing.
const LISTINGS_UNTIL_NAMED: u32 = 2;

/// Where threads are read.
pub struct Procfs {
    pub path: PathBuf,
    pub budget: DescriptorBudget,
}

/// One container's threads. What a thread does between its last reading and its exit goes uncounted.
#[derive(Default)]
pub struct ThreadReader {
    /// By thread id.
    threads: HashMap<i32, KnownThread>,
    listings: ListingSchedule,
    last_usage_ns: u64,
    ran_ns_by_kind: BTreeMap<ThreadKind, u64>,
    has_jvm_names: bool,
    accounts_for_usage: bool,
    /// The oldest JVM's collector is kept, so that threads which come and go cannot change the answer.
    gc: Option<(TaskInstance, GcEvidence)>,
}

struct KnownThread {
    pid: i32,
    name: Box<str>,
    role: ThreadRole,
    listings: u32,
    total: ThreadTime,
    followed: Option<Followed>,
}

struct Followed {
    schedstat: HeldFile,
    until_clock: f64,
}

impl ThreadReader {
    /// The times of the threads that ran since the last call, or since they began. Empty when no thread can be seen.
    pub fn read(
        &mut self,
        procfs: &Procfs,
        pids: impl FnOnce() -> Vec<i32>,
        usage_ns: u64,
        clock: f64,
    ) -> Vec<ThreadTime> {
        let used_ns = usage_ns.saturating_sub(std::mem::replace(&mut self.last_usage_ns, usage_ns)) as f64;
        let mut gains = self.read_followed(procfs);
        let unexplained_ns = (used_ns - ran_ns(&gains)).max(0.0);
        let mut share_of_the_rest = 1.0;
        let followed_count = gains.len();
        if self.listings.take_turn(clock, unexplained_ns > UNREAD_THREADS_SHARE * used_ns + SKEW_NS) {
            self.list(&procfs.path, &pids());
            let rest = self.read_the_rest(&procfs.path);
            // These threads were last read long ago. No more of their times is this sweep's than is unexplained.
            share_of_the_rest = (unexplained_ns / ran_ns(&rest).max(1.0)).min(1.0);
            gains.extend(rest);
        }
        let mut times = Vec::new();
        for (index, (id, gain)) in gains.into_iter().enumerate() {
            let Some(thread) = self.threads.get_mut(&id) else { continue };
            let total_ns = self.ran_ns_by_kind.entry(thread.role.kind()).or_default();
            *total_ns = total_ns.saturating_add(gain.ran_ns);
            let time = scaled(gain, if index < followed_count { 1.0 } else { share_of_the_rest });
            if thread.role != ThreadRole::Other || time.ran_ns as f64 >= WORKING_SHARE * used_ns {
                thread.follow(&procfs.path, id, clock + FOLLOWED_SECONDS);
            }
            times.push(ThreadTime { role: self.has_jvm_names.then_some(thread.role), ..time });
        }
        self.stop_following(|followed| followed.until_clock < clock);
        let seen_ns: f64 = times.iter().map(|time| time.ran_ns as f64).sum();
        self.accounts_for_usage = used_ns - seen_ns < 2.0 * UNREAD_THREADS_SHARE * used_ns + SKEW_NS;
        times
    }

    /// Notes a sweep in which the container was idle, and closes its threads' files.
    pub fn skip(&mut self, usage_ns: u64) {
        if std::mem::replace(&mut self.last_usage_ns, usage_ns) != usage_ns {
            self.stop_following(|_| true);
        }
    }

    /// Whether the last sweep's threads were enough for an estimate. Processes that live for a moment leave none to
    /// read, and a kernel that keeps no such statistics shows zeros.
    pub fn tell_the_wait(&self) -> bool {
        self.has_jvm_names && self.accounts_for_usage
    }

    /// `None` until a JVM that names its threads has been seen.
    pub fn usage(&self) -> Option<ThreadUsage> {
        let (_, gc) = self.gc?;
        let kinds = [ThreadKind::Task, ThreadKind::Jit, ThreadKind::Gc, ThreadKind::Python].into_iter();
        let known = kinds.filter(|&kind| kind != ThreadKind::Gc || gc != GcEvidence::Hidden);
        let seconds_of = |kind| self.ran_ns_by_kind.get(&kind).map_or(0.0, |&ran_ns| ran_ns as f64 / 1e9);
        Some(ThreadUsage {
            seconds: known.map(|kind| (kind, seconds_of(kind))).collect(),
            collector: if let GcEvidence::Named(collector) = gc { Some(collector) } else { None },
        })
    }

    fn read_followed(&mut self, procfs: &Procfs) -> Vec<(i32, ThreadTime)> {
        let gain = |(&id, thread): (&i32, &mut KnownThread)| {
            let total = thread.followed.as_mut()?.schedstat.read(&procfs.budget, parse_schedstat);
            if total.is_err() {
                thread.followed = None;
            }
            Some((id, thread.advance_to(total.ok()?)?))
        };
        self.threads.iter_mut().filter_map(gain).collect()
    }

    /// Reads the threads that are not followed, and forgets those that have exited.
    fn read_the_rest(&mut self, procfs: &Path) -> Vec<(i32, ThreadTime)> {
        let mut gains = Vec::new();
        self.threads.retain(|&id, thread| {
            if thread.followed.is_some() {
                return true;
            }
            let path = thread_file(procfs, thread.pid, id, "schedstat");
            let total = crate::cgroup::read_once(&path, parse_schedstat);
            gains.extend(total.as_ref().ok().and_then(|&total| Some((id, thread.advance_to(total)?))));
            total.is_ok() || path.exists()
        });
        let is_a_jvms = |role| !matches!(role, ThreadRole::Other | ThreadRole::Python);
        self.has_jvm_names |= self.threads.values().any(|thread| is_a_jvms(thread.role));
        gains
    }

    /// Learns of new threads and of names. A listing can skip a thread while others exit, so it drops none.
    fn list(&mut self, procfs: &Path, pids: &[i32]) {
        let processes = listing::read_processes(procfs, pids);
        for ListedProcess { task, is_python, thread_ids } in &processes {
            for &id in thread_ids {
                let thread = self.threads.entry(id).or_insert_with(|| KnownThread::new(task.id));
                thread.listings = thread.listings.saturating_add(1);
                // A process keeps its first thread when it starts another program, as an entry point does.
                let may_be_renamed = thread.listings <= LISTINGS_UNTIL_NAMED || id == task.id;
                if may_be_renamed && let Some(name) = read_name(&thread_file(procfs, task.id, id, "comm")) {
                    thread.name = name;
                }
                thread.role = if *is_python { ThreadRole::Python } else { threads::role(&thread.name) };
            }
        }
        let gc_of = |process: &ListedProcess| match self.gc {
            Some((jvm, gc)) if jvm == process.task.instance() && gc != GcEvidence::Hidden => Some((jvm, gc)),
            _ => {
                let names = process.thread_ids.iter().filter_map(|id| Some(&*self.threads.get(id)?.name));
                Some((process.task.instance(), threads::gc(names)?))
            }
        };
        self.gc = processes.iter().filter(|process| process.task.name == JAVA).find_map(gc_of).or(self.gc);
    }

    fn stop_following(&mut self, is_over: impl Fn(&Followed) -> bool) {
        for thread in self.threads.values_mut() {
            thread.followed.take_if(|followed| is_over(followed));
        }
    }
}

impl KnownThread {
    fn new(pid: i32) -> Self {
        let total = ThreadTime::default();
        Self { pid, name: Box::default(), role: ThreadRole::Other, listings: 0, total, followed: None }
    }

    /// What it did since its last reading, if it ran at all.
    fn advance_to(&mut self, total: ThreadTime) -> Option<ThreadTime> {
        let earlier = std::mem::replace(&mut self.total, total);
        let (ran_ns, queued_ns) =
            (total.ran_ns.checked_sub(earlier.ran_ns), total.queued_ns.checked_sub(earlier.queued_ns));
        // Times that fall are those of another thread that has been given the same id, and has a name of its own.
        if ran_ns.is_none() || queued_ns.is_none() {
            self.listings = 0;
        }
        let gain = ThreadTime { ran_ns: ran_ns?, queued_ns: queued_ns?, role: None };
        (gain.ran_ns > 0 || gain.queued_ns > 0).then_some(gain)
    }

    fn follow(&mut self, procfs: &Path, id: i32, until_clock: f64) {
        let open =
            || Followed { schedstat: HeldFile::new(thread_file(procfs, self.pid, id, "schedstat")), until_clock };
        self.followed.get_or_insert_with(open).until_clock = until_clock;
    }
}

fn ran_ns(gains: &[(i32, ThreadTime)]) -> f64 {
    gains.iter().map(|(_, gain)| gain.ran_ns as f64).sum()
}

fn scaled(time: ThreadTime, share: f64) -> ThreadTime {
    ThreadTime {
        ran_ns: (time.ran_ns as f64 * share) as u64,
        queued_ns: (time.queued_ns as f64 * share) as u64,
        ..time
    }
}

fn thread_file(procfs: &Path, pid: i32, id: i32, name: &str) -> PathBuf {
    procfs.join(format!("{pid}/task/{id}/{name}"))
}

/// The file holds the time on a CPU, the time in a run queue and the number of turns.
pub fn parse_schedstat(text: &str) -> Option<ThreadTime> {
    let mut numbers = text.strip_suffix('\n')?.split(' ').map(|word| word.parse().ok());
    Some(ThreadTime { ran_ns: numbers.next()??, queued_ns: numbers.next()??, role: None })
}
