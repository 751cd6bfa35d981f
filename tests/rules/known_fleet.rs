//! The fleet whose figures `grafana/*.test.ts` expect on the dashboards.
//!
//! | Run | Where | Seconds | Lost | What it is for |
//! |---|---|---|---|---|
//! | `etl-0.first` | eu, prod | 0 to 140 | 60 | Two nodes, waiting, threads, and a team on the driver alone |
//! | `etl-0.second` | eu, prod | 300 to 360 | 0 | The job's highest limit, and a driver that lived for 2 s |
//! | `etl-0.last` | eu, prod | 600 to 760 | 0 | Neighbours, and a driver with another name than its executor |
//! | `etl-0.dev` | eu, dev | 200 to 240 | 20 | The same id and job in another namespace; no driver |
//! | `etl-0.dev` | us, dev | 0 to 100 | 50 | Even the same run and node in another cluster |
//! | `spark-load` | eu, prod | 400 to 520 | 60 | A job that moved from YARN |
//! | `application_1_0001` | YARN | 0 to 60 | 0 | That job, unbounded and with no cluster |
//! | `application_1_0002` | YARN | 100 to 160 | unknown | An agent that sees no cgroup |
//! | `spark-old` | us, ml | -660 to 120 | 90 | It is older than its agent, which has no PSI, and its name needs escaping |

use serde_json::json;

use crate::fleet::Phase::{Busy, Starved, Throttled};
use crate::fleet::{Container, EPOCH, Fleet, driver, executor};

pub const START: i64 = EPOCH - 120;
pub const END: i64 = EPOCH + 1140;
const SCRAPE_SECONDS: usize = 15;
/// Two replicas of Prometheus scrape this cluster.
const EU: [&str; 2] = [r#"cluster="eu",replica="a""#, r#"cluster="eu",replica="b""#];

/// Lines of OpenMetrics.
pub fn samples() -> String {
    [in_eu(), in_us(), on_yarn(), waiting(), threads(), agent_health()].concat()
}

fn etl(container: Container, namespace: &str, qualifier: &str) -> Container {
    let run = format!("etl-0.{qualifier}");
    let names = json!({"application_id": "etl-0", "application_name": "etl", "application_run": run});
    container.with(names).with(json!({"namespace": namespace}))
}

fn in_eu() -> String {
    let team = json!({"pod_labels": {"label_team": "ads"}});
    let load = json!({
        "namespace": "prod", "application_id": "spark-load", "application_run": "spark-load",
        "application_name": "load-2026-03-02", "pod_labels": {"label_team": "data"},
    });
    let containers = [
        etl(driver(0, &[Busy(140, 1)]), "prod", "first").unbounded().with(team).on("node-a"),
        etl(executor(10, &[Throttled(120)]), "prod", "first").on("node-a"),
        etl(executor(10, &[Throttled(120)]), "prod", "first").on("node-b"),
        etl(executor(300, &[Busy(60, 1)]), "prod", "second").limited_to(4).on("node-a"),
        etl(driver(600, &[Busy(160, 1)]), "prod", "last")
            .limited_to(3)
            .with(json!({"application_name": "submitted-as"}))
            .on("node-a"),
        etl(executor(690, &[Starved(60)]), "prod", "last").limited_to(2).on("node-a"),
        etl(executor(200, &[Throttled(40)]), "dev", "dev").with(json!({"declared_limit": "limitrange"})).on("node-a"),
        executor(400, &[Throttled(120)]).with(load).on("node-b"),
        etl(driver(320, &[Busy(2, 1)]), "prod", "second").on("node-b"),
    ];
    Fleet { target_labels: EU.to_vec(), scrape_seconds: SCRAPE_SECONDS as i64, ..Fleet::new(containers) }.samples()
}

fn in_us() -> String {
    let old = json!({
        "namespace": "ml", "application_id": "spark-old", "application_run": "spark-old",
        "application_name": r"Bob's (a+b) & c\d #x", "job_name": r"Bob's (a+b) & c\d #x",
    });
    let containers = [
        etl(executor(0, &[Throttled(100)]), "dev", "dev").on("node-a"),
        executor(-660, &[Throttled(780)]).with(old).without_psi().on("node-a"),
    ];
    Fleet { target_labels: vec![r#"cluster="us""#], scrape_seconds: SCRAPE_SECONDS as i64, ..Fleet::new(containers) }
        .samples()
}

fn on_yarn() -> String {
    let blind = json!({"application_id": "application_1_0002", "application_name": "blind"});
    let samples = Fleet::new([
        executor(0, &[Busy(60, 2)]).on_yarn().with(json!({"application_name": "load-2026-03-01"})).on("yarn-a"),
        executor(100, &[Busy(60, 1)]).on_yarn().with(blind).on("yarn-a"),
    ])
    .samples();
    let is_known = |line: &&str| !(line.contains("blind") && (line.contains("_delay_") || line.contains("_limit_")));
    samples.split_inclusive('\n').filter(is_known).collect()
}

/// One made-up series, scraped between two times after [`EPOCH`].
pub fn series(name: &str, labels: &str, from: i64, to: i64, value: impl Fn(i64) -> f64) -> String {
    let times = (from..=to).step_by(SCRAPE_SECONDS);
    times.map(|time| format!("{name}{{{labels}}} {} {}\n", value(time), EPOCH + time)).collect()
}

fn of_first_run(name: &str, labels: &str, value: impl Fn(i64) -> f64) -> String {
    let run = r#"namespace="prod",application_id="etl-0",application_name="etl",application_run="etl-0.first",job_name="etl""#;
    let name = format!("throttlescope_{name}");
    EU.map(|target| series(&name, &format!("{target},{run},{labels}"), 0, 135, &value)).concat()
}

/// What `cluster` would export: two executors that each waited for 20 s.
fn waiting() -> String {
    let pending = |time| if time < 15 { 2.0 } else { 0.0 };
    let team = r#"label_team="ads""#;
    [
        of_first_run("application_executor_wait_seconds_total", &format!(r#"{team},stage="scheduling""#), |_| 30.0),
        of_first_run("application_executor_wait_seconds_total", &format!(r#"{team},stage="starting""#), |_| 10.0),
        of_first_run("application_executors_started_total", team, |time| 2.0 - pending(time)),
        of_first_run("application_executors", &format!(r#"{team},phase="running""#), |time| 2.0 - pending(time)),
        of_first_run("application_pending_executors", &format!(r#"{team},reason="taint""#), pending),
    ]
    .concat()
}

fn threads() -> String {
    let of_kind = |(kind, cores): (&str, f64)| {
        let labels = format!(r#"role="executor",observation="threads",kind="{kind}""#);
        of_first_run("thread_cpu_seconds_total", &labels, |time| cores * time as f64)
    };
    [("task", 0.75), ("gc", 0.25)].map(of_kind).concat()
}

/// What a replay cannot export, for `node-a` in `eu`.
fn agent_health() -> String {
    let of_agent = |name, labels: &str, value: fn(i64) -> f64| {
        EU.map(|target| series(name, &format!("{target},{labels}"), -60, END - EPOCH, value)).concat()
    };
    [
        of_agent("throttlescope_pod_watch_up", r#"node="node-a""#, |_| 1.0),
        of_agent("process_cpu_seconds_total", r#"node="node-a""#, |time| 0.002 * (time + 60) as f64),
        of_agent("process_resident_memory_bytes", r#"node="node-a""#, |_| 12e6),
        of_agent("process_resident_memory_bytes", r#"job="another-program""#, |_| 99e6),
    ]
    .concat()
}
