//! Decides whether one process is a Spark driver or executor, and where its CPU time is accounted.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use procfs::{FromRead, Uptime};

use super::cgroups::Cgroups;
use super::stat::Task;
use crate::model::{LimitSource, Location, Target};
use crate::{host, spark};

/// Leaves room for a very long class path. What is cut off is the application's own arguments, which are not needed.
const MAX_COMMAND_BYTES: u64 = 1 << 20;

pub fn identify(procfs: &Path, process: &Task) -> Option<Target> {
    // Checking the name rules out `bash -c` and `tini`, which repeat the command line of their JVM.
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
    workload.container_id = format!("{}-{}", process.id, process.start_ticks);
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

/// The arguments, separated by NULs. The `procfs` crate is not used, because it fails on text that is not UTF-8.
fn command_line(procfs: &Path, pid: i32) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(procfs.join(format!("{pid}/cmdline"))).ok()?.take(MAX_COMMAND_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
}

/// In Unix seconds. It is worked out from the uptime, because the boot time in `/proc/stat` is rounded to a second.
fn started_at(procfs: &Path, process: &Task) -> Option<f64> {
    let age_seconds =
        Uptime::from_file(procfs.join("uptime")).ok()?.uptime - host::ticks(process.start_ticks).as_secs_f64();
    let now = host::unix_time();
    (0.0..now).contains(&age_seconds).then_some(now - age_seconds)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::process::fixture::{FakeProcfs, task};

    const ID: &str = "container_17_0001_01_000002";

    fn executor_in(cgroups: &str) -> Target {
        let procfs = FakeProcfs::new();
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
