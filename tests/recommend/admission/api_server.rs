//! Applies a policy to the lab's API server, and asks that what it would make of pods.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use crate::scene::list;
use crate::support::lab::cluster;
use crate::support::results::text;
use crate::support::shell::{Run, eventually};

/// An executor as Spark makes it, with a request and a limit of 1.
pub fn pod(namespace: &str, application_name: &str) -> Value {
    let labels = json!({"spark-role": "executor", "spark-app-name": application_name, "spark-app-selector": "spark-1"});
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"namespace": namespace, "labels": labels},
        "spec": {"containers": [{
            "name": "spark-kubernetes-executor",
            "image": "localhost/spark:lab",
            "env": [{"name": "SPARK_EXECUTOR_ID", "value": "1"}],
            "resources": {"requests": {"cpu": "1"}, "limits": {"cpu": "1"}},
        }]},
    })
}

/// Each pod as it would be stored, or `None` if it would be refused.
pub fn dry_run(pods: &[Value]) -> Vec<Option<Value>> {
    let mut pods = pods.to_vec();
    pods.iter_mut().enumerate().for_each(|(index, pod)| pod["metadata"]["name"] = json!(format!("pod-{index}")));
    let mut create = cluster("kubectl");
    let output = create.args(["create", "--dry-run=server", "--output=json", "--filename=-"]).input(&list(&pods));
    let output = output.output().unwrap();
    let stored = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap);
    let mut by_name: BTreeMap<_, _> = stored.map(|pod| (pod["metadata"]["name"].to_string(), pod)).collect();
    let errors = text(&output.stderr);
    let answer = |pod: &Value| {
        let name = pod["metadata"]["name"].to_string();
        assert!(by_name.contains_key(&name) || errors.contains(&name), "no answer for {name}: {errors}");
        by_name.remove(&name)
    };
    pods.iter().map(answer).collect()
}

/// That of each container, as the API server writes it.
pub fn limits(pod: &Value) -> Vec<&str> {
    let containers = pod["spec"]["containers"].as_array().unwrap();
    containers.iter().map(|container| container["resources"]["limits"]["cpu"].as_str().unwrap_or("none")).collect()
}

/// A policy that is in force until this is dropped.
pub struct AppliedPolicy {
    text: String,
    /// A pod that it changes. The API server takes a moment to see a policy come or go.
    witness: Value,
    /// A cluster has one such policy, so tests take turns.
    _turn: MutexGuard<'static, ()>,
}

impl AppliedPolicy {
    pub fn new(text: &str, witness: Value) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        cluster("kubectl").args(["apply", "--filename=-"]).input(text).run();
        let policy = Self { text: text.to_owned(), witness, _turn: turn };
        policy.await_effect(true);
        policy
    }

    fn await_effect(&self, is_wanted: bool) {
        eventually("the API server to follow the policy", || {
            let stored = dry_run(std::slice::from_ref(&self.witness)).remove(0).unwrap();
            let is_changed = stored["metadata"]["annotations"]["throttlescope/original-cpu-limit"].is_string();
            if is_changed == is_wanted { Ok(()) } else { Err(stored.to_string()) }
        });
    }
}

impl Drop for AppliedPolicy {
    fn drop(&mut self) {
        let _ = cluster("kubectl").args(["delete", "--filename=-"]).input(&self.text).attempt();
        if !std::thread::panicking() {
            self.await_effect(false);
        }
    }
}
