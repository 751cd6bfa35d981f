//! The chart's agent, a Prometheus that scrapes it, and `recommend` asking that about one namespace.

use serde_json::{Value, json};

use crate::harness::discovery::job_of;
use crate::harness::helm::{Release, Rendered};
use crate::harness::monitoring::{Alertmanager, Prometheus};
use crate::support::exporter::BINARY;
use crate::support::lab::{Namespace, on_node};
use crate::support::shell::Run;

pub struct Watched<'a> {
    pub prometheus: Prometheus,
    pub alertmanager: Alertmanager,
    jobs: &'a Namespace,
    _release: Release<'a>,
}

impl<'a> Watched<'a> {
    /// Installs the chart in `agents`.
    pub fn start(agents: &'a Namespace, jobs: &'a Namespace) -> Self {
        // The default threshold is for jobs of minutes.
        let values = json!({"rulesConfigMap": {"enabled": true}, "alerts": {"slowedByLimitRange": {"lostSeconds": 3}}});
        let release = Release::install(agents, &values);
        release.await_agent();
        let mut get_rules = agents.kubectl(r"get configmap --output=jsonpath={.data.throttlescope\.rules\.yaml}");
        let rules = get_rules.arg(format!("{}-rules", release.name())).run();
        // The policy must work from the series that every installation keeps.
        let monitored = json!({"podMonitor": {"enabled": true}, "scrape": {"essentialMetricsOnly": true}});
        let scrape_job = job_of(Rendered::new(&monitored).only("PodMonitor"));
        let alertmanager = Alertmanager::start();
        let prometheus = Prometheus::start(vec![scrape_job], agents, &rules, Some(&alertmanager));
        Self { prometheus, alertmanager, jobs, _release: release }
    }

    /// Each run has a driver and one executor.
    pub fn await_ended_runs(&self, count: u32) {
        // The agent stops exporting a run soon after its end.
        let ends = format!(r#"throttlescope_run_end_time_seconds{{namespace="{}"}}[1h]"#, self.jobs.name);
        self.prometheus.await_value(&format!("count(last_over_time({ends}))"), f64::from(2 * count));
    }

    pub fn recommend(&self, output: &str) -> String {
        let mut command = on_node(BINARY);
        command.args(["recommend", "--min-runs=2", "--from-cluster", "--prometheus", &self.prometheus.url()]);
        command.args(["--namespace", &self.jobs.name, "--output", output]).run()
    }

    pub fn only_job(&self) -> Value {
        let result: Value = serde_json::from_str(&self.recommend("json")).unwrap();
        assert_eq!(result["jobs"].as_array().unwrap().len(), 1, "{result:#}");
        result["jobs"][0].clone()
    }
}
