//! Asks the rules and `report` about a fleet, on Prometheus 2 and 3.

use std::ops::Range;

use serde_json::{Value, json};

use crate::fleet::{EPOCH, Fleet, asking};
use crate::prometheus::{Prometheus, Series, Version, succeed};
use crate::recorded::{record, rules_of};
use crate::{RULES, read};

const EVALUATION_SECONDS: u32 = 60;
/// By this long after the last scrape, the rules have recorded everything.
const SETTLING_SECONDS: i64 = 120;
/// As a share of the true value. The estimator is not exact, even on made-up counters.
pub const CLOSELY: f64 = 0.01;

/// Each of the rules' totals that `report` gives too, with its field there.
const REPORTED: [(&str, &str); 5] = [
    ("limit_delay_wall", "limit_delay_seconds"),
    ("contention_delay_wall", "contention_delay_seconds"),
    ("capped_delay_wall", "capped_delay_seconds"),
    ("observed_wall", "duration_seconds"),
    ("limit_delay_executor", "limit_delay_executor_seconds"),
];

pub struct Observed {
    servers: [Prometheus; 2],
    /// On this one `report` has to work out every minute itself.
    without_rules: Prometheus,
    rules: Vec<Value>,
    end: i64,
}

pub fn observe(fleet: &Fleet) -> Observed {
    let outage = if fleet.disturbed_node.is_none() { fleet.outage.clone() } else { 0..0 };
    Observed::new(&read(RULES), &fleet.samples(), fleet.end(), outage)
}

#[track_caller]
pub fn assert_near(what: &str, value: f64, truth: f64, tolerance: f64) {
    assert!((value - truth).abs() <= tolerance * truth + 1e-3, "{what} is {value}, and the truth is {truth}");
}

impl Observed {
    /// No rule is evaluated during the `outage`.
    pub fn new(rules: &str, samples: &str, end: i64, outage: Range<i64>) -> Self {
        let rules = rules_of(rules);
        let uptime =
            [0..outage.start, outage.end..end + SETTLING_SECONDS].map(|span| EPOCH + span.start..EPOCH + span.end);
        let servers = std::thread::scope(|scope| {
            let started = Version::ALL.map(|version| {
                let (rules, uptime) = (&rules, &uptime);
                scope.spawn(move || record(version, samples, rules, uptime, &[json!({})]))
            });
            started.map(|server| server.join().unwrap())
        });
        Self { servers, without_rules: Prometheus::start(Version::Two, samples, &[]), rules, end }
    }

    /// The results of a recording rule, or of an alert's condition, between two times. Both versions must agree on
    /// which series there are; the values of both are returned, one version after the other.
    pub fn evaluate(&self, name: &str, from: i64, to: i64) -> Vec<[Series; 2]> {
        let rule = self.rules.iter().find(|rule| rule["record"] == name || rule["alert"] == name).expect(name);
        let expression = rule.get("record").unwrap_or(&rule["expr"]).as_str().unwrap();
        let [two, three] = self.servers.each_ref().map(|server| {
            let mut series = server.query_range(expression, EPOCH + from, EPOCH + to, EVALUATION_SECONDS);
            series.sort_by_key(|series| series.labels.clone());
            series
        });
        let labels = |all: &[Series]| all.iter().map(|series| series.labels.clone()).collect::<Vec<_>>();
        assert_eq!(labels(&two), labels(&three), "{name} on Prometheus 2 and on 3");
        two.into_iter().zip(three).map(Into::into).collect()
    }

    /// The values that one label has on a rule's results at one time.
    pub fn labels_at(&self, time: i64, name: &str, label: &str) -> Vec<String> {
        let results = self.evaluate(name, time, time);
        results.iter().map(|[series, _]| series.labels.get(label).cloned().unwrap_or_default()).collect()
    }

    /// Expects a rule to give one series at this time.
    #[track_caller]
    pub fn expect_at(&self, time: i64, name: &str, truth: f64, tolerance: f64) -> &Self {
        let results = self.evaluate(name, time, time);
        assert_eq!(results.len(), 1, "{name} at {time} s: {results:#?}");
        results[0].iter().for_each(|series| assert_near(name, series.values[0], truth, tolerance));
        self
    }

    /// Expects this total of the only run from `application:throttlescope_NAME_seconds:total`, and from `report`.
    #[track_caller]
    pub fn expect(&self, name: &str, truth: f64, tolerance: f64) -> &Self {
        let rule = format!("application:throttlescope_{name}_seconds:total");
        let results = self.evaluate(&rule, 0, self.end + SETTLING_SECONDS);
        for version in 0..Version::ALL.len() {
            let mut of_version = results.iter().map(|series| &series[version].values);
            assert_near(&rule, of_version.clone().flatten().copied().reduce(f64::max).expect(&rule), truth, tolerance);
            assert!(of_version.all(|values| values.is_sorted_by(|a, b| a - 1e-6 <= *b)), "{rule} fell: {results:?}");
        }
        if let Some((_, field)) = REPORTED.iter().find(|(total, _)| *total == name) {
            self.expect_reported(field, truth, tolerance);
        }
        self
    }

    #[track_caller]
    pub fn expect_reported(&self, field: &str, truth: f64, tolerance: f64) -> &Self {
        for server in self.servers.iter().chain([&self.without_rules]) {
            let rows = rows(&self.report_from(server, &["--output=json"]));
            assert_eq!(rows.len(), 1, "{rows:#?}");
            assert_near(&format!("report's {field}"), rows[0][field].as_f64().expect(field), truth, tolerance);
        }
        self
    }

    /// The JSON of `recommend`.
    pub fn recommended(&self, flags: &[&str]) -> Value {
        let mut command = asking(&self.servers[0], "recommend", self.end, flags);
        serde_json::from_str(&succeed(command.arg("--output=json"))).unwrap()
    }

    /// `report`'s limit delay where the rules are installed.
    pub fn reported_beside_rules(&self, flags: &[&str]) -> f64 {
        let json = self.report_from(&self.servers[0], &[flags, &["--output=json"]].concat());
        rows(&json)[0]["limit_delay_seconds"].as_f64().unwrap()
    }

    /// One field of each of `report`'s rows.
    pub fn reported(&self, field: &str, flags: &[&str]) -> Value {
        rows(&self.report(&[flags, &["--output=json"]].concat())).iter().map(|row| row[field].clone()).collect()
    }

    /// Looks at the day that ends with the last scrape, unless `flags` say otherwise.
    pub fn report(&self, flags: &[&str]) -> String {
        self.report_from(&self.without_rules, flags)
    }

    fn report_from(&self, server: &Prometheus, flags: &[&str]) -> String {
        succeed(&mut asking(server, "report", self.end, flags))
    }
}

fn rows(json: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(json).unwrap()["applications"].as_array().unwrap().clone()
}
