use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::{BINARY, FakeAgent, SNAPSHOT};

const RED: &str = "\x1b[31m";
const LEAVE_ALTERNATE_SCREEN: &str = "\x1b[?1049l";

/// `top` on a pseudo-terminal, followed by its exit status and the modes that it left behind.
struct Terminal {
    script: Child,
    output: Receiver<Vec<u8>>,
    seen: Vec<u8>,
}

impl Terminal {
    fn open(agent: &FakeAgent, no_color: &str) -> Self {
        let command = r#"sh -c 'echo "pid $$."; exec "$BINARY" top --interval 100ms'; echo "status $?"; stty -a"#;
        let mut script = Command::new("script")
            .args(["--quiet", "--command", command, "/dev/null"])
            .envs([("BINARY", BINARY), ("THROTTLESCOPE_URL", &agent.url), ("NO_COLOR", no_color)])
            .envs([("TERM", "xterm"), ("SHELL", "/bin/sh")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("cannot run script");
        let mut stdout = script.stdout.take().unwrap();
        let (sender, output) = channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = stdout.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        Self { script, output, seen: Vec::new() }
    }

    /// Returns everything shown so far.
    fn wait_for(&mut self, text: &str) -> String {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let seen = String::from_utf8_lossy(&self.seen).into_owned();
            if seen.contains(text) {
                return seen;
            }
            assert!(Instant::now() < deadline, "no {text:?} in {seen:?}");
            let more = self.output.recv_timeout(Duration::from_secs(60));
            self.seen.extend(more.unwrap_or_else(|_| panic!("no {text:?} in {seen:?}")));
        }
    }

    fn assert_restored(&mut self) {
        let shown = self.wait_for("echoe");
        let (_, after) = shown.split_once(LEAVE_ALTERNATE_SCREEN).unwrap();
        assert!(after.starts_with("status 0") && after.contains("\nisig icanon iexten echo "), "{after:?}");
    }

    fn press(&mut self, key: u8) {
        self.script.stdin.as_mut().unwrap().write_all(&[key]).unwrap();
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.script.kill();
        let _ = self.script.wait();
    }
}

#[test]
#[ignore = "needs script from util-linux"]
fn draws_history_outlasts_an_outage_and_restores_the_terminal() {
    let agent = FakeAgent::serving(SNAPSHOT);
    let mut terminal = Terminal::open(&agent, "");
    assert!(terminal.wait_for("neighbours").contains(RED));

    agent.serve("restarting");
    terminal.wait_for("Not updating");
    let all_lost = SNAPSHOT
        .replace(r#""observed_seconds": 100"#, r#""observed_seconds": 102"#)
        .replace(r#""limit_delay_seconds": 45"#, r#""limit_delay_seconds": 47"#);
    agent.serve(&all_lost);
    terminal.wait_for("█");

    terminal.press(b'q');
    terminal.assert_restored();
}

#[test]
#[ignore = "needs script from util-linux"]
fn a_signal_to_end_restores_the_terminal() {
    for signal in [Signal::HUP, Signal::TERM] {
        let agent = FakeAgent::serving(SNAPSHOT);
        let mut terminal = Terminal::open(&agent, "");
        let shown = terminal.wait_for("neighbours");
        let (pid, _) = shown.split_once("pid ").unwrap().1.split_once('.').unwrap();
        kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap(), signal).unwrap();
        terminal.assert_restored();
    }
}

#[test]
#[ignore = "needs script from util-linux"]
fn no_color_is_honoured_and_ctrl_c_quits() {
    let agent = FakeAgent::serving(SNAPSHOT);
    let mut terminal = Terminal::open(&agent, "1");
    terminal.wait_for("neighbours");
    terminal.press(0x03);
    assert!(!terminal.wait_for("status 0").contains("\x1b[0m"));
}
