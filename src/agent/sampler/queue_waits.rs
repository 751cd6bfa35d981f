//! Reads how long a container's threads ran, and how long they stood in a run queue. This stands in for PSI where
//! the kernel has none, and needs `hostPID`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::SECONDS_BETWEEN_LOOKS_AT_HIDDEN_THREADS;
use crate::model::ThreadTime;

/// Up to this many threads are all read in every sweep. Of more, only the busy ones are.
const FEW_THREADS: usize = 64;
/// A thread is busy if it used this share of the container's CPU time.
const BUSY_SHARE: f64 = 0.01;
/// All threads are looked at again when the busy ones account for less than this share, but not too often.
const ENOUGH_SHARE: f64 = 0.8;
const SECONDS_BETWEEN_LISTINGS: f64 = 3.0;

#[derive(Default)]
pub struct QueueWaits {
    /// By the path of the thread's `schedstat`.
    threads: HashMap<PathBuf, ListedThread>,
    next_listing_clock: f64,
    last_clock: f64,
    last_usage_ns: Option<u64>,
}

#[derive(Default)]
struct ListedThread {
    total: ThreadTime,
    is_busy: bool,
}

impl QueueWaits {
    /// The times of the threads that ran since the last call. Empty at first, and when no thread can be seen.
    pub fn read(
        &mut self,
        procfs: &Path,
        pids: impl FnOnce() -> Vec<i32>,
        usage_ns: u64,
        clock: f64,
    ) -> Vec<ThreadTime> {
        let used_ns = self.last_usage_ns.replace(usage_ns).map(|earlier_ns| usage_ns.saturating_sub(earlier_ns) as f64);
        let has_few = self.threads.len() <= FEW_THREADS;
        let busy: Vec<PathBuf> =
            self.threads.iter().filter(|(_, thread)| thread.is_busy).map(|(path, _)| path.clone()).collect();
        let mut times: Vec<ThreadTime> = busy.iter().filter_map(|path| self.read_thread(path)).collect();
        let explained_ns: f64 = times.iter().map(|time| time.ran_ns as f64).sum();
        let is_explained = used_ns.is_some_and(|used_ns| explained_ns >= ENOUGH_SHARE * used_ns);
        if clock >= self.next_listing_clock && (has_few || !is_explained) {
            let listed = schedstat_files(procfs, &pids());
            self.next_listing_clock = match listed.len() {
                0 => clock + SECONDS_BETWEEN_LOOKS_AT_HIDDEN_THREADS,
                1..=FEW_THREADS => clock,
                _ => clock + SECONDS_BETWEEN_LISTINGS,
            };
            times.extend(self.read_the_rest(listed, used_ns.unwrap_or(f64::INFINITY)));
        }
        times.retain(|time| time.ran_ns > 0 && used_ns.is_some());
        let interval_ns = (clock - self.last_clock) * 1e9;
        self.last_clock = clock;
        times.into_iter().map(|time| cut_to(time, interval_ns)).collect()
    }

    /// Notes a sweep in which no thread is read, so that the next read covers one interval.
    pub fn skip(&mut self, usage_ns: u64, clock: f64) {
        self.last_usage_ns = self.last_usage_ns.and(Some(usage_ns));
        self.last_clock = clock;
    }

    /// Reads the listed threads that are not known to be busy, and forgets the threads that are not listed.
    fn read_the_rest(&mut self, listed: Vec<PathBuf>, used_ns: f64) -> Vec<ThreadTime> {
        let mut before = std::mem::take(&mut self.threads);
        let mut times = Vec::new();
        for path in listed {
            let known = before.remove(&path).unwrap_or_default();
            let was_busy = known.is_busy;
            self.threads.insert(path.clone(), known);
            if !was_busy && let Some(time) = self.read_thread(&path) {
                let is_busy = time.ran_ns as f64 >= BUSY_SHARE * used_ns;
                self.threads.entry(path).and_modify(|thread| thread.is_busy = is_busy);
                times.push(time);
            }
        }
        times
    }

