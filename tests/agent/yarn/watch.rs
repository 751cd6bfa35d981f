//! One executor's lines in a scrape. Other Spark processes may be running on the machine.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::exporter::{BINARY, Exporter, throttlescope};

const NOBODY: u32 = 65_534;

pub struct ExecutorSeries {
    lines: Vec<String>,
}

impl ExecutorSeries {
    /// The series that have a label with this value.
    pub fn of(agent: &Exporter, label_value: &str) -> Self {
        let needle = format!("=\"{label_value}\"");
        Self { lines: agent.scrape().0.lines().filter(|line| line.contains(&needle)).map(String::from).collect() }
    }

    pub fn wait(agent: &Exporter, label_value: &str, condition: impl Fn(&Self) -> bool) -> Self {
        agent.wait(label_value, || {
            Some(Self::of(agent, label_value)).filter(|series| !series.lines.is_empty() && condition(series))
        })
    }

    pub fn value(&self, metric: &str) -> Option<f64> {
        self.line(metric, "").map(number)
    }

    pub fn with(&self, metric: &str, label: &str, value: &str) -> Option<f64> {
        self.line(metric, &format!("{label}=\"{value}\"")).map(number)
    }

    /// As it is written, escapes included.
    pub fn label(&self, metric: &str, name: &str) -> &str {
        let line = self.line(metric, "").unwrap();
        let (_metric, after_brace) = line.split_once('{').unwrap();
        let (labels, _value) = after_brace.rsplit_once("\"}").unwrap();
        labels.split("\",").find_map(|label| label.strip_prefix(name)?.strip_prefix("=\"")).unwrap()
    }

    fn line(&self, metric: &str, containing: &str) -> Option<&str> {
        let name = format!("throttlescope_{metric}{{");
        let mut lines = self.lines.iter().filter(|line| line.starts_with(&name) && line.contains(containing));
        let line = lines.next()?;
        assert_eq!(lines.next(), None, "a second series beside {line}");
        Some(line)
    }
}

fn number(line: &str) -> f64 {
    line.rsplit(' ').next().unwrap().parse().unwrap()
}

pub fn start(flags: &[&str]) -> Exporter {
    Exporter::start(throttlescope("agent").args(flags))
}

/// From a copy of the binary, because the build directory may be closed to other users.
pub fn start_unprivileged() -> (Exporter, tempfile::TempDir) {
    let directory = tempfile::tempdir().unwrap();
    std::fs::set_permissions(directory.path(), PermissionsExt::from_mode(0o755)).unwrap();
    // `cp` makes the copy. If this process wrote it, another test's fork could inherit the open file, and a file
    // that is open for writing cannot be executed.
    assert!(Command::new("cp").arg(BINARY).arg(directory.path()).status().unwrap().success());
    let mut command = Command::new(directory.path().join("throttlescope"));
    (Exporter::start(command.env_clear().arg("agent").uid(NOBODY).gid(NOBODY)), directory)
}
