//! Keeps a table of the node's processes, to find Spark's without reading them all each time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::identify::identify;
use super::ledger::Ledger;
use super::stat::{Task, numbered_entries, unless_gone};
use crate::host;
use crate::model::Target;

/// A shell can turn into a JVM by `exec` at any time, though mostly when young. So each process is looked at again
/// after a quarter of its age, or after this many scans at most.
const MAX_SCANS_BETWEEN_LOOKS: u64 = 30;

pub struct Finder {
    procfs: PathBuf,
    scans: u64,
    processes: HashMap<i32, Process>,
    /// Pairs of parent and child.
    lineage: BTreeSet<(i32, i32)>,
}

struct Process {
    /// procfs gives a reused pid's directory a new inode, so a listing alone reveals the reuse.
    inode: u64,
    started: u64,
    parent: i32,
    first_scan: u64,
    last_scan: u64,
    next_look: u64,
    spark: Option<Box<Spark>>,
}

struct Spark {
    target: Target,
    family: Ledger,
    ticks: u64,
}

/// A driver or executor with its descendants.
#[derive(Debug, PartialEq, Eq)]
pub struct Tree {
    pub pids: Vec<i32>,
    /// Never falls, and includes descendants that have exited.
    pub usage: Duration,
}

impl Finder {
    pub fn new(procfs: &Path) -> Self {
        Self { procfs: procfs.to_owned(), scans: 0, processes: HashMap::new(), lineage: BTreeSet::new() }
    }

    /// The drivers and executors that are running. If procfs cannot be listed, those of the last scan.
    pub fn scan(&mut self) -> Vec<Target> {
        match numbered_entries(&self.procfs) {
            Ok(entries) => {
                self.scans += 1;
                entries.for_each(|(pid, inode)| self.visit(pid, inode));
                for (pid, process) in self.processes.extract_if(|_, process| process.last_scan != self.scans) {
                    self.lineage.remove(&(process.parent, pid));
                }
            }
            Err(error) => tracing::debug!(%error, path = %self.procfs.display(), "cannot list processes"),
        }
        self.processes.values().filter_map(|process| Some(process.spark.as_ref()?.target.clone())).collect()
    }

    fn visit(&mut self, pid: i32, inode: u64) {
        let scan = self.scans;
        if let Some(process) = self.processes.get_mut(&pid) {
            process.last_scan = scan;
            if process.inode == inode && process.spark.is_none() && scan < process.next_look {
                return;
            }
        }
        // One that has just exited will be missing from the next listing.
        let Ok(task) = Task::read(&self.procfs, pid) else { return };
        if let Some(earlier) = self.processes.get(&pid).filter(|process| process.started != task.started) {
            self.lineage.remove(&(earlier.parent, pid));
            self.processes.remove(&pid);
        }
        let process = self.processes.entry(pid).or_insert_with(|| {
            self.lineage.insert((task.parent, pid));
            let Task { started, parent, .. } = task;
            Process { inode, started, parent, first_scan: scan, last_scan: scan, next_look: scan, spark: None }
        });
        process.inode = inode;
        let wait = (1 + (scan - process.first_scan) / 4).min(MAX_SCANS_BETWEEN_LOOKS);
        process.next_look = if task.is_kernel_thread { u64::MAX } else { scan + wait };
        if task.is_zombie {
            process.spark = None;
        } else if process.spark.is_none() {
            let target = identify(&self.procfs, &task);
            process.spark = target.map(|target| Box::new(Spark { target, family: Ledger::default(), ticks: 0 }));
        }
    }

    /// Reads the usage of a process that the last scan found. Fails with `NotFound` once it has exited.
    pub fn tree(&mut self, root: i32) -> io::Result<Tree> {
        let gone = || io::Error::new(io::ErrorKind::NotFound, format!("process {root} has exited"));
        let tasks = self.read_family(root)?;
        if tasks.first().is_none_or(|task| task.id != root) {
            return Err(gone());
        }
        let counts: Vec<_> = tasks.iter().map(|task| task.id == root || self.spark(task.id).is_none()).collect();
        let spark = self.processes.get_mut(&root).and_then(|process| process.spark.as_mut()).ok_or_else(gone)?;
        let mut pids = Vec::new();
        for ((task, gain), _) in tasks.iter().zip(spark.family.update(&tasks)).zip(counts).filter(|(_, counts)| *counts)
        {
            pids.push(task.id);
            spark.ticks = spark.ticks.saturating_add(gain);
        }
        Ok(Tree { pids, usage: host::ticks(spark.ticks) })
    }

