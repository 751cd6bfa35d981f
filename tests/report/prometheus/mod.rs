//! `--prometheus` against a real server that holds the first release's series. `tests/rules` covers today's.

mod first_release;

use serde_json::{Value, json};

use crate::released::{assert_kept, field_paths};
use crate::server::Prometheus;
use crate::support::*;
use first_release::{Container, NOW, Scrapes, unix};

const USAGE: &str = "cpu_usage_seconds_total";
const LIMIT: &str = "limit_delay_seconds_total";
const ODD_ID: &str = r#"odd.*"}\ é|x"#;

/// Loses half of its 200 s to a limit of 1.
fn limited(id: &'static str) -> Container {
    let counters = vec![
        (USAGE, "", 1.0),
        (LIMIT, "", 0.5),
        ("whatif_delay_seconds_total", ",limit_factor=\"1.5\"", 0.2),
        ("whatif_delay_seconds_total", ",limit_factor=\"2\"", 0.02),
        ("thread_cpu_seconds_total", ",kind=\"jit\"", 0.25),
        ("thread_cpu_seconds_total", ",kind=\"task\"", 0.75),
    ];
    let (namespace, role) = ("etl", "executor");
    Container { id, name: id, namespace, role, start: 7, end: 207, vanishes: false, limit_source: "spec", counters }
}

fn unbounded(id: &'static str, more: &[(&'static str, &'static str, f64)]) -> Container {
    Container { limit_source: "none", counters: [&[(USAGE, "", 1.0), (LIMIT, "", 0.0)], more].concat(), ..limited(id) }
}

fn scrapes(containers: &[Container]) -> Scrapes {
    let mut scrapes = Scrapes::default();
    for (observation, container) in containers.iter().enumerate() {
        scrapes.container(observation, container, "agents");
    }
    scrapes
}

fn add_waiting(scrapes: &mut Scrapes, id: &str, executors: f64, seconds: i64) {
    let mut add = |metric: &str, more: &str, value: &dyn Fn(i64) -> f64| {
        let labels = format!("namespace=\"etl\",application_id={id:?},application_name={id:?},{more}");
        scrapes.series(&format!("throttlescope_application_{metric}"), &labels, (0, seconds + 30), value);
    };
    add("executor_wait_seconds_total", "stage=\"scheduling\"", &|at| executors * at.min(seconds) as f64);
    add("executors", "phase=\"pending\"", &|_| executors);
    add("pending_executors", "reason=\"insufficient_cpu\"", &|_| executors);
}

fn fleet() -> Prometheus {
    let slow = Container { name: "word-count", limit_source: "limitrange", ..limited("slow") };
    let mut yarn = unbounded("application_1_0001", &[("capped_delay_seconds_total", "", 0.4)]);
    // In its 110 s it does the work of both slow executors.
    yarn.counters[0] = (USAGE, "", 400.0 / 110.0);
    let mut scrapes = scrapes(&[
        slow.clone(),
        slow.clone(),
        Container { name: "word-count", namespace: "", end: 117, ..yarn },
        Container { namespace: "ml", ..unbounded("crowded", &[("contention_delay_seconds_total", "", 0.3)]) },
        Container { name: "odd", ..unbounded(ODD_ID, &[]) },
    ]);
    scrapes.container(0, &slow, "second-scraper");
    add_waiting(&mut scrapes, "slow", 2.0, 5);
    add_waiting(&mut scrapes, "stuck", 4.0, 600);
    scrapes.serve(&[])
}

/// Looks at the hour that ends with the last scrape.
fn ask(server: &Prometheus, more: &[&str]) -> String {
    let until = jiff::Timestamp::from_second(unix(NOW)).unwrap().to_string();
    report(&[&["--prometheus", &server.address, "--since", "1h", "--until", &until], more].concat())
}

fn ranking(server: &Prometheus, more: &[&str]) -> Vec<Value> {
    let result: Value = serde_json::from_str(&ask(server, &[more, &["--output", "json"]].concat())).unwrap();
    result["applications"].as_array().unwrap().clone()
}

