//! Describes an application's containers and turns them into the samples that Prometheus would scrape.

use serde_json::{Value, json};

use crate::{RECORDING_RULES, in_repository, promtool};

const LINGER: u32 = 120;

/// A stretch of a container's life: its length, the cores used, and the share of it lost to the limit.
#[derive(Clone, Copy)]
pub struct Phase(pub u32, pub f64, pub f64);

/// One observation. Times are seconds from the start of the test.
#[derive(Clone)]
pub struct Container {
    role: &'static str,
    on_yarn: bool,
    start: u32,
    phases: Vec<Phase>,
    scrape_offset: u32,
    usage_before: f64,
    agent_stops: bool,
    unreachable: std::ops::Range<u32>,
    named_at: u32,
    capped_share: Option<f64>,
}

pub fn executor(start: u32, phases: &[Phase]) -> Container {
    Container {
        role: "executor",
        on_yarn: false,
        start,
        phases: phases.to_vec(),
        scrape_offset: 0,
        usage_before: 0.0,
        agent_stops: false,
        unreachable: 0..0,
        named_at: 0,
        capped_share: None,
    }
}

pub fn driver(start: u32, phases: &[Phase]) -> Container {
    Container { role: "driver", ..executor(start, phases) }
}

impl Container {
    /// Puts it on a node that is scraped this long after the others.
    pub fn scraped_at(self, scrape_offset: u32) -> Self {
        Self { scrape_offset, ..self }
    }

    /// It is older than its agent, so the kernel's counter does not start at zero.
    pub fn having_used(self, usage_before: f64) -> Self {
        Self { usage_before, ..self }
    }

    /// The observation ends because the agent does: no end time, no lingering.
    pub fn until_the_agent_stops(self) -> Self {
        Self { agent_stops: true, ..self }
    }

    /// It belongs to another run of the job, which has no namespace and no limit.
    pub fn on_yarn(self) -> Self {
        Self { on_yarn: true, ..self }
    }

    /// A limit of its executor cores would add this share to its time.
    pub fn slowed_if_capped(self, share: f64) -> Self {
        Self { capped_share: Some(share), ..self }
    }

    pub fn unreachable(self, unreachable: std::ops::Range<u32>) -> Self {
        Self { unreachable, ..self }
    }

    /// Until then its `application_name` is the id, as on YARN before the ResourceManager answers.
    /// A driver that is never named stands for one whose program sets the name.
    pub fn named_at(self, named_at: u32) -> Self {
        Self { named_at, ..self }
    }

    fn end(&self) -> u32 {
        self.start + self.phases.iter().map(|phase| phase.0).sum::<u32>()
    }

    fn accumulated(&self, time: u32, per_second: impl Fn(Phase) -> f64) -> f64 {
        let mut left = time - self.start;
        let mut total = 0.0;
        for &phase in &self.phases {
            let spent = left.min(phase.0);
            left -= spent;
            total += f64::from(spent) * per_second(phase);
        }
        total
    }

    fn exported(&self, metric: &str, time: u32) -> Option<f64> {
        let gone = self.end() + if self.agent_stops { 0 } else { LINGER };
        if time <= self.start || time > gone || self.unreachable.contains(&time) {
            return None;
        }
        match metric {
            "container_info" => Some(1.0),
            "container_start_time_seconds" => Some(self.start.into()),
            "container_end_time_seconds" => (time >= self.end() && !self.agent_stops).then(|| self.end().into()),
            "observed_seconds_total" => Some(self.accumulated(time, |_| 1.0)),
            "cpu_usage_seconds_total" => Some(self.usage_before + self.accumulated(time, |phase| phase.1)),
            "limit_delay_seconds_total" => Some(self.accumulated(time, |phase| phase.2)),
            "contention_delay_seconds_total" => Some(self.accumulated(time, |phase| phase.2 / 10.0)),
            "whatif_delay_seconds_total" => Some(self.accumulated(time, |phase| phase.2 / 2.0)),
            "capped_delay_seconds_total" => self.capped_share.map(|share| self.accumulated(time, |_| share)),
            _ => unreachable!("{metric} is not simulated"),
        }
    }
}

