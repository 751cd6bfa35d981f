//! The agent against real throttling: on this machine's cgroups, and on cgroup v2 in the lab's guests.
//! The assertions are about CPU time and counters, and hold on a busy machine.

mod agent;
mod group;
#[path = "../../support/mod.rs"]
mod support;

use support::guest::{IN_GUEST, in_guest};

#[test]
#[ignore = "needs the lab's virtual machine"]
fn cgroup_v2_with_cpu_stat_local() {
    in_guest("6.12", "on_any_kernel", 2);
}

#[test]
#[ignore = "needs the lab's virtual machine"]
fn cgroup_v2_without_cpu_stat_local() {
    in_guest("6.1", "on_any_kernel", 2);
}
