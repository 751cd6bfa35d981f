//! The promises of `recommend`, tried on generated folders of logs whose true use of CPU is known.

use proptest::prelude::*;
use serde_json::Value;

use super::{Log, folder, json, recommend};
use crate::scene::proposed;
use crate::support::exporter::throttlescope;
use crate::support::shell::Run;

const REQUEST: &str = "spark.kubernetes.executor.request.cores";
const NAMES: [&str; 6] = ["orders", "users", "clicks", "sales", "stock", "refunds"];

/// Its runs are an hour long, and differ in how many tasks its first executor runs. The other four run one.
#[derive(Debug, Clone)]
struct TrueJob {
    cores: u32,
    tasks_in_runs: Vec<u32>,
    cpu_share: f64,
    /// Something that the log does not show uses a core for each task that is off the CPU.
    has_helpers: bool,
    is_on_kubernetes: bool,
}

fn any_fleet() -> impl Strategy<Value = Vec<TrueJob>> {
    let tasks = prop::collection::vec(prop_oneof![6 => Just(1), 1 => 1..9_u32], 3..7);
    let cpu_share = prop_oneof![0.85..1.0, 0.01..1.0];
    let job = (1..9_u32, tasks, cpu_share, any::<[bool; 2]>()).prop_map(
        |(cores, tasks, cpu_share, [has_helpers, is_on_kubernetes])| {
            let tasks_in_runs = tasks.into_iter().map(|tasks| tasks.min(cores)).collect();
            TrueJob { cores, tasks_in_runs, cpu_share, has_helpers, is_on_kubernetes }
        },
    );
    prop::collection::vec(job, NAMES.len())
}

impl TrueJob {
    fn request_cores(&self) -> f64 {
        f64::from(self.cores) * if self.is_on_kubernetes { 1.4 } else { 1.0 }
    }

    fn logs(&self, name: &str) -> Vec<Log> {
        let log = |&tasks: &u32| {
            let others = Log::new(name, 5, self.cores).with_tasks(1..5, 1, 0..3600, self.cpu_share);
            let log = others.with_tasks(0..1, tasks as usize, 0..3600, self.cpu_share);
            if self.is_on_kubernetes {
                log.on_kubernetes().with_setting(REQUEST, &self.request_cores().to_string())
            } else {
                log
            }
        };
        self.tasks_in_runs.iter().map(log).collect()
    }

    /// On the busiest executor of its heaviest run.
    fn most_cores(&self) -> f64 {
        f64::from(*self.tasks_in_runs.iter().max().unwrap()) * if self.has_helpers { 1.0 } else { self.cpu_share }
    }
}

fn logs_of(fleet: &[TrueJob]) -> Vec<Log> {
    fleet.iter().zip(NAMES).flat_map(|(job, name)| job.logs(name)).collect()
}

fn job<'a>(result: &'a Value, name: &str) -> &'a Value {
    crate::scene::job(result, "", name)
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 24,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_job_is_called_safe_or_trimmed_for_cpu_that_its_log_lacks(fleet in any_fleet(), limit in 1..5_u32) {
        let result = json(folder(&logs_of(&fleet)), &["--limit", &limit.to_string()]);
        for (truth, name) in fleet.iter().zip(NAMES) {
            let (job, cores) = (job(&result, name), truth.request_cores());
            let request = proposed(job)[0].unwrap();
            prop_assert!(request >= truth.most_cores() && (truth.cpu_share > 0.6 || (request - cores).abs() < 1e-3), "{:#}", job);
            prop_assert!(truth.cpu_share < 0.7 || truth.most_cores() > cores / 3.0 || request < cores, "{:#}", job);
            let is_cleared = job["forecast"]["outlook"] == "safe" || job["status"] == "fine";
            prop_assert!(!is_cleared || truth.most_cores() <= 1.15 * f64::from(limit), "{:#}", job);
            prop_assert!(-job["core_hours_change"].as_f64().unwrap() < job["requested_core_hours"].as_f64().unwrap());
        }
    }

    #[test]
    fn the_flags_are_admitted_and_once_followed_are_all_that_is_proposed(fleet in any_fleet()) {
        let mut logs = logs_of(&fleet);
        let before = folder(&logs);
        for (truth, name) in fleet.iter().zip(NAMES) {
            let flags = recommend(&before, &["--output=conf", "--job", name]).run();
            throttlescope("check").arg(format!("--conf=spark.executor.cores={}", truth.cores)).arg(format!("--conf={REQUEST}={}", truth.request_cores())).args(flags.split_whitespace()).run();
            let settings = || flags.lines().map(|line| line.trim_start_matches("--conf ").split_once('=').unwrap());
            let follow = |log: Log| settings().fold(log.on_kubernetes(), |log, (key, value)| log.with_setting(key, value));
            logs.extend(truth.logs(name).into_iter().map(follow));
        }
        let after = folder(&logs);
        let flags = recommend(&after, &["--output=conf"]).run();
        prop_assert!(!flags.contains("--conf"), "{}", flags);
    }
}
