//! Describes a made-up fleet, and has the real agent say what Prometheus would have scraped from each of its nodes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::process::Command;

use serde_json::{Value, json};

use crate::prometheus::{Prometheus, succeed};

/// Times are seconds after this Unix time, which is a whole hour.
pub const EPOCH: i64 = 1_700_002_800;
const NODE_CPUS: u32 = 64;
/// How long agents run before second 0, and after the last container.
const LEAD_SECONDS: i64 = 60;
pub const TRAIL_SECONDS: i64 = 240;

/// A stretch of a container's life, by its length in seconds.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Two busy threads under a limit of one core, which lose half of their time to it.
    Throttled(i64),
    /// A busy thread that its neighbours keep waiting for half of the time.
    Starved(i64),
    /// This many busy threads that nothing holds back.
    Busy(i64, u32),
    Idle(i64),
}

impl Phase {
    fn seconds(self) -> i64 {
        let (Self::Throttled(seconds) | Self::Starved(seconds) | Self::Busy(seconds, _) | Self::Idle(seconds)) = self;
        seconds
    }

    /// What each second adds to the CPU time, the throttled time and the stall time.
    fn rates(self) -> [f64; 3] {
        match self {
            Self::Throttled(_) => [1.0, 1.0, 0.5],
            Self::Starved(_) => [0.5, 0.0, 0.5],
            Self::Busy(_, threads) => [threads.into(), 0.0, 0.0],
            Self::Idle(_) => [0.0; 3],
        }
    }
}

#[derive(Clone)]
pub struct Container {
    start: i64,
    phases: Vec<Phase>,
    node: Option<&'static str>,
    limit_cores: Option<u32>,
    has_psi: bool,
    /// How many CPUs its cpuset has.
    cpus: Option<u32>,
    /// As in a recording.
    workload: Value,
}

/// An executor of the run `app-1` of `etl/wordcount`, with a limit of 1, on a node of its own.
pub fn executor(start: i64, phases: &[Phase]) -> Container {
    let workload = json!({
        "manager": "kubernetes", "role": "executor", "namespace": "etl", "container": "spark",
        "application_id": "app-1", "application_name": "wordcount", "pod_uid": "", "qos_class": "Burstable",
        "resource_profile": "0", "queue": "", "request_cores": 1.0, "executor_cores": 1.0, "declared_limit": "spec",
        "started_at": EPOCH + start,
    });
    Container { start, phases: phases.to_vec(), node: None, limit_cores: Some(1), has_psi: true, cpus: None, workload }
}

pub fn driver(start: i64, phases: &[Phase]) -> Container {
    executor(start, phases).with(json!({"role": "driver", "resource_profile": "", "executor_cores": null}))
}

impl Container {
    /// Replaces these fields of its workload.
    pub fn with(mut self, fields: Value) -> Self {
        self.workload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self
    }

    pub fn on(self, node: &'static str) -> Self {
        Self { node: Some(node), ..self }
    }

    /// Not for a container with a [`Phase::Throttled`], whose counters are those of a limit of one core.
    pub fn limited_to(self, cores: u32) -> Self {
        Self { limit_cores: Some(cores), ..self }
    }

    /// As the static CPU manager confines a Guaranteed container that requests so many.
    #[allow(dead_code, reason = "only the tests of `recommend` care")]
    pub fn with_exclusive_cpus(self, cpus: u32) -> Self {
        Self { cpus: Some(cpus), ..self }.with(json!({"qos_class": "Guaranteed", "request_cores": cpus}))
    }

    pub fn without_psi(self) -> Self {
        Self { has_psi: false, ..self }
    }

    pub fn unbounded(self) -> Self {
        Self { limit_cores: None, ..self }.with(json!({"declared_limit": "none"}))
    }

    /// It belongs to another run of the job, which has no namespace and no limit.
    pub fn on_yarn(self) -> Self {
        self.unbounded().with(json!({"manager": "yarn", "namespace": "", "application_id": "application_1_0001"}))
    }

    pub fn end(&self) -> i64 {
        self.start + self.phases.iter().map(|phase| phase.seconds()).sum::<i64>()
    }

    /// The kernel's counters at a time in its life.
    fn reading(&self, group: usize, time: i64) -> Value {
        let mut totals = [0.0; 3];
        let mut seconds_left = time - self.start;
        for phase in &self.phases {
            let seconds = seconds_left.min(phase.seconds());
            seconds_left -= seconds;
            totals.iter_mut().zip(phase.rates()).for_each(|(total, rate)| *total += seconds as f64 * rate);
        }
        let [usage_ns, throttled_ns, stalled_ns] = totals.map(|seconds| (seconds * 1e9) as u64);
        // Pressure that is still zero means to the agent that the kernel does not track it.
        let stalled_us = stalled_ns / 1000 + 1;
        let quota_us = self.limit_cores.map(|cores| cores * 100_000);
        let level = json!({
            "group": group, "level": "container", "quota_us": quota_us, "period_us": 100_000,
            "usage_ns": usage_ns, "nr_periods": (time - self.start) * 10, "nr_throttled": throttled_ns / 100_000_000,
            "throttled_ns": throttled_ns, "burst_ns": 0,
        });
        json!({
            "group": group, "usage_ns": usage_ns, "local_throttled_ns": throttled_ns, "levels": [level],
            "cpus": self.cpus,
            "pressure": self.has_psi.then(|| json!({"some_us": stalled_us, "full_us": stalled_us})),
        })
    }
}

