//! Manifests for Kubeflow's operator, and what becomes of each.

use crate::support::operator::spark_pi;

pub struct Case {
    pub name: &'static str,
    kind: &'static str,
    /// Entries of `sparkConf` and of `spec`, in YAML's flow style. They stay text, because quotes matter.
    conf: &'static str,
    spec: &'static str,
    /// A kind and its `spec`.
    policy: Option<(&'static str, &'static str)>,
    /// A pod is its CPU request/limit and its memory request/limit in MiB, or the code of the finding that refuses it.
    pub outcome: &'static str,
}

pub const REFUSED: &str = "manifest_refused";
/// Some cases name it, and `check` is given it in all.
pub const TEMPLATE_FILE: (&str, &str) =
    ("pod.yaml", "{kind: Pod, metadata: {name: a}, spec: {containers: [{image: a, resources: {limits: {cpu: 3}}}]}}");

const DEFAULT_LIMIT: Option<(&str, &str)> =
    Some(("LimitRange", "{limits: [{type: Container, default: {cpu: 400m}, defaultRequest: {cpu: 100m}}]}"));
const POD_MAXIMUM: Option<(&str, &str)> = Some(("LimitRange", "{limits: [{type: Pod, max: {cpu: 4}}]}"));
const ONE_GPU: Option<(&str, &str)> = Some(("ResourceQuota", "{hard: {requests.example.com/gpu: 1}}"));

const APPLICATION: Case = Case {
    name: "",
    kind: "SparkApplication",
    conf: "",
    spec: "driver: {}, executor: {}",
    policy: None,
    outcome: REFUSED,
};
const SCHEDULE: Case = Case { kind: "ScheduledSparkApplication", ..APPLICATION };
const CONNECT: Case = Case { kind: "SparkConnect", spec: "server: {}, executor: {}", ..APPLICATION };

