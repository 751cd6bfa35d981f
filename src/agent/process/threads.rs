//! Splits a container's CPU time by who spent it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::Path;

use super::stat::{Task, TaskInstance, numbered_entries, unless_gone};
use super::tick_counter::TickCounter;
use crate::host;
use crate::model::{ThreadKind, ThreadUsage};
use crate::spark::threads;
use crate::spark::threads::{GcEvidence, JAVA};

const MEASURED_KINDS: [ThreadKind; 4] = [ThreadKind::Task, ThreadKind::Jit, ThreadKind::Gc, ThreadKind::Python];

/// The running totals of one container. What a thread uses between its last sample and its exit goes uncounted.
#[derive(Default)]
pub struct ThreadMeter {
    totals: TicksByKind,
    process_ticks: TickCounter,
    jvms: HashMap<TaskInstance, JvmThreads>,
}

/// CPU time in clock ticks.
type TicksByKind = BTreeMap<ThreadKind, u64>;

#[derive(Default)]
struct JvmThreads {
    /// By thread id.
    threads: HashMap<i32, KnownThread>,
    /// The collector is fixed for a JVM's life. It is kept, so that threads which come and go cannot change the answer.
    gc: Option<GcEvidence>,
}

struct KnownThread {
    name: Box<str>,
    start_ticks: u64,
    own_ticks: u64,
    /// Most threads are of no measured kind, and are not read again. That is decided at the second reading, because
    /// a new thread may still have its creator's name at the first.
    ignored: bool,
}

impl ThreadMeter {
    /// `None` when none of `pids` is a JVM that names its threads.
    pub fn sample(&mut self, procfs: &Path, pids: &[i32]) -> Option<ThreadUsage> {
        let processes = read_oldest_first(procfs, pids).ok()?;
        // Without a JVM the list is probably incomplete, so the state is left alone. A process that was dropped now
        // and found again later would have all its time counted a second time.
        if !processes.iter().any(|process| process.name == JAVA) {
            return None;
        }
        self.count_python(&processes);

        let jvms: Vec<_> = processes.iter().filter(|process| process.name == JAVA).collect();
        self.jvms.retain(|instance, _| jvms.iter().any(|jvm| jvm.instance() == *instance));
        let mut gc_of_oldest_jvm = None;
        for process in jvms {
            let jvm = self.jvms.entry(process.instance()).or_default();
            let task_directory = procfs.join(format!("{}/task", process.id));
            unless_gone(jvm.count(&task_directory, &mut self.totals)).ok()?;
            gc_of_oldest_jvm = gc_of_oldest_jvm.or(jvm.gc);
        }

        let gc = gc_of_oldest_jvm?;
        let known = MEASURED_KINDS.into_iter().filter(|&kind| kind != ThreadKind::Gc || gc != GcEvidence::Hidden);
        let seconds_of = |kind| host::ticks(self.totals.get(&kind).copied().unwrap_or(0)).as_secs_f64();
        Some(ThreadUsage {
            seconds: known.map(|kind| (kind, seconds_of(kind))).collect(),
            collector: if let GcEvidence::Named(collector) = gc { Some(collector) } else { None },
        })
    }

    /// Counts Python interpreters and their descendants, other than JVMs, as Python.
    fn count_python(&mut self, processes: &[Task]) {
        let mut python_pids = HashSet::new();
        for (process, gain) in processes.iter().zip(self.process_ticks.update(processes)) {
            let started_by_python = python_pids.contains(&process.parent) && process.name != JAVA;
            if threads::is_python(&process.name) || started_by_python {
                python_pids.insert(process.id);
                add(&mut self.totals, ThreadKind::Python, gain);
            }
        }
    }
}

/// Leaves out the processes that have exited. The order puts parents before their children.
fn read_oldest_first(procfs: &Path, pids: &[i32]) -> io::Result<Vec<Task>> {
    let mut processes = Vec::new();
    for &pid in BTreeSet::from_iter(pids) {
        processes.extend(unless_gone(Task::read(procfs, pid))?);
    }
    processes.sort_by_key(|process| process.start_ticks);
    Ok(processes)
}

impl JvmThreads {
    /// Adds to `totals` what each thread in `/proc/PID/task` has used since it was last read.
    fn count(&mut self, task_directory: &Path, totals: &mut TicksByKind) -> io::Result<()> {
        let directory = File::open(task_directory)?;
        let listed: HashSet<_> = numbered_entries(task_directory)?.map(|(id, _inode)| id).collect();
        // A listing can skip a thread while others exit. So a measured thread is dropped only when reading it fails.
        self.threads.retain(|id, thread| !thread.ignored || listed.contains(id));
        for id in self.threads_to_read(listed) {
            let task = unless_gone(Task::read_at(&directory, Path::new(&format!("{id}/stat"))))?;
            let before = self.threads.remove(&id);
            let Some(Task { name, start_ticks, own_ticks, .. }) = task else { continue };
            let before = before.filter(|thread| thread.start_ticks == start_ticks);
            let ticks_before = before.as_ref().map_or(0, |thread| thread.own_ticks);
            let kind = threads::kind(&name);
            add(totals, kind, own_ticks.saturating_sub(ticks_before));
            let ignored = kind == ThreadKind::Other && before.is_some();
            self.threads.insert(id, KnownThread { name: name.into(), start_ticks, own_ticks, ignored });
        }
        if matches!(self.gc, None | Some(GcEvidence::Hidden)) {
            self.gc = threads::gc(self.threads.values().map(|thread| &*thread.name));
        }
        Ok(())
    }

