//! The files that are read for a container's own cgroup, and not for its ancestors.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::file::{HeldFile, optional, read_once};
use super::group::Mount;
use super::slow_setting::SlowSetting;
use super::{Error, Hierarchy, Version, parse};
use crate::model::Pressure;

pub struct LeafFiles {
    mount: Rc<Mount>,
    path: PathBuf,
    local: Option<HeldFile>,
    pressure: Option<HeldFile>,
    cpus: SlowSetting<Option<u32>>,
}

impl LeafFiles {
    pub fn open(mount: &Rc<Mount>, path: &Path) -> Self {
        let Hierarchy { cpu, unified, .. } = &mount.hierarchy;
        // This file is empty where the cpu controller is off.
        let local = cpu.join(path).join("cpu.stat.local");
        let has_local = read_once(&local, |text| Some(!text.is_empty())).unwrap_or(false);
        let pressure = unified.as_ref().map(|unified| unified.join(path).join("cpu.pressure"));
        let pressure = pressure.filter(|file| read_once(file, |_| Some(())).is_ok());
        Self {
            mount: Rc::clone(mount),
            path: path.to_owned(),
            local: has_local.then(|| HeldFile::new(local)),
            pressure: pressure.map(HeldFile::new),
            cpus: SlowSetting::unread(),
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