fn column(rows: &[Value], field: &str) -> Value {
    rows.iter().map(|row| row[field].clone()).collect()
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn finished_applications_are_ranked_with_their_cause_and_cure() {
    let server = fleet();
    let rows = ranking(&server, &[]);
    assert_eq!(column(&rows, "application_id"), json!(["stuck", "slow", "crowded", "application_1_0001", ODD_ID]));
    assert_eq!(column(&rows, "verdict"), json!(["waiting", "limit", "neighbours", "neither", "neither"]));
    assert_eq!(column(&rows, "waiting_seconds"), json!([600.0, 5.0, null, null, null]));
    assert_eq!(column(&rows, "contention_delay_seconds"), json!([null, null, 60.0, null, null]));
    let slow = &rows[1];
    assert_near(&slow["limit_delay_seconds"], 100.0, 1e-6);
    assert_near(&slow["limit_delay_executor_seconds"], 200.0, 1e-6);
    assert_near(&slow["estimated_slowdown"], 2.0, 1e-6);
    assert_near(&slow["measured"]["slowdown"], 200.0 / 110.0, 1e-6);
    assert_near(&slow["jit_and_gc_share"], 0.25, 1e-6);
    assert_eq!(
        json!([slow["state"], slow["limit_source"], slow["limit_cores"]]),
        json!(["finished", "limitrange", 1.0])
    );

    assert_golden("ranking.txt", &ask(&server, &["--top", "4"]));
    let csv = ask(&server, &["--output", "csv"]);
    assert!(
        csv.contains("\r\nword-count,slow,etl,kubernetes,finished,limit,200.000,105.000,100.000,,5.000,,2.000,1.818,")
    );
    assert!(
        ask(&server, &["--output", "markdown"])
            .contains("| word-count | etl | slow | 11-14 22:13 | 3m 20s | ≤100.0 s | - | 5.0 s |")
    );
    assert!(ask(&server, &["--output", "html"]).contains("CPU limit: 100.0 s"));
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn the_ranking_keeps_its_released_fields_and_columns() {
    let server = fleet();
    let ranking: Value = serde_json::from_str(&ask(&server, &["--output", "json"])).unwrap();
    assert_kept("json of report --prometheus", field_paths([&ranking]));
    let csv = ask(&server, &["--output", "csv"]);
    assert_kept("csv of report --prometheus", csv.lines().next().unwrap().split(',').map(str::to_owned));
    let log = Job { id: "slow", ..Job::default() }.save();
    let with_agent = report_json(&[log.path(), "--prometheus", &server.address]);
    assert_kept("json of report RUN --prometheus", field_paths([&with_agent]));
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn filters_take_text_literally_and_keep_the_baseline() {
    let server = fleet();
    let ids = |more: &[&str]| column(&ranking(&server, more), "application_id");
    assert_eq!(ids(&["--namespace", "ml"]), json!(["crowded"]));
    assert_eq!(ids(&["--application", "Word Count"]), json!(["slow", "application_1_0001"]));
    assert_eq!(ids(&["--application", ODD_ID, "--application", "stuck"]), json!(["stuck", ODD_ID]));
    assert_eq!(ids(&["--top", "1"]), json!(["stuck"]));
    assert_eq!(ranking(&server, &["--namespace", "etl", "--application", "slow"])[0]["measured"]["unbounded_runs"], 1);
    assert!(ask(&server, &["--namespace", ".*"]).contains("No Spark application was found"));
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn partial_histories_count_only_what_lies_in_the_window() {
    let server = scrapes(&[
        Container { start: -1200, end: 0, ..limited("older") },
        Container { start: -900, end: -630, ..limited("lingering") },
        Container { start: 2700, end: 9000, ..limited("running") },
        Container { start: 0, end: 240, vanishes: true, ..limited("agent-gone") },
        Container { start: 1, end: 11, ..limited("between-scrapes") },
        Container { counters: vec![], ..limited("dropped") },
    ])
    .serve(&[]);
    let rows = ranking(&server, &[]);
    assert_eq!(
        column(&rows, "application_id"),
        json!(["older", "running", "agent-gone", "between-scrapes", "dropped"])
    );
    assert_eq!(column(&rows, "limit_delay_seconds"), json!([300.0, 150.0, 120.0, 5.0, null]));
    assert_eq!(column(&rows, "state"), json!(["partial", "running", "partial", "finished", "finished"]));
    assert_eq!(column(&rows, "limit_cores"), json!([1.0, 1.0, 1.0, null, 1.0]));
    assert_eq!(rows[4]["verdict"], "unknown");
    assert!(ask(&server, &[]).contains("may be incomplete"));
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn a_driver_of_another_name_belongs_to_its_executors_application() {
    let driver = Container { name: "submitted-as", role: "driver", start: -53, ..limited("run") };
    let server = scrapes(&[driver, Container { name: "word-count", ..limited("run") }]).serve(&[]);
    for name in ["submitted-as", "word-count"] {
        let rows = ranking(&server, &["--application", name]);
        assert_eq!(column(&rows, "application_name"), json!(["word-count"]));
        assert_near(&rows[0]["limit_delay_seconds"], 130.0, 1e-6);
    }
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn drivers_without_an_id_are_kept_apart() {
    let drivers = ["one", "two"].map(|name| Container { name, namespace: "", role: "driver", ..limited("") });
    let server = scrapes(&drivers).serve(&[]);
    assert_eq!(column(&ranking(&server, &[]), "application_name"), json!(["one", "two"]));
    assert_eq!(column(&ranking(&server, &["--application", "two"]), "application_name"), json!(["two"]));
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn recorded_wall_time_is_preferred() {
    let mut scrapes = scrapes(&[limited("slow")]);
    for (measure, seconds) in [("observed", 200.0), ("limit_delay", 111.0)] {
        let metric = format!("application:throttlescope_{measure}_wall_seconds:total");
        scrapes.series(&metric, "namespace=\"etl\",application_id=\"slow\"", (207, 327), |_| seconds);
    }
    let rows = ranking(&scrapes.serve(&[]), &[]);
    assert_eq!(json!([rows[0]["limit_delay_seconds"], rows[0]["wall_time_source"]]), json!([111.0, "recording_rules"]));
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn the_agent_settles_what_event_logs_cannot() {
    let server = fleet();
    let compare = |job: Job| {
        let slow = Job { off_cpu: 30_000, ..job }.save();
        report_json(&[Job::default().save().path(), slow.path(), "--prometheus", &server.address])
    };
    let hidden_limit = compare(Job { id: "slow", ..Job::default() });
    assert_eq!(hidden_limit["verdict"]["cause"], "limit");
    assert_eq!(hidden_limit["runs"][1]["agent"]["limit_source"], "limitrange");
    assert!(hidden_limit["notes"][0].as_str().unwrap().contains("nothing on app-1"));
    assert_eq!(compare(Job { id: "crowded", ..Job::default() })["verdict"]["cause"], "neighbours");
    assert_eq!(compare(Job { id: ODD_ID, ..Job::default().limited("500m") })["verdict"]["cause"], "off_cpu");
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn a_refused_query_and_a_wrong_path_are_errors() {
    let server = scrapes(&[limited("slow")]).serve(&["--query.max-samples=1"]);
    refused(&["--prometheus", &server.address, "--until", "2023-11-15T00:00:00Z"], &["too many samples", "--since"]);
    refused(&["--prometheus", &format!("{}/elsewhere", server.address)], &["404", "path prefix"]);
}

#[test]
#[ignore = "needs prometheus and promtool"]
fn https_needs_the_servers_ca() {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (certificate, key) = (save(identity.cert.pem()), save(identity.signing_key.serialize_pem()));
    let web = save(json!({"tls_server_config": {"cert_file": certificate.path(), "key_file": key.path()}}).to_string());
    let server = scrapes(&[limited("slow")]).serve(&["--web.config.file", web.path()]);
    let url = format!("https://{}", server.address);
    refused(&["--prometheus", &url], &["certificate", "CA file"]);
    assert_eq!(report_json(&["--prometheus", &url, "--ca-file", certificate.path()])["applications"], json!([]));
}
