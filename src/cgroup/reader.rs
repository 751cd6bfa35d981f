//! Reads containers' cgroups with their ancestors, and the groups that they compete with.

use std::cell::RefCell;
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

use super::file::DescriptorBudget;
use super::group::{Group, Mount};
use super::hierarchy::subdirectories;
use super::leaf::LeafFiles;
use super::{CgroupPaths, Error, Hierarchy};
use crate::model::{Competitor, CpuReading, GroupId, Level};

/// A directory is listed again when its link count changes. If one child is created and another removed between two
/// sweeps the count stays the same, so the directory is also listed this often.
const SWEEPS_BETWEEN_LISTINGS: u64 = 10;

type SharedGroup = Rc<RefCell<Group>>;

/// A workload's cgroups, from the innermost to the root. Dropping it closes what no other uses.
pub struct CgroupChain {
    links: Vec<ChainLink>,
    /// Absent when the innermost group holds other workloads too.
    leaf: Option<LeafFiles>,
}

struct ChainLink {
    level: Level,
    group: SharedGroup,
}

/// The children of one cgroup.
struct ChildList {
    listed_in_sweep: u64,
    /// A directory's link count follows the number of its subdirectories.
    link_count: u64,
    children: Vec<SharedGroup>,
}

pub struct CgroupReader {
    mount: Rc<Mount>,
    sweep: u64,
    groups: HashMap<PathBuf, Weak<RefCell<Group>>>,
    child_lists: HashMap<GroupId, ChildList>,
}

impl CgroupReader {
    /// Holds at most `descriptors` files open, and reopens the others for each read.
    pub fn new(hierarchy: Hierarchy, descriptors: usize) -> Self {
        // In a tree of plain files, one that is held open could be replaced without the reader noticing.
        let budget = DescriptorBudget::new(if hierarchy.is_live() { descriptors } else { 0 });
        let mount = Rc::new(Mount { hierarchy, budget });
        Self { mount, sweep: 0, groups: HashMap::new(), child_lists: HashMap::new() }
    }

    pub fn hierarchy(&self) -> &Hierarchy {
        &self.mount.hierarchy
    }

    /// For other files that are held open, so that all together stay within the process's limit.
    pub fn descriptor_budget(&self) -> DescriptorBudget {
        self.mount.budget.clone()
    }

    pub fn begin_sweep(&mut self) {
        self.sweep += 1;
        self.groups.retain(|_, group| group.strong_count() > 0);
    }

    pub fn open(&mut self, paths: &CgroupPaths) -> Result<CgroupChain, Error> {
        let level_of = |path: &Path| match (&paths.container, &paths.pod) {
            (Some(container), _) if path.starts_with(container) => Level::Container,
            (_, Some(pod)) if path.starts_with(pod) => Level::Pod,
            _ => Level::Ancestor,
        };
        let mut links = Vec::new();
        for path in paths.leaf.ancestors() {
            links.push(ChainLink { level: level_of(path), group: self.group(path)? });
        }
        let leaf = paths.is_accounted.then(|| LeafFiles::open(&self.mount, &paths.leaf));
        Ok(CgroupChain { links, leaf })
    }

    fn group(&mut self, path: &Path) -> Result<SharedGroup, Error> {
        if let Some(group) = self.groups.get(path).and_then(Weak::upgrade).filter(|group| group.borrow().exists()) {
            return Ok(group);
        }
        let group = Rc::new(RefCell::new(Group::open(&self.mount, path)?));
        self.groups.insert(path.to_owned(), Rc::downgrade(&group));
        Ok(group)
    }

    /// For a chain without a cgroup of its own, only the limits above it are filled in.
    pub fn read(&self, chain: &mut CgroupChain) -> Result<CpuReading, Error> {
        chain.read(self.sweep).map_err(|error| {
            let group = chain.innermost().borrow();
            if group.exists() { error } else { Error::Gone(group.dir()) }
        })
    }

