nameOverride: ""
fullnameOverride: ""
# Added to every object.
commonLabels: {}

image:
  # Required. No image is published: build and push one as docs/install.md shows.
  repository: ""
  # Defaults to the chart's appVersion.
  tag: ""
  # "sha256:…". Takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

rbac:
  create: true

# ---- The agent's pods. The `cluster` block has the same keys for its own pod. ----

serviceAccount:
  create: true
  name: ""
  annotations: {}
# There is no CPU limit on purpose: a throttled agent samples late.
resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 256Mi
# Spark's nodes are usually tainted, and an agent is needed wherever an executor can land.
tolerations:
  - operator: Exists
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}
# Such as --linger=5m or --selector=team=data.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# ---- The agent only ----

# Lets the agent see how long each thread waits, which is what its estimates rest on. Without it they rest on PSI, and
# on a kernel without that they are upper bounds.
hostPID: true
# Where the nodes mount their cgroups.
cgroupPath: /sys/fs/cgroup
# Keeps the proposals within each namespace's LimitRanges and the node's allocatable CPU. The agent may then list and
# watch both kinds of object.
watchPolicies: true
# Keeps the agent off Fargate and virtual-kubelet nodes, where it cannot run. This adds to `affinity`.
avoidVirtualNodes: true
# A PriorityClass for the agent, in place of `priorityClassName`. To get onto a full node, the agent then evicts a pod
# of lower priority, which may be one of Spark's.
priorityClass:
  create: false
  value: 1000000
updateStrategy:
  type: RollingUpdate
  rollingUpdate:
    maxUnavailable: 10%

# ---- One more pod, which sees executors that are pending or never appear ----

cluster:
  enabled: false
  serviceAccount:
    create: true
    name: ""
    annotations: {}
  resources:
    requests:
      cpu: 10m
      memory: 32Mi
    limits:
      memory: 256Mi
  tolerations: []
  nodeSelector:
    kubernetes.io/os: linux
  affinity: {}
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

# ---- Both ----

# Labels of Spark's pods to export as `label_KEY`, such as [team]. They reach alerts, dashboards and reports.
podLabelsToExport: []
# Labels of Spark's pods that identify a recurring job, ahead of its name. These are Airflow's, Kubeflow's and Flyte's.
jobLabels: [dag_id, task_id, map_index, sparkoperator.k8s.io/scheduled-app-name, workflow-name, task-name]

port: 9763
log:
  level: info
  format: text

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# The timing of the probes. The chart supplies their paths and port.
livenessProbe:
  periodSeconds: 10
  timeoutSeconds: 5
  # Long enough for Prometheus to see a stall pass alerts.agentBlind.staleSeconds before the restart ends it.
  failureThreshold: 12
readinessProbe:
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 3

# TLS and basic auth.
webConfig:
  # A Secret with an exporter-toolkit file and the certificates it names, mounted at /etc/throttlescope/web.
  existingSecret: ""
  key: web-config.yaml
  # Probes cannot present credentials, so with a Secret they move to this plain port.
  healthPort: 9764

openshift:
  # Creates SecurityContextConstraints for the agent, and leaves user and group ids to OpenShift.
  enabled: false

networkPolicy:
  enabled: false
  # The peers that may reach the metrics port. If it is empty, any peer may.
  from: []
  # The pods call the API server and nothing else.
  egress:
    - ports:
        - {protocol: TCP, port: 443}
        - {protocol: TCP, port: 6443}

# ---- Prometheus. Choose one way to scrape; the chart refuses two at once. ----

podMonitor:
  enabled: false
  # The labels that your Prometheus selects monitors by, such as `release: kube-prometheus-stack`.
  labels: {}
serviceMonitor:
  enabled: false
  labels: {}
# For Google's Managed Service for Prometheus. It implies `scrape.honorLabels: false`.
podMonitoring:
  enabled: false
  labels: {}
  # In Google's form, which differs from that of scrape.tlsConfig and scrape.basicAuth.
  tls: {}
  basicAuth: {}
# prometheus.io/* annotations on the pods. The job that reads them needs `honor_labels: true`.
scrapeAnnotations:
  enabled: false

# Has podMonitor or serviceMonitor label every series `cluster="NAME"`, for clusters that share a store.
clusterName: ""

# For whichever monitor is enabled. The annotations use `scheme` alone.
scrape:
  interval: 15s
  timeout: 10s
  # Keeps the Spark pod's namespace, pod and container on a series, in place of the agent's. Set it to false where
  # Prometheus will not honour labels, as on OpenShift. Spark's namespace is then in `exported_namespace`.
  honorLabels: true
  # Keeps only the metrics that the alerts, `report`, `recommend`, the Fleet dashboard and every picker need.
  essentialMetricsOnly: false
  scheme: http
  tlsConfig: {}
  basicAuth: {}
  relabelings: []
  metricRelabelings: []

prometheusRule:
  enabled: false
  labels: {}
# The same rules for Google's Managed Service for Prometheus.
clusterRules:
  enabled: false
  labels: {}
# The same rules as a file in a ConfigMap, for a Prometheus without the operator.
rulesConfigMap:
  enabled: false
  labels: {}

# One ConfigMap per dashboard, for Grafana's sidecar.
dashboards:
  enabled: false
  # Defaults to the release's namespace.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

# Thresholds of the alerts in docs/runbook.md. `slowdown` and `lostSeconds` cover the last 5m.
alerts:
  # Where your team can read docs/runbook.md. Each alert links to a section of it.
  runbookUrl: docs/runbook.md
  # Added to every alert, for routing.
  labels: {}
  # Labels of the scraped targets that survive every rule, such as [region]. `cluster` always does.
  keepLabels: []
  # How often the alerts are evaluated, from 2s to 1m. Some managed services take no less than 1m.
  evaluationInterval: 1m
  # The longest gap in a node's samples that the recording rules bridge. A longer one costs Prometheus more.
  totalsLookbackHours: 1
  # Regular expression for the `job` label of the agents and of `cluster`.
  job: throttlescope(-cluster)?
  slowedByLimit: {enabled: true, severity: warning, for: 0s, slowdown: 1.25, lostSeconds: 30}
  slowedByLimitRange: {enabled: true, severity: warning, for: 0s, slowdown: 1.1, lostSeconds: 15}
  driverThrottled: {enabled: true, severity: warning, for: 0s, slowdown: 1.25, lostSeconds: 30}
  starvedByNeighbours: {enabled: true, severity: warning, for: 0s, slowdown: 1.25, lostSeconds: 30}
  executorsPending: {enabled: true, severity: warning, for: 1m, pendingSeconds: 180}
  # idleSeconds applies once the driver has had an executor, because dynamic allocation may scale to zero.
  driverWithoutExecutors: {enabled: true, severity: warning, for: 1m, waitSeconds: 120, idleSeconds: 1800}
  agentDown: {enabled: true, severity: warning, for: 5m}
  agentsAbsent: {enabled: true, severity: warning, for: 15m}
  agentBlind: {enabled: true, severity: warning, for: 5m, staleSeconds: 60}
