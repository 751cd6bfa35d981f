//! Runs a command in cgroups made for it, laid out like a pod with one container. The only writer of cgroups.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use cgroups_rs::fs::Controller;
use cgroups_rs::fs::cpu::CpuController;
use rustix::process::{Pid, Signal, kill_process};

use crate::cgroup::{Hierarchy, Version};

const CLEANUP_TIMEOUT: Duration = Duration::from_secs(10);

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
pub struct Quota {
    pub cores: f64,
    pub period: Duration,
    pub burst: Duration,
    pub on: QuotaOn,
}

impl Quota {
    pub fn per_period(&self) -> Duration {
        Duration::from_micros((self.cores * self.period.as_micros() as f64).round() as u64)
    }
}

/// Dropping it kills whatever still runs in it and removes its cgroups.
pub struct Sandbox {
    hierarchy: Hierarchy,
    /// Relative to the mount.
    pub container: PathBuf,
    /// What this sandbox created, parents first.
    created: Vec<CpuController>,
}

impl Sandbox {
    pub fn create(hierarchy: &Hierarchy, pod: &Path, quota: Option<Quota>) -> anyhow::Result<Self> {
        let mut sandbox = Self { hierarchy: hierarchy.clone(), container: pod.join("container"), created: Vec::new() };
        sandbox.build(pod, quota).context(
            "cannot create cgroups; run as root with a writable cgroup mount, or give --cgroup-parent a delegated cgroup",
        )?;
        Ok(sandbox)
    }

    fn build(&mut self, pod: &Path, quota: Option<Quota>) -> anyhow::Result<()> {
        if !self.hierarchy.is_live() {
            bail!("{} is not a cgroup file system", self.hierarchy.cpu.display());
        }
        let v2 = self.hierarchy.version == Version::V2;
        for (path, skipped_by) in [(pod.to_owned(), QuotaOn::Container), (self.container.clone(), QuotaOn::Parent)] {
            for mount in self.mounts() {
                let dir = mount.join(&path);
                if v2 {
                    enable_cpu_controller(dir.parent().unwrap_or(&mount))?;
                }
                let group = CpuController::new(dir.clone(), mount.clone(), v2);
                if group.exists() || !dir.parent().is_some_and(Path::exists) {
                    bail!("{} exists already, or its parent does not", dir.display());
                }
                group.create().with_context(|| dir.display().to_string())?;
                let quota = quota.filter(|quota| quota.on != skipped_by && mount == self.hierarchy.cpu);
                let limited = quota.map_or(Ok(()), |quota| set_quota(&group, quota));
                self.created.push(group);
                limited?;
            }
        }
        Ok(())
    }

    /// The hierarchies that the sampler reads; on cgroup v2 they are all one.
    fn mounts(&self) -> Vec<PathBuf> {
        let Hierarchy { cpu, cpuacct, unified, .. } = &self.hierarchy;
        let mut mounts: Vec<_> = [cpu, cpuacct].into_iter().chain(unified).cloned().collect();
        mounts.dedup();
        mounts
    }

    /// Starts the command inside the sandbox, held back until [`release`]. Its output goes to stderr.
    pub fn spawn(&self, command: &[OsString]) -> anyhow::Result<Child> {
        let mut child = Command::new("/bin/sh")
            .args(["-c", r#"read -r _ && exec "$@" </dev/null"#, "throttlescope"])
            .args(command)
            .stdin(Stdio::piped())
            .stdout(std::io::stderr())
            // Ctrl-C comes to us alone, so that we can clean up in order.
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

    fn kill_all(&self) {
        let procs =
            fs::read_to_string(self.hierarchy.cpu.join(&self.container).join("cgroup.procs")).unwrap_or_default();
        for pid in procs.lines().filter_map(|line| Pid::from_raw(line.parse().ok()?)) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

/// Lets a spawned command begin.
pub fn release(child: &mut Child) -> anyhow::Result<()> {
    child.stdin.take().context("released twice")?.write_all(b"\n").context("cannot start the command")
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let deadline = Instant::now() + CLEANUP_TIMEOUT;
        for group in self.created.iter().rev() {
            loop {
                self.kill_all();
                match group.delete() {
                    Err(_) if Instant::now() < deadline => continue,
                    Err(error) => tracing::warn!("cannot remove {}: {error}; use rmdir", group.path().display()),
                    Ok(()) => {}
                }
                break;
            }
        }
    }
}

fn enable_cpu_controller(dir: &Path) -> anyhow::Result<()> {
    let file = dir.join("cgroup.subtree_control");
    if fs::read_to_string(&file).is_ok_and(|enabled| enabled.split_whitespace().any(|name| name == "cpu")) {
        return Ok(());
    }
    fs::write(&file, "+cpu").with_context(|| format!("cannot enable the cpu controller in {}", file.display()))
}

fn set_quota(group: &CpuController, quota: Quota) -> anyhow::Result<()> {
    let (quota_us, period_us) = (quota.per_period().as_micros() as i64, quota.period.as_micros() as u64);
    let refused = || format!("the kernel refuses a limit of {} cores on {}", quota.cores, group.path().display());
    if group.v2() {
        group.set_cfs_quota_and_period(Some(quota_us), Some(period_us)).with_context(refused)?;
    } else {
        // Period first: a quota for a longer period could exceed the parent's while the default still holds.
        group.set_cfs_period(period_us).and_then(|()| group.set_cfs_quota(quota_us)).with_context(refused)?;
    }
    if !quota.burst.is_zero() {
        let file = group.path().join(if group.v2() { "cpu.max.burst" } else { "cpu.cfs_burst_us" });
        fs::write(&file, quota.burst.as_micros().to_string())
            .with_context(|| format!("cannot write {}; --burst needs Linux 5.14", file.display()))?;
    }
    Ok(())
}
