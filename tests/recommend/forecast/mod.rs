//! `recommend` on event logs. `tests/agent/yarn/real_yarn.rs` gives it a log from real YARN.

mod folders;
mod log;
mod outlooks;
mod promises;
mod settings;

use std::path::Path;
use std::process::Command;

use log::Log;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::exporter::throttlescope;
use crate::support::shell::Run;

fn recommend(path: impl AsRef<Path>, flags: &[&str]) -> Command {
    let mut command = throttlescope("recommend");
    command.arg(path.as_ref()).args(flags);
    command
}

fn json(path: impl AsRef<Path>, flags: &[&str]) -> Value {
    serde_json::from_str(&recommend(path.as_ref(), flags).arg("--output=json").run()).unwrap()
}

/// Each log becomes a run of its own, a day after the one before.
fn folder(logs: &[Log]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (day, log) in logs.iter().enumerate() {
        std::fs::write(folder.path().join(format!("application_1_{day}")), log.text(day as u64)).unwrap();
    }
    folder
}

fn only_job(logs: &[Log], flags: &[&str]) -> Value {
    let result = json(folder(logs), flags);
    assert_eq!(result["jobs"].as_array().unwrap().len(), 1, "{result:#}");
    result["jobs"][0].clone()
}

fn notes(job: &Value) -> String {
    job["notes"].to_string()
}
