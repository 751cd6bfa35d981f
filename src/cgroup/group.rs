//! One cgroup's files.

use std::convert::Infallible;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::file::{Budget, HeldFile, optional, read_once};
use super::setting::Setting;
use super::{Error, Hierarchy, Version, parse};
use crate::model::{Bandwidth, GroupId, Level, Pressure, Weight};

/// What all groups of a reader share.
pub struct Mount {
    pub hierarchy: Hierarchy,
    pub budget: Budget,
}

#[derive(Clone, Copy, PartialEq)]
struct Settings {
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
    max: HeldFile,
    /// v1 only: v2 has usage in `cpu.stat`.
    usage: Option<HeldFile>,
    settings: Setting<Settings>,
    /// The last values with their sweep, since many containers share an ancestor.
    last_max: Option<(u64, Option<parse::Max>)>,
    last_usage: Option<(u64, u64)>,
    last_bandwidth: Option<(u64, Bandwidth)>,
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
            max: HeldFile::new(dir.join(if v1 { "cpu.cfs_quota_us" } else { "cpu.max" })),
            usage: v1.then(|| HeldFile::new(cpuacct.join(path).join("cpuacct.usage"))),
            settings: Setting::unread(),
            last_max: None,
            last_usage: None,
            last_bandwidth: None,
        })
    }

    pub fn dir(&self) -> PathBuf {
        self.mount.hierarchy.cpu.join(&self.path)
    }

    /// False once the cgroup is removed, even if another has taken its name.
    pub fn exists(&self) -> bool {
        self.dir().metadata().is_ok_and(|metadata| metadata.ino() == self.id)
    }

    pub fn usage_now(&mut self) -> Result<u64, Error> {
        match &mut self.usage {
            Some(file) => file.read(&self.mount.budget, parse::number),
            None => self.stat.read(&self.mount.budget, |text| parse::stat(text)?.usage_ns),
        }
    }

    pub fn usage(&mut self, sweep: u64) -> Result<u64, Error> {
        match self.last_usage {
            Some((read_in, usage)) if read_in == sweep => Ok(usage),
            _ => self.usage_now(),
        }
    }

    /// `None` where the cpu controller is off or the kernel has no bandwidth control.
    pub fn bandwidth(&mut self, sweep: u64, level: Level) -> Result<Option<Bandwidth>, Error> {
        let previous = self.last_bandwidth;
        if let Some((_, bandwidth)) = previous.filter(|(read_in, _)| *read_in == sweep) {
            return Ok(Some(Bandwidth { level, ..bandwidth }));
        }
        let Some(max) = self.max(sweep)? else { return Ok(None) };
        if previous.is_some_and(|(_, before)| before.quota_us != max.quota_us) {
            self.settings = Setting::unread();
        }
        // An ancestor without a quota has no counters that matter, and on v2 they are costly to read.
        if level == Level::Ancestor && max.quota_us.is_none() && previous.is_none() {
            return Ok(None);
        }
        let stat = self.stat.read(&self.mount.budget, parse::stat)?;
        let (Some(nr_periods), Some(nr_throttled), Some(throttled_ns)) =
            (stat.nr_periods, stat.nr_throttled, stat.throttled_ns)
        else {
            return Err(Error::Parse(self.stat.path().to_owned()));
        };
        // YARN makes no cgroups under a `cpuacct` that is mounted apart from `cpu`.
        let usage_ns = stat.usage_ns.map_or_else(|| optional(self.usage_now()), |usage| Ok(Some(usage)))?;
        let settings = self.settings(sweep)?;
        let bandwidth = Bandwidth {
            group: self.id,
            level,
            quota_us: max.quota_us,
            period_us: max.period_us.or(settings.period_us).unwrap_or_default(),
            burst_us: settings.burst_us,
            usage_ns: usage_ns.unwrap_or_default(),
            nr_periods,
            nr_throttled,
            throttled_ns,
            burst_ns: stat.burst_ns.unwrap_or_default(),
        };
        self.last_usage = usage_ns.map(|usage| (sweep, usage));
        self.last_bandwidth = Some((sweep, bandwidth));
        Ok(Some(bandwidth))
    }

    fn max(&mut self, sweep: u64) -> Result<Option<parse::Max>, Error> {
        if let Some((_, max)) = self.last_max.filter(|(read_in, _)| *read_in == sweep) {
            return Ok(max);
        }
        let max = self.read_max()?;
        self.last_max = Some((sweep, max));
        Ok(max)
    }

    fn read_max(&mut self) -> Result<Option<parse::Max>, Error> {
        let parser = match self.mount.hierarchy.version {
            Version::V1 => parse::cfs_quota,
            Version::V2 => parse::max,
        };
        let max = self.max.read(&self.mount.budget, parser);
        // A missing quota file means "no limit" only if the kernel keeps no throttling counters here either.
        let has_counters = |path| read_once(path, parse::stat).is_ok_and(|stat| stat.nr_periods.is_some());
        // The root of cgroup v2 is the exception: it has the counters and can have no quota.
        let is_root = self.path.as_os_str().is_empty();
        if max.is_err() && !is_root && has_counters(self.stat.path()) { max.map(Some) } else { optional(max) }
    }

    pub fn weight(&mut self, sweep: u64) -> Result<Option<Weight>, Error> {
        Ok(self.settings(sweep)?.weight)
    }

    fn settings(&mut self, sweep: u64) -> Result<Settings, Error> {
        let Hierarchy { version, cpu, .. } = &self.mount.hierarchy;
        self.settings.get(sweep, || Settings::read(*version, &cpu.join(&self.path), self.max.path()))
    }
}

