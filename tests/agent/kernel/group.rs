//! Real cgroups, laid out as the kubelet lays them out, below a root of the test's own.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command};

use serde_json::Value;

use crate::support::cgroups::{self, is_v2};
use crate::support::exporter::BINARY;

/// The cpu controller's first.
fn mounts() -> Vec<PathBuf> {
    cgroups::mounts(&["cpu", "cpuacct", "unified"])
}

pub struct PodGroups {
    /// The test's root, the pod and the container.
    paths: [PathBuf; 3],
    process: Option<Child>,
}

impl PodGroups {
    /// The pod and its container get the same quota.
    pub fn create(pod: &Value, quota_us: u32) -> Self {
        let uid = pod["metadata"]["uid"].as_str().unwrap();
        let id = pod["status"]["containerStatuses"][0]["containerID"].as_str().unwrap().replace("containerd://", "");
        let root = PathBuf::from(format!("throttlescope-test-{}-{uid}", std::process::id()));
        let pod = root.join(format!("pod{uid}"));
        let groups = Self { paths: [root, pod.clone(), pod.join(id)], process: None };
        for mount in mounts() {
            fs::create_dir_all(mount.join(&groups.paths[2])).unwrap();
        }
        for (parent, path) in groups.paths.iter().zip(&groups.paths[1..]) {
            if is_v2() {
                fs::write(mounts()[0].join(parent).join("cgroup.subtree_control"), "+cpu").unwrap();
            }
            let file = if is_v2() { "cpu.max" } else { "cpu.cfs_quota_us" };
            fs::write(mounts()[0].join(path).join(file), quota_us.to_string()).unwrap();
        }
        groups
    }

    pub fn keep_busy(mut self) -> Self {
        let process =
            self.process.insert(Command::new(BINARY).args(["spin", "--threads=2", "--work=10m"]).spawn().unwrap());
        for mount in mounts() {
            fs::write(mount.join(&self.paths[2]).join("cgroup.procs"), process.id().to_string()).unwrap();
        }
        self
    }

    pub fn has_local_stat(&self) -> bool {
        mounts()[0].join(&self.paths[2]).join("cpu.stat.local").exists()
    }
}

impl Drop for PodGroups {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            process.kill().unwrap();
            process.wait().unwrap();
        }
        for mount in mounts() {
            self.paths.iter().rev().for_each(|path| fs::remove_dir(mount.join(path)).unwrap());
        }
    }
}
