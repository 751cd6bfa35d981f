//! Lists a container's processes and their threads. It reads names, and never a command line or an environment.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::agent::process::stat::{Task, numbered_entries};
use crate::spark::threads::{self, JAVA};

pub struct ListedProcess {
    pub task: Task,
    /// It is a Python interpreter, or something other than a JVM that one has started.
    pub is_python: bool,
    pub thread_ids: Vec<i32>,
}

/// Oldest first, which puts parents before their children. Processes that have exited are left out.
pub fn read_processes(procfs: &Path, pids: &[i32]) -> Vec<ListedProcess> {
    let distinct = BTreeSet::from_iter(pids).into_iter();
    let mut tasks: Vec<_> = distinct.filter_map(|&pid| Task::read(procfs, pid).ok()).collect();
    tasks.sort_by_key(Task::instance);
    let mut python_pids = HashSet::new();
    let listed = |task: Task| {
        let is_python = threads::is_python(&task.name) || (python_pids.contains(&task.parent) && task.name != JAVA);
        python_pids.extend(is_python.then_some(task.id));
        let entries = numbered_entries(&procfs.join(format!("{}/task", task.id))).ok()?;
        Some(ListedProcess { task, is_python, thread_ids: entries.map(|(id, _inode)| id).collect() })
    };
    tasks.into_iter().filter_map(listed).collect()
}

/// The kernel may have cut the name in the middle of a character.
pub fn read_name(comm: &Path) -> Option<Box<str>> {
    Some(String::from_utf8_lossy(&std::fs::read(comm).ok()?).trim_end().into())
}
