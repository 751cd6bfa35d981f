//! A real Prometheus on loopback, backfilled with past samples.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

/// Range selectors are closed on the left in version 2, and open in version 3.
#[derive(Debug, Clone, Copy)]
pub enum Version {
    Two,
    Three,
}

impl Version {
    pub const ALL: [Self; 2] = [Self::Two, Self::Three];

    /// `prometheus` or `promtool`. `.ci/install` adds a 3 to the names of that version's programs.
    pub fn command(self, program: &str) -> Command {
        Command::new(match self {
            Self::Two => program.to_owned(),
            Self::Three => format!("{program}3"),
        })
    }
}

/// One series of an answer, with its values in order of time.
#[derive(Debug)]
pub struct Series {
    pub labels: BTreeMap<String, String>,
    pub values: Vec<f64>,
}

pub struct Prometheus {
    pub address: String,
    version: Version,
    flags: Vec<String>,
    process: Child,
    directory: TempDir,
}

/// Returns what the command printed, or fails the test with it.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{}", String::from_utf8_lossy(&output.stderr));
    stdout
}

impl Prometheus {
    /// `samples` are lines of OpenMetrics, with timestamps.
    pub fn start(version: Version, samples: &str, flags: &[&str]) -> Self {
        let directory = TempDir::new().unwrap();
        fs::write(directory.path().join("prometheus.yml"), "").unwrap();
        fs::write(directory.path().join("scrapes"), format!("{samples}# EOF\n")).unwrap();
        let backfill = ["tsdb", "create-blocks-from", "openmetrics", "scrapes", "data"];
        succeed(version.command("promtool").current_dir(&directory).args(backfill));
        let flags: Vec<_> = flags.iter().map(|flag| flag.to_string()).collect();
        let (process, address) = serve(version, directory.path(), &flags);
        Self { address, version, flags, process, directory }
    }

    /// Adds what these rules would have recorded between two Unix times. They cannot read each other's results.
    pub fn backfill_rules(&mut self, rules: &str, from: i64, to: i64) {
        // The second at which a group is evaluated comes from a hash of its file's path, so that path must not vary.
        std::fs::write(self.directory.path().join("rules.yaml"), rules).unwrap();
        let mut backfill = self.version.command("promtool");
        backfill.current_dir(&self.directory).args(["tsdb", "create-blocks-from", "rules", "--output-dir=data"]);
        backfill.args([format!("--url=http://{}", self.address), format!("--start={from}"), format!("--end={to}")]);
        succeed(backfill.arg("rules.yaml"));
        self.stop();
        (self.process, self.address) = serve(self.version, self.directory.path(), &self.flags);
    }

    /// The query's results at each `step_seconds` between two Unix times.
    pub fn query_range(&self, promql: &str, from: i64, to: i64, step_seconds: u32) -> Vec<Series> {
        let mut request = Command::new("curl");
        request.args(["--silent", "--show-error", "--noproxy", "*", "--data-urlencode", &format!("query={promql}")]);
        request.args(["--data", &format!("start={from}&end={to}&step={step_seconds}")]);
        let reply = succeed(request.arg(format!("http://{}/api/v1/query_range", self.address)));
        let reply: Value = serde_json::from_str(&reply).unwrap();
        let results = reply["data"]["result"].as_array().unwrap_or_else(|| panic!("{promql} gave {reply}"));
        let number = |point: &Value| point[1].as_str().unwrap().parse().unwrap();
        let series = |result: &Value| Series {
            labels: BTreeMap::deserialize(&result["metric"]).unwrap(),
            values: result["values"].as_array().unwrap().iter().map(number).collect(),
        };
        results.iter().map(series).collect()
    }

    fn stop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Returns the process and its address, once it is ready.
fn serve(version: Version, directory: &Path, flags: &[String]) -> (Child, String) {
    let process = version
        .command("prometheus")
        .current_dir(directory)
        .args(["--web.listen-address=127.0.0.1:0", "--storage.tsdb.retention.time=100y"])
        .args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"])
        .args(flags)
        .stderr(File::create(directory.join("log")).unwrap())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run Prometheus {version:?}: {error}"));
    (process, address_once_ready(&directory.join("log")))
}

fn address_once_ready(log: &Path) -> String {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        let log = fs::read_to_string(log).unwrap();
        let listening = log.lines().find(|line| line.contains("Listening on"));
        if let Some(line) = listening.filter(|_| log.contains("Server is ready")) {
            return line.split_whitespace().find_map(|word| word.strip_prefix("address=")).unwrap().to_owned();
        }
        assert!(Instant::now() < deadline, "Prometheus did not start:\n{log}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        self.stop();
    }
}
