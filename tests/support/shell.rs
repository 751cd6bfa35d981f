//! Running programs, and waiting on conditions.

use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

/// The rules record a run's last minute up to five minutes after it.
const PATIENCE: Duration = Duration::from_secs(420);

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub trait Run {
    /// The command's stdout, or all that it printed if it fails.
    fn attempt(&mut self) -> Result<String, String>;
    fn input(&mut self, text: &str) -> &mut Self;

    #[track_caller]
    fn run(&mut self) -> String {
        self.attempt().unwrap_or_else(|error| panic!("{error}"))
    }
}

impl Run for Command {
    fn attempt(&mut self) -> Result<String, String> {
        let output = self.output().map_err(|error| format!("cannot start {self:?}: {error}"))?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        if output.status.success() {
            return Ok(stdout.into_owned());
        }
        Err(format!("{self:?}: {}\n{stdout}{}", output.status, String::from_utf8_lossy(&output.stderr)))
    }

    fn input(&mut self, text: &str) -> &mut Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.rewind().unwrap();
        self.stdin(file)
    }
}

/// Polls until `probe` succeeds. Its last error explains a failure.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match probe() {
            Ok(value) => return value,
            Err(last) if Instant::now() > deadline => panic!("gave up waiting for {what}: {last}"),
            Err(_) => std::thread::sleep(Duration::from_secs(1)),
        }
    }
}

/// A server. It gets a process group, because `cluster exec` runs it as a grandchild.
pub struct Daemon {
    child: Child,
    log: tempfile::NamedTempFile,
}

impl Daemon {
    pub fn start(command: &mut Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.reopen().unwrap());
        Self { child: command.spawn().unwrap(), log }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = kill_process_group(self.pid(), Signal::KILL);
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("{}", std::fs::read_to_string(self.log.path()).unwrap_or_default());
        }
    }
}
