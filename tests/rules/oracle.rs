//! A few of the simulated schedules of `benches/oracle`, one of each kind. They are seeded, and nothing is timed.

use std::process::Command;

use crate::in_repository;
use crate::prometheus::succeed;

#[test]
#[ignore = "needs Python, prometheus and promtool"]
fn simulated_runs_lose_what_the_rules_and_report_say() {
    let mut oracle = Command::new("python3");
    oracle.current_dir(in_repository(".")).args(["-B", "-m", "benches.oracle", "--check=7"]);
    println!("{}", succeed(oracle.args(["--binary", env!("CARGO_BIN_EXE_throttlescope")])));
}