pub const CASES: &[Case] = &[
    Case { name: "defaults", outcome: "driver 1/- 1433/1433, 1 of executor 1/- 1433/1433", ..APPLICATION },
    Case {
        name: "fields-over-conf",
        conf: "spark.kubernetes.executor.limit.cores: '5', spark.executor.cores: '2', spark.driver.memory: 512m",
        spec: "memoryOverheadFactor: '0.5', driver: {coreRequest: 500m, coreLimit: '2', memoryLimit: 2g}, \
               executor: {coreLimit: '3', memory: 2g, instances: 2}",
        outcome: "driver 0.5/2 896/2048, 2 of executor 2/3 3072/3072",
        ..APPLICATION
    },
    Case {
        name: "scheduled",
        spec: "driver: {coreRequest: 200m}, executor: {cores: 2, coreLimit: '2', memoryOverhead: 1g}",
        policy: DEFAULT_LIMIT,
        outcome: "driver 0.2/0.4 1433/1433, 1 of executor 2/2 2048/2048",
        ..SCHEDULE
    },
    Case { name: "default-limit", policy: DEFAULT_LIMIT, outcome: "driver request_above_limit", ..APPLICATION },
    Case {
        name: "template-file",
        conf: "spark.kubernetes.executor.podTemplateFile: pod.yaml",
        spec: "driver: {coreLimit: '2'}, executor: {cores: 2}",
        policy: DEFAULT_LIMIT,
        outcome: "driver 1/2 1433/1433, executor request_above_limit",
        ..APPLICATION
    },
    Case {
        name: "template-and-sidecar",
        spec: "driver: {coreLimit: '2'}, executor: {cores: 2, coreLimit: '3', \
               template: {spec: {containers: [{name: spark-kubernetes-executor}]}}, \
               sidecars: [{name: logs, image: a, resources: {limits: {cpu: 2}}}]}",
        policy: POD_MAXIMUM,
        outcome: "driver 1/2 1433/1433, executor limitrange_max",
        ..APPLICATION
    },
    Case {
        name: "sidecar-in-template-too",
        spec: "driver: {coreLimit: '2'}, executor: {memoryLimit: 3g, template: {spec: {containers: [\
               {name: logs, image: a, resources: {limits: {cpu: 0.5}}}, \
               {name: spark-kubernetes-executor, resources: {limits: {cpu: 3}}}]}}, \
               sidecars: [{name: logs, image: a, resources: {limits: {cpu: 2}}}]}",
        policy: POD_MAXIMUM,
        outcome: "driver 1/2 1433/1433, 1 of executor 1/3 1433/3072",
        ..APPLICATION
    },
    Case {
        name: "template-and-init-container",
        spec: "executor: {coreLimit: '2'}, driver: {coreLimit: '2', \
               template: {spec: {containers: [{name: spark-kubernetes-driver}]}}, \
               initContainers: [{name: fetch, image: a, resources: {limits: {cpu: 5}}}]}",
        policy: POD_MAXIMUM,
        outcome: "driver limitrange_max",
        ..APPLICATION
    },
    Case {
        name: "template-and-gpu",
        spec: "executor: {}, driver: {gpu: {name: example.com/gpu, quantity: 2}, \
               template: {spec: {containers: [{name: spark-kubernetes-driver}]}}}",
        policy: ONE_GPU,
        outcome: "driver quota_exceeded",
        ..APPLICATION
    },
    Case {
        name: "allocation-in-conf",
        conf: "spark.dynamicAllocation.enabled: 'true'",
        outcome: "driver 1/- 1433/1433, 1 of executor 1/- 1433/1433",
        ..APPLICATION
    },
    Case {
        name: "allocation-in-fields",
        spec: "driver: {}, executor: {}, dynamicAllocation: {enabled: yes, maxExecutors: 2}",
        outcome: "driver 1/- 1433/1433, 0 of executor 1/- 1433/1433",
        ..APPLICATION
    },
    Case {
        name: "local-driver",
        spec: "driver: {kubernetesMaster: 'local[1]'}, executor: {}",
        outcome: "driver 1/- 1433/1433, no executor",
        ..APPLICATION
    },
    Case { name: "denied-key", conf: "spark.kubernetes.authenticate.driver.serviceAccountName: spark", ..APPLICATION },
    Case { name: "denied-master", conf: "spark.master: 'k8s://elsewhere'", ..SCHEDULE },
    Case { name: "denied-image", conf: "spark.kubernetes.executor.container.image: a", ..CONNECT },
    Case { name: "other-namespace", conf: "spark.kubernetes.namespace: other", ..APPLICATION },
    Case { name: "unquoted-limit", spec: "driver: {}, executor: {coreLimit: 2}", ..APPLICATION },
    Case { name: "unquoted-factor", spec: "driver: {}, executor: {}, memoryOverheadFactor: 0.2", ..SCHEDULE },
    Case { name: "unquoted-number-in-conf", conf: "spark.sql.shuffle.partitions: 200", ..APPLICATION },
    Case { name: "unquoted-word-in-conf", conf: "spark.speculation: off", ..CONNECT },
    Case { name: "unquoted-variable", spec: "driver: {env: [{name: A, value: 1}]}, executor: {}", ..APPLICATION },
    Case {
        name: "fraction-beside-defaults",
        spec: "driver: {}, executor: {sidecars: [{name: logs, image: a, resources: {limits: {cpu: 0.5}}}]}",
        outcome: "driver 1/- 1433/1433, 1 of executor 1/- 1433/1433",
        ..APPLICATION
    },
    Case {
        name: "fraction-and-no-default",
        spec: "mode: cluster, restartPolicy: {type: Never}, driver: {cores: 1, memory: 1g}, executor: {cores: 1, \
               memory: 1g, instances: 1, sidecars: [{name: logs, image: a, resources: {limits: {cpu: 0.5}}}]}",
        ..APPLICATION
    },
    Case {
        name: "fraction-in-schedule",
        spec: "executor: {}, driver: {initContainers: [{name: fetch, image: a, resources: {requests: {cpu: 0.5}}}]}",
        ..SCHEDULE
    },
    Case { name: "quoted-cores", spec: "driver: {cores: '1'}, executor: {}", ..APPLICATION },
    Case {
        name: "quoted-switch",
        spec: "driver: {}, executor: {}, dynamicAllocation: {enabled: 'true'}",
        ..APPLICATION
    },
    Case {
        name: "no-instances",
        spec: "driver: {}, executor: {instances: 0}, dynamicAllocation: {enabled: true}",
        ..APPLICATION
    },
    Case {
        name: "two-selectors",
        spec: "nodeSelector: {a: b}, driver: {nodeSelector: {c: d}}, executor: {}",
        ..APPLICATION
    },
    Case {
        name: "connect-cores",
        spec: "server: {cores: 1, memory: 1g}, executor: {coreLimit: 2}",
        policy: DEFAULT_LIMIT,
        outcome: "driver request_above_limit",
        ..CONNECT
    },
    Case {
        name: "connect-limits",
        spec: "server: {cores: 1, coreRequest: 500m, coreLimit: 2, template: STARTABLE}, \
               executor: {instances: 1, cores: 2, coreRequest: '1', coreLimit: '3', memory: 2g}",
        policy: DEFAULT_LIMIT,
        outcome: "driver 0.5/2 -/-, 1 of executor 1/3 2432/2432",
        ..CONNECT
    },
    Case {
        name: "connect-template",
        spec: "server: {template: STARTABLE}, executor: {template: {spec: {containers: [\
               {name: spark-kubernetes-executor, resources: {limits: {cpu: 2}}}]}}}",
        outcome: "driver -/- -/-, 2 of executor 1/2 1408/1408",
        ..CONNECT
    },
    Case {
        name: "connect-gpu",
        conf: "spark.driver.resource.gpu.discoveryScript: /find",
        spec: "server: {gpu: {name: example.com/gpu, quantity: 2}}, executor: {}",
        policy: ONE_GPU,
        outcome: "driver quota_exceeded",
        ..CONNECT
    },
    Case {
        name: "connect-no-discovery",
        spec: "server: {}, executor: {gpu: {name: a.com/gpu, quantity: 1}}",
        ..CONNECT
    },
    Case { name: "connect-unquoted-fraction", spec: "server: {coreRequest: 0.5}, executor: {}", ..CONNECT },
    Case { name: "connect-zero-request", spec: "server: {coreRequest: 0}, executor: {}", ..CONNECT },
    Case {
        name: "connect-few-at-first",
        spec: "server: {}, executor: {}, dynamicAllocation: {enabled: true, minExecutors: 2, initialExecutors: 1}",
        ..CONNECT
    },
];

