//! The flags that say where the kernel's files are.

use std::path::PathBuf;

use crate::host::KernelPaths;

#[derive(clap::Args)]
#[group(id = "paths")]
pub struct Args {
    /// The host's cgroup mount, v1, v2 or hybrid
    #[arg(
        long = "path.cgroupfs",
        env = "THROTTLESCOPE_PATH_CGROUPFS",
        default_value = "/sys/fs/cgroup",
        value_name = "DIR"
    )]
    cgroupfs: PathBuf,
    /// The procfs mount
    #[arg(long = "path.procfs", env = "THROTTLESCOPE_PATH_PROCFS", default_value = "/proc", value_name = "DIR")]
    procfs: PathBuf,
}

impl Args {
    pub fn paths(self) -> KernelPaths {
        KernelPaths { cgroupfs: self.cgroupfs, procfs: self.procfs }
    }
}
