//! Cgroups made for one run of a command, laid out like a pod with one container. Nothing else writes cgroups.

use std::ffi::OsString;
use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use rustix::process::{Pid, Signal, kill_process};

use crate::cgroup::{Hierarchy, Version, subdirectories};

const CLEANUP_TIMEOUT: Duration = Duration::from_secs(10);
const CLEANUP_PAUSE: Duration = Duration::from_millis(10);

/// Which of the two cgroups get the quota.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum QuotaOn {
    /// The command's own cgroup
    Container,
    /// Its parent alone, like a pod-level limit
    Parent,
    /// Both, as Kubernetes does when every container of a pod has a limit
    Both,
}

#[derive(Debug, Clone, Copy)]
pub struct CpuLimit {
    pub cores: f64,
    pub period: Duration,
    pub burst: Duration,
    pub on: QuotaOn,
}

impl CpuLimit {
    /// The CPU time that may be used in each period.
    pub fn quota(&self) -> Duration {
        Duration::from_micros((self.cores * self.period.as_micros() as f64).round() as u64)
    }
}

/// Dropping this kills whatever still runs in the cgroups, and removes them.
pub struct TemporaryCgroups {
    hierarchy: Hierarchy,
    /// The inner cgroup, relative to the mount.
    pub container: PathBuf,
    /// The directories made so far, parents first.
    created: Vec<PathBuf>,
}

impl TemporaryCgroups {
    pub fn create(hierarchy: &Hierarchy, pod: &Path, limit: Option<CpuLimit>) -> anyhow::Result<Self> {
        let mut cgroups = Self { hierarchy: hierarchy.clone(), container: pod.join("container"), created: Vec::new() };
        cgroups.create_both(pod, limit).context(
            "cannot create cgroups; run as root with a writable cgroup mount, or give --cgroup-parent a delegated cgroup",
        )?;
        Ok(cgroups)
    }

    fn create_both(&mut self, pod: &Path, limit: Option<CpuLimit>) -> anyhow::Result<()> {
        if !self.hierarchy.is_live() {
            bail!("{} is not a cgroup file system", self.hierarchy.cpu.display());
        }
        self.create_one(pod, limit.filter(|limit| limit.on != QuotaOn::Container))?;
        self.create_one(&self.container.clone(), limit.filter(|limit| limit.on != QuotaOn::Parent))
    }

    fn create_one(&mut self, path: &Path, limit: Option<CpuLimit>) -> anyhow::Result<()> {
        for mount in self.mounts() {
            let directory = mount.join(path);
            if self.hierarchy.version == Version::V2 {
                enable_cpu_controller(directory.parent().unwrap_or(&mount))?;
            }
            fs::create_dir(&directory).with_context(|| directory.display().to_string())?;
            self.created.push(directory);
        }
        match limit {
            Some(limit) => set_limit(&self.hierarchy.cpu.join(path), self.hierarchy.version, limit),
            None => Ok(()),
        }
    }

    /// The hierarchies that the sampler reads. On cgroup v2 they are all one.
    fn mounts(&self) -> Vec<PathBuf> {
        let Hierarchy { cpu, cpuacct, unified, .. } = &self.hierarchy;
        let mut mounts: Vec<PathBuf> = [cpu, cpuacct].into_iter().chain(unified).cloned().collect();
        mounts.dedup();
        mounts
    }

    /// Starts the command inside the cgroups, held back until [`let_begin`]. Its output goes to stderr.
    pub fn spawn_paused(&self, command: &[OsString]) -> anyhow::Result<Child> {
        let mut child = Command::new("/bin/sh")
            .args(["-c", r#"read -r _ && exec "$@" </dev/null"#, "throttlescope"])
            .args(command)
            .stdin(Stdio::piped())
            .stdout(std::io::stderr())
            // Ctrl-C then comes to this process alone, which cleans up in order.
            .process_group(0)
            .spawn()
            .context("cannot start /bin/sh")?;
        for mount in self.mounts() {
            let procs = mount.join(&self.container).join("cgroup.procs");
            if let Err(error) = fs::write(&procs, child.id().to_string()) {
                drop(child.stdin.take());
                child.wait()?;
                bail!("cannot move the command into {}: {error}; run as root", procs.display());
            }
        }
        Ok(child)
    }
}

/// Lets a command from [`TemporaryCgroups::spawn_paused`] begin.
pub fn let_begin(child: &mut Child) -> anyhow::Result<()> {
    child.stdin.take().context("the command has begun already")?.write_all(b"\n").context("cannot start the command")
}

impl Drop for TemporaryCgroups {
    fn drop(&mut self) {
        let deadline = Instant::now() + CLEANUP_TIMEOUT;
        for directory in self.created.iter().rev() {
            if let Err(error) = empty_and_remove(directory, deadline) {
                tracing::warn!("cannot remove {}: {error}; use rmdir", directory.display());
            }
        }
    }
}

/// A cgroup stays busy until its killed processes have exited, and one of them may have forked meanwhile.
fn empty_and_remove(directory: &Path, deadline: Instant) -> std::io::Result<()> {
    loop {
        let listed = fs::read_to_string(directory.join("cgroup.procs")).unwrap_or_default();
        for pid in listed.lines().filter_map(|line| Pid::from_raw(line.parse().ok()?)) {
            let _ = kill_process(pid, Signal::KILL);
        }
        // The command may have made cgroups of its own below this one.
        for name in subdirectories(directory) {
            empty_and_remove(&directory.join(name), deadline)?;
        }
        match fs::remove_dir(directory) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            Err(error) if error.kind() == ErrorKind::ResourceBusy && Instant::now() < deadline => {
                std::thread::sleep(CLEANUP_PAUSE);
            }
            outcome => return outcome,
        }
    }
}

fn enable_cpu_controller(directory: &Path) -> anyhow::Result<()> {
    let file = directory.join("cgroup.subtree_control");
    if fs::read_to_string(&file).is_ok_and(|enabled| enabled.split_whitespace().any(|name| name == "cpu")) {
        return Ok(());
    }
    fs::write(&file, "+cpu").with_context(|| format!("cannot enable the cpu controller in {}", file.display()))
}

fn set_limit(directory: &Path, version: Version, limit: CpuLimit) -> anyhow::Result<()> {
    let (quota_us, period_us) = (limit.quota().as_micros(), limit.period.as_micros());
    let write = |file: &str, value: String| {
        fs::write(directory.join(file), value)
            .with_context(|| format!("the kernel refuses a limit of {} cores on {}", limit.cores, directory.display()))
    };
    let burst_file = match version {
        Version::V2 => {
            write("cpu.max", format!("{quota_us} {period_us}"))?;
            directory.join("cpu.max.burst")
        }
        Version::V1 => {
            // The period comes first. A quota meant for a longer period could otherwise exceed the parent's.
            write("cpu.cfs_period_us", period_us.to_string())?;
            write("cpu.cfs_quota_us", quota_us.to_string())?;
            directory.join("cpu.cfs_burst_us")
        }
    };
    if !limit.burst.is_zero() {
        fs::write(&burst_file, limit.burst.as_micros().to_string())
            .with_context(|| format!("cannot write {}; --burst needs Linux 5.14", burst_file.display()))?;
    }
    Ok(())
}
