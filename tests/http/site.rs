//! An empty node to run the agent on, with room for a web configuration.

use tempfile::TempDir;

use crate::support::exporter::{Exporter, throttlescope};

pub struct EmptyNode(TempDir);

impl EmptyNode {
    pub fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.write("cgroup.controllers", "cpu\n");
        site.write("stat", &std::fs::read_to_string("/proc/stat").unwrap());
        site
    }

    pub fn write(&self, name: &str, contents: &(impl AsRef<[u8]> + ?Sized)) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    /// Writes the web configuration and returns the flag that names it.
    pub fn config(&self, yaml: &(impl AsRef<[u8]> + ?Sized)) -> String {
        self.write("web.yml", yaml);
        format!("--web.config.file={}/web.yml", self.0.path().display())
    }

    pub fn start(&self, flags: &[&str]) -> Exporter {
        Exporter::start(&mut self.command(flags))
    }

    /// What the agent says on refusing to start.
    pub fn refusal(&self, flags: &[&str]) -> String {
        let output = self.command(flags).env("THROTTLESCOPE_WEB_LISTEN_ADDRESS", "127.0.0.1:0").output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    }

    fn command(&self, flags: &[&str]) -> std::process::Command {
        let mut command = throttlescope("agent");
        command.arg("--path.cgroupfs").arg(self.0.path()).arg("--path.procfs").arg(self.0.path());
        command.arg("--sample-interval=100ms").args(flags);
        command
    }
}

pub fn address(agent: &Exporter) -> String {
    logged(agent, "address")
}

/// The first value that the log gives this field.
pub fn logged(agent: &Exporter, field: &str) -> String {
    let prefix = format!("{field}=");
    agent.log().split_whitespace().find_map(|word| word.strip_prefix(&prefix)).unwrap().to_owned()
}
