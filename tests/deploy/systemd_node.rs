//! The chart's agent on the kind of node that current clusters have: cgroup v2, with the systemd driver.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::helm::Release;
use crate::harness::image;
use crate::support::exporter::Scrape;
use crate::support::lab::{Namespace, curl, script};
use crate::support::shell::{Run, eventually};

const NODE: &str = "systemd-node";
/// Each task works for this much CPU time, and then sleeps for as long, as if it waited for storage.
const WORK: &str = "500ms";
/// A window may open or close in the middle of a round, which must be a small part of it.
const WINDOW_SECONDS: f64 = 60.0;

/// The lab's second node, until this is dropped.
struct SystemdNode;

impl SystemdNode {
    fn join(image: &str) -> Self {
        script("systemd-node", "up").arg(image).run();
        Self
    }
}

impl Drop for SystemdNode {
    fn drop(&mut self) {
        let _ = script("systemd-node", "down").attempt();
    }
}

/// A pod that is labelled as the one executor of a run, and whose threads have an executor's names.
struct Load {
    name: &'static str,
    qos_class: &'static str,
    /// Where systemd's driver puts a pod of this class.
    slice: &'static str,
    tasks: u32,
    /// The request and the limit in cores, before the resize and after it.
    settings: [(f64, f64); 2],
}

const LOADS: [Load; 2] = [
    Load {
        name: "guaranteed",
        qos_class: "Guaranteed",
        slice: "kubepods.slice/kubepods-pod",
        tasks: 1,
        settings: [(0.2, 0.2), (0.3, 0.3)],
    },
    Load {
        name: "burstable",
        qos_class: "Burstable",
        slice: "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod",
        tasks: 2,
        settings: [(0.1, 0.2), (0.1, 0.4)],
    },
];

impl Load {
    fn resources(&self, step: usize) -> Value {
        let [request, limit] = <[f64; 2]>::from(self.settings[step]).map(|cores| cores.to_string());
        json!({"requests": {"cpu": request, "memory": "128Mi"}, "limits": {"cpu": limit, "memory": "128Mi"}})
    }

    /// `launcher` is a directory on the node, with a link to the image's program that is called `java`.
    fn pod(&self, image: &str, launcher: &Path) -> Value {
        // The agent knows a JVM by that name and by a `VM Thread`, which is the one collector here.
        let spin = format!("spin --threads={} --work={WORK} --sleep={WORK} --rounds=100000 --collectors=1", self.tasks);
        json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": self.name, "labels": {
                "spark-role": "executor",
                "spark-exec-id": "1",
                "spark-app-selector": format!("spark-{}", self.name),
                "spark-app-name": self.name,
            }},
            "spec": {"nodeName": NODE, "volumes": [{"name": "bin", "hostPath": {"path": launcher}}], "containers": [{
                "name": "spark-kubernetes-executor",
                "image": image,
                "volumeMounts": [{"name": "bin", "mountPath": "/bin"}],
                "command": ["/bin/java"],
                "args": spin.split(' ').collect::<Vec<_>>(),
                "env": [{"name": "SPARK_EXECUTOR_CORES", "value": self.tasks.to_string()}],
                "resources": self.resources(0),
            }]},
        })
    }

    fn value(&self, scrape: &Scrape, metric: &str, labels: &[(&str, &str)]) -> Option<f64> {
        scrape.sum(metric, &[&[("pod", self.name)], labels].concat())
    }

    fn has_settings(&self, scrape: &Scrape, step: usize) -> bool {
        let (request, limit) = self.settings[step];
        ["cpu_request_cores", "cpu_limit_cores"].map(|metric| self.value(scrape, metric, &[]))
            == [Some(request), Some(limit)]
    }

    /// Asks the kubelet where the pod's cgroup is, so that the test cannot pass on another kind of node.
    fn assert_in_its_slice(&self, namespace: &Namespace) {
        let uid = namespace.kubectl("get pod --output=jsonpath={.metadata.uid}").arg(self.name).run();
        let cgroup = format!("id=\"/{}{}.slice\"", self.slice, uid.replace('-', "_"));
        eventually(&cgroup, || {
            let page =
                namespace.kubectl(&format!("get --raw /api/v1/nodes/{NODE}/proxy/metrics/cadvisor")).attempt()?;
            if page.contains(&cgroup) { Ok(()) } else { Err("cAdvisor does not list it".to_owned()) }
        });
    }

    fn assert_described(&self, scrape: &Scrape) {
        let has = |metric, labels: &[(&str, &str)]| {
            assert!(self.value(scrape, metric, labels).is_some(), "no {metric}{labels:?} in {}", scrape.0);
        };
        has("container_info", &[("node", NODE), ("qos_class", self.qos_class), ("limit_source", "spec")]);
        has("estimate_info", &[("throttle_source", "local"), ("pressure", "true"), ("threads", "true")]);
        // Only cgroup v2 has weights.
        has("cpu_weight", &[]);
    }

    fn assert_loss_between(&self, start: &Scrape, end: &Scrape) {
        let growth = |metric, labels: &[(&str, &str)]| {
            let [before, after] = [start, end].map(|scrape| self.value(scrape, metric, labels).expect(metric));
            after - before
        };
        let cpu_seconds = growth("cpu_usage_seconds_total", &[]);
        let task_cpu_seconds = growth("thread_cpu_seconds_total", &[("kind", "task")]);
        assert!(task_cpu_seconds > 0.9 * cpu_seconds, "{}: tasks used {task_cpu_seconds} of {cpu_seconds}", self.name);

        // With no limit, the tasks would have done this work side by side, and slept for as long again.
        let unbounded_seconds = 2.0 * cpu_seconds / f64::from(self.tasks);
        let known_seconds = growth("observed_seconds_total", &[]) - unbounded_seconds;
        let estimated_seconds = growth("limit_delay_seconds_total", &[]);
        let limit = self.value(end, "cpu_limit_cores", &[]).unwrap();
        let result = format!("{} at {limit}: lost {known_seconds:.1} s, estimated {estimated_seconds:.1} s", self.name);
        println!("{result}");
        assert!((estimated_seconds / known_seconds - 1.0).abs() < 0.1, "{result}\n{}", end.0);
    }
}