/// Every node is scraped at its own moment in the interval.
pub struct Fleet {
    pub containers: Vec<Container>,
    pub scrape_seconds: i64,
    /// In this time no agent runs. New ones take over afterwards.
    pub rollout: Option<Range<i64>>,
    /// In this time nothing is scraped.
    pub outage: Range<i64>,
    /// The outage and the rollout are of this node alone.
    pub disturbed_node: Option<&'static str>,
    /// The samples of successive nodes reach Prometheus this many seconds late.
    pub late_seconds: Vec<i64>,
    /// Each sample is stored once with each of these lists of labels, such as `cluster="eu",replica="a"`.
    pub target_labels: Vec<&'static str>,
}

impl Fleet {
    pub fn new(containers: impl IntoIterator<Item = Container>) -> Self {
        let containers = containers.into_iter().collect();
        let target_labels = vec![r#"job="throttlescope""#];
        Self {
            containers,
            scrape_seconds: 30,
            rollout: None,
            outage: 0..0,
            disturbed_node: None,
            late_seconds: vec![0],
            target_labels,
        }
    }

    pub fn end(&self) -> i64 {
        self.containers.iter().map(Container::end).max().unwrap() + TRAIL_SECONDS
    }

    /// Lines of OpenMetrics.
    pub fn samples(&self) -> String {
        let mut nodes = BTreeMap::<String, Vec<(usize, &Container)>>::new();
        for (index, container) in self.containers.iter().enumerate() {
            let node = container.node.map_or(format!("node-{index}"), str::to_owned);
            nodes.entry(node).or_default().push((index + 1, container));
        }
        let mut samples = String::new();
        for (index, (node, containers)) in nodes.iter().enumerate() {
            let start = -LEAD_SECONDS - (index as i64 * 7) % self.scrape_seconds;
            let is_disturbed = self.disturbed_node.is_none_or(|disturbed| disturbed == node);
            let outage = if is_disturbed { self.outage.clone() } else { 0..0 };
            let stops = self.rollout.iter().filter(|_| is_disturbed).flat_map(|rollout| [rollout.start, rollout.end]);
            let times: Vec<_> = [start].into_iter().chain(stops).chain([self.end()]).collect();
            for life in times.chunks(2) {
                let scrapes = self.scrapes(&recording(node, containers, life[0], life[1]));
                // An agent that is stopped does not wait for the end of the minute, as a replay does.
                let is_scraped = |time| time <= life[1] && !outage.contains(&time);
                samples += &self.as_stored(&scrapes, is_scraped, self.late_seconds[index % self.late_seconds.len()]);
            }
        }
        samples
    }

    fn scrapes(&self, recording: &str) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, recording).unwrap();
        let mut replay = Command::new(env!("CARGO_BIN_EXE_throttlescope"));
        succeed(replay.args(["replay", &format!("--scrapes={}s", self.scrape_seconds)]).arg(file.path()))
    }

    /// A backfilled sample cannot arrive late. It is stored under the time of its arrival, which hides it until then.
    fn as_stored(&self, scrapes: &str, is_scraped: impl Fn(i64) -> bool, late_seconds: i64) -> String {
        let mut stored = String::new();
        for line in scrapes.lines().filter(|line| !line.starts_with('#')) {
            let (sample, time) = line.rsplit_once(' ').unwrap();
            let time = time.parse::<f64>().unwrap() as i64;
            for labels in self.target_labels.iter().filter(|_| is_scraped(time - EPOCH)) {
                stored += &format!("{} {}\n", sample.replacen('{', &format!("{{{labels},"), 1), time + late_seconds);
            }
        }
        stored
    }
}

/// What one agent process would record, with a sample each second.
fn recording(node: &str, containers: &[(usize, &Container)], from: i64, to: i64) -> String {
    let header =
        json!({"format": "throttlescope-recording", "version": 1, "node": node, "run_id": format!("{node}.{from}.")});
    let mut lines = format!("{header}\n");
    for time in from..=to {
        let (mut workloads, mut readings) = (Vec::new(), Vec::new());
        for (number, container) in containers.iter().filter(|(_, each)| each.start < time && time <= each.end()) {
            let id = format!("container-{number}");
            if time == from.max(container.start + 1) {
                let executor_id = if container.workload["role"] == "driver" { "driver" } else { &number.to_string() };
                let names = json!({"container_id": id, "pod": format!("pod-{number}"), "executor_id": executor_id});
                workloads.push((*container).clone().with(names).workload);
            }
            readings.push(json!({"container_id": id, "cpu": container.reading(*number, time)}));
        }
        let clock = time - from;
        let node = json!({"cpus": NODE_CPUS, "idle_seconds": clock * i64::from(NODE_CPUS / 2)});
        let sample = json!({"clock": clock, "unix_time": EPOCH + time, "node": node, "workloads": workloads, "readings": readings});
        lines += &format!("{}\n", json!({"sample": sample}));
    }
    lines
}

/// A command that looks back from the time `end`, unless `flags` say otherwise.
pub fn asking(server: &Prometheus, subcommand: &str, end: i64, flags: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throttlescope"));
    command.env_clear().args([subcommand, "--prometheus", &server.address]).args(flags);
    if !flags.iter().any(|flag| flag.starts_with("--until")) {
        command.arg(until(end));
    }
    command
}

pub fn until(time: i64) -> String {
    format!("--until={}", jiff::Timestamp::from_second(EPOCH + time).unwrap())
}
