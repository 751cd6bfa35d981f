//! An hour of 300 jobs, on which `grafana/drawn.test.ts` draws the dashboards. Its names and ids are as long as real ones.

use serde_json::json;

use crate::fleet::Phase::{Busy, Idle, Starved, Throttled};
use crate::fleet::{Container, Fleet, driver, executor};
use crate::known_fleet::series;

/// The last runs are still under way.
pub const NOW: i64 = 3300;

const TEAMS: [&str; 6] = ["ads", "payments", "search", "risk", "growth", "data-platform"];
const SUBJECTS: [&str; 10] = [
    "clickstream",
    "orders",
    "ledger",
    "customer-profile",
    "inventory",
    "sessions",
    "fraud-features",
    "catalogue",
    "attribution",
    "invoices",
];
const STEPS: [&str; 5] = ["ingest", "compaction", "hourly-rollup", "export", "deduplicate"];
const JOBS: usize = TEAMS.len() * SUBJECTS.len() * STEPS.len();
const NODES: [&str; 6] = [
    "ip-10-42-113-207.eu-west-1.compute.internal",
    "ip-10-42-17-84.eu-west-1.compute.internal",
    "ip-10-42-201-9.eu-west-1.compute.internal",
    "ip-10-42-66-140.eu-west-1.compute.internal",
    "ip-10-42-90-31.eu-west-1.compute.internal",
    "ip-10-42-148-172.eu-west-1.compute.internal",
];
/// Only the first so many jobs keep the metrics of single containers, which Fleet does not read. They have a cluster of
/// their own.
const DETAILED_JOBS: usize = 20;
const DETAILED_CLUSTER: &str = r#"cluster="prod-eu""#;
const OTHER_CLUSTER: &str = r#"cluster="prod-us""#;

