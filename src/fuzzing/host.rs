//! What the kernel shows of cgroups and processes, and the names in a directory.

use std::path::{Component, Path, PathBuf};

use crate::agent::process::cgroups::Cgroups;
use crate::agent::process::stat::Task;
use crate::cgroup::{locate, parse};
use crate::eventlog::files;
use crate::{host, spark};

/// The parsers are small, so each is given every input.
pub fn host(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    cgroup_files(&text);
    process_files(data, &text);
    file_names(&text);
    command_line(&text);
}

fn cgroup_files(text: &str) {
    _ = parse::stat(text);
    _ = parse::number(text);
    _ = parse::pressure(text);
    _ = parse::cpu_count(text);
    _ = parse::cgroup_mount(text);
    assert_ne!(parse::period(text), Some(0));
    for max in [parse::cfs_quota(text), parse::max(text)].into_iter().flatten() {
        assert!(max.quota_us != Some(0) && max.period_us != Some(0), "{max:?}");
    }
}

fn process_files(data: &[u8], text: &str) {
    if let Some(task) = Task::parse(data) {
        _ = host::ticks(task.own_ticks);
        _ = spark::threads::role(&task.name);
    }
    _ = crate::agent::threads::parse_schedstat(text);
    _ = spark::threads::gc(text.lines());

    if let Some(Cgroups { cpu, usage }) = Cgroups::parse(data) {
        let parts_inside = cpu.components().chain(usage.components()).all(|part| matches!(part, Component::Normal(_)));
        assert!(parts_inside, "{cpu:?} or {usage:?} leads out of the mount");
    }
}

fn file_names(text: &str) {
    for name in text.lines() {
        _ = locate::pod_id(name);
        _ = locate::is_container(name, text.lines().last().unwrap_or_default());
    }
    let names: Vec<_> = text.lines().map(PathBuf::from).collect();
    assert!(!files::rolling(&names).is_ok_and(|parts| parts.is_empty()));
}

/// The input is a cgroup's path on the first line, then a command line as procfs gives it.
fn command_line(text: &str) {
    let (cgroup, command) = text.split_once('\n').unwrap_or(("", text));
    let arguments: Vec<&str> = command.split('\0').collect();
    if let Some(workload) = spark::process::workload(&arguments, Path::new(cgroup)) {
        assert!(workload.application_name.len() <= 63 && workload.application_name.is_ascii(), "{workload:?}");
    }
}
