//! Generates jobs whose true needs are known, and works out what the agents would see of their runs.

use std::time::Duration;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::check::{CpuPolicies, RunShape};
use crate::history::{ApplicationHistory, QueryWindow, RunPartHistory, RunSelection};
use crate::model::{CpuBounds, CpuLimit, CpuSettings, DelayKind, LIMIT_FACTORS, LimitSource, Manager, Role};
use crate::recommend::job::{Job, JobNames};
use crate::recommend::{Options, RecommendFormat, observed};

pub const WINDOW: QueryWindow = QueryWindow { end_unix_seconds: 1e6, seconds: 1_000_000 };
pub const SECONDS_BETWEEN_RUNS: f64 = 20_000.0;

/// What a role does in a run of ordinary weight: it wants `peak_cores` for `busy_seconds`, and is otherwise idle.
#[derive(Debug, Clone, Copy)]
pub struct Load {
    pub peak_cores: f64,
    pub busy_seconds: f64,
    pub idle_seconds: f64,
}

/// Arrays hold the driver's and then the executors'. The driver works first, and the executors after it.
#[derive(Debug, Clone)]
pub struct TrueJob {
    pub loads: [Load; 2],
    pub settings: [CpuSettings; 2],
    /// They share a node. All but the first have this share of its load.
    pub executors: usize,
    pub others_share: f64,
    pub slots: f64,
    /// By how much each run's cores differ from the ordinary.
    pub weights: Vec<f64>,
    pub is_on_full_nodes: bool,
    /// What the node enforces for each declared core, if it enforces limits at all.
    pub enforced_share: Option<f64>,
    pub room_cores: Option<f64>,
    /// The namespace's objects, and what the agent would make of its LimitRange.
    pub policies: Vec<Value>,
    pub seen_bounds: CpuBounds,
    pub gives_policies: bool,
    pub has_psi: bool,
    pub has_todays_agents: bool,
    pub has_default_name: bool,
    pub has_gaps: bool,
}

fn any_cores() -> impl Strategy<Value = f64> + Clone {
    prop_oneof![
        (2..80_u32).prop_map(|tenths| f64::from(tenths) / 10.0),
        (200..8000_u32).prop_map(|milli| f64::from(milli) / 1000.0)
    ]
}

fn any_role() -> impl Strategy<Value = (Load, CpuSettings)> {
    let load = (0.2..6.0, 5.0..200.0, 70.0..200.0).prop_map(|(peak_cores, busy_seconds, idle_seconds)| Load {
        peak_cores,
        busy_seconds,
        idle_seconds,
    });
    let settings =
        (any_cores(), prop::option::weighted(0.85, any_cores()), any::<bool>()).prop_map(|(a, b, is_guaranteed)| {
            let request = b.map_or(a, |b| a.min(b));
            CpuSettings {
                request_cores: Some(request),
                limit_cores: b.map(|b| if is_guaranteed { request } else { a.max(b) }),
            }
        });
    (load, settings)
}

/// Each bound lies this far beyond what the job already asks for, or does not exist.
fn slack() -> impl Strategy<Value = Option<f64>> {
    prop::option::weighted(0.35, prop_oneof![Just(0.0), any_cores()])
}

pub fn any_job() -> impl Strategy<Value = TrueJob> {
    let weight = prop_oneof![8 => Just(1.0), 3 => 0.8..1.2, 1 => 1.5..4.0];
    let shape = (any_role(), any_role(), 1..5_usize, 0.0..=1.0, 1..5_u32, prop::collection::vec(weight, 3..24));
    let node = (
        prop::bool::weighted(0.25),
        prop_oneof![6 => Just(Some(1.0)), 2 => (0.6..1.4).prop_map(Some), 1 => Just(None)],
        slack(),
    );
    let rare = || prop::bool::weighted(0.1);
    let sight = (any::<bool>(), rare(), rare(), rare(), rare());
    (shape, node, [slack(), slack(), slack(), slack(), slack()], sight).prop_map(|(shape, node, slack, sight)| {
        let (driver, executor, executors, others_share, slots, weights) = shape;
        let mut job = TrueJob {
            loads: [driver.0, executor.0],
            settings: [driver.1, executor.1],
            executors,
            others_share,
            slots: slots.into(),
            weights,
            is_on_full_nodes: node.0,
            enforced_share: node.1,
            room_cores: node
                .2
                .map(|more| driver.1.request_cores.unwrap().max(executor.1.request_cores.unwrap()) + more),
            policies: Vec::new(),
            seen_bounds: CpuBounds::default(),
            gives_policies: sight.0,
            has_psi: !sight.1,
            has_todays_agents: !sight.2 || node.1 != Some(1.0),
            has_default_name: sight.3,
            has_gaps: sight.4,
        };
        job.add_policies(slack);
        job
    })
}

