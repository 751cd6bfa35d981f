//! Prometheus, VictoriaMetrics and Alertmanager, as processes on the lab's node.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::discovery;
use crate::support::lab::{Namespace, curl, on_node};
use crate::support::shell::{Daemon, Run, eventually};

pub type Labels = BTreeMap<String, String>;

struct Server {
    address: SocketAddr,
    _daemon: Daemon,
    _files: TempDir,
}

impl Server {
    /// The program is one of Prometheus's, and reads `config.yaml`.
    fn of_prometheus(program: &str, flags: &[&str], files: &[(&str, &str)]) -> Self {
        let flags = [flags, &["--config.file=config.yaml", "--log.level=warn"]].concat();
        Self::start(program, &flags, files, "--web.listen-address", "-/ready")
    }

    fn of_victoriametrics(program: &str, flags: &[&str], files: &[(&str, &str)]) -> Self {
        Self::start(program, &[flags, &["-loggerLevel=WARN"]].concat(), files, "-httpListenAddr", "health")
    }

    fn start(program: &str, flags: &[&str], files: &[(&str, &str)], address_flag: &str, ready_path: &str) -> Self {
        // The node's network cannot be bound from here to find a free port, so each run has a loopback address.
        static NEXT_PORT: AtomicU16 = AtomicU16::new(9090);
        let host = Ipv4Addr::from_bits(Ipv4Addr::LOCALHOST.to_bits() + std::process::id());
        let address = SocketAddr::from((host, NEXT_PORT.fetch_add(1, Ordering::Relaxed)));

        let directory = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(directory.path().join(name), text).unwrap();
        }
        let mut command = on_node(program);
        command.current_dir(&directory).args(flags).arg(format!("{address_flag}={address}"));
        let mut daemon = Daemon::start(&mut command);
        eventually(program, || {
            assert!(daemon.is_running(), "{program} ended");
            curl(&format!("http://{address}/{ready_path}")).attempt()
        });
        Self { address, _daemon: daemon, _files: directory }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Alert {
    pub labels: Labels,
    pub annotations: Labels,
}

pub struct Alertmanager {
    server: Server,
    /// Each alert in each wording that it had. Alertmanager itself forgets an alert as it ends.
    seen: Arc<Mutex<Vec<Alert>>>,
}

impl Alertmanager {
    pub fn start() -> Self {
        let config = json!({"route": {"receiver": "nobody"}, "receivers": [{"name": "nobody"}]}).to_string();
        let flags = ["--storage.path=data", "--cluster.listen-address="];
        let server = Server::of_prometheus("prometheus-alertmanager", &flags, &[("config.yaml", &config)]);
        let seen = Arc::<Mutex<Vec<Alert>>>::default();
        let (url, while_needed) = (format!("http://{}/api/v2/alerts", server.address), Arc::downgrade(&seen));
        std::thread::spawn(move || {
            while let (Some(seen), Ok(json)) = (while_needed.upgrade(), curl(&url).attempt()) {
                let mut active: Vec<Alert> = serde_json::from_str(&json).unwrap();
                active.retain(|alert| !seen.lock().unwrap().contains(alert));
                seen.lock().unwrap().extend(active);
                drop(seen);
                std::thread::sleep(Duration::from_secs(10));
            }
        });
        Self { server, seen }
    }

    pub fn seen(&self, application: &str) -> Vec<Alert> {
        let mut alerts = self.seen.lock().unwrap().clone();
        alerts.retain(|alert| alert.labels.get("application_name").is_some_and(|name| name == application));
        alerts
    }
}

#[derive(Debug)]
pub struct Sample {
    pub labels: Labels,
    pub value: f64,
}

/// Or VictoriaMetrics, which answers as Prometheus does.
pub struct Prometheus {
    server: Server,
    /// The vmalert that evaluates VictoriaMetrics' rules.
    ruler: Option<Server>,
}

impl Prometheus {
    /// Runs `jobs` against the pods of one namespace.
    pub fn start(jobs: Vec<Value>, watched: &Namespace, rules: &str, alerts: Option<&Alertmanager>) -> Self {
        let receivers: Vec<_> = alerts.iter().map(|alertmanager| alertmanager.server.address).collect();
        let config = json!({
            "scrape_configs": scrape_configs(&jobs, watched),
            "rule_files": ["rules.yaml"],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": receivers}]}]},
        });
        let files = [("config.yaml", &*config.to_string()), ("rules.yaml", rules)];
        let server = Server::of_prometheus("prometheus", &["--storage.tsdb.path=data"], &files);
        let prometheus = Self { server, ruler: None };
        prometheus.await_value("sum(up)", jobs.len() as f64);
        prometheus
    }

