//! The cgroups that a process is in, from `/proc/PID/cgroup`.

use std::fs;
use std::path::{Component, Path, PathBuf};

use procfs::{FromRead, ProcessCGroup, ProcessCGroups};

use super::stat::unless_gone;

/// Each path is relative to its hierarchy's mount. They differ only where cgroup v1 mounts `cpuacct` apart from `cpu`.
pub struct Cgroups {
    /// The cgroup that limits the process.
    pub cpu: PathBuf,
    /// The cgroup that counts its CPU time.
    pub usage: PathBuf,
}

impl Cgroups {
    /// A missing file reads as the root cgroup, because a kernel without cgroups has none.
    pub fn read(procfs: &Path, pid: i32) -> Option<Self> {
        let bytes = unless_gone(fs::read(procfs.join(format!("{pid}/cgroup")))).ok()?;
        Self::parse(&bytes.unwrap_or_default())
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let ProcessCGroups(groups) = ProcessCGroups::from_read(String::from_utf8_lossy(bytes).as_bytes()).ok()?;
        let v1 = |controller| groups.iter().find(|group| group.controllers.iter().any(|name| name == controller));
        let v2 = groups.iter().find(|group| group.hierarchy == 0);
        let cpu = v1("cpu").or(v2);
        let usage = v1("cpuacct").or(cpu);
        Some(Self {
            cpu: cpu.and_then(path_below_mount).unwrap_or_default(),
            usage: usage.and_then(path_below_mount).unwrap_or_default(),
        })
    }
}

/// `None` for a path with `..`, which leads out of the agent's cgroup namespace to a place that it cannot open.
fn path_below_mount(group: &ProcessCGroup) -> Option<PathBuf> {
    let path = Path::new(group.pathname.trim_start_matches('/'));
    path.components().all(|part| matches!(part, Component::Normal(_))).then(|| path.to_owned())
}
