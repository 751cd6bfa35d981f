//! The lab cluster, through `tests/lab/cluster`.

use std::ffi::OsStr;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::shell::{Run, eventually, repository};

/// One of the scripts in `tests/lab`.
pub fn script(name: &str, verb: &str) -> Command {
    let mut command = Command::new(repository("tests/lab").join(name));
    command.arg(verb);
    command
}

pub fn cluster(verb: &str) -> Command {
    script("cluster", verb)
}

/// A program that sees the node's network and has the administrator's credentials.
pub fn on_node(program: impl AsRef<OsStr>) -> Command {
    let mut command = cluster("exec");
    command.arg(program);
    command
}

pub fn curl(url: &str) -> Command {
    let mut command = on_node("curl");
    command.args(["--silent", "--show-error", "--fail-with-body", "--noproxy", "*", "--max-time", "60", url]);
    command
}

pub struct Namespace {
    pub name: String,
}

impl Namespace {
    /// The name is unique to this call, so that a namespace that is still terminating is never in the way.
    pub fn create(purpose: &str) -> Self {
        static CREATED: AtomicU32 = AtomicU32::new(0);
        let name = format!("{purpose}-{}-{}", std::process::id(), CREATED.fetch_add(1, Ordering::Relaxed));
        cluster("kubectl").args(["create", "namespace", &name]).run();
        let namespace = Self { name };
        eventually("the default service account", || namespace.kubectl("get serviceaccount default").attempt());
        namespace
    }

    /// `words` is split at spaces.
    pub fn kubectl(&self, words: &str) -> Command {
        let mut command = cluster("kubectl");
        command.args(["--namespace", &self.name]).args(words.split(' '));
        command
    }

    pub fn apply(&self, object: &Value) {
        self.kubectl("apply --filename -").input(&object.to_string()).run();
    }

    /// Changes the resources of a running executor in place.
    pub fn resize_executor(&self, pod: &str, resources: &Value) {
        let patch = json!({"spec": {"containers": [{"name": "spark-kubernetes-executor", "resources": resources}]}});
        self.kubectl("patch pod --subresource=resize").args([pod, "--patch", &patch.to_string()]).run();
    }

    pub fn await_rollout(&self, workload: &str) {
        self.kubectl("rollout status --timeout=240s").arg(workload).run();
    }

    /// A field of the agent's pod, by JSONPath.
    pub fn agent_field(&self, path: &str) -> String {
        let mut get = self.kubectl("get pods --selector app.kubernetes.io/component=agent");
        get.arg(format!("--output=jsonpath={{.items[0]{path}}}")).run()
    }

    pub fn agent_log(&self) -> Result<String, String> {
        self.kubectl("logs --tail=-1 --selector app.kubernetes.io/component=agent").attempt()
    }

    /// Prints what a reader of a failed test needs, before the evidence is deleted.
    pub fn explain_failure(&self) {
        if std::thread::panicking() {
            for words in [
                "get pods",
                "get events --field-selector type=Warning",
                "logs --prefix --tail=40 --selector !no-such-label",
            ] {
                eprintln!("{}", self.kubectl(words).attempt().unwrap_or_else(|error| error));
            }
        }
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        self.explain_failure();
        let _ = self.kubectl("delete namespace --wait=false").arg(&self.name).attempt();
    }
}
