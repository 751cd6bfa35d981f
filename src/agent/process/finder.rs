//! Keeps a table of the node's processes, to find Spark's without reading them all each time.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::identify::identify;
use super::stat::{Task, TaskInstance, numbered_entries, unless_gone};
use super::tick_counter::TickCounter;
use crate::host;
use crate::model::Target;

/// A shell can turn into a JVM by `exec` at any time, though mostly when young. So each process is read again
/// after a quarter of its age, or after this many scans at most.
const MAX_SCANS_BETWEEN_READS: u64 = 30;

pub struct Finder {
    procfs: PathBuf,
    /// The number of the latest scan. Ages and due times are counted in scans.
    scan_number: u64,
    /// By pid.
    processes: HashMap<i32, KnownProcess>,
    /// Pairs of a parent's pid and a child's, sorted so that one parent's children are a range.
    parent_child_pairs: BTreeSet<(i32, i32)>,
}

struct KnownProcess {
    /// procfs gives a reused pid's directory a new inode, so a listing alone reveals the reuse.
    inode: u64,
    start_ticks: u64,
    /// The parent that it had when first seen, so that an orphan stays in its tree.
    parent: i32,
    first_seen_scan: u64,
    last_seen_scan: u64,
    next_read_scan: u64,
    /// Boxed, because few of a node's processes are Spark's.
    spark: Option<Box<SparkProcess>>,
}

struct SparkProcess {
    target: Target,
    /// Follows the process and its descendants.
    tick_counter: TickCounter,
    total_ticks: u64,
}

/// A driver or executor with its descendants.
#[derive(Debug, PartialEq, Eq)]
pub struct ProcessTree {
    pub pids: Vec<i32>,
    /// CPU time. It never falls, and includes descendants that have exited.
    pub usage: Duration,
}

impl Finder {
    pub fn new(procfs: &Path) -> Self {
        Self {
            procfs: procfs.to_owned(),
            scan_number: 0,
            processes: HashMap::new(),
            parent_child_pairs: BTreeSet::new(),
        }
    }

    /// The drivers and executors that are running. If procfs cannot be listed, those of the last scan.
    pub fn scan(&mut self) -> Vec<Target> {
        match numbered_entries(&self.procfs) {
            Ok(entries) => {
                self.scan_number += 1;
                for (pid, inode) in entries {
                    self.visit(pid, inode);
                }
                let exited = self.processes.extract_if(|_, process| process.last_seen_scan != self.scan_number);
                for (pid, process) in exited {
                    self.parent_child_pairs.remove(&(process.parent, pid));
                }
            }
            Err(error) => tracing::debug!(%error, path = %self.procfs.display(), "cannot list processes"),
        }
        self.processes.values().filter_map(|process| Some(process.spark.as_ref()?.target.clone())).collect()
    }

    /// Notes that a process is listed, and reads it if it is new, is Spark's, or is due.
    fn visit(&mut self, pid: i32, inode: u64) {
        let scan = self.scan_number;
        if let Some(process) = self.processes.get_mut(&pid) {
            process.last_seen_scan = scan;
            if process.inode == inode && process.spark.is_none() && scan < process.next_read_scan {
                return;
            }
        }
        // A process that has just exited cannot be read. The next scan will not list it, and will forget it.
        let Ok(task) = Task::read(&self.procfs, pid) else { return };
        self.forget_earlier_holder_of_pid(pid, task.start_ticks);
        let process = self.processes.entry(pid).or_insert_with(|| {
            self.parent_child_pairs.insert((task.parent, pid));
            KnownProcess {
                inode,
                start_ticks: task.start_ticks,
                parent: task.parent,
                first_seen_scan: scan,
                last_seen_scan: scan,
                next_read_scan: scan,
                spark: None,
            }
        });
        process.inode = inode;
        let age_in_scans = scan - process.first_seen_scan;
        let scans_to_wait = (1 + age_in_scans / 4).min(MAX_SCANS_BETWEEN_READS);
        process.next_read_scan = if task.is_kernel_thread { u64::MAX } else { scan + scans_to_wait };
        if task.is_zombie {
            process.spark = None;
        } else if process.spark.is_none()
            && let Some(target) = identify(&self.procfs, &task)
        {
            process.spark =
                Some(Box::new(SparkProcess { target, tick_counter: TickCounter::default(), total_ticks: 0 }));
        }
    }

    fn forget_earlier_holder_of_pid(&mut self, pid: i32, start_ticks: u64) {
        if let Some(earlier) = self.processes.get(&pid).filter(|known| known.start_ticks != start_ticks) {
            self.parent_child_pairs.remove(&(earlier.parent, pid));
            self.processes.remove(&pid);
        }
    }

    /// Reads the usage of a process that the last scan found. Fails with `NotFound` once it has exited.
    pub fn tree(&mut self, root: i32) -> io::Result<ProcessTree> {
        let gone = || io::Error::new(io::ErrorKind::NotFound, format!("process {root} has exited"));
        let tasks = self.read_tree(root)?;
        if tasks.first().is_none_or(|task| task.id != root) {
            return Err(gone());
        }
        let gains = self.spark_mut(root).ok_or_else(gone)?.tick_counter.update(&tasks);
        let mut pids = Vec::new();
        let mut gained_ticks = 0_u64;
        for (task, gain) in tasks.iter().zip(gains) {
            if self.counts_towards(root, task.id) {
                pids.push(task.id);
                gained_ticks = gained_ticks.saturating_add(gain);
            }
        }
        let spark = self.spark_mut(root).ok_or_else(gone)?;
        spark.total_ticks = spark.total_ticks.saturating_add(gained_ticks);
        Ok(ProcessTree { pids, usage: host::ticks(spark.total_ticks) })
    }