    /// The same with VictoriaMetrics and vmalert, whose own settings are their defaults.
    pub fn victoriametrics(jobs: Vec<Value>, watched: &Namespace, rules: &str, alerts: &Alertmanager) -> Self {
        let config = json!({"scrape_configs": scrape_configs(&jobs, watched)}).to_string();
        let flags = ["-storageDataPath=data", "-promscrape.config=config.yaml"];
        let server = Server::of_victoriametrics("victoria-metrics", &flags, &[("config.yaml", &config)]);
        let flags = [
            "-rule=rules.yaml",
            &format!("-datasource.url=http://{}", server.address),
            &format!("-remoteWrite.url=http://{}", server.address),
            &format!("-notifier.url=http://{}", alerts.server.address),
        ];
        Self { ruler: Some(Server::of_victoriametrics("vmalert", &flags, &[("rules.yaml", rules)])), server }
    }

    /// Reachable on the node only.
    pub fn url(&self) -> String {
        format!("http://{}", self.server.address)
    }

    /// Each rule with its health.
    pub fn rules(&self) -> Vec<Value> {
        let address = self.ruler.as_ref().unwrap_or(&self.server).address;
        let reply: Value = serde_json::from_str(&curl(&format!("http://{address}/api/v1/rules")).run()).unwrap();
        let groups = reply["data"]["groups"].as_array().unwrap();
        groups.iter().flat_map(|group| group["rules"].as_array().unwrap().clone()).collect()
    }

    pub fn query(&self, promql: &str) -> Vec<Sample> {
        self.query_at(promql, Timestamp::now())
    }

    fn query_at(&self, promql: &str, time: Timestamp) -> Vec<Sample> {
        let mut request = curl(&format!("{}/api/v1/query?time={time}", self.url()));
        let answer: Value =
            serde_json::from_str(&request.args(["--data-urlencode", &format!("query={promql}")]).run()).unwrap();
        let sample = |series: &Value| Sample {
            labels: Labels::deserialize(&series["metric"]).unwrap(),
            value: series["value"][1].as_str().unwrap().parse().unwrap(),
        };
        answer["data"]["result"].as_array().unwrap().iter().map(sample).collect()
    }

    #[track_caller]
    pub fn only(&self, promql: &str) -> Sample {
        let mut samples = self.query(promql);
        assert_eq!(samples.len(), 1, "{promql} should be one series, but is {samples:?}");
        samples.remove(0)
    }

    #[track_caller]
    pub fn assert_empty(&self, promql: &str) {
        let samples = self.query(promql);
        assert!(samples.is_empty(), "{promql} should be empty, but is {samples:?}");
    }

    /// `report` and `recommend` read up to the last whole second, so the value has to be there by then.
    #[track_caller]
    pub fn await_value(&self, promql: &str, value: f64) {
        let whole_second = || Timestamp::from_second(Timestamp::now().as_second()).unwrap();
        eventually(&format!("{promql} to be {value}"), || match &self.query_at(promql, whole_second())[..] {
            [sample] if sample.value == value => Ok(()),
            other => Err(format!("{other:?}")),
        });
    }
}

/// They scrape often enough to see the single containers of a job of half a minute.
fn scrape_configs(jobs: &[Value], watched: &Namespace) -> Vec<Value> {
    let mut jobs = jobs.to_vec();
    for job in &mut jobs {
        job["scrape_interval"] = json!("2s");
        discovery::resolve(job, watched);
    }
    jobs
}
