//! Reads this machine's CPU totals, clock and names, and this process's own usage.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use procfs::process::Process;
use procfs::{FromReadSI, KernelStats, WithCurrentSystemInfo};
use rustix::process::{Resource, getrlimit};

use crate::cgroup::Hierarchy;
use crate::model::{NodeReading, ProcessUsage};

/// Where the kernel's files are mounted. In a container these are the host's mounts.
pub struct KernelPaths {
    pub cgroupfs: PathBuf,
    pub procfs: PathBuf,
}

impl KernelPaths {
    pub fn hierarchy(&self) -> anyhow::Result<Hierarchy> {
        Hierarchy::detect(&self.cgroupfs, &self.procfs)
    }
}

pub fn read_cpu_totals(procfs: &Path) -> anyhow::Result<NodeReading> {
    let path = procfs.join("stat");
    let stats = KernelStats::from_file(&path, procfs::current_system_info())
        .with_context(|| format!("cannot read {}; set --path.procfs to a procfs mount", path.display()))?;
    let idle_ticks = stats.total.idle.saturating_add(stats.total.iowait.unwrap_or(0));
    Ok(NodeReading {
        cpus: stats.cpu_time.len() as u32,
        idle_seconds: ticks(idle_ticks).as_secs_f64(),
        steal_seconds: stats.total.steal.map(|steal| ticks(steal).as_secs_f64()),
    })
}

pub fn own_usage() -> Option<ProcessUsage> {
    let process = Process::myself().ok()?;
    let stat = process.stat().ok()?;
    let cpu = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    Some(ProcessUsage {
        cpu_seconds: cpu.tv_sec as f64 + cpu.tv_nsec as f64 / 1e9,
        resident_bytes: stat.rss_bytes().get(),
        virtual_bytes: stat.vsize,
        threads: stat.num_threads as u64,
        open_fds: process.fd_count().ok()? as u64,
        max_fds: getrlimit(Resource::Nofile).current,
        start_time_seconds: procfs::boot_time_secs().ok()? as f64 + ticks(stat.starttime).as_secs_f64(),
    })
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

pub fn kernel_release() -> String {
    rustix::system::uname().release().to_string_lossy().into_owned()
}

pub fn unix_time() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0.0, |elapsed| elapsed.as_secs_f64())
}

/// procfs counts time in clock ticks.
pub fn ticks(count: u64) -> Duration {
    let per_second = procfs::ticks_per_second();
    Duration::new(count / per_second, (count % per_second * 1_000_000_000 / per_second) as u32)
}