impl TrueJob {
    /// Only `--policies` tells of a quota, so there is none without that.
    fn add_policies(&mut self, [min, max, ratio, requests, limits]: [Option<f64>; 5]) {
        let request = self.settings.map(|each| each.request_cores.unwrap());
        let limit = self.settings[0].limit_cores.zip(self.settings[1].limit_cores).map(<[f64; 2]>::from);
        let milli = |cores: f64| (cores * 1000.0).round() / 1000.0;
        let max_limit_cores = limit.zip(max).map(|(limit, more)| milli(limit[0].max(limit[1]) + more));
        self.seen_bounds = CpuBounds {
            min_request_cores: min.map(|less| milli((request[0].min(request[1]) - less / 8.0).max(0.01))),
            max_request_cores: max_limit_cores,
            max_limit_cores,
            max_limit_ratio: limit
                .zip(ratio)
                .map(|(limit, more)| milli((limit[0] / request[0]).max(limit[1] / request[1]) + 0.002 + more)),
            default_limit_cores: max_limit_cores,
        };
        let cpu = |cores: Option<f64>| cores.map_or(json!({}), |cores| json!({"cpu": cores.to_string()}));
        let total = |cores: [f64; 2]| cores[0] + self.executors as f64 * cores[1];
        let mut hard = json!({"pods": "100"});
        let quotas = [
            ("requests.cpu", requests.map(|more| total(request) + more)),
            ("limits.cpu", limit.zip(limits).map(|(limit, more)| total(limit) + more)),
        ];
        for (name, cores) in quotas.into_iter().filter(|_| self.gives_policies) {
            cores.into_iter().for_each(|cores| hard[name] = json!(format!("{cores:.3}")));
        }
        let CpuBounds { min_request_cores: min, max_limit_ratio: ratio, .. } = self.seen_bounds;
        let range = json!({"type": "Container", "min": cpu(min), "max": cpu(max_limit_cores), "maxLimitRequestRatio": cpu(ratio)});
        self.policies = vec![
            json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": hard}}),
            json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "l"}, "spec": {"limits": [range]}}),
        ];
    }

    pub fn shape(&self, [driver, executor]: [CpuSettings; 2]) -> RunShape {
        RunShape {
            driver: Some(driver),
            executor: Some(executor),
            executors: self.executors,
            spark_cores: Some(self.slots),
        }
    }

    /// What the busiest container of a role loses to its limit and to its neighbours.
    pub fn true_delays(&self, role: usize, settings: CpuSettings, weight: f64, is_node_full: bool) -> [f64; 2] {
        let Load { peak_cores, busy_seconds, .. } = self.loads[role];
        let seconds_at = |cores: f64| busy_seconds * (weight * peak_cores / cores).max(1.0);
        let limit = self.enforced_cores(settings).unwrap_or(f64::INFINITY);
        let given = if is_node_full { settings.request_cores.unwrap() } else { f64::INFINITY };
        [seconds_at(limit.min(given)) - seconds_at(given), seconds_at(given) - busy_seconds]
    }

    fn enforced_cores(&self, settings: CpuSettings) -> Option<f64> {
        Some(settings.limit_cores? * self.enforced_share?)
    }

    pub fn unbounded_seconds(&self, role: usize) -> f64 {
        self.loads[role].busy_seconds + self.loads[role].idle_seconds
    }

    /// One run for each weight, after `earlier` others.
    pub fn runs(&self, settings: [CpuSettings; 2], earlier: usize) -> Vec<ApplicationHistory> {
        let run = |(index, &weight): (usize, &f64)| {
            self.run(settings, weight, (earlier + index) as f64 * SECONDS_BETWEEN_RUNS)
        };
        self.weights.iter().enumerate().map(run).collect()
    }

    fn run(&self, settings: [CpuSettings; 2], weight: f64, start: f64) -> ApplicationHistory {
        let delays = [0, 1].map(|role| self.true_delays(role, settings[role], weight, self.is_on_full_nodes));
        let own_seconds = [0, 1].map(|role| self.unbounded_seconds(role) + delays[role][0] + delays[role][1]);
        let mut run = ApplicationHistory { manager: Some(Manager::Kubernetes), ..ApplicationHistory::default() };
        run.job.may_be_shared = self.has_default_name;
        for (index, role) in [Role::Driver, Role::Executor].into_iter().enumerate() {
            let ([limit, contention], declared) = (delays[index], settings[index]);
            run.loss.add(role, DelayKind::Limit, limit);
            if self.has_psi {
                run.loss.add(role, DelayKind::Contention, contention);
            }
            for (at, factor) in LIMIT_FACTORS.into_iter().enumerate() {
                let raised = CpuSettings { limit_cores: declared.limit_cores.map(|cores| factor * cores), ..declared };
                run.loss.add(
                    role,
                    DelayKind::WhatIf(at),
                    self.true_delays(index, raised, weight, self.is_on_full_nodes)[0],
                );
            }
            let (seconds, containers, loads) = match role {
                Role::Driver => (own_seconds[0] + own_seconds[1], 1, 1.0),
                Role::Executor => {
                    (own_seconds[1], self.executors, 1.0 + self.others_share * (self.executors - 1) as f64)
                }
            };
            let others = self.true_delays(index, declared, weight * self.others_share, self.is_on_full_nodes);
            let summed = |own: f64, kind: usize| own + (containers - 1) as f64 * others[kind];
            let cpu_seconds = weight * self.loads[index].peak_cores * self.loads[index].busy_seconds;
            let source = |cores: Option<f64>| if cores.is_some() { LimitSource::Spec } else { LimitSource::None };
            let until_unix_seconds = start + own_seconds[0] + own_seconds[1];
            run.parts.push(RunPartHistory {
                role,
                limit_source: Some(source(self.enforced_cores(declared))),
                has_default_profile: true,
                client_mode: false,
                limit_delay_is_upper_bound: !self.has_psi && summed(limit, 0) > 0.0,
                started_unix_seconds: Some(until_unix_seconds - seconds),
                until_unix_seconds,
                seconds,
                ended: true,
                observed_seconds: seconds,
                most_containers: containers,
                container_seconds: seconds * containers as f64,
                usage_seconds: Some(cpu_seconds * loads),
                limit_delay_seconds: Some(summed(limit, 0)),
                contention_delay_seconds: self.has_psi.then_some(summed(contention, 1)),
                limit_cores: self.enforced_cores(declared),
                declared_limit: self
                    .has_todays_agents
                    .then_some(CpuLimit { source: source(declared.limit_cores), cores: declared.limit_cores }),
                request_cores: declared.request_cores,
                executor_cores: (role == Role::Executor).then_some(self.slots),
                recommended_limit_cores: Some(
                    1.05 * cpu_seconds / (self.loads[index].busy_seconds + 0.05 * self.unbounded_seconds(index)),
                ),
                least_request_cores: None,
                bounds: self.seen_bounds.and(CpuBounds { max_request_cores: self.room_cores, ..CpuBounds::default() }),
                node_cores: Some(64.0),
                thread_cpu_seconds: None,
                jit_and_gc_cpu_seconds: None,
            });
        }
        run
    }

    pub fn ask(&self, runs: &[ApplicationHistory]) -> Job {
        let policies = self.gives_policies.then(|| CpuPolicies::from_objects(&self.policies));
        let names = JobNames { name: "job".to_owned(), namespace: "etl".to_owned(), ..JobNames::default() };
        observed::describe(names, &Vec::from_iter(runs), WINDOW, self.has_gaps, 3, policies.as_ref()).unwrap()
    }
}

pub fn proposed(job: &Job) -> [CpuSettings; 2] {
    [job.driver, job.executor].map(|role| role.unwrap().settings.proposed())
}

pub fn options() -> Options {
    let (namespaces, names_or_ids) = (Vec::new(), Vec::new());
    Options {
        prometheus: None,
        logs: None,
        selection: RunSelection { since: Duration::ZERO, until: None, namespaces, names_or_ids, job_labels: None },
        min_runs: 3,
        policy_files: Vec::new(),
        cluster: None,
        group_by: Some("namespace".to_owned()),
        price_per_core_hour: Some(0.04),
        currency: None,
        top: None,
        fail_above: None,
        operator: None,
        patch_has_namespace: true,
        policy_api: None,
        format: RecommendFormat::Json,
    }
}
