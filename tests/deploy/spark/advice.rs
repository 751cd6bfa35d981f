//! Follows `recommend` with real Spark. How much faster the jobs then are is for `benches.recommend` to say.

use serde_json::{Value, json};

use super::jobs::Jobs;
use super::monitor_jobs;
use crate::harness::helm::Release;
use crate::harness::monitoring::Prometheus;
use crate::support::exporter::BINARY;
use crate::support::lab::{Namespace, on_node};
use crate::support::shell::Run;

const MAX_LIMIT_CORES: f64 = 1.5;
const EVIDENCE: [&str; 5] = [
    "observed_seconds_total",
    "cpu_usage_seconds_total",
    "limit_delay_container_seconds_total",
    "contention_delay_container_seconds_total",
    "recommended_limit_cores",
];

struct Case {
    name: &'static str,
    jobs: Jobs,
    /// Each is `spark.kubernetes.SETTING`.
    settings: &'static [&'static str],
}

impl Case {
    /// Only pods that were admitted and scheduled can succeed.
    fn run(&self, prometheus: &Prometheus, number: u32, flags: &str) {
        let own: Vec<_> = self.settings.iter().map(|setting| format!("spark.kubernetes.{setting}")).collect();
        let advised = flags.lines().map(|line| line.strip_prefix("--conf ").unwrap());
        let name = format!("{}-2026-03-0{number}", self.name);
        self.jobs.run(&name, &own.iter().map(String::as_str).chain(advised).collect::<Vec<_>>());
        prometheus
            .await_value(&format!(r#"count(throttlescope_run_end_time_seconds{{application_name="{name}"}})"#), 2.0);
        // A test's output is shown when it fails, and these figures then tell which rule of the judgement applied.
        for metric in EVIDENCE {
            let samples = prometheus.query(&format!(r#"throttlescope_run_{metric}{{application_name="{name}"}}"#));
            let by_role: Vec<_> = samples.iter().map(|sample| (&sample.labels["role"], sample.value)).collect();
            println!("{name} {metric}: {by_role:?}");
        }
    }

    fn recommend(&self, prometheus: &Prometheus, flags: &[&str]) -> String {
        let mut command = on_node(BINARY);
        command.args(["recommend", "--min-runs=1", "--prometheus", &prometheus.url(), "--application", self.name]);
        command.args(flags).run()
    }

    fn job(&self, prometheus: &Prometheus, flags: &[&str]) -> Value {
        let result = self.recommend(prometheus, &[flags, &["--output=json"]].concat());
        serde_json::from_str::<Value>(&result).unwrap()["jobs"][0].take()
    }

    /// Returns the executors' settings as they were proposed.
    fn follow(&self, prometheus: &Prometheus) -> Value {
        self.run(prometheus, 1, "");
        let before = self.job(prometheus, &[]);
        assert_eq!(before["status"], "change", "{before:#}");
        assert_eq!(self.job(prometheus, &["--from-cluster"])["executor"], before["executor"]);

        self.run(prometheus, 2, &self.recommend(prometheus, &["--output=conf"]));
        let after = self.job(prometheus, &[]);
        println!("{}", self.recommend(prometheus, &[]));
        for setting in ["request_cores", "limit_cores"] {
            let followed = &before["executor"][setting]["proposed"];
            assert_eq!(after["executor"][setting], json!({"current": followed, "proposed": followed}), "{after:#}");
        }
        // On two CPUs a job may still lose time to its own driver, or to a LimitRange's max, and must then say so.
        let loses_time = after["status"] == "change" && after["notes"].as_array().unwrap().len() > 1;
        assert!(after["status"] == "already_applied" || loses_time, "{after:#}");
        assert!(after["measured"]["after"]["run_seconds"].is_number(), "{after:#}");
        before["executor"].clone()
    }
}

#[test]
#[ignore = "needs the lab cluster, buildah, helm and prometheus"]
fn jobs_run_with_their_proposals_and_are_then_left_alone() {
    let namespace = Namespace::create("advice");
    let release = Release::install(&namespace, &json!({}));
    release.await_agent();
    let agents = monitor_jobs(json!({"essentialMetricsOnly": true})).into_iter().take(1).collect();
    let prometheus = Prometheus::start(agents, &namespace, "groups: []", None);
    let proposed = |executor: &Value, setting: &str| executor[setting]["proposed"].as_f64().unwrap();

    let settings = &["driver.request.cores=0.9", "executor.limit.cores=1"];
    let throttled = Case { name: "throttled", jobs: Jobs::new(), settings }.follow(&prometheus);
    assert!(proposed(&throttled, "limit_cores") >= 2.0, "{throttled}");

    let settings = &["driver.request.cores=0.2", "executor.request.cores=1.7"];
    let oversized = Case { name: "oversized", jobs: Jobs::mostly_waiting(), settings }.follow(&prometheus);
    assert!(proposed(&oversized, "request_cores") < 1.7, "{oversized}");

    let jobs = Jobs::new();
    jobs.apply_limit_range(json!({"type": "Container", "default": {"cpu": "1"}, "max": {"cpu": MAX_LIMIT_CORES}}));
    let settings = &["driver.request.cores=0.9", "driver.limit.cores=1.5"];
    let capped = Case { name: "capped", jobs, settings }.follow(&prometheus);
    assert_eq!((proposed(&capped, "limit_cores"), &capped["limit_source"]), (MAX_LIMIT_CORES, &json!("limitrange")));
    let exported =
        r#"max(throttlescope_run_proposed_limit_cores{application_name="capped-2026-03-01",role="executor"})"#;
    prometheus.await_value(exported, MAX_LIMIT_CORES);
}