/// A number below `bound` that looks random, and is the same each time.
fn scattered(job: usize, salt: u64, bound: i64) -> i64 {
    let mixed = (job as u64 * 100_003 + salt + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (((mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33) as i64) % bound
}

/// Which trouble a job has, if any. One job in ten is of each kind.
fn kind_of(job: usize) -> usize {
    (job + job / 10) % 10
}

struct Run {
    job: usize,
    start: i64,
    is_fixed: bool,
}

impl Run {
    fn team(&self) -> &'static str {
        let names = SUBJECTS.len() * STEPS.len();
        TEAMS[(self.job % names + self.job / names) % TEAMS.len()]
    }

    fn namespace(&self) -> String {
        format!("{}-etl", self.team())
    }

    fn name(&self) -> String {
        format!("{}-{}", SUBJECTS[self.job % SUBJECTS.len()], STEPS[self.job / SUBJECTS.len() % STEPS.len()])
    }

    fn id(&self) -> String {
        let parts = (0..4).map(|part| format!("{:08x}", scattered(self.job, self.start as u64 + part, 1 << 31)));
        format!("spark-{}", parts.collect::<String>())
    }

    fn containers(&self) -> Vec<Container> {
        let (start, kind) = (self.start + 10, kind_of(self.job));
        let (slow, calm) = (20 + scattered(self.job, 1, 28).pow(2), 30 + scattered(self.job, 2, 120));
        let source = if self.job % 9 == 4 { "policy" } else { ["spec", "limitrange"][kind % 2] };
        let has_slow_driver = kind == 4 && self.job.is_multiple_of(2);
        let work = match kind {
            _ if self.job == 0 => executor(start, &[Throttled(900), Starved(120), Busy(120, 1)]),
            _ if self.is_fixed => executor(start, &[Busy(slow / 2, 2), Busy(calm, 1)]).limited_to(2),
            0 | 1 => executor(start, &[Throttled(slow), Busy(calm, 1)]).with(json!({"declared_limit": source})),
            2 if self.job.is_multiple_of(3) => executor(start, &[Throttled(slow), Busy(calm, 1)]).without_psi(),
            3 => executor(start, &[Starved(slow / 4), Busy(calm, 1)]).limited_to(2),
            _ if has_slow_driver => executor(start, &[Idle(slow), Busy(calm, 1)]).limited_to(2),
            5 => executor(start, &[Busy(calm, 2)]).unbounded(),
            _ => executor(start, &[Busy(calm, 1)]).limited_to(4),
        };
        let planning = if has_slow_driver { slow } else { 0 };
        let driver = driver(self.start, &[Throttled(planning), Idle(work.end() - self.start - planning)]);
        let mut containers = vec![work; if self.job == 0 { 8 } else { 1 }];
        // Some drivers run outside the cluster.
        containers.extend((self.job % 7 != 3).then_some(driver));
        let names = json!({
            "namespace": self.namespace(), "application_id": self.id(), "application_run": self.id(),
            "application_name": format!("{}-20231114", self.name()), "pod_labels": {"label_team": self.team()},
        });
        let placed = |(index, container): (usize, Container)| {
            container.with(names.clone()).on(NODES[(self.job + index) % NODES.len()])
        };
        containers.into_iter().enumerate().map(placed).collect()
    }

    /// What `cluster`, and an agent that sees threads, would export.
    fn made_up_samples(&self, cluster: &str) -> String {
        let (id, name, namespace) = (self.id(), self.name(), self.namespace());
        let run = format!(r#"{cluster},namespace="{namespace}",application_run="{id}",job_name="{name}""#);
        let run = format!(r#"{run},application_name="{name}-20231114""#);
        let (start, end) = (self.start, self.containers()[0].end());
        let executors = if self.job == 0 { 8.0 } else { 1.0 };
        let one = |name: &str, labels: &str, value: &dyn Fn(i64) -> f64| {
            series(&format!("throttlescope_{name}"), &format!("{run}{labels}"), start, end, value)
        };
        let pending = |time| if time < start + 15 { executors } else { 0.0 };
        let mut samples =
            one("application_executor_wait_seconds_total", r#",stage="scheduling""#, &|_| 10.0 * executors);
        samples += &one("application_executors_started_total", "", &|time| executors - pending(time));
        if self.job == 0 {
            samples += &one("application_executors", r#",phase="running""#, &|time| executors - pending(time));
            samples += &one("application_pending_executors", r#",reason="insufficient_cpu""#, &pending);
            for (kind, cores) in [("task", 0.8), ("gc", 0.15), ("jit", 0.05)] {
                let labels = format!(r#",role="executor",kind="{kind}""#);
                samples += &one("thread_cpu_seconds_total", &labels, &|time| cores * (time - start) as f64);
            }
        }
        samples
    }
}

/// A few of the throttled jobs run again with a higher limit.
fn runs_of(job: usize) -> Vec<Run> {
    let run = |start, is_fixed| Run { job, start, is_fixed };
    match job {
        0 => vec![run(0, false), run(1500, false)],
        _ if kind_of(job) == 1 && job.is_multiple_of(3) => vec![run(100, false), run(1500, true), run(2200, true)],
        _ => vec![run(scattered(job, 0, NOW - 300), false)],
    }
}

fn in_cluster(cluster: &'static str, jobs: std::ops::Range<usize>) -> String {
    let runs: Vec<_> = jobs.flat_map(runs_of).collect();
    let fleet = Fleet { target_labels: vec![cluster], ..Fleet::new(runs.iter().flat_map(Run::containers)) };
    fleet.samples() + &runs.iter().map(|run| run.made_up_samples(cluster)).collect::<String>()
}

/// What a replay cannot export.
fn agent_health() -> String {
    let agent = format!(r#"{DETAILED_CLUSTER},node="{}""#, NODES[0]);
    [
        series("throttlescope_pod_watch_up", &agent, 0, NOW, |_| 1.0),
        series("process_cpu_seconds_total", &agent, 0, NOW, |time| 0.002 * time as f64),
        series("process_resident_memory_bytes", &agent, 0, NOW, |_| 12e6),
    ]
    .concat()
}

/// Lines of OpenMetrics.
pub fn samples() -> String {
    let others = in_cluster(OTHER_CLUSTER, DETAILED_JOBS..JOBS);
    let others: String = others.split_inclusive('\n').filter(|line| !line.contains("executor_id=")).collect();
    [in_cluster(DETAILED_CLUSTER, 0..DETAILED_JOBS), others, agent_health()].concat()
}
