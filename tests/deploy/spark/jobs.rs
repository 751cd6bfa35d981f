//! The work that the agent watches.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::lab::{Namespace, cluster};
use crate::support::shell::{Run, eventually};

pub const LIMITED: &str = "wordcount-limited";
pub const UNBOUNDED: &str = "wordcount-unbounded";
pub const MUTED: &str = "wordcount-muted";
pub const PLANNING: &str = "planning";
pub const STUCK: &str = "stuck";
pub const SPINNER: &str = "spinner";

pub struct Jobs {
    pub namespace: Namespace,
    script: &'static str,
}

impl Jobs {
    pub fn new() -> Self {
        Self::running("wordcount.py", include_str!("wordcount.py"))
    }

    /// Jobs that use little CPU.
    pub fn mostly_waiting() -> Self {
        Self::running("waiting.py", include_str!("waiting.py"))
    }

    /// Jobs whose driver does the work.
    pub fn planning() -> Self {
        Self::running("planning.py", include_str!("planning.py"))
    }

    fn running(script: &'static str, text: &str) -> Self {
        let lab = std::env::var_os("TSLAB_DIR").map_or(std::env::temp_dir().join("throttlescope-lab"), PathBuf::from);
        std::fs::write(lab.join(format!("jobs/cluster-{script}")), text).unwrap();
        let namespace = Namespace::create("jobs");
        namespace.kubectl("create serviceaccount spark").run();
        let account = format!("--serviceaccount={}:spark", namespace.name);
        namespace.kubectl("create rolebinding spark --clusterrole=edit").arg(account).run();
        Self { namespace, script }
    }

    /// Starts the script with one executor of two task slots. The driver's pod is named as the application.
    pub fn submit(&self, application: &str, settings: &[&str]) {
        let mut submit = cluster("spark-submit");
        submit.args(["--name", application]);
        let namespace = format!("spark.kubernetes.namespace={}", self.namespace.name);
        let pod = format!("spark.kubernetes.driver.pod.name={application}");
        let common = [
            &namespace,
            &pod,
            "spark.kubernetes.submission.waitAppCompletion=false",
            "spark.executor.cores=2",
            "spark.kubernetes.executor.request.cores=1",
        ];
        for setting in common.iter().chain(settings) {
            submit.args(["--conf", setting]);
        }
        submit.arg(format!("local:///jobs/cluster-{}", self.script)).run();
    }

    pub fn run(&self, application: &str, settings: &[&str]) {
        self.submit(application, settings);
        eventually(&format!("{application} to succeed"), || {
            let phase = self.namespace.kubectl("get pod --output=jsonpath={.status.phase}").arg(application).run();
            assert_ne!(phase, "Failed", "{}", self.namespace.kubectl("logs --tail=100").arg(application).run());
            if phase == "Succeeded" { Ok(()) } else { Err(phase) }
        });
    }

    /// The id that Spark gave the application.
    pub fn id(&self, application: &str) -> String {
        self.namespace.kubectl("get pod --output=jsonpath={.metadata.labels.spark-app-selector}").arg(application).run()
    }

    pub fn apply_limit_range(&self, limits: Value) {
        self.namespace.apply(&json!({
            "apiVersion": "v1",
            "kind": "LimitRange",
            "metadata": {"name": "defaults"},
            "spec": {"limits": [limits]},
        }));
    }

    /// Starts a busy loop that is labelled as an executor, and that a LimitRange limits to 0.1 cores.
    /// Spark's pods would be refused from here on.
    pub fn spin(&self) {
        self.apply_limit_range(json!({"type": "Container", "default": {"cpu": "100m"}}));
        self.namespace.apply(&json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": SPINNER, "labels": {
                "spark-role": "executor",
                "spark-exec-id": "1",
                "spark-app-selector": "spark-spinner",
                "spark-app-name": SPINNER,
            }},
            "spec": {"terminationGracePeriodSeconds": 1, "containers": [{
                "name": "spark-kubernetes-executor",
                "image": "localhost/busybox:lab",
                "command": ["sh", "-c", "while :; do :; done"],
                "resources": {"requests": {"cpu": "50m"}},
            }]},
        }));
    }

    pub fn resize_spinner(&self, limit: &str) {
        self.namespace.resize_executor(SPINNER, &json!({"limits": {"cpu": limit}}));
    }
}
