//! Kubeflow's Spark operator on the lab cluster, through `tests/lab/operator`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::lab::{Namespace, script};
use super::shell::{Run, eventually};

/// The operator and its webhook, which serve every namespace until this is dropped.
pub struct Operator {
    /// A cluster has one operator, so tests take turns.
    _turn: MutexGuard<'static, ()>,
}

impl Operator {
    pub fn start() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        // An earlier run may have been killed.
        script("operator", "down").run();
        script("operator", "up").run();
        Self { _turn: turn }
    }

    /// A new namespace, in which drivers may make executors under the service account `spark` or the default one.
    pub fn namespace(&self, purpose: &str) -> Namespace {
        let namespace = Namespace::create(purpose);
        namespace.kubectl("create serviceaccount spark").run();
        let accounts = ["spark", "default"].map(|name| format!("--serviceaccount={}:{name}", namespace.name));
        namespace.kubectl("create rolebinding spark --clusterrole=edit").args(accounts).run();
        namespace
    }

    pub fn controller_log(&self) -> String {
        script("operator", "log").run()
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        let _ = script("operator", "down").attempt();
    }
}

/// The `spec` of a SparkApplication that runs `pi.py` with this many tasks, on one executor. Its pods fit a small node,
/// and stay after the run.
pub fn spark_pi(tasks: u32) -> Value {
    json!({
        "type": "Python",
        "mode": "cluster",
        "sparkVersion": "4.0.1",
        "image": "localhost/spark:lab",
        "mainApplicationFile": "local:///opt/spark/examples/src/main/python/pi.py",
        "arguments": [tasks.to_string()],
        "driver": {"coreRequest": "100m", "memory": "512m"},
        "executor": {"instances": 1, "coreRequest": "100m", "memory": "512m", "deleteOnTermination": false},
    })
}

/// The objects that `kubectl get` lists for these words.
pub fn list(namespace: &Namespace, words: &str) -> Vec<Value> {
    let list: Value = serde_json::from_str(&namespace.kubectl(&format!("get --output=json {words}")).run()).unwrap();
    list["items"].as_array().unwrap().clone()
}

/// A SparkApplication, which is one run.
pub struct Application<'a> {
    namespace: &'a Namespace,
    pub name: String,
}

impl Application<'_> {
    pub fn await_completion(&self) {
        eventually(&format!("{} to complete", self.name), || {
            let mut get = self.namespace.kubectl("get sparkapplication --output=jsonpath={.status.applicationState}");
            let state = get.arg(&self.name).run();
            assert!(!state.contains("FAILED"), "{}: {state}", self.name);
            if state.contains("COMPLETED") { Ok(()) } else { Err(state) }
        });
    }

    /// The first pod of this role, once there is one.
    pub fn pod(&self, role: &str) -> Value {
        let selected = format!("pods --selector=sparkoperator.k8s.io/app-name={},spark-role={role}", self.name);
        eventually(&selected, || list(self.namespace, &selected).into_iter().next().ok_or("there is none".to_owned()))
    }
}

/// A ScheduledSparkApplication. It is suspended between runs, so that a test knows how many there were.
pub struct Schedule<'a> {
    namespace: &'a Namespace,
    pub name: String,
}

impl<'a> Schedule<'a> {
    /// `template` is the `spec` of each run.
    pub fn create(namespace: &'a Namespace, name: &str, template: Value) -> Self {
        // `Forbid` holds the next run back until this one ends, which leaves time to suspend the schedule again.
        let spec = json!({
            "schedule": "@every 10s",
            "suspend": true,
            "concurrencyPolicy": "Forbid",
            "successfulRunHistoryLimit": 100,
            "template": template,
        });
        namespace.apply(&json!({
            "apiVersion": "sparkoperator.k8s.io/v1beta2",
            "kind": "ScheduledSparkApplication",
            "metadata": {"name": name},
            "spec": spec,
        }));
        Self { namespace, name: name.to_owned() }
    }

    /// Lets the operator start the next run, and returns when that has completed.
    pub fn run_once(&self) -> Application<'a> {
        let run = self.start_run();
        run.await_completion();
        run
    }

    /// The run before must have ended.
    pub fn start_run(&self) -> Application<'a> {
        let earlier = self.run_names();
        self.suspend(false);
        let name = eventually("the schedule's next run", || {
            self.run_names().into_iter().find(|name| !earlier.contains(name)).ok_or(format!("{earlier:?}"))
        });
        self.suspend(true);
        Application { namespace: self.namespace, name }
    }

    /// Merges this YAML or JSON into the live object.
    pub fn patch(&self, patch: &str) {
        self.namespace.kubectl("patch scheduledsparkapplication --type=merge --patch").args([patch, &self.name]).run();
    }

    fn suspend(&self, is_suspended: bool) {
        self.patch(&json!({"spec": {"suspend": is_suspended}}).to_string());
    }

    fn run_names(&self) -> Vec<String> {
        let selected = format!("sparkapplications --selector=sparkoperator.k8s.io/scheduled-app-name={}", self.name);
        list(self.namespace, &selected).iter().map(|run| run["metadata"]["name"].as_str().unwrap().to_owned()).collect()
    }
}

/// A quantity of CPU as the API server writes it. `None` if it is not set.
pub fn cores(quantity: &Value) -> Option<f64> {
    let text = quantity.as_str()?;
    Some(text.strip_suffix('m').map_or_else(|| text.parse().unwrap(), |milli| milli.parse::<f64>().unwrap() / 1000.0))
}