impl Settings {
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

/// The files that are read for a container's own cgroup only.
pub struct Leaf {
    mount: Rc<Mount>,
    path: PathBuf,
    local: Option<HeldFile>,
    pressure: Option<HeldFile>,
    cpus: Setting<Option<u32>>,
}

impl Leaf {
    pub fn open(mount: &Rc<Mount>, path: &Path) -> Self {
        let Hierarchy { cpu, unified, .. } = &mount.hierarchy;
        // Empty where the cpu controller is off.
        let local = cpu.join(path).join("cpu.stat.local");
        let has_local = read_once(&local, |text| Some(!text.is_empty())).unwrap_or(false);
        let pressure = unified.as_ref().map(|unified| unified.join(path).join("cpu.pressure"));
        let pressure = pressure.filter(|file| read_once(file, |_| Some(())).is_ok());
        Self {
            mount: Rc::clone(mount),
            path: path.to_owned(),
            local: has_local.then(|| HeldFile::new(local)),
            pressure: pressure.map(HeldFile::new),
            cpus: Setting::unread(),
        }
    }

    pub fn local_throttled_ns(&mut self) -> Result<Option<u64>, Error> {
        let read = |file: &mut HeldFile| file.read(&self.mount.budget, |text| parse::stat(text)?.throttled_ns);
        self.local.as_mut().map(read).transpose()
    }

    /// Pressure accounting can be switched off while a container runs, which removes the file.
    pub fn pressure(&mut self) -> Result<Option<Pressure>, Error> {
        self.pressure.as_mut().map_or(Ok(None), |file| optional(file.read(&self.mount.budget, parse::pressure)))
    }

    /// The size of the nearest cpuset.
    pub fn cpus(&mut self, sweep: u64) -> Option<u32> {
        let Hierarchy { version, cpuset, .. } = &self.mount.hierarchy;
        let name = if *version == Version::V1 { "cpuset.effective_cpus" } else { "cpuset.cpus.effective" };
        let read = |path: &Path| read_once(&cpuset.as_ref()?.join(path).join(name), parse::cpu_count).ok();
        let Ok(cpus) = self.cpus.get(sweep, || Ok::<_, Infallible>(self.path.ancestors().find_map(read)));
        cpus
    }
}
