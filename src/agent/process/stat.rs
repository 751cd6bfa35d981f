//! The `stat` file of a process or thread.

use std::fs::File;
use std::io;
use std::io::Read;
use std::os::unix::fs::DirEntryExt;
use std::path::Path;

use procfs::FromRead;
use procfs::process::{Stat, StatFlags};
use rustix::io::Errno;

/// A process or a thread, both of which the kernel calls a task. Times are in clock ticks.
#[derive(Debug, Clone)]
pub struct Task {
    pub id: i32,
    pub name: String,
    pub parent: i32,
    /// When it started, counted from boot.
    pub start_ticks: u64,
    /// Its own CPU time. For a process, this includes threads that have exited.
    pub own_ticks: u64,
    /// The CPU time of the children that it has waited for.
    pub reaped_ticks: u64,
    pub is_zombie: bool,
    pub is_kernel_thread: bool,
}

/// Tells a task from a later one that has been given the same id. Sorts from the oldest task to the youngest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TaskInstance {
    pub start_ticks: u64,
    pub id: i32,
}

impl Task {
    pub fn instance(&self) -> TaskInstance {
        TaskInstance { start_ticks: self.start_ticks, id: self.id }
    }

    pub fn read(procfs: &Path, pid: i32) -> io::Result<Self> {
        let path = procfs.join(format!("{pid}/stat"));
        // One read is enough, and this runs for every process of the node.
        let mut buffer = [0; 2048];
        let length = File::open(&path)?.read(&mut buffer)?;
        let malformed = || io::Error::new(io::ErrorKind::InvalidData, format!("{} is malformed", path.display()));
        Self::parse(&buffer[..length]).ok_or_else(malformed)
    }

    pub fn parse(line: &[u8]) -> Option<Self> {
        // The `procfs` crate panics unless the name's brackets are in order, with text on both sides.
        let text = String::from_utf8_lossy(line);
        let (id, rest) = text.trim().split_once('(')?;
        let (_name, fields) = rest.rsplit_once(')')?;
        if !id.ends_with(' ') || !fields.starts_with(' ') {
            return None;
        }
        let stat = Stat::from_read(line).ok()?;
        Some(Self {
            id: stat.pid,
            parent: stat.ppid,
            start_ticks: stat.starttime,
            own_ticks: stat.utime.saturating_add(stat.stime),
            reaped_ticks: u64::try_from(stat.cutime.saturating_add(stat.cstime)).unwrap_or(0),
            is_zombie: stat.state == 'Z',
            is_kernel_thread: stat.flags & StatFlags::PF_KTHREAD.bits() != 0,
            name: stat.comm,
        })
    }
}

/// The numbered entries of a directory, each with its inode number.
pub fn numbered_entries(directory: &Path) -> io::Result<impl Iterator<Item = (i32, u64)> + use<>> {
    let entries = directory.read_dir()?.map_while(Result::ok);
    Ok(entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.ino()))))
}

/// Turns the errors that mean "it has exited" into `None`.
pub fn unless_gone<T>(read: io::Result<T>) -> io::Result<Option<T>> {
    match read {
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::NOENT | Errno::SRCH)) => Ok(None),
        read => read.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::agent::process::fixture::{stat_line, task};

    #[test]
    fn a_name_may_hold_anything() {
        let parsed = Task::parse(stat_line(&task(7, ") R 1 (\n", 3, 40)).as_bytes()).unwrap();
        assert_eq!((parsed.id, parsed.name.as_str(), parsed.parent, parsed.own_ticks), (7, ") R 1 (\n", 3, 40));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn damaged_lines_never_panic(at in 0..60_usize, junk in "[() é0-9\n]{0,6}", keep_head: bool, keep_tail: bool) {
            let line = stat_line(&task(7, "java", 1, 0));
            let (head, tail) = line.split_at(at);
            let parts = [if keep_head { head } else { "" }, &junk, if keep_tail { tail } else { "" }];
            Task::parse(parts.concat().as_bytes());
        }
    }
}
