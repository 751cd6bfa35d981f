//! The jobs that most tests ask about.

use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::fleet::Phase::{Busy, Throttled};
use crate::fleet::{Container, Fleet, asking, driver, executor};
use crate::prometheus::{Prometheus, Version};
use crate::support::shell::Run;

/// A name that would be markup, a formula, a comment's end or a colour, if it were not kept as text.
pub const AWKWARD: &str =
    "=1+1 <em>a</em>|\"b\"\n--conf x=\u{1b}[31m-and-a-name-that-goes-on-for-far-longer-than-any-column";
const NIGHT_SECONDS: i64 = 150;

pub struct Scene {
    server: Prometheus,
    end: i64,
}

/// Gives the containers of each of these nights the names of one run of the job.
pub fn nightly(
    (namespace, job): (&str, &str),
    nights: std::ops::Range<i64>,
    containers: impl Fn(i64) -> Vec<Container>,
) -> Vec<Container> {
    let run = |night: i64| {
        let id = format!("spark-{namespace}-{}-{night}", job.bytes().map(u32::from).sum::<u32>());
        let names = json!({
            "namespace": namespace, "application_id": id, "application_run": id, "job_name": job,
            "application_name": format!("{job}-2026-03-{:02}", night + 1),
        });
        containers(night * NIGHT_SECONDS).into_iter().map(move |each| each.with(names.clone()).on("node-a"))
    };
    nights.flat_map(run).collect()
}

pub fn throttled(start: i64) -> Container {
    executor(start, &[Throttled(100)]).with(json!({"executor_cores": 2}))
}

/// It requests 8 cores, and keeps this many busy.
pub fn oversized(start: i64, threads: u32) -> Container {
    executor(start, &[Busy(100, threads)]).limited_to(8).with(json!({"request_cores": 8}))
}

fn usual_jobs() -> Fleet {
    let run_by = |operator: &str, name: &str, team: &str| json!({"operator_object": {"operator": operator, "name": name}, "pod_labels": {"label_team": team}});
    let under_a_max =
        json!({"declared_limit": "limitrange", "bounds": {"max_limit_cores": 1.5, "default_limit_cores": 1}});
    let jobs = [
        nightly(("etl", "load"), 0..3, |start| {
            let containers = [driver(start, &[Busy(120, 1)]).unbounded(), throttled(start + 10), throttled(start + 10)];
            containers.map(|each| each.with(run_by("kubeflow", "load-app", "ads"))).to_vec()
        }),
        nightly(("ml", "idle"), 0..3, |start| vec![oversized(start, 1).with(run_by("apache", "idle-app", "search"))]),
        nightly(("tight", "capped"), 0..3, |start| vec![throttled(start).with(under_a_max.clone())]),
        nightly(("etl", "fixed"), 0..3, |start| vec![throttled(start)]),
        nightly(("etl", "fixed"), 3..6, |start| vec![executor(start, &[Busy(50, 2)]).limited_to(2)]),
        nightly(("etl", "steady"), 0..3, |start| vec![executor(start, &[Busy(100, 1)]).unbounded()]),
        nightly(("ml", "load"), 4..6, |start| vec![throttled(start)]),
        nightly(("odd", AWKWARD), 3..6, |start| vec![throttled(start)]),
    ];
    Fleet::new(jobs.concat())
}

impl Scene {
    pub fn usual() -> Self {
        Self::usual_on(Version::Two)
    }

    pub fn usual_on(version: Version) -> Self {
        static SAMPLES: LazyLock<String> = LazyLock::new(|| samples_of_runs(&usual_jobs()));
        Self { server: Prometheus::start(version, &SAMPLES, &[]), end: usual_jobs().end() }
    }

    /// It looks back from `end`.
    pub fn of(fleet: &Fleet, end: i64) -> Self {
        Self::of_samples(&samples_of_runs(fleet), end)
    }

    pub fn of_samples(samples: &str, end: i64) -> Self {
        Self { server: Prometheus::start(Version::Two, samples, &[]), end }
    }

    pub fn command(&self, subcommand: &str, flags: &[&str]) -> Command {
        asking(&self.server, subcommand, self.end, flags)
    }

    pub fn text(&self, flags: &[&str]) -> String {
        self.command("recommend", flags).run()
    }

    /// What it prints, given these LimitRanges and quotas.
    pub fn under(&self, policies: &[Value], flags: &[&str]) -> String {
        self.command("recommend", flags).arg("--policies=-").input(&list(policies)).run()
    }

    pub fn json(&self, flags: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[flags, &["--output=json"]].concat())).unwrap()
    }
}

/// Leaving out single containers' series shows that they are not needed.
pub fn samples_of_runs(fleet: &Fleet) -> String {
    fleet.samples().split_inclusive('\n').filter(|line| !line.contains("executor_id=")).collect()
}

#[track_caller]
pub fn job<'a>(result: &'a Value, namespace: &str, name: &str) -> &'a Value {
    let mut jobs = result["jobs"].as_array().unwrap().iter();
    jobs.find(|job| job["namespace"] == namespace && job["name"] == name).unwrap_or_else(|| panic!("{result:#}"))
}

pub fn limit_range(namespace: &str, limits: Value) -> Value {
    let metadata = json!({"name": "cpu", "namespace": namespace});
    json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": metadata, "spec": {"limits": [limits]}})
}

pub fn quota(namespace: &str, hard: Value) -> Value {
    let metadata = json!({"name": "cpu", "namespace": namespace});
    json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}})
}

/// As `kubectl get` writes them.
pub fn list(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// The executors' proposed request and limit.
pub fn proposed(job: &Value) -> [Option<f64>; 2] {
    ["request_cores", "limit_cores"].map(|setting| job["executor"][setting]["proposed"].as_f64())
}

#[track_caller]
pub fn assert_near(value: &Value, truth: f64) {
    assert!(value.as_f64().is_some_and(|value| (value - truth).abs() <= 0.03 * truth.abs()), "{value} is not {truth}");
}

pub fn only_job(fleet: &Fleet, end: i64, flags: &[&str]) -> Value {
    let result = Scene::of(fleet, end).json(flags);
    assert_eq!(result["jobs"].as_array().unwrap().len(), 1, "{result:#}");
    result["jobs"][0].clone()
}

pub fn after_all(fleet: Fleet) -> Value {
    only_job(&fleet, fleet.end(), &[])
}
