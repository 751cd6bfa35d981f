//! Splits a container's CPU time by who spent it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::Path;

use super::ledger::Ledger;
use super::stat::{Task, numbered_entries, unless_gone};
use crate::host;
use crate::model::{ThreadKind, ThreadUsage};
use crate::spark::threads;
use crate::spark::threads::{GcEvidence, JAVA};

const MEASURED: [ThreadKind; 4] = [ThreadKind::Task, ThreadKind::Jit, ThreadKind::Gc, ThreadKind::Python];

/// The running totals of one container. What a thread uses between its last sample and its exit goes uncounted.
#[derive(Default)]
pub struct ThreadMeter {
    ticks: BTreeMap<ThreadKind, u64>,
    processes: Ledger,
    /// By pid and start.
    jvms: HashMap<(i32, u64), Jvm>,
}

#[derive(Default)]
struct Jvm {
    threads: HashMap<i32, Thread>,
    /// Fixed for a JVM's life, and kept so that threads which come and go cannot change the answer.
    gc: Option<GcEvidence>,
}

struct Thread {
    name: Box<str>,
    started: u64,
    ticks: u64,
    /// Most threads are of no interest and are read only twice: a new one still has its creator's name.
    ignored: bool,
}

impl ThreadMeter {
    /// `None` when none of `pids` is a JVM that names its threads.
    pub fn sample(&mut self, procfs: &Path, pids: &[i32]) -> Option<ThreadUsage> {
        let mut pids = pids.to_vec();
        pids.sort_unstable();
        pids.dedup();
        let mut processes = Vec::new();
        for pid in pids {
            processes.extend(unless_gone(Task::read(procfs, pid)).ok()?);
        }
        // A process that is missed once and found again would be counted from its birth a second time.
        if !processes.iter().any(|process| process.name == JAVA) {
            return None;
        }
        processes.sort_by_key(|process| process.started);
        self.count_python(&processes);

        let jvms: Vec<_> = processes.iter().filter(|process| process.name == JAVA).collect();
        self.jvms.retain(|key, _| jvms.iter().any(|jvm| (jvm.id, jvm.started) == *key));
        let mut oldest_gc = None;
        for process in jvms {
            let jvm = self.jvms.entry((process.id, process.started)).or_default();
            unless_gone(jvm.count(&procfs.join(format!("{}/task", process.id)), &mut self.ticks)).ok()?;
            oldest_gc = oldest_gc.or(jvm.gc);
        }

        let gc = oldest_gc?;
        let known = MEASURED.into_iter().filter(|&kind| kind != ThreadKind::Gc || gc != GcEvidence::Hidden);
        let total = |kind| host::ticks(self.ticks.get(&kind).copied().unwrap_or(0)).as_secs_f64();
        Some(ThreadUsage {
            seconds: known.map(|kind| (kind, total(kind))).collect(),
            collector: if let GcEvidence::Named(collector) = gc { Some(collector) } else { None },
        })
    }

    /// Interpreters and whatever they start, a JVM excepted.
    fn count_python(&mut self, processes: &[Task]) {
        let mut python = HashSet::new();
        for (process, gain) in processes.iter().zip(self.processes.update(processes)) {
            if threads::is_python(&process.name) || (python.contains(&process.parent) && process.name != JAVA) {
                python.insert(process.id);
                add(&mut self.ticks, ThreadKind::Python, gain);
            }
        }
    }
}

impl Jvm {
    fn count(&mut self, tasks: &Path, totals: &mut BTreeMap<ThreadKind, u64>) -> io::Result<()> {
        let directory = File::open(tasks)?;
        let listed: HashSet<_> = numbered_entries(tasks)?.map(|(id, _)| id).collect();
        // A listing can skip a thread while others exit, so the ones that count are dropped only once proved gone.
        self.threads.retain(|id, thread| !thread.ignored || listed.contains(id));
        let mut wanted = listed;
        for (&id, thread) in &self.threads {
            _ = if thread.ignored { wanted.remove(&id) } else { wanted.insert(id) };
        }
        for id in wanted {
            let read = unless_gone(Task::read_at(&directory, Path::new(&format!("{id}/stat"))))?;
            let before = self.threads.remove(&id);
            let Some(task) = read else { continue };
            let before = before.filter(|thread| thread.started == task.started);
            let kind = threads::kind(&task.name);
            add(totals, kind, task.own.saturating_sub(before.as_ref().map_or(0, |thread| thread.ticks)));
            let ignored = kind == ThreadKind::Other && before.is_some();
            self.threads.insert(id, Thread { name: task.name.into(), started: task.started, ticks: task.own, ignored });
        }
        if matches!(self.gc, None | Some(GcEvidence::Hidden)) {
            self.gc = threads::gc(self.threads.values().map(|thread| &*thread.name));
        }
        Ok(())
    }
}

fn add(totals: &mut BTreeMap<ThreadKind, u64>, kind: ThreadKind, ticks: u64) {
    let total = totals.entry(kind).or_default();
    *total = total.saturating_add(ticks);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::process::fixture::{Procfs, task};
    use crate::model::Collector;

    fn executor() -> Procfs {
        let procfs = Procfs::new();
        procfs.process(task(9, "tini", 1, 1));
        procfs.process(task(10, JAVA, 9, 0));
        let names = [JAVA, "VM Thread", "GC Thread#0", "C2 CompilerThre", "Executor task l"];
        for (id, name) in (10..).zip(names) {
            procfs.thread(10, task(id, name, 9, 100));
        }
        procfs
    }

    /// Task, JIT, GC and Python seconds.
    fn sample(meter: &mut ThreadMeter, procfs: &Procfs) -> Vec<f64> {
        meter.sample(procfs.path(), &[9, 10, 20, 21, 22]).unwrap().seconds.into_values().collect()
    }

    #[test]
    fn totals_keep_the_time_of_threads_that_have_exited() {
        let (procfs, mut meter) = (executor(), ThreadMeter::default());
        assert_eq!(sample(&mut meter, &procfs), [1.0, 1.0, 2.0, 0.0]);
        procfs.remove("10/task/13");
        procfs.thread(10, Task { started: 900, ..task(14, "Executor task l", 9, 50) });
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