    /// Reads the root first, and parents before their children. Orphans stay in the tree.
    ///
    /// An executor that a driver started is read too, though not its descendants. Otherwise its time would count as
    /// the driver's once the driver reaps it.
    fn read_tree(&self, root: i32) -> io::Result<Vec<Task>> {
        let Some(spark) = self.spark(root) else { return Ok(Vec::new()) };
        // This is a stack: the root comes off first, and what remains of the last reading follows, oldest first.
        let mut to_read: Vec<_> = spark.tick_counter.processes().collect();
        to_read.sort_by_key(|&process| Reverse(process));
        to_read.extend(self.instance(root));
        let mut seen = HashSet::new();
        let mut tasks = Vec::new();
        while let Some(process) = to_read.pop() {
            if !seen.insert(process) {
                continue;
            }
            let task = unless_gone(Task::read(&self.procfs, process.id))?;
            let Some(task) = task.filter(|task| task.start_ticks == process.start_ticks) else { continue };
            tasks.push(task);
            if self.counts_towards(root, process.id) {
                to_read.extend(self.children(process));
            }
        }
        Ok(tasks)
    }

    /// A descendant counts towards a tree unless it is a driver or executor in its own right.
    fn counts_towards(&self, root: i32, pid: i32) -> bool {
        pid == root || self.spark(pid).is_none()
    }

    fn children(&self, parent: TaskInstance) -> impl Iterator<Item = TaskInstance> {
        let pairs = self.parent_child_pairs.range((parent.id, i32::MIN)..=(parent.id, i32::MAX));
        let children = pairs.filter_map(|&(_, child)| self.instance(child));
        // A child that is older than its parent is really the orphan of an earlier holder of the parent's pid.
        children.filter(move |child| child.start_ticks >= parent.start_ticks)
    }

    fn instance(&self, pid: i32) -> Option<TaskInstance> {
        Some(TaskInstance { id: pid, start_ticks: self.processes.get(&pid)?.start_ticks })
    }

    fn spark_mut(&mut self, pid: i32) -> Option<&mut SparkProcess> {
        self.processes.get_mut(&pid)?.spark.as_deref_mut()
    }

    fn spark(&self, pid: i32) -> Option<&SparkProcess> {
        self.processes.get(&pid)?.spark.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::process::fixture::{FakeProcfs, task};

    const EXECUTOR: &str = "java org.apache.spark.executor.CoarseGrainedExecutorBackend --executor-id 1 --app-id app-1";
    const DRIVER: &str = "java org.apache.spark.deploy.SparkSubmit --master local-cluster[1,1,512] job.py";

    fn start(procfs: &FakeProcfs, task: Task, command: &str) {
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
        let procfs = FakeProcfs::new();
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
        let procfs = FakeProcfs::new();
        start(&procfs, task(10, "bash", 1, 0), "bash launch.sh");
        let mut finder = Finder::new(procfs.path());
        assert!((0..500).all(|_| finder.scan().is_empty()));
        start(&procfs, task(10, "java", 1, 0), EXECUTOR);
        assert!((0..MAX_SCANS_BETWEEN_READS).any(|_| ids(&mut finder) == ["10-100"]));
    }

    #[test]
    fn a_reused_pid_is_a_new_instance_and_leaves_nothing_behind() {
        let procfs = FakeProcfs::new();
        start(&procfs, task(10, "java", 1, 500), EXECUTOR);
        let mut finder = Finder::new(procfs.path());
        assert_eq!(usage(&mut finder, 10), 5.0);
        start(&procfs, Task { start_ticks: 900, ..task(10, "java", 2, 100) }, EXECUTOR);
        assert_eq!(finder.tree(10).unwrap_err().kind(), io::ErrorKind::NotFound);
        assert_eq!((ids(&mut finder), usage(&mut finder, 10)), (vec!["10-900".to_owned()], 1.0));
        procfs.remove("10");
        assert!(finder.scan().is_empty() && finder.processes.is_empty() && finder.parent_child_pairs.is_empty());
    }

    #[test]
    fn usage_includes_workers_even_when_orphaned_or_gone() {
        let procfs = FakeProcfs::new();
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
        let procfs = FakeProcfs::new();
        start(&procfs, task(10, "java", 1, 100), DRIVER);
        start(&procfs, task(11, "java", 10, 700), EXECUTOR);
        procfs.process(task(12, "python3", 11, 300));
        let mut finder = Finder::new(procfs.path());
        assert_eq!((usage(&mut finder, 10), usage(&mut finder, 11)), (1.0, 10.0));
        procfs.remove("11");
        procfs.process(Task { reaped_ticks: 700, ..task(10, "java", 1, 100) });
        assert_eq!(usage(&mut finder, 10), 1.0);
    }
}
