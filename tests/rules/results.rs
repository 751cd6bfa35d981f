//! The documented results of the rules keep the labels and the values that they were released with.

use crate::released;
use crate::scenario::{Phase, Scenario, executor};

#[test]
#[ignore = "needs promtool"]
fn released_results_keep_their_labels_and_values() {
    // Two limited executors side by side each lose half of 100 s. On YARN, a limit would add a quarter to one's 100 s.
    let limited = executor(7, &[Phase(100, 1.0, 0.5)]);
    let unbounded = executor(7, &[Phase(100, 2.0, 0.0)]).on_yarn().slowed_if_capped(0.25);
    let mut scenario = Scenario::new([limited.clone(), limited, unbounded]);
    for line in released::names("values of the rules") {
        let (series, value) = line.rsplit_once(' ').unwrap();
        scenario = scenario.expect_at(210, &format!("sum({series})"), value.parse().unwrap(), 0.001);
    }
    scenario.run();
}