    /// The weight and usage of each group in these chains and of their siblings. Siblings within a pod, and
    /// those that cannot be read, are left out: their usage still shows in their parent's.
    pub fn competitors<'a>(&mut self, chains: impl Iterator<Item = &'a CgroupChain>) -> Vec<Competitor> {
        let mut competitors = Vec::new();
        let mut child_lists = HashMap::new();
        for chain in chains.filter(|chain| chain.leaf.is_some()) {
            for (child, parent) in chain.links.iter().zip(&chain.links[1..]) {
                let parent_id = parent.group.borrow().id;
                let parent_below_root = (!parent.group.borrow().is_root()).then_some(parent_id);
                if parent.level != Level::Ancestor {
                    competitors.extend(self.competitor(&child.group, parent_below_root));
                    continue;
                }
                // An earlier chain has been here, and so at every level above.
                if child_lists.contains_key(&parent_id) {
                    break;
                }
                let list = self.child_list(&parent.group);
                competitors.extend(list.children.iter().filter_map(|child| self.competitor(child, parent_below_root)));
                child_lists.insert(parent_id, list);
            }
        }
        self.child_lists = child_lists;
        competitors
    }

    fn competitor(&self, group: &SharedGroup, parent: Option<GroupId>) -> Option<Competitor> {
        let mut group = group.borrow_mut();
        let weight = group.weight(self.sweep).ok().flatten()?.relative();
        Some(Competitor { group: group.id, parent, weight, usage_ns: group.usage_ns(self.sweep).ok()? })
    }

    fn child_list(&mut self, parent: &SharedGroup) -> ChildList {
        let (id, path, dir) = (parent.borrow().id, parent.borrow().path.clone(), parent.borrow().dir());
        let link_count = dir.metadata().map_or(0, |metadata| metadata.nlink());
        if let Some(known) = self.child_lists.remove(&id)
            && known.link_count == link_count
            && self.sweep < known.listed_in_sweep + SWEEPS_BETWEEN_LISTINGS
        {
            return known;
        }
        let children = subdirectories(&dir).into_iter().filter_map(|name| self.group(&path.join(name)).ok()).collect();
        ChildList { listed_in_sweep: self.sweep, link_count, children }
    }
}

impl CgroupChain {
    /// A chain ends at the root, so it is never empty.
    fn innermost(&self) -> &SharedGroup {
        &self.links[0].group
    }

    fn read(&mut self, sweep: u64) -> Result<CpuReading, Error> {
        let mut reading = CpuReading::default();
        for ChainLink { level, group } in &self.links {
            reading.levels.extend(group.borrow_mut().bandwidth(sweep, *level)?);
        }
        if let Some(leaf) = &mut self.leaf {
            let mut group = self.links[0].group.borrow_mut();
            reading.group = Some(group.id);
            reading.usage_ns = group.usage_ns(sweep)?;
            reading.weight = group.weight(sweep)?;
            reading.cpus = leaf.cpus(sweep);
            reading.local_throttled_ns = leaf.local_throttled_ns()?;
            reading.pressure = leaf.pressure()?;
        }
        Ok(reading)
    }

    /// Usage alone, of a chain that has a cgroup of its own.
    pub fn usage_ns(&self) -> Option<u64> {
        if self.leaf.is_none() { None } else { self.innermost().borrow_mut().read_usage_ns().ok() }
    }

    /// Reads `cpu.pressure` only to make the kernel update its totals. At each read it adds the mean stall of the CPUs
    /// that had work since the last one. A thread that has visited four CPUs in that time counts as four threads that
    /// each stalled a quarter as long, so the totals are right only if the file is read often.
    pub fn refresh_pressure(&mut self) {
        if let Some(leaf) = &mut self.leaf {
            let _ = leaf.pressure();
        }
    }

    /// The processes that this PID namespace can see: without `hostPID`, none.
    pub fn pids(&self) -> Vec<i32> {
        let dir = self.innermost().borrow().dir();
        // YARN's Docker runtime keeps them one level down.
        let dirs = subdirectories(&dir).into_iter().map(|name| dir.join(name)).chain([dir.clone()]);
        let listed: String = dirs.filter_map(|dir| std::fs::read_to_string(dir.join("cgroup.procs")).ok()).collect();
        listed.lines().filter_map(|line| line.parse().ok()).filter(|&pid| pid > 0).collect()
    }

    /// The Unix time of the directory's last change, which is usually its creation.
    pub fn changed_at(&self) -> Option<f64> {
        let metadata = self.innermost().borrow().dir().metadata().ok()?;
        Some(metadata.ctime() as f64 + metadata.ctime_nsec() as f64 / 1e9)
    }
}
