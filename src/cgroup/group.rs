//! One cgroup's files.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::file::{DescriptorBudget, HeldFile, optional, read_once};
use super::slow_setting::SlowSetting;
use super::{Error, Hierarchy, Version, parse};
use crate::model::{Bandwidth, GroupId, Level, Weight};

/// What all groups of a reader share.
pub struct Mount {
    pub hierarchy: Hierarchy,
    pub budget: DescriptorBudget,
}

#[derive(Clone, Copy, PartialEq)]
struct GroupSettings {
    weight: Option<Weight>,
    period_us: Option<u64>,
    burst_us: Option<u64>,
}

pub struct Group {
    pub id: GroupId,
    /// Relative to the mount.
    pub path: PathBuf,
    mount: Rc<Mount>,
    stat: HeldFile,
    quota_file: HeldFile,
    /// v1 only: v2 has usage in `cpu.stat`.
    usage: Option<HeldFile>,
    settings: SlowSetting<GroupSettings>,
    // Many containers share an ancestor, which is still read only once in a sweep.
    last_quota: LastRead<Option<parse::Quota>>,
    last_usage_ns: LastRead<u64>,
    last_bandwidth: LastRead<Bandwidth>,
}

/// A value, and the sweep in which it was read.
struct LastRead<T> {
    value: Option<T>,
    sweep: u64,
}

impl<T: Copy> LastRead<T> {
    const NEVER: Self = Self { value: None, sweep: 0 };

    fn new(value: T, sweep: u64) -> Self {
        Self { value: Some(value), sweep }
    }

    fn if_read_in(&self, sweep: u64) -> Option<T> {
        self.value.filter(|_| self.sweep == sweep)
    }
}

impl Group {
    pub fn open(mount: &Rc<Mount>, path: &Path) -> Result<Self, Error> {
        let Hierarchy { version, cpu, cpuacct, .. } = &mount.hierarchy;
        let dir = cpu.join(path);
        let metadata = dir.metadata().map_err(|cause| Error::Read { path: dir.clone(), cause });
        let v1 = *version == Version::V1;
        Ok(Self {
            id: optional(metadata)?.ok_or_else(|| Error::Gone(dir.clone()))?.ino(),
            path: path.to_owned(),
            mount: Rc::clone(mount),
            stat: HeldFile::new(dir.join("cpu.stat")),
            quota_file: HeldFile::new(dir.join(if v1 { "cpu.cfs_quota_us" } else { "cpu.max" })),
            usage: v1.then(|| HeldFile::new(cpuacct.join(path).join("cpuacct.usage"))),
            settings: SlowSetting::unread(),
            last_quota: LastRead::NEVER,
            last_usage_ns: LastRead::NEVER,
            last_bandwidth: LastRead::NEVER,
        })
    }

    pub fn dir(&self) -> PathBuf {
        self.mount.hierarchy.cpu.join(&self.path)
    }

    pub fn is_root(&self) -> bool {
        self.path.as_os_str().is_empty()
    }

    /// False once the cgroup is removed, even if another has taken its name.
    pub fn exists(&self) -> bool {
        self.dir().metadata().is_ok_and(|metadata| metadata.ino() == self.id)
    }

    pub fn read_usage_ns(&mut self) -> Result<u64, Error> {
        match &mut self.usage {
            Some(file) => file.read(&self.mount.budget, parse::number),
            None => self.stat.read(&self.mount.budget, |text| parse::stat(text)?.usage_ns),
        }
    }

    /// Reads the usage unless this sweep already has.
    pub fn usage_ns(&mut self, sweep: u64) -> Result<u64, Error> {
        match self.last_usage_ns.if_read_in(sweep) {
            Some(usage_ns) => Ok(usage_ns),
            None => self.read_usage_ns(),
        }
    }

