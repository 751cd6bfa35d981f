//! Jobs whose limits change, with the figures that `savings.test.ts` and `advice.test.ts` in `grafana/` expect.
//!
//! | Job | Team | Seconds before | Seconds after | Saved | What it is for |
//! |---|---|---|---|---|---|
//! | `raised` | ads | 240, 200, 220 | 100, 110, 130 | 330 | Medians, and a last run that is still under way |
//! | `planner` | ads | 200, 200 | 100, 100 | 200 | Only the driver's limit changes, and executors have none |
//! | `slower` | data | 120, 120 | 150, 150 | -60 | A change that did harm |
//! | `freed` | none | 180, 180 | 90 | 90 | The limit is removed |
//! | `shrunk` | ml | 240, 240 | 60, 60 | unknown | It has half of the work afterwards |
//! | `healthy` | ml | 120, 120 | 100, 100 | unknown | It lost no time before |
//! | `cached` | ml | 240, 240 | 60, 60 | unknown | It lost 20 s before, and gains far more by no longer waiting |
//! | `in-turns` | ml | 240, 240, 240 | 120, 120, 120 | unknown | Runs with two limits take turns |
//! | `unfixed` | ml | 200, 200, 160, 160 | | unknown | It gets faster with no change, under a limit from the admission policy |
//! | `warm-up` | ml | 600 | | unknown | Its agent advises a higher limit at first, and then takes that back |

use serde_json::json;

use crate::fleet::Phase::{Busy, Idle, Throttled};
use crate::fleet::{Container, Fleet, driver, executor};

const SECONDS_BETWEEN_RUNS: i64 = 300;
/// The last run of `raised` is under way, and the others' totals are final.
pub const NOW: i64 = 2100;

/// The containers of one run, by its start.
type Run = Box<dyn Fn(i64) -> Vec<Container>>;

fn throttled(seconds: i64) -> Run {
    Box::new(move |start| vec![executor(start, &[Throttled(seconds)])])
}

fn throttled_by_policy(seconds: i64) -> Run {
    Box::new(move |start| vec![executor(start, &[Throttled(seconds)]).with(json!({"declared_limit": "policy"}))])
}

fn limited(cores: u32, seconds: i64, threads: u32) -> Run {
    Box::new(move |start| vec![executor(start, &[Busy(seconds, threads)]).limited_to(cores)])
}

fn after_planning(driver_at: fn(i64) -> Container) -> Run {
    Box::new(move |start| {
        let driver = driver_at(start);
        vec![executor(driver.end() - 40, &[Busy(40, 1)]).unbounded(), driver]
    })
}

fn job(name: &'static str, team: Option<&str>, runs: impl IntoIterator<Item = Run>) -> Vec<Container> {
    let labels = team.map_or(json!({}), |team| json!({"label_team": team}));
    let of_run = |(number, run): (i64, Run)| {
        let id = format!("spark-{name}-{number}");
        let names =
            json!({"application_id": id, "application_run": id, "application_name": name, "pod_labels": labels});
        run(number * SECONDS_BETWEEN_RUNS).into_iter().map(move |container| container.with(names.clone()).on(name))
    };
    (0..).zip(runs).flat_map(of_run).collect()
}

/// Lines of OpenMetrics, as two replicas of Prometheus would store them.
pub fn samples() -> String {
    let slow_driver = |start| driver(start, &[Throttled(160), Idle(40)]);
    let fast_driver = |start| driver(start, &[Busy(60, 2), Idle(40)]).limited_to(2);
    let raised = [240, 200, 220].map(throttled).into_iter().chain([100, 110, 130, 400].map(|time| limited(2, time, 2)));
    let unbounded: Run = Box::new(|start| vec![executor(start, &[Busy(90, 2)]).unbounded()]);
    let warm_up: Run = Box::new(|start| vec![executor(start, &[Throttled(20), Busy(580, 1)])]);
    let waiting = || -> Run { Box::new(|start| vec![executor(start, &[Throttled(40), Idle(200)])]) };
    let cached = || -> Run { Box::new(|start| vec![executor(start, &[Busy(20, 2), Idle(40)]).limited_to(2)]) };
    let jobs = [
        job("warm-up", Some("ml"), [warm_up]),
        job("raised", Some("ads"), raised),
        job("planner", Some("ads"), [slow_driver, slow_driver, fast_driver, fast_driver].map(after_planning)),
        job("slower", Some("data"), [throttled(120), throttled(120), limited(2, 150, 1), limited(2, 150, 1)]),
        job("freed", None, [throttled(180), throttled(180), unbounded]),
        job("shrunk", Some("ml"), [throttled(240), throttled(240), limited(2, 60, 2), limited(2, 60, 2)]),
        job("healthy", Some("ml"), [limited(2, 120, 1), limited(2, 120, 1), limited(4, 100, 1), limited(4, 100, 1)]),
        job("cached", Some("ml"), [waiting(), waiting(), cached(), cached()]),
        job("in-turns", Some("ml"), (0..3).flat_map(|_| [throttled(240), limited(2, 120, 2)])),
        job("unfixed", Some("ml"), [200, 200, 160, 160].map(throttled_by_policy)),
    ];
    Fleet { target_labels: vec![r#"replica="a""#, r#"replica="b""#], ..Fleet::new(jobs.concat()) }.samples()
}