#[test]
#[ignore = "needs the lab cluster and its virtual machine, systemd, buildah and helm"]
fn the_agent_measures_pods_of_both_classes_and_follows_their_resize() {
    let image = format!("{}:{}", image::REPOSITORY, image::tag());
    // The guest sees the host's files.
    let launcher = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir().unwrap();
    symlink("/throttlescope", launcher.path().join("java")).unwrap();
    let _node = SystemdNode::join(&image);
    let namespace = Namespace::create("systemd");
    let release = Release::install(&namespace, &json!({"nodeSelector": {"kubernetes.io/hostname": NODE}}));
    release.await_agent();
    for load in &LOADS {
        namespace.apply(&load.pod(&image, launcher.path()));
    }

    let url = format!("http://{}:9763/metrics", namespace.agent_field(".status.podIP"));
    let until_each = |what: &str, holds: &dyn Fn(&Load, &Scrape) -> bool| {
        eventually(what, || {
            let scrape = Scrape(curl(&url).attempt()?);
            if LOADS.iter().all(|load| holds(load, &scrape)) { Ok(scrape) } else { Err(scrape.0) }
        })
    };
    let observed = |load: &Load, scrape: &Scrape| load.value(scrape, "observed_seconds_total", &[]).unwrap_or(0.0);
    let measure = |step: usize| {
        let start = until_each("tasks at work under their settings", &|load, scrape| {
            load.has_settings(scrape, step)
                && load.value(scrape, "thread_cpu_seconds_total", &[("kind", "task")]) > Some(1.0)
        });
        let end = until_each("the window to pass", &|load, scrape| {
            observed(load, scrape) > observed(load, &start) + WINDOW_SECONDS
        });
        for load in &LOADS {
            load.assert_described(&end);
            load.assert_loss_between(&start, &end);
        }
        end
    };

    measure(0);
    for load in &LOADS {
        load.assert_in_its_slice(&namespace);
        namespace.resize_executor(load.name, &load.resources(1));
    }
    let last = measure(1);
    assert_eq!(last.sum("container_info", &[]), Some(2.0), "a resized container is the same observation");
    // The two other reasons also count slow reads, which an emulated node can have.
    for reason in ["cgroup_parse", "counter_reset", "proc_read", "pod_watch"] {
        assert_eq!(last.sum("errors_total", &[("reason", reason)]), Some(0.0), "{}", last.0);
    }
}
