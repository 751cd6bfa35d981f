//! Tells the layout of a cgroup mount from the files in it, so that a copied tree works too.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::parse;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Version {
    V1,
    V2,
}

/// Where each kind of file is found. A cgroup has the same relative path below all of these.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hierarchy {
    /// The version of the hierarchy that owns the cpu controller.
    pub version: Version,
    pub cpu: PathBuf,
    pub cpuacct: PathBuf,
    pub cpuset: Option<PathBuf>,
    /// The v2 hierarchy, which has the pressure files even on a hybrid node.
    pub unified: Option<PathBuf>,
}

impl Hierarchy {
    pub fn detect(root: &Path, procfs: &Path) -> anyhow::Result<Self> {
        Self::from_files(root).with_context(|| {
            let mountinfo = fs::read(procfs.join("self/mountinfo")).unwrap_or_default();
            let found = parse::cgroup_mount(&String::from_utf8_lossy(&mountinfo)).filter(|found| found != root);
            let hint = found.map(|found| format!(" (there is one at {})", found.display())).unwrap_or_default();
            format!("cannot use {}; set --path.cgroupfs to the host's cgroup mount{hint}", root.display())
        })
    }

    fn from_files(root: &Path) -> anyhow::Result<Self> {
        let mut mounts: Vec<_> = fs::read_dir(root)?.flatten().map(|entry| entry.path()).collect();
        mounts.sort();
        let is_v2 = |dir: &Path| ["cgroup.controllers", "cpu.max"].iter().any(|file| dir.join(file).exists());
        if is_v2(root) {
            return Ok(Self::v2(root));
        }
        // Controllers mounted together share a directory, such as `cpu,cpuacct`.
        let mount_of = |controller: &str| {
            let names_it = |name: &str| name.split(',').any(|part| part == controller);
            mounts
                .iter()
                .find(|dir| dir.file_name().and_then(|name| name.to_str()).is_some_and(names_it) && dir.is_dir())
        };
        let unified = mount_of("unified").cloned();
        match (mount_of("cpu"), unified) {
            (Some(cpu), unified) => Ok(Self {
                version: Version::V1,
                cpu: cpu.clone(),
                cpuacct: mount_of("cpuacct").unwrap_or(cpu).clone(),
                cpuset: mount_of("cpuset").cloned(),
                unified,
            }),
            (None, Some(unified)) if is_v2(&unified) => Ok(Self::v2(&unified)),
            _ => bail!("it has neither cgroup.controllers (cgroup v2) nor a cpu directory (cgroup v1)"),
        }
    }

    fn v2(root: &Path) -> Self {
        let root = root.to_owned();
        Self {
            version: Version::V2,
            cpu: root.clone(),
            cpuacct: root.clone(),
            cpuset: Some(root.clone()),
            unified: Some(root),
        }
    }

    /// False for a copy of a cgroup tree.
    pub fn is_live(&self) -> bool {
        const CGROUP_MAGIC: [u64; 2] = [0x0027_e0eb, 0x6367_7270];
        rustix::fs::statfs(&self.cpu).is_ok_and(|filesystem| CGROUP_MAGIC.contains(&(filesystem.f_type as u64)))
    }
}

/// The names of a directory's subdirectories. One that vanishes has none.
pub fn subdirectories(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let directories = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    directories.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
