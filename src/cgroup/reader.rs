//! Reads containers' cgroups with their ancestors, and the groups that they compete with.

use std::cell::RefCell;
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

use super::file::Budget;
use super::group::{Group, Leaf, Mount};
use super::hierarchy::subdirectories;
use super::{Error, Hierarchy, Place};
use crate::model::{Competitor, CpuReading, GroupId, Level};

/// The link count misses one child that comes as another goes.
const LISTING_SWEEPS: u64 = 10;

type Shared = Rc<RefCell<Group>>;

/// A workload's cgroups, from the innermost to the root. Dropping it closes what no other uses.
pub struct Chain {
    groups: Vec<(Level, Shared)>,
    /// Absent when the innermost group holds other workloads too.
    leaf: Option<Leaf>,
}

/// The children of one cgroup.
struct Family {
    listed_in: u64,
    /// A directory's link count follows the number of its subdirectories.
    links: u64,
    children: Vec<Shared>,
}

pub struct Reader {
    mount: Rc<Mount>,
    sweep: u64,
    groups: HashMap<PathBuf, Weak<RefCell<Group>>>,
    families: HashMap<GroupId, Family>,
}

impl Reader {
    /// Holds at most `descriptors` files open, and reopens the others for each read.
    pub fn new(hierarchy: Hierarchy, descriptors: usize) -> Self {
        // In a copied tree a held file could be replaced without our noticing.
        let budget = Budget::new(if hierarchy.is_live() { descriptors } else { 0 });
        let mount = Rc::new(Mount { hierarchy, budget });
        Self { mount, sweep: 0, groups: HashMap::new(), families: HashMap::new() }
    }

    pub fn hierarchy(&self) -> &Hierarchy {
        &self.mount.hierarchy
    }

    pub fn begin_sweep(&mut self) {
        self.sweep += 1;
        self.groups.retain(|_, group| group.strong_count() > 0);
    }

    pub fn open(&mut self, place: &Place) -> Result<Chain, Error> {
        let level_of = |path: &Path| match (&place.container, &place.pod) {
            (Some(container), _) if path.starts_with(container) => Level::Container,
            (_, Some(pod)) if path.starts_with(pod) => Level::Pod,
            _ => Level::Ancestor,
        };
        let groups = place.leaf.ancestors().map(|path| Ok((level_of(path), self.group(path)?)));
        let groups = groups.collect::<Result<_, Error>>()?;
        let leaf = place.is_accounted.then(|| Leaf::open(&self.mount, &place.leaf));
        Ok(Chain { groups, leaf })
    }

    fn group(&mut self, path: &Path) -> Result<Shared, Error> {
        if let Some(group) = self.groups.get(path).and_then(Weak::upgrade).filter(|group| group.borrow().exists()) {
            return Ok(group);
        }
        let group = Rc::new(RefCell::new(Group::open(&self.mount, path)?));
        self.groups.insert(path.to_owned(), Rc::downgrade(&group));
        Ok(group)
    }

    /// For a chain without a cgroup of its own, only the limits above it are filled in.
    pub fn read(&self, chain: &mut Chain) -> Result<CpuReading, Error> {
        chain.read(self.sweep).map_err(|error| {
            let group = chain.innermost().borrow();
            if group.exists() { error } else { Error::Gone(group.dir()) }
        })
    }

    /// The weight and usage of each group in these chains and of their siblings. Siblings within a pod, and
    /// those that cannot be read, are left out: their usage still shows in their parent's.
    pub fn competitors<'a>(&mut self, chains: impl Iterator<Item = &'a Chain>) -> Vec<Competitor> {
        let mut competitors = Vec::new();
        let mut families = HashMap::new();
        for chain in chains.filter(|chain| chain.leaf.is_some()) {
            for ((_, child), (level, parent)) in chain.groups.iter().zip(&chain.groups[1..]) {
                let (id, is_root) = (parent.borrow().id, parent.borrow().path.as_os_str().is_empty());
                let parent_id = (!is_root).then_some(id);
                if *level != Level::Ancestor {
                    competitors.extend(self.competitor(child, parent_id));
                } else if let std::collections::hash_map::Entry::Vacant(entry) = families.entry(id) {
                    let family = entry.insert(self.family(parent));
                    competitors.extend(family.children.iter().filter_map(|child| self.competitor(child, parent_id)));
                } else {
                    break;
                }
            }
        }
        self.families = families;
        competitors
    }

    fn competitor(&self, group: &Shared, parent: Option<GroupId>) -> Option<Competitor> {
        let mut group = group.borrow_mut();
        let weight = group.weight(self.sweep).ok()??.relative();
        Some(Competitor { group: group.id, parent, weight, usage_ns: group.usage(self.sweep).ok()? })
    }

    fn family(&mut self, parent: &Shared) -> Family {
        let (id, path, dir) = (parent.borrow().id, parent.borrow().path.clone(), parent.borrow().dir());
        let links = dir.metadata().map_or(0, |metadata| metadata.nlink());
        let known = self.families.remove(&id);
        match known {
            Some(family) if family.links == links && self.sweep < family.listed_in + LISTING_SWEEPS => family,
            _ => {
                let children = subdirectories(&dir).into_iter().filter_map(|name| self.group(&path.join(name)).ok());
                let children = children.collect();
                Family { listed_in: self.sweep, links, children }
            }
        }
    }
}

impl Chain {
    /// A chain ends at the root, so it is never empty.
    fn innermost(&self) -> &Shared {
        &self.groups[0].1
    }

    fn read(&mut self, sweep: u64) -> Result<CpuReading, Error> {
        let mut reading = CpuReading::default();
        for (level, group) in &self.groups {
            reading.levels.extend(group.borrow_mut().bandwidth(sweep, *level)?);
        }
        if let Some(leaf) = &mut self.leaf {
            let mut group = self.groups[0].1.borrow_mut();
            reading.group = Some(group.id);
            reading.usage_ns = group.usage(sweep)?;
            reading.weight = group.weight(sweep)?;
            reading.cpus = leaf.cpus(sweep);
            reading.local_throttled_ns = leaf.local_throttled_ns()?;
            reading.pressure = leaf.pressure()?;
        }
        Ok(reading)
    }

    /// Usage alone, of a chain that has a cgroup of its own.
    pub fn usage_ns(&self) -> Option<u64> {
        self.leaf.as_ref().and_then(|_| self.innermost().borrow_mut().usage_now().ok())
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
