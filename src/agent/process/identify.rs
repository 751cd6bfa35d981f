//! Decides whether one process is a Spark driver or executor, and where its CPU time is accounted.

use std::fs;
use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use procfs::{FromRead, ProcessCGroups, Uptime};

use super::stat::{Task, unless_gone};
use crate::model::{LimitSource, Location, Target};
use crate::{host, spark};

/// Room for a very long class path. Only the application's own arguments come later than what we need.
const MAX_COMMAND_BYTES: u64 = 1 << 20;

pub fn identify(procfs: &Path, process: &Task) -> Option<Target> {
    // This passes over `bash -c` and `tini`, which repeat the command line of their JVM.
    if process.name != spark::threads::JAVA {
        return None;
    }
    let command = command_line(procfs, process.id)?;
    let cgroups = Cgroups::read(procfs, process.id)?;
    let mut workload = spark::process::workload(&command.split('\0').collect::<Vec<_>>(), &cgroups.cpu)?;
    // A JVM's child looks just like it between fork and exec.
    if command_line(procfs, process.parent).is_some_and(|parent| parent == command) {
        return None;
    }
    workload.container_id = format!("{}-{}", process.id, process.started);
    workload.started_at = started_at(procfs, process);

    // Under YARN's Docker runtime the process sits one level below its container's cgroup.
    let is_its_container = |path: &&Path| path.file_name().is_some_and(|name| *name == *workload.container);
    let container = cgroups.cpu.ancestors().find(is_its_container);
    if container.is_some() {
        workload.declared_limit = LimitSource::Yarn;
    }
    // YARN makes no cgroup in a cpuacct hierarchy that is mounted apart from cpu, so usage is then shared.
    let location = match container.filter(|container| cgroups.usage.starts_with(container)) {
        Some(container) => Location::Cgroup(container.to_owned()),
        None => Location::Process { pid: process.id, shared_cgroup: cgroups.cpu },
    };
    Some(Target { workload, location })
}

/// procfs's own reader gives up on text that is not UTF-8.
fn command_line(procfs: &Path, pid: i32) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(procfs.join(format!("{pid}/cmdline"))).ok()?.take(MAX_COMMAND_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
}

/// Through the uptime, because the boot time in `/proc/stat` is rounded to a second.
fn started_at(procfs: &Path, process: &Task) -> Option<f64> {
    let age = Uptime::from_file(procfs.join("uptime")).ok()?.uptime - host::ticks(process.started).as_secs_f64();
    let now = host::unix_time();
    (0.0..now).contains(&age).then_some(now - age)
}

/// Relative to their mounts.
pub struct Cgroups {
    pub cpu: PathBuf,
    pub usage: PathBuf,
}

impl Cgroups {
    fn read(procfs: &Path, pid: i32) -> Option<Self> {
        Self::parse(&unless_gone(fs::read(procfs.join(format!("{pid}/cgroup")))).ok()?.unwrap_or_default())
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let ProcessCGroups(groups) = ProcessCGroups::from_read(String::from_utf8_lossy(bytes).as_bytes()).ok()?;
        let v1 = |controller| groups.iter().find(|group| group.controllers.iter().any(|name| name == controller));
        let cpu = v1("cpu").or_else(|| groups.iter().find(|group| group.hierarchy == 0));
        let [cpu, usage] = [cpu, v1("cpuacct").or(cpu)].map(|group| {
            let path = Path::new(group.map_or("", |group| group.pathname.trim_start_matches('/')));
            // `..` leads out of our cgroup namespace, to a place that we cannot name.
            let is_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
            if is_inside { path.to_owned() } else { PathBuf::new() }
        });
        Some(Self { cpu, usage })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::process::fixture::{Procfs, task};

    const ID: &str = "container_17_0001_01_000002";

    fn executor_in(cgroups: &str) -> Target {
        let procfs = Procfs::new();
        let command = format!(
            "java -Djava.io.tmpdir=/nm/{ID}/tmp org.apache.spark.executor.YarnCoarseGrainedExecutorBackend \
             --executor-id 1 --app-id application_17_0001 "
        );
        procfs.write("7/cmdline", &command.replace(' ', "\0"));
        procfs.write("7/cgroup", &cgroups.replace("ID", ID));
        identify(procfs.path(), &task(7, "java", 1, 0)).unwrap()
    }

    #[test]
    fn a_cgroup_is_the_executors_own_only_if_it_has_its_containers_name() {
        let own = || Location::Cgroup(format!("hadoop-yarn/{ID}").into());
        let shared = |path: &str| Location::Process { pid: 7, shared_cgroup: path.replace("ID", ID).into() };
        for (cgroups, location, limit) in [
            ("0::/hadoop-yarn/ID\n", own(), LimitSource::Yarn),
            ("0::/hadoop-yarn/ID/0123abcd\n", own(), LimitSource::Yarn),
            ("4:cpuset:/\n3:cpu,cpuacct:/hadoop-yarn/ID\n0::/nm.service\n", own(), LimitSource::Yarn),
            ("3:cpuacct:/\n2:cpu:/hadoop-yarn/ID\n", shared("hadoop-yarn/ID"), LimitSource::Yarn),
            ("3:cpu,cpuacct:/\n2:memory:/hadoop-yarn/ID\n", shared(""), LimitSource::None),
            ("0::/system.slice/nm.service\n", shared("system.slice/nm.service"), LimitSource::None),
            ("0::/container_17_0001_01_000009\n", shared("container_17_0001_01_000009"), LimitSource::None),
            ("0::/../hadoop-yarn/ID\n", shared(""), LimitSource::None),
        ] {
            let target = executor_in(cgroups);
            assert_eq!((target.location, target.workload.declared_limit), (location, limit), "{cgroups}");
        }
    }
}
