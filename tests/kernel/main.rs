//! The real binary against real throttling: on this machine's cgroups, and on cgroup v2 in the lab's guests.
//! The assertions are about CPU time and counters, and hold on a busy machine.

mod agent;
mod compare;
mod group;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

/// Set in a guest, where a test may do what it must never do to the host.
const IN_GUEST: &str = "THROTTLESCOPE_TEST_IN_GUEST";

/// Runs those of this target's tests whose names contain `filter` inside the guest.
fn in_guest(kernel: &str, filter: &str, count: usize) {
    let mut vm = Command::new(support::shell::repository("tests/lab/vm"));
    vm.args(["-k", kernel, "-t", "900", "env", &format!("{IN_GUEST}=1")]).arg(std::env::current_exe().unwrap());
    let output = vm.args(["--ignored", "--test-threads=1", filter]).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && stdout.contains(&format!("ok. {count} passed")), "{stdout}{stderr}");
}

#[test]
#[ignore = "needs the lab's virtual machine"]
fn cgroup_v2_with_cpu_stat_local() {
    in_guest("6.12", "on_any_kernel", 3);
}

#[test]
#[ignore = "needs the lab's virtual machine"]
fn cgroup_v2_without_cpu_stat_local() {
    in_guest("6.1", "on_any_kernel", 3);
}
