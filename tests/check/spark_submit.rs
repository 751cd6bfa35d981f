//! Compares `check` with the pods that a real spark-submit and driver create.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::lab::{self, Namespaces};
use crate::run::{self, BINARY, Run, TEMPLATE};
use crate::support::lab::cluster;
use crate::support::shell::eventually;

struct Job {
    namespaces: Namespaces,
    directory: TempDir,
    flags: Vec<String>,
}

impl Job {
    fn new(purpose: &str, kind: &str, policy: Value, properties: &str) -> Self {
        let namespaces = Namespaces::create(purpose, 1);
        let name = &namespaces.names[0];
        lab::kubectl(&["-n", name, "create", "serviceaccount", "spark"]);
        lab::kubectl(&[
            "-n",
            name,
            "create",
            "rolebinding",
            "spark",
            "--clusterrole=edit",
            &format!("--serviceaccount={name}:spark"),
        ]);
        let metadata = json!({"name": "policy", "namespace": name});
        namespaces.enforce(&[json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": policy})]);
        let settings = [
            &format!("spark.kubernetes.namespace={name}"),
            "spark.kubernetes.driver.pod.name=driver",
            "spark.kubernetes.driver.request.cores=100m",
            "spark.executor.instances=1",
            "spark.kubernetes.submission.waitAppCompletion=false",
            // The executor's pod is all that matters, so it need not start.
            "spark.kubernetes.executor.scheduler.name=none",
        ];
        let flags = settings.iter().flat_map(|setting| ["--conf".to_owned(), setting.to_string()]).collect();
        Self { directory: run::directory(&[("job.conf", properties), ("template.yaml", TEMPLATE)]), namespaces, flags }
    }

    fn run(&self, verb: &str, before: &[&str], after: &[&str]) -> Run {
        cluster(verb).current_dir(&self.directory).args(before).args(&self.flags).args(after).output().unwrap().into()
    }

    fn check(&self, output: &str) -> Run {
        self.run("exec", &[BINARY, "check", "job.conf", "--python", "-n", &self.namespaces.names[0], "-o", output], &[])
    }

    fn submit(&self) -> Run {
        self.run(
            "spark-submit",
            &["--properties-file", "job.conf"],
            &["local:///opt/spark/examples/src/main/python/pi.py"],
        )
    }

    fn pod(&self, role: &str) -> Option<Value> {
        lab::objects(&lab::kubectl(&[
            "-n",
            &self.namespaces.names[0],
            "get",
            "pods",
            "-ojson",
            &format!("-lspark-role={role}"),
        ]))
        .pop()
    }

    fn assert_pod_as_predicted(&self, index: usize, role: &str, limit_source: &str) {
        let pod = eventually(role, || self.pod(role).ok_or("it has no pod".to_owned()));
        let containers = pod["spec"]["containers"].as_array().unwrap();
        let resources = &containers
            .iter()
            .find(|container| container["name"] == format!("spark-kubernetes-{role}"))
            .unwrap()["resources"];
        let real = json!([
            true,
            lab::cores(&resources["requests"]["cpu"]),
            lab::cores(&resources["limits"]["cpu"]),
            limit_source
        ]);
        assert_eq!(self.check("json").pod(role), real);
        assert_eq!(self.check("table").memory()[index], resources["requests"]["memory"]);
    }
}

#[test]
#[ignore = "needs the lab cluster"]
fn a_limit_range_refusal_is_named_before_the_driver_meets_it() {
    let policy = json!({"limits": [{"type": "Container", "default": {"cpu": "400m"}}]});
    let job = Job::new("refused", "LimitRange", policy, "spark.kubernetes.driver.limit.cores 2\n");
    let predicted = job.check("json");
    assert_eq!((predicted.status, predicted.pod("executor")), (Some(1), json!([false, 1.0, 0.4, "limitrange"])));
    assert!(predicted.finding("request_above_limit")["message"].as_str().unwrap().contains("LimitRange policy"));

    assert_eq!(job.submit().status, Some(0));
    job.assert_pod_as_predicted(0, "driver", "spec");
    eventually("the driver to be refused twice", || {
        let log = lab::kubectl(&["-n", &job.namespaces.names[0], "logs", "driver"]).stdout;
        let refusals = log.lines().filter(|line| line.contains("must be less than or equal to cpu limit of 400m"));
        if refusals.count() > 2 { Ok(()) } else { Err(log) }
    });
    assert_eq!((job.pod("executor"), &job.pod("driver").unwrap()["status"]["phase"]), (None, &json!("Running")));
}

#[test]
#[ignore = "needs the lab cluster"]
fn templates_defaults_and_every_kind_of_memory_give_the_predicted_pods() {
    let properties = "spark.kubernetes.executor.podTemplateFile = template.yaml\r\n\
                      spark.executor.cores:3\r\n\
                      ! A comment.\r\n\
                      spark.executor.memory\t\\\r\n   2g  \r\n\
                      spark.executor.pyspark.memory 300\r\n\
                      spark.memory.offHeap.enabled=TRUE\r\n\
                      spark.memory.offHeap.size=104857600\r\n\
                      spark.driver.memory 600M\r\n\
                      spark.driver.minMemoryOverhead 401m\r\n";
    let job =
        Job::new("template", "LimitRange", json!({"limits": [{"type": "Container", "max": {"cpu": "5"}}]}), properties);
    assert_eq!(job.submit().status, Some(0));
    job.assert_pod_as_predicted(0, "driver", "limitrange");
    job.assert_pod_as_predicted(1, "executor", "spec");
}

#[test]
#[ignore = "needs the lab cluster"]
fn settings_alone_give_the_predicted_unbounded_pods() {
    let properties = "spark.executor.cores 4\nspark.kubernetes.executor.request.cores 0.25\n\
                      spark.executor.memory 3000m\nspark.executor.memoryOverheadFactor 0.27\n\
                      spark.driver.memoryOverhead 1g\n";
    let job = Job::new("unbounded", "ResourceQuota", json!({"hard": {"requests.cpu": "4"}}), properties);
    assert_eq!(job.submit().status, Some(0));
    job.assert_pod_as_predicted(0, "driver", "none");
    job.assert_pod_as_predicted(1, "executor", "none");
}

#[test]
#[ignore = "needs the lab cluster"]
fn a_quota_that_demands_a_limit_refuses_the_driver() {
    let job = Job::new("quota", "ResourceQuota", json!({"hard": {"limits.cpu": "8"}}), "");
    let predicted = job.check("json");
    assert_eq!((&predicted.pod("driver")[0], predicted.codes()[0].as_str()), (&json!(false), "quota_requires"));
    assert!(job.submit().stderr.contains("must specify limits.cpu"));
    assert_eq!(job.pod("driver"), None);
}