    /// A thread that did not run stops counting as busy, so that the set of busy threads does not only grow.
    fn read_thread(&mut self, path: &Path) -> Option<ThreadTime> {
        let thread = self.threads.get_mut(path)?;
        let total = fs::read_to_string(path).ok().and_then(|text| parse_schedstat(&text));
        let earlier = std::mem::replace(&mut thread.total, total.unwrap_or_default());
        thread.is_busy &= thread.total.ran_ns > earlier.ran_ns;
        let total = total?;
        Some(ThreadTime {
            ran_ns: total.ran_ns.checked_sub(earlier.ran_ns)?,
            queued_ns: total.queued_ns.checked_sub(earlier.queued_ns)?,
        })
    }
}

/// A thread that was not read in the last sweep has times from longer ago too. No more can be this interval's than fits.
fn cut_to(time: ThreadTime, interval_ns: f64) -> ThreadTime {
    let share = (interval_ns / (time.ran_ns as f64 + time.queued_ns as f64)).min(1.0);
    ThreadTime { ran_ns: (time.ran_ns as f64 * share) as u64, queued_ns: (time.queued_ns as f64 * share) as u64 }
}

fn schedstat_files(procfs: &Path, pids: &[i32]) -> Vec<PathBuf> {
    let threads = pids.iter().filter_map(|pid| fs::read_dir(procfs.join(format!("{pid}/task"))).ok());
    threads.flatten().flatten().map(|thread| thread.path().join("schedstat")).collect()
}

/// The file holds the time on a CPU, the time in a run queue and the number of turns.
fn parse_schedstat(text: &str) -> Option<ThreadTime> {
    let mut numbers = text.strip_suffix('\n')?.split(' ').map(|word| word.parse().ok());
    Some(ThreadTime { ran_ns: numbers.next()??, queued_ns: numbers.next()?? })
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    fn write(procfs: &TempDir, thread: u32, ran_ns: u64, queued_ns: u64) {
        let directory = procfs.path().join(format!("7/task/{thread}"));
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("schedstat"), format!("{ran_ns} {queued_ns} 5\n")).unwrap();
    }

    #[test]
    fn only_what_happened_since_the_last_read_is_given() {
        let (procfs, mut waits) = (TempDir::new().unwrap(), QueueWaits::default());
        write(&procfs, 7, 9000, 9000);
        write(&procfs, 8, 50, 50);
        assert_eq!(waits.read(procfs.path(), || vec![7], 9050, 0.0), []);
        write(&procfs, 7, 9600, 9400);
        assert_eq!(waits.read(procfs.path(), || vec![7], 9650, 1.0), [ThreadTime { ran_ns: 600, queued_ns: 400 }]);
    }

    #[test]
    fn a_thread_that_is_found_late_gives_no_more_than_one_interval() {
        let (procfs, mut waits) = (TempDir::new().unwrap(), QueueWaits::default());
        write(&procfs, 7, 0, 0);
        waits.read(procfs.path(), || vec![7], 0, 0.0);
        waits.skip(0, 99.0);
        write(&procfs, 8, 6_000_000_000, 2_000_000_000);
        let times = waits.read(procfs.path(), || vec![7], 750_000_000, 100.0);
        assert_eq!(times, [ThreadTime { ran_ns: 750_000_000, queued_ns: 250_000_000 }]);
    }

    #[test]
    fn of_many_threads_the_idle_ones_are_left_alone_until_usage_goes_unexplained() {
        let (procfs, mut waits) = (TempDir::new().unwrap(), QueueWaits::default());
        (0..300).for_each(|thread| write(&procfs, thread, 0, 0));
        waits.read(procfs.path(), || vec![7], 0, 0.0);
        write(&procfs, 1, 1000, 10);
        assert_eq!(waits.read(procfs.path(), || vec![7], 1000, 3.0).len(), 1);
        write(&procfs, 1, 2000, 20);
        let unlisted = waits.read(procfs.path(), || panic!("listed again"), 2000, 6.0);
        assert_eq!(unlisted, [ThreadTime { ran_ns: 1000, queued_ns: 10 }]);
        write(&procfs, 2, 1000, 30);
        assert_eq!(waits.read(procfs.path(), || vec![7], 3000, 7.0), [ThreadTime { ran_ns: 1000, queued_ns: 30 }]);
    }
}
