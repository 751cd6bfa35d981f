//! Objects and namespaces by the hundred on the lab cluster.

use std::io::Write;

use serde_json::{Value, json};

use crate::run::Run;
use crate::support::lab::cluster;
use crate::support::shell::eventually;

pub fn kubectl(arguments: &[&str]) -> Run {
    cluster("kubectl").args(arguments).output().unwrap().into()
}

/// The objects that `kubectl` printed, one by one or in lists.
pub fn objects(run: &Run) -> Vec<Value> {
    let values = serde_json::Deserializer::from_str(&run.stdout).into_iter::<Value>().map(Result::unwrap);
    values.flat_map(|value| value["items"].as_array().cloned().unwrap_or_else(|| vec![value])).collect()
}

/// Carries on past objects that are refused.
pub fn create(objects: &[Value], arguments: &[&str]) -> Run {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, "{}", json!({"apiVersion": "v1", "kind": "List", "items": objects})).unwrap();
    kubectl(&[&["create", "--validate=false", "-ojson", "-f", file.path().to_str().unwrap()], arguments].concat())
}

/// Cores as the API server writes them.
pub fn cores(quantity: &Value) -> Value {
    let parse = |text: &str| {
        text.strip_suffix('m')
            .map_or_else(|| text.parse().unwrap(), |millicores| millicores.parse::<f64>().unwrap() / 1000.0)
    };
    quantity.as_str().map(parse).into()
}

/// Namespaces that are deleted when this is dropped.
pub struct Namespaces {
    pub names: Vec<String>,
}

impl Namespaces {
    pub fn create(purpose: &str, count: usize) -> Self {
        let names = (0..count).map(|index| format!("check-{purpose}-{}-{index}", std::process::id()));
        let namespaces = Self { names: names.collect() };
        let objects = namespaces
            .names
            .iter()
            .map(|name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
        let created = create(&objects.collect::<Vec<_>>(), &[]);
        assert_eq!(created.status, Some(0), "{}", created.stderr);
        namespaces
    }

    /// Creates the policies, and waits until the namespaces can admit pods under them.
    pub fn enforce(&self, policies: &[Value]) {
        let created = create(policies, &[]);
        assert_eq!(created.status, Some(0), "{}", created.stderr);
        eventually("service accounts and quota usage", || {
            let all = objects(&kubectl(&["get", "serviceaccounts,resourcequotas", "--all-namespaces", "-ojson"]));
            let ours: Vec<_> = all
                .iter()
                .filter(|object| self.names.iter().any(|name| object["metadata"]["namespace"] == *name))
                .collect();
            let accounts = ours.iter().filter(|object| object["metadata"]["name"] == "default").count();
            let is_counted =
                |object: &&Value| object["kind"] != "ResourceQuota" || object["status"]["used"].is_object();
            (accounts == self.names.len() && ours.iter().all(is_counted)).then_some(()).ok_or(format!("{ours:?}"))
        });
    }
}

impl Drop for Namespaces {
    fn drop(&mut self) {
        cluster("kubectl").args(["delete", "--wait=false", "namespaces"]).args(&self.names).output().unwrap();
    }
}