    /// `None` where the cpu controller is off or the kernel has no bandwidth control.
    pub fn bandwidth(&mut self, sweep: u64, level: Level) -> Result<Option<Bandwidth>, Error> {
        if let Some(bandwidth) = self.last_bandwidth.if_read_in(sweep) {
            return Ok(Some(Bandwidth { level, ..bandwidth }));
        }
        let Some(quota) = self.quota(sweep)? else { return Ok(None) };
        let previous = self.last_bandwidth.value;
        // A resize changes the weight and the period along with the quota.
        if previous.is_some_and(|before| before.quota_us != quota.quota_us) {
            self.settings = SlowSetting::unread();
        }
        // An ancestor without a quota has no counters that matter, and on v2 they are costly to read.
        if level == Level::Ancestor && quota.quota_us.is_none() && previous.is_none() {
            return Ok(None);
        }
        let stat = self.stat.read(&self.mount.budget, parse::stat)?;
        let (Some(nr_periods), Some(nr_throttled), Some(throttled_ns)) =
            (stat.nr_periods, stat.nr_throttled, stat.throttled_ns)
        else {
            return Err(Error::Parse(self.stat.path().to_owned()));
        };
        // YARN makes no cgroups under a `cpuacct` that is mounted apart from `cpu`.
        let usage_ns = match stat.usage_ns {
            Some(usage_ns) => Some(usage_ns),
            None => optional(self.read_usage_ns())?,
        };
        let settings = self.settings(sweep)?;
        let bandwidth = Bandwidth {
            group: self.id,
            level,
            quota_us: quota.quota_us,
            period_us: quota.period_us.or(settings.period_us).unwrap_or_default(),
            burst_us: settings.burst_us,
            usage_ns: usage_ns.unwrap_or_default(),
            nr_periods,
            nr_throttled,
            throttled_ns,
            burst_ns: stat.burst_ns.unwrap_or_default(),
        };
        self.last_usage_ns = LastRead { value: usage_ns, sweep };
        self.last_bandwidth = LastRead::new(bandwidth, sweep);
        Ok(Some(bandwidth))
    }

    fn quota(&mut self, sweep: u64) -> Result<Option<parse::Quota>, Error> {
        if let Some(quota) = self.last_quota.if_read_in(sweep) {
            return Ok(quota);
        }
        let quota = self.read_quota()?;
        self.last_quota = LastRead::new(quota, sweep);
        Ok(quota)
    }

    fn read_quota(&mut self) -> Result<Option<parse::Quota>, Error> {
        let parser = match self.mount.hierarchy.version {
            Version::V1 => parse::cfs_quota,
            Version::V2 => parse::max,
        };
        let quota = self.quota_file.read(&self.mount.budget, parser);
        // A missing quota file means "no limit" only if the kernel keeps no throttling counters here either.
        let has_counters = |path| read_once(path, parse::stat).is_ok_and(|stat| stat.nr_periods.is_some());
        // The root of cgroup v2 is the exception: it has the counters and can have no quota.
        if quota.is_err() && !self.is_root() && has_counters(self.stat.path()) {
            quota.map(Some)
        } else {
            optional(quota)
        }
    }

    pub fn weight(&mut self, sweep: u64) -> Result<Option<Weight>, Error> {
        Ok(self.settings(sweep)?.weight)
    }

    fn settings(&mut self, sweep: u64) -> Result<GroupSettings, Error> {
        let Hierarchy { version, cpu, .. } = &self.mount.hierarchy;
        self.settings.get(sweep, || GroupSettings::read(*version, &cpu.join(&self.path), self.quota_file.path()))
    }
}

impl GroupSettings {
    fn read(version: Version, dir: &Path, quota_file: &Path) -> Result<Self, Error> {
        let number = |name| optional(read_once(&dir.join(name), parse::number));
        let (weight, period_us, burst_us) = match version {
            Version::V1 => {
                let period = read_once(&dir.join("cpu.cfs_period_us"), parse::period);
                let period = if period.is_err() && !quota_file.exists() { None } else { Some(period?) };
                (number("cpu.shares")?.map(Weight::Shares), period, number("cpu.cfs_burst_us")?)
            }
            Version::V2 => (number("cpu.weight")?.map(Weight::Weight), None, number("cpu.max.burst")?),
        };
        Ok(Self { weight, period_us, burst_us })
    }
}