    /// Every listed or known thread that is not ignored.
    fn threads_to_read(&self, listed: HashSet<i32>) -> HashSet<i32> {
        let mut to_read = listed;
        for (&id, thread) in &self.threads {
            if thread.ignored {
                to_read.remove(&id);
            } else {
                to_read.insert(id);
            }
        }
        to_read
    }
}

fn add(totals: &mut TicksByKind, kind: ThreadKind, ticks: u64) {
    let total = totals.entry(kind).or_default();
    *total = total.saturating_add(ticks);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::process::fixture::{FakeProcfs, task};
    use crate::model::Collector;

    fn executor() -> FakeProcfs {
        let procfs = FakeProcfs::new();
        procfs.process(task(9, "tini", 1, 1));
        procfs.process(task(10, JAVA, 9, 0));
        let names = [JAVA, "VM Thread", "GC Thread#0", "C2 CompilerThre", "Executor task l"];
        for (id, name) in (10..).zip(names) {
            procfs.thread(10, task(id, name, 9, 100));
        }
        procfs
    }

    /// Task, JIT, GC and Python seconds.
    fn sample(meter: &mut ThreadMeter, procfs: &FakeProcfs) -> Vec<f64> {
        meter.sample(procfs.path(), &[9, 10, 20, 21, 22]).unwrap().seconds.into_values().collect()
    }

    #[test]
    fn totals_keep_the_time_of_threads_that_have_exited() {
        let (procfs, mut meter) = (executor(), ThreadMeter::default());
        assert_eq!(sample(&mut meter, &procfs), [1.0, 1.0, 2.0, 0.0]);
        procfs.remove("10/task/13");
        procfs.thread(10, Task { start_ticks: 900, ..task(14, "Executor task l", 9, 50) });
        procfs.thread(10, task(12, "GC Thread#0", 9, 125));
        assert_eq!(sample(&mut meter, &procfs), [1.5, 1.0, 2.25, 0.0]);
        assert_eq!(meter.sample(procfs.path(), &[10]).unwrap().collector, Some(Collector::Parallel));
    }

    #[test]
    fn a_thread_caught_before_it_has_its_name_is_counted_later() {
        let (procfs, mut meter) = (executor(), ThreadMeter::default());
        procfs.thread(10, task(15, "dispatcher-Exec", 9, 0));
        sample(&mut meter, &procfs);
        procfs.thread(10, task(15, "Executor task l", 9, 300));
        assert_eq!(sample(&mut meter, &procfs)[0], 4.0);
    }

    #[test]
    fn python_workers_count_with_their_children_and_after_they_exit() {
        let (procfs, mut meter) = (executor(), ThreadMeter::default());
        procfs.process(task(20, "python3.11", 10, 100));
        procfs.process(task(21, "python3.11", 20, 400));
        procfs.process(task(22, "ffmpeg", 21, 200));
        assert_eq!(sample(&mut meter, &procfs)[3], 7.0);
        procfs.remove("21");
        procfs.remove("22");
        assert_eq!(sample(&mut meter, &procfs)[3], 7.0);
    }

    #[test]
    fn a_failed_read_costs_one_sample_and_counts_nothing_twice() {
        let (procfs, mut meter) = (executor(), ThreadMeter::default());
        let before = sample(&mut meter, &procfs);
        assert_eq!(meter.sample(procfs.path(), &[]), None);
        procfs.write("10/task/14/stat", "14 (Exec");
        assert_eq!(meter.sample(procfs.path(), &[10]), None);
        procfs.thread(10, task(14, "Executor task l", 9, 100));
        assert_eq!(sample(&mut meter, &procfs), before);
    }

    #[test]
    fn nameless_threads_are_unknown_and_not_zero() {
        let procfs = executor();
        procfs.thread(10, task(12, JAVA, 9, 100));
        procfs.thread(10, task(15, JAVA, 9, 100));
        let usage = ThreadMeter::default().sample(procfs.path(), &[10]).unwrap();
        assert_eq!((usage.seconds.get(&ThreadKind::Gc), usage.collector), (None, None));
        procfs.thread(10, task(11, JAVA, 9, 100));
        assert_eq!(ThreadMeter::default().sample(procfs.path(), &[10]), None);
    }
}