    /// The root first, and parents before children. Orphans stay in the family. An executor started by a driver is
    /// read, so that the driver is not charged for it on reaping it, but its descendants are not.
    fn read_family(&self, root: i32) -> io::Result<Vec<Task>> {
        let Some(spark) = self.spark(root) else { return Ok(Vec::new()) };
        let mut pending: Vec<_> = spark.family.members().collect();
        pending.sort_by_key(|&(pid, started)| std::cmp::Reverse((started, pid)));
        pending.push((root, self.processes[&root].started));
        let (mut seen, mut tasks) = (HashSet::new(), Vec::new());
        while let Some((pid, started)) = pending.pop() {
            if !seen.insert((pid, started)) {
                continue;
            }
            let task = unless_gone(Task::read(&self.procfs, pid))?;
            let Some(task) = task.filter(|task| task.started == started) else { continue };
            tasks.push(task);
            if pid == root || self.spark(pid).is_none() {
                let children = self.lineage.range((pid, i32::MIN)..=(pid, i32::MAX));
                let children = children.filter_map(|(_, child)| Some((*child, self.processes.get(child)?.started)));
                // An older process is the orphan of an earlier holder of this pid.
                pending.extend(children.filter(|(_, child_started)| *child_started >= started));
            }
        }
        Ok(tasks)
    }

    fn spark(&self, pid: i32) -> Option<&Spark> {
        self.processes.get(&pid)?.spark.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::process::fixture::{Procfs, task};

    const EXECUTOR: &str = "java org.apache.spark.executor.CoarseGrainedExecutorBackend --executor-id 1 --app-id app-1";
    const DRIVER: &str = "java org.apache.spark.deploy.SparkSubmit --master local-cluster[1,1,512] job.py";

    fn start(procfs: &Procfs, task: Task, command: &str) {
        procfs.write(&format!("{}/cmdline", task.id), &command.replace(' ', "\0"));
        procfs.process(task);
    }

    fn ids(finder: &mut Finder) -> Vec<String> {
        finder.scan().into_iter().map(|target| target.workload.container_id).collect()
    }

    fn usage(finder: &mut Finder, pid: i32) -> f64 {
        finder.scan();
        finder.tree(pid).unwrap().usage.as_secs_f64()
    }

    #[test]
    fn wrappers_forks_and_zombies_are_not_executors() {
        let procfs = Procfs::new();
        start(&procfs, task(10, "bash", 1, 0), &format!("bash -c {EXECUTOR}"));
        start(&procfs, task(11, "java", 10, 0), EXECUTOR);
        start(&procfs, task(12, "java", 11, 0), EXECUTOR);
        let mut finder = Finder::new(procfs.path());
        assert_eq!(ids(&mut finder), ["11-100"]);
        procfs.process(Task { is_zombie: true, ..task(11, "java", 10, 0) });
        assert_eq!(ids(&mut finder), [""; 0]);
    }

    #[test]
    fn an_old_shell_that_execs_a_jvm_is_found() {
        let procfs = Procfs::new();
        start(&procfs, task(10, "bash", 1, 0), "bash launch.sh");
        let mut finder = Finder::new(procfs.path());
        assert!((0..500).all(|_| finder.scan().is_empty()));
        start(&procfs, task(10, "java", 1, 0), EXECUTOR);
        assert!((0..MAX_SCANS_BETWEEN_LOOKS).any(|_| ids(&mut finder) == ["10-100"]));
    }

    #[test]
    fn a_reused_pid_is_a_new_instance_and_leaves_nothing_behind() {
        let procfs = Procfs::new();
        start(&procfs, task(10, "java", 1, 500), EXECUTOR);
        let mut finder = Finder::new(procfs.path());
        assert_eq!(usage(&mut finder, 10), 5.0);
        start(&procfs, Task { started: 900, ..task(10, "java", 2, 100) }, EXECUTOR);
        assert_eq!(finder.tree(10).unwrap_err().kind(), io::ErrorKind::NotFound);
        assert_eq!((ids(&mut finder), usage(&mut finder, 10)), (vec!["10-900".to_owned()], 1.0));
        procfs.remove("10");
        assert!(finder.scan().is_empty() && finder.processes.is_empty() && finder.lineage.is_empty());
    }

    #[test]
    fn usage_includes_workers_even_when_orphaned_or_gone() {
        let procfs = Procfs::new();
        start(&procfs, task(10, "java", 1, 100), EXECUTOR);
        procfs.process(task(11, "python3", 10, 100));
        procfs.process(task(12, "python3", 11, 300));
        procfs.process(task(13, "neighbour", 1, 9000));
        let mut finder = Finder::new(procfs.path());
        assert_eq!(usage(&mut finder, 10), 5.0);
        procfs.remove("11");
        procfs.process(task(12, "python3", 1, 400));
        assert_eq!(usage(&mut finder, 10), 6.0);
        procfs.remove("12");
        assert_eq!(usage(&mut finder, 10), 6.0);
    }

    #[test]
    fn a_driver_is_not_charged_for_executors_that_it_started() {
        let procfs = Procfs::new();
        start(&procfs, task(10, "java", 1, 100), DRIVER);
        start(&procfs, task(11, "java", 10, 700), EXECUTOR);
        procfs.process(task(12, "python3", 11, 300));
        let mut finder = Finder::new(procfs.path());
        assert_eq!((usage(&mut finder, 10), usage(&mut finder, 11)), (1.0, 10.0));
        procfs.remove("11");
        procfs.process(Task { reaped: 700, ..task(10, "java", 1, 100) });
        assert_eq!(usage(&mut finder, 10), 1.0);
    }
}
