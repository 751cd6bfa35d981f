//! Finds a Kubernetes container's cgroup from its names alone, whatever the driver, runtime and cgroup root.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Hierarchy;
use super::hierarchy::subdirectories;

/// No cgroup root in use is this deep. The bound ends a walk through a directory that was given by mistake.
const MAX_DEPTH: usize = 12;

/// A workload's cgroups, relative to the mount. Whatever lies above them is an ancestor.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CgroupPaths {
    /// Where its processes are.
    pub leaf: PathBuf,
    /// The outermost cgroup that holds this container alone, if any does.
    pub container: Option<PathBuf>,
    pub pod: Option<PathBuf>,
    /// Whether the leaf's usage and pressure are this workload's.
    pub is_accounted: bool,
}

impl CgroupPaths {
    pub fn own(path: &Path) -> Self {
        let leaf = relative(path);
        Self { container: Some(leaf.clone()), leaf, pod: None, is_accounted: true }
    }

    pub fn with_parent(path: &Path) -> Self {
        Self { pod: path.parent().map(relative), ..Self::own(path) }
    }

    pub fn shared(path: &Path) -> Self {
        Self { leaf: relative(path), container: None, pod: None, is_accounted: false }
    }
}

/// Paths from `/proc` start at the root, and climb out of it when seen from another cgroup namespace.
fn relative(path: &Path) -> PathBuf {
    path.components().filter(|part| matches!(part, std::path::Component::Normal(_))).collect()
}

/// The pods found in one walk over the mount.
#[derive(Default)]
pub struct PodIndex {
    root: PathBuf,
    pods: HashMap<String, Vec<PathBuf>>,
    /// Containers outside their pod's cgroup, where the kubelet's and the runtime's drivers differ.
    outside_their_pod: HashMap<String, PathBuf>,
}

impl PodIndex {
    pub fn scan(hierarchy: &Hierarchy) -> Self {
        let mut index = Self { root: hierarchy.cpu.clone(), ..Self::default() };
        index.walk(Path::new(""), 0);
        index
    }

    fn walk(&mut self, path: &Path, depth: usize) {
        for name in subdirectories(&self.root.join(path)) {
            let child = path.join(&name);
            if let Some((_, container_id)) = name.rsplit_once(':').filter(|_| name.contains(".slice:")) {
                self.outside_their_pod.insert(container_id.to_owned(), child);
            } else if let Some(pod_id) = pod_id(&name) {
                self.pods.entry(pod_id).or_default().push(child);
            } else if depth < MAX_DEPTH {
                self.walk(&child, depth + 1);
            }
        }
    }

    pub fn container(&self, pod_id: &str, container_id: &str) -> Option<CgroupPaths> {
        if let Some(path) = self.outside_their_pod.get(container_id) {
            return Some(CgroupPaths::own(path));
        }
        // A pod can have several directories: one is left behind when the driver changes.
        self.pods.get(pod_id)?.iter().find_map(|pod| {
            let names = subdirectories(&self.root.join(pod));
            let name = names.iter().find(|name| is_container(name, container_id))?;
            let container = pod.join(name);
            // Under systemd, crun keeps the processes in a single subgroup that has the quota too.
            let leaf = match &subdirectories(&self.root.join(&container))[..] {
                [subgroup] if name.ends_with(".scope") => container.join(subgroup),
                _ => container.clone(),
            };
            Some(CgroupPaths { leaf, container: Some(container), pod: Some(pod.clone()), is_accounted: true })
        })
    }

    /// The cgroups directly below a pod's.
    pub fn children(&self, pod_id: &str) -> Vec<CgroupPaths> {
        let pods = self.pods.get(pod_id).into_iter().flatten();
        pods.flat_map(|pod| {
            subdirectories(&self.root.join(pod)).into_iter().map(|name| CgroupPaths::own(&pod.join(name)))
        })
        .collect()
    }

    /// The pod's cgroup in paths of a container's that a sandboxed runtime hides.
    pub fn whole_pod(&self, pod_id: &str) -> Option<CgroupPaths> {
        let pod = self.pods.get(pod_id)?.first()?;
        Some(CgroupPaths { leaf: pod.clone(), container: None, pod: Some(pod.clone()), is_accounted: true })
    }
}

/// The id in `pod<id>` or `…-pod<id>.slice`: a UID, or a static pod's hash.
pub fn pod_id(name: &str) -> Option<String> {
    let id = match name.strip_suffix(".slice") {
        Some(unit) => unit.rsplit_once("-pod")?.1.replace('_', "-"),
        None => name.strip_prefix("pod")?.to_owned(),
    };
    (id.len() >= 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')).then_some(id)
}

pub fn is_container(name: &str, container_id: &str) -> bool {
    let prefix = name.strip_suffix(".scope").unwrap_or(name).strip_suffix(container_id);
    prefix.is_some_and(|prefix| prefix.is_empty() || (prefix.ends_with('-') && !prefix.ends_with("conmon-")))
}