/// The lab's Spark comes from PyPI, without the script that starts a Connect server. This template mounts one.
const STARTABLE_SERVER: &str = "{spec: {volumes: [{name: start, configMap: {name: start, defaultMode: 365}}], \
    containers: [{name: server, volumeMounts: [{name: start, mountPath: /opt/spark/sbin}]}]}}";
pub const START_SCRIPT: &str = "start-connect-server.sh=#!/bin/sh\n\
    exec /opt/spark/bin/spark-submit --class org.apache.spark.sql.connect.service.SparkConnectServer \"$@\"";

impl Case {
    pub fn manifest(&self, namespace: &str) -> String {
        let Self { name, kind, conf, spec, .. } = self;
        let is_connect = *kind == CONNECT.kind;
        let needed = ["sparkVersion", "image", "type", "mainApplicationFile"];
        let needed = needed[..if is_connect { 2 } else { needed.len() }].iter();
        let needed: String = needed.map(|field| format!("{field}: {}, ", spark_pi(1)[field])).collect();
        // Only the executor's pod matters, so it is left to a scheduler that does not exist.
        let conf = format!("sparkConf: {{spark.kubernetes.executor.scheduler.name: none, {conf}}}");
        let mut spec = format!("{{{needed}{conf}, {}}}", spec.replace("STARTABLE", STARTABLE_SERVER));
        if *kind == SCHEDULE.kind {
            spec = format!("{{schedule: '@every 5s', concurrencyPolicy: Forbid, template: {spec}}}");
        }
        let version = if is_connect { "v1alpha1" } else { "v1beta2" };
        let metadata = format!("{{name: {name}, namespace: {namespace}}}");
        format!("apiVersion: sparkoperator.k8s.io/{version}\nkind: {kind}\nmetadata: {metadata}\nspec: {spec}\n")
    }

    pub fn policy(&self) -> Option<String> {
        self.policy.map(|(kind, spec)| format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: a}}\nspec: {spec}\n"))
    }
}
