//! Runs tests on a cgroup v2 kernel, in one of the lab's virtual machines.

use std::process::Command;

/// Set in a guest, where a test may do what it must never do to the host.
pub const IN_GUEST: &str = "THROTTLESCOPE_TEST_IN_GUEST";

/// Runs those of this target's tests whose names contain `filter` inside the guest.
pub fn in_guest(kernel: &str, filter: &str, count: usize) {
    let mut vm = Command::new(super::shell::repository("tests/lab/vm"));
    vm.args(["-k", kernel, "-t", "900", "env", &format!("{IN_GUEST}=1")]).arg(std::env::current_exe().unwrap());
    let output = vm.args(["--ignored", "--test-threads=1", filter]).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && stdout.contains(&format!("ok. {count} passed")), "{stdout}{stderr}");
}