const METRICS: [(&str, &str); 9] = [
    ("container_info", r#",limit_source="SOURCE""#),
    ("container_start_time_seconds", ""),
    ("container_end_time_seconds", ""),
    ("observed_seconds_total", ""),
    ("cpu_usage_seconds_total", ""),
    ("limit_delay_seconds_total", ""),
    ("contention_delay_seconds_total", ""),
    ("capped_delay_seconds_total", ""),
    ("whatif_delay_seconds_total", r#",limit_factor="2""#),
];

pub struct Scenario {
    containers: Vec<Container>,
    scrape_interval: u32,
    jobs: &'static [&'static str],
    expectations: Vec<Value>,
}

impl Scenario {
    pub fn new(containers: impl IntoIterator<Item = Container>) -> Self {
        Self { containers: containers.into_iter().collect(), scrape_interval: 15, jobs: &["a"], expectations: vec![] }
    }

    pub fn scraped_every(self, scrape_interval: u32) -> Self {
        Self { scrape_interval, ..self }
    }

    pub fn scraped_by_two_jobs(self) -> Self {
        Self { jobs: &["a", "b"], ..self }
    }

    /// Expects this final value of `application:throttlescope_NAME_seconds:total`, once every series has gone.
    pub fn expect(self, name: &str, seconds: f64, tolerance: f64) -> Self {
        let total = format!("max(max_over_time(application:throttlescope_{name}_seconds:total[1d]))");
        let time = self.duration();
        self.expect_at(time, &total, seconds, tolerance)
    }

    pub fn expect_at(mut self, time: u32, query: &str, value: f64, tolerance: f64) -> Self {
        // Snaps to the expected value when close enough, so that a failure shows what was really recorded.
        let expr = format!("(vector({value}) and abs({query} - {value}) <= {tolerance} + 1e-6) or {query}");
        let samples = json!([{"labels": "{}", "value": value}]);
        self.expectations.push(json!({"expr": expr, "eval_time": format!("{time}s"), "exp_samples": samples}));
        self
    }

    pub fn run(self) {
        let test = json!({
            "rule_files": [in_repository(RECORDING_RULES)],
            "evaluation_interval": "15s",
            "tests": [{"interval": "1s", "input_series": self.series(), "promql_expr_test": self.expectations}],
        });
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, test.to_string()).unwrap();
        promtool::test_rules(file.path());
    }

    fn duration(&self) -> u32 {
        self.containers.iter().map(Container::end).max().unwrap() + LINGER + 2 * self.scrape_interval
    }

    fn series(&self) -> Vec<Value> {
        let mut series = Vec::new();
        for (index, container) in self.containers.iter().enumerate() {
            let (run, limit_source) = if container.on_yarn {
                (r#"manager="yarn",application_id="application_1_0001""#, "none")
            } else {
                (r#"manager="kubernetes",namespace="etl",application_id="app-1""#, "spec")
            };
            let names = [("app-1", 0..container.named_at), ("wordcount", container.named_at..u32::MAX)];
            for (job, (name, named)) in self.jobs.iter().flat_map(|job| names.iter().map(move |name| (job, name))) {
                let labels = format!(
                    r#"job="{job}",{run},application_name="{name}",role="{}",observation="{index}""#,
                    container.role
                );
                for (metric, extra) in METRICS {
                    let extra = extra.replace("SOURCE", limit_source);
                    let values = self.scrapes(container.scrape_offset, |time| {
                        container.exported(metric, time).filter(|_| named.contains(&time))
                    });
                    series.push(
                        json!({"series": format!("throttlescope_{metric}{{{labels}{extra}}}"), "values": values}),
                    );
                }
            }
        }
        series
    }

    /// One value a second in promtool's notation, with the marker that Prometheus writes when a series goes.
    fn scrapes(&self, offset: u32, exported: impl Fn(u32) -> Option<f64>) -> String {
        let mut present = false;
        let values = (0..=self.duration()).map(|time| {
            if time % self.scrape_interval != offset {
                return "_".to_owned();
            }
            let value = exported(time);
            let was_present = std::mem::replace(&mut present, value.is_some());
            value.map_or_else(|| if was_present { "stale" } else { "_" }.to_owned(), |value| value.to_string())
        });
        values.collect::<Vec<_>>().join(" ")
    }
}
