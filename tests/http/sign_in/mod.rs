//! How `report` and `recommend` prove to Prometheus who is asking.

mod certificates;
mod parameters;
mod sigv4;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::mpsc;

use serde_json::Value;

use crate::fleet::Phase::Throttled;
use crate::fleet::{Fleet, executor, until};
use crate::support::exporter::throttlescope;
use crate::support::shell::Run;

const COMMANDS: [&str; 2] = ["report", "recommend"];
const NO_SERIES: &str = r#"{"status":"success","data":{"resultType":"vector","result":[]}}"#;

/// It logs all that it can, so that a test sees every place where a secret could show.
fn asking(subcommand: &str, url: &str) -> Command {
    let mut command = throttlescope(subcommand);
    command.args(["--log.level=debug", "--prometheus", url]);
    command
}

/// Asserts the exit status and that the output has each of `words`, and returns stdout and stderr together.
#[track_caller]
fn exits_with(status: i32, command: &mut Command, words: &[&str]) -> String {
    let output = command.output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{printed}");
    assert!(words.iter().all(|word| printed.contains(word)), "expected {words:?} in: {printed}");
    printed
}

/// One run, which loses 120 s to its limit.
fn throttled_fleet() -> Fleet {
    Fleet::new([executor(0, &[Throttled(240)])])
}

/// The runs of `fleet` that a `report` command finds.
#[track_caller]
fn reported_runs(report: &mut Command, fleet: &Fleet) -> Vec<Value> {
    let json = report.args(["--output=json", &until(fleet.end() + 120)]).run();
    let runs = serde_json::from_str::<Value>(&json).unwrap()["applications"].as_array().unwrap().clone();
    assert!(runs.iter().all(|run| (run["limit_delay_seconds"].as_f64().unwrap() - 120.0).abs() < 2.0), "{json}");
    runs
}

/// Stands in for Prometheus, and keeps the whole text of each request.
struct StandIn {
    url: String,
    requests: mpsc::Receiver<String>,
}

impl StandIn {
    fn start(mut answer: impl FnMut(&str) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let (mut stream, mut request) = (BufReader::new(stream.unwrap()), String::new());
                while stream.read_line(&mut request).unwrap() > 2 {}
                let length = header(&request, "content-length").map_or(0, |length| length.parse().unwrap());
                stream.by_ref().take(length).read_to_string(&mut request).unwrap();
                let reply = answer(&request);
                let _ = sender.send(request);
                let _ = stream.get_mut().write_all(reply.as_bytes());
            }
        });
        Self { url, requests }
    }

    fn empty() -> Self {
        Self::start(|_| reply(200, "", NO_SERIES))
    }

    /// Those that came since the last call.
    fn requests(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}

/// Each of `headers` ends in CRLF.
fn reply(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\n{headers}connection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn header<'a>(request: &'a str, name: &str) -> Option<&'a str> {
    request.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}
