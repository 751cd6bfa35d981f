//! Where this machine's real cgroups are.

use std::path::{Path, PathBuf};

const MOUNT: &str = "/sys/fs/cgroup";

pub fn is_v2() -> bool {
    Path::new(MOUNT).join("cgroup.controllers").exists()
}

/// The one mount of cgroup v2, or else those of these v1 hierarchies that exist.
pub fn mounts(hierarchies: &[&str]) -> Vec<PathBuf> {
    let names = if is_v2() { &["."] } else { hierarchies };
    let mut mounts: Vec<_> = names.iter().filter_map(|name| Path::new(MOUNT).join(name).canonicalize().ok()).collect();
    mounts.dedup();
    mounts
}
