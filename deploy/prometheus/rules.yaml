# Generated from the Helm chart by deploy/generate. Do not edit.
groups:
- name: throttlescope.minutes
  interval: 1m
  rules:
  - record: application:throttlescope_seconds:increase1m
    expr: |
      # What each role of a run lost in one minute. The agents stop their counters at the whole minute.
      label_join(last_over_time(((
      # 1. The share of their busy time that a role's nodes lost. Those that were busy longest weigh most.
      sum without (node, observation) (
        max by (cluster, application_run, role, node, observation, kind, limit_factor) (
          last_over_time(throttlescope_run_delay_seconds_total[2m]) - last_over_time(throttlescope_run_delay_seconds_total[1h] offset 1m)
          or last_over_time(throttlescope_run_delay_seconds_total[2m]))
        * ignoring (kind, limit_factor) group_left max by (cluster, application_run, role, node, observation) (last_over_time(throttlescope_run_busy_containers[2m]) * (
          last_over_time(throttlescope_run_busy_seconds_total[2m]) - last_over_time(throttlescope_run_busy_seconds_total[1h] offset 1m)
          or last_over_time(throttlescope_run_busy_seconds_total[2m])) ^ 16))
      / (sum without (node, observation) (
        # A node that cannot measure a kind of delay is left out.
        group by (cluster, application_run, role, node, observation, kind, limit_factor) (last_over_time(throttlescope_run_delay_seconds_total[2m]))
        * ignoring (kind, limit_factor) group_left max by (cluster, application_run, role, node, observation) (last_over_time(throttlescope_run_busy_containers[2m]) * (
          last_over_time(throttlescope_run_busy_seconds_total[2m]) - last_over_time(throttlescope_run_busy_seconds_total[1h] offset 1m)
          or last_over_time(throttlescope_run_busy_seconds_total[2m])) ^ 17)) > 0)
      * ignoring (kind, limit_factor) group_left clamp_min(min without (bound) (
        # 2. Times the time in which any was busy. The slots tell when they took turns.
        max by (cluster, application_run, role) (
          sum without (slot) (max by (cluster, application_run, role, slot) (last_over_time(throttlescope_run_slot_busy_seconds[1m])))
          or last_over_time(throttlescope_run_busy_seconds_total[2m]) - last_over_time(throttlescope_run_busy_seconds_total[1h] offset 1m)
          or last_over_time(throttlescope_run_busy_seconds_total[2m]))
        # 3. At most the time not yet counted, so that a gap counts once,
        or label_replace(sum by (cluster, application_run, role) (
          max by (cluster, application_run, role) (last_over_time(throttlescope_run_last_observed_time_seconds[2m]))
          - max by (cluster, application_run, role) (last_over_time(throttlescope_run_last_observed_time_seconds[1h] offset 1m)
            or label_replace(last_over_time(throttlescope_run_last_observed_time_seconds{role="executor"}[2m] offset 1m), "role", "driver", "", "")
            or clamp_min(min by (cluster, application_run, role) (last_over_time(throttlescope_run_first_observed_time_seconds[2m])), time() - 3600))
          # 4. and for the driver, less the time in which executors were busy, or silent.
          or label_replace(0 - topk by (cluster, application_run) (1,
            sum without (slot) (max by (cluster, application_run, manager, slot) (last_over_time(throttlescope_run_slot_busy_seconds[2m])))
            or last_over_time(throttlescope_run_busy_seconds_total{role="executor"}[2m]) - last_over_time(throttlescope_run_busy_seconds_total[1h] offset 1m)
            or last_over_time(throttlescope_run_busy_seconds_total{role="executor"}[2m])
            or topk by (cluster, application_run) (1, last_over_time(throttlescope_run_last_observed_time_seconds{role="executor"}[1h]))
              unless last_over_time(throttlescope_run_end_time_seconds[1h]) unless on (cluster, application_run) last_over_time(throttlescope_run_slot_busy_seconds[2m])
          ), "role", "driver", "", "")
        ), "bound", "elapsed", "", "")), 0)
      or label_replace(clamp_min(min by (cluster, application_run) (
        topk by (cluster, application_run) (1,
          sum without (slot) (max by (cluster, application_run, role, slot) (last_over_time(throttlescope_run_slot_busy_seconds[1m])))
          or last_over_time(throttlescope_run_observed_seconds_total[2m]) - last_over_time(throttlescope_run_observed_seconds_total[1h] offset 1m)
          or last_over_time(throttlescope_run_observed_seconds_total[2m]))
        or max by (cluster, application_run) (last_over_time(throttlescope_run_last_observed_time_seconds[2m]))
        - max by (cluster, application_run) (last_over_time(throttlescope_run_last_observed_time_seconds[1h] offset 1m)
          or clamp_min(min by (cluster, application_run) (last_over_time(throttlescope_run_first_observed_time_seconds[2m])), time() - 3600))
      ), 0), "kind", "observed", "", "")
      or label_replace(sum by (cluster, application_run) (min by (cluster, application_run, node, observation) (
        last_over_time(throttlescope_run_contention_delay_container_seconds_total{role="executor"}[1m]) - last_over_time(throttlescope_run_contention_delay_container_seconds_total[1h] offset 1m)
        or last_over_time(throttlescope_run_contention_delay_container_seconds_total{role="executor"}[1m]) and throttlescope_run_first_observed_time_seconds > time() - 3600
      )), "kind", "executors_contention", "", "")
      or label_replace(sum by (cluster, application_run) (min by (cluster, application_run, node, observation) (
        last_over_time(throttlescope_run_limit_delay_container_seconds_total{role="executor"}[1m]) - last_over_time(throttlescope_run_limit_delay_container_seconds_total[1h] offset 1m)
        or last_over_time(throttlescope_run_limit_delay_container_seconds_total{role="executor"}[1m]) and throttlescope_run_first_observed_time_seconds > time() - 3600
      )), "kind", "executors_limit", "", "")
      or label_replace(sum by (cluster, application_run) (min by (cluster, application_run, node, observation) (
        last_over_time(throttlescope_run_observed_container_seconds_total{role="executor"}[1m]) - last_over_time(throttlescope_run_observed_container_seconds_total[1h] offset 1m)
        or last_over_time(throttlescope_run_observed_container_seconds_total{role="executor"}[1m]) and throttlescope_run_first_observed_time_seconds > time() - 3600
      )), "kind", "executors_observed", "", ""))
      * on (cluster, application_run) group_left () (clamp(1 + (
        max by (cluster, application_run) (last_over_time(throttlescope_run_last_observed_time_seconds[1h] offset 1m))
        - max by (cluster, application_run) (max_over_time(application:throttlescope_counted_time_seconds:max[1h] offset -30s))
      ) / (max by (cluster, application_run) (last_over_time(throttlescope_run_last_observed_time_seconds[2m]))
        - max by (cluster, application_run) (last_over_time(throttlescope_run_last_observed_time_seconds[1h] offset 1m)) > 0), 1, 4)
        or max by (cluster, application_run) (last_over_time(throttlescope_run_last_observed_time_seconds[2m])) ^ 0)
      )[1m:1m] offset 30s)
      * on (cluster, application_run) group_left (manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) (
        topk by (cluster, application_run) (1, group by (cluster, application_run, manager, namespace, exported_namespace, application_id, application_name, job_name) (
          last_over_time(throttlescope_run_pod_labels{role="executor"}[1h]) or on (cluster, application_run) last_over_time(throttlescope_run_pod_labels[5m])))
        * on (cluster, application_run) group_left (label_team) topk by (cluster, application_run) (1, max by (cluster, application_run, label_team) (
          last_over_time(throttlescope_run_pod_labels{role="executor"}[5m]) + 0.5 or last_over_time(throttlescope_run_pod_labels{role="driver"}[5m]))) ^ 0),
      "names", ",", "application_id", "application_name", "job_name", "label_team")
  - record: application:throttlescope_counted_time_seconds:max
    expr: last_over_time(max by (cluster, application_run) (last_over_time(throttlescope_run_last_observed_time_seconds[59s]))[1m:1m] offset 30s)
  - record: application:throttlescope_info
    expr: |
      topk by (cluster, application_run) (1, group by (cluster, application_run, manager, namespace, exported_namespace, application_id, application_name, job_name) (
        last_over_time(throttlescope_run_pod_labels{role="executor"}[1h]) or on (cluster, application_run) last_over_time(throttlescope_run_pod_labels[5m])))
      * on (cluster, application_run) group_left (label_team) topk by (cluster, application_run) (1, max by (cluster, application_run, label_team) (
        last_over_time(throttlescope_run_pod_labels{role="executor"}[5m]) + 0.5 or last_over_time(throttlescope_run_pod_labels{role="driver"}[5m]))) ^ 0
  - record: application:throttlescope_seconds:increase5m
    expr: |
      sum without (names) (max by (cluster, application_run, role, kind, names) (
        sum_over_time(application:throttlescope_seconds:increase1m{kind=~"limit|contention|observed"}[5m30s])))
      / on (cluster, application_run) group_left clamp_min(sum without (names) (max by (cluster, application_run, names) (
        sum_over_time(application:throttlescope_seconds:increase1m{kind="observed"}[5m30s]))) / 300, 1)
      * on (cluster, application_run) group_left (manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) topk by (cluster, application_run) (1, application:throttlescope_info)
- name: throttlescope.totals
  interval: 1m
  rules:
  - record: application:throttlescope_seconds:total
    expr: |
      sum without (names) (
        max by (cluster, application_run, role, kind, limit_factor, names) (sum_over_time(application:throttlescope_seconds:increase1m[1h] offset 30s))
        or label_replace(max by (cluster, application_run, role, kind, limit_factor) (
          last_over_time(application:throttlescope_seconds:total[1h] offset 1h)), "names", "earlier", "", ""))
      * on (cluster, application_run) group_left (manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) topk by (cluster, application_run) (1, application:throttlescope_info)
  - record: application:throttlescope_limit_delay_wall_seconds:total
    expr: sum without (kind, role) (application:throttlescope_seconds:total{kind="limit"})
  - record: application:throttlescope_contention_delay_wall_seconds:total
    expr: |
      sum without (kind, role) (application:throttlescope_seconds:total{kind="contention"})
      unless on (cluster, application_run) (application:throttlescope_seconds:total{kind="limit", role="executor"}
        unless on (cluster, application_run) application:throttlescope_seconds:total{kind="contention", role="executor"})
  - record: application:throttlescope_whatif_delay_wall_seconds:total
    expr: sum without (kind, role) (application:throttlescope_seconds:total{kind="whatif"})
  - record: application:throttlescope_capped_delay_wall_seconds:total
    expr: sum without (kind, role) (application:throttlescope_seconds:total{kind="capped"})
  - record: application:throttlescope_observed_wall_seconds:total
    expr: sum without (kind, role) (application:throttlescope_seconds:total{kind="observed"})
  - record: application:throttlescope_limit_delay_executor_seconds:total
    expr: sum without (kind, role) (application:throttlescope_seconds:total{kind="executors_limit"})
  - record: application:throttlescope_contention_delay_executor_seconds:total
    expr: sum without (kind, role) (application:throttlescope_seconds:total{kind="executors_contention"})
  - record: application:throttlescope_observed_executor_seconds:total
    expr: sum without (kind, role) (application:throttlescope_seconds:total{kind="executors_observed"})
  - record: application:throttlescope_limit_delay_wall_seconds:increase5m
    expr: sum without (kind, role) (application:throttlescope_seconds:increase5m{kind="limit"})
  - record: namespace:throttlescope_limit_delay_wall_seconds:rate5m
    expr: |
      sum by (cluster, manager, namespace, exported_namespace) (
        topk by (cluster, application_run, role) (1, application:throttlescope_seconds:increase5m{kind="limit"})) / 300
  - record: namespace:throttlescope_contention_delay_wall_seconds:rate5m
    expr: |
      sum by (cluster, manager, namespace, exported_namespace) (
        topk by (cluster, application_run, role) (1, application:throttlescope_seconds:increase5m{kind="contention"})) / 300
  - record: application:throttlescope_running_containers:count
    expr: |
      sum without (node, observation) (max by (cluster, application_run, role, node, observation, limit_source) (throttlescope_run_containers))
      * on (cluster, application_run) group_left (manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) topk by (cluster, application_run) (1, application:throttlescope_info)
  - record: application:throttlescope_executor_limit_cores:max
    expr: |
      (max by (cluster, application_run) (throttlescope_run_limit_cores{role="executor"})
        or max by (cluster, application_run) (throttlescope_run_containers{role="executor", limit_source="none"}) + Inf)
      * on (cluster, application_run) group_left (manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) topk by (cluster, application_run) (1, application:throttlescope_info)
  - record: application:throttlescope_executor_start_time_seconds:min
    expr: |
      min by (cluster, application_run) (throttlescope_run_start_time_seconds{role="executor"})
      * on (cluster, application_run) group_left (manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) topk by (cluster, application_run) (1, application:throttlescope_info)
- name: throttlescope.alerts
  interval: 1m
  rules:
  - alert: ThrottlescopeSlowedByLimitRange
    expr: |
      max by (cluster, application_run, manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) (sum without (role) (
        application:throttlescope_seconds:increase5m{kind="limit"}
        and on (cluster, application_run, role) last_over_time(throttlescope_run_containers{limit_source="limitrange"}[10m]))) >= 15
      > on (cluster, application_run) group_left () (1 - 1 / 1.1) * max by (cluster, application_run) (application:throttlescope_seconds:increase5m{kind="observed"})
      unless on (cluster, application_run) last_over_time(throttlescope_run_alerts_muted[10m])
    for: 0s
    labels: {"severity":"warning"}
    annotations:
      summary: A LimitRange gave a Spark application a CPU limit that slows it.
      description: >-
        {{ with or $labels.exported_namespace $labels.namespace }}{{ . }}/{{ end }}{{ $labels.application_name }} lost {{ if printf `last_over_time(throttlescope_run_limit_delay_is_upper_bound{application_run=%q, cluster=%q}[10m]) > 0` $labels.application_run (or $labels.cluster "") | query }}up to {{ end }}{{ printf "%.0f" $value }} s in the last 5 minutes to a CPU limit that it did not ask for.
        {{- range printf `topk by (role) (1, last_over_time(throttlescope_run_advice_cores{application_run=%q, cluster=%q, cause="limit", limit_source="limitrange"}[10m]))` $labels.application_run (or $labels.cluster "") | query }}
        {{ if .Labels.setting }}Set {{ .Labels.setting }}={{ .Value }}. {{ end }}{{ .Labels.explanation }}{{ end }}
      runbook_url: "docs/runbook.md#throttlescopeslowedbylimitrange"
  - alert: ThrottlescopeSlowedByLimit
    expr: |
      max by (cluster, application_run, manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) (application:throttlescope_seconds:increase5m{kind="limit", role="executor"}) >= 30
      > on (cluster, application_run) group_left () (1 - 1 / 1.25) * max by (cluster, application_run) (application:throttlescope_seconds:increase5m{kind="observed"})
      unless on (cluster, application_run) last_over_time(throttlescope_run_alerts_muted[10m])
      unless on (cluster, application_run) last_over_time(throttlescope_run_containers{role="executor", limit_source="limitrange"}[10m])
    for: 0s
    labels: {"severity":"warning"}
    annotations:
      summary: A Spark application is slowed by its executors' CPU limit.
      description: >-
        {{ with or $labels.exported_namespace $labels.namespace }}{{ . }}/{{ end }}{{ $labels.application_name }} lost {{ if printf `last_over_time(throttlescope_run_limit_delay_is_upper_bound{application_run=%q, cluster=%q}[10m]) > 0` $labels.application_run (or $labels.cluster "") | query }}up to {{ end }}{{ printf "%.0f" $value }} s in the last 5 minutes to its executors' CPU limit.
        {{- range printf `topk(1, last_over_time(throttlescope_run_advice_cores{application_run=%q, cluster=%q, cause="limit", role="executor"}[10m]))` $labels.application_run (or $labels.cluster "") | query }}
        {{ if .Labels.setting }}Set {{ .Labels.setting }}={{ .Value }}. {{ end }}{{ .Labels.explanation }}{{ end }}
      runbook_url: "docs/runbook.md#throttlescopeslowedbylimit"
  - alert: ThrottlescopeDriverThrottled
    expr: |
      max by (cluster, application_run, manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) (application:throttlescope_seconds:increase5m{kind="limit", role="driver"}) >= 30
      > on (cluster, application_run) group_left () (1 - 1 / 1.25) * max by (cluster, application_run) (application:throttlescope_seconds:increase5m{kind="observed"})
      unless on (cluster, application_run) last_over_time(throttlescope_run_alerts_muted[10m])
      unless on (cluster, application_run) last_over_time(throttlescope_run_containers{role="driver", limit_source="limitrange"}[10m])
    for: 0s
    labels: {"severity":"warning"}
    annotations:
      summary: A Spark driver is slowed by its CPU limit.
      description: >-
        {{ with or $labels.exported_namespace $labels.namespace }}{{ . }}/{{ end }}{{ $labels.application_name }} lost {{ if printf `last_over_time(throttlescope_run_limit_delay_is_upper_bound{application_run=%q, cluster=%q}[10m]) > 0` $labels.application_run (or $labels.cluster "") | query }}up to {{ end }}{{ printf "%.0f" $value }} s in the last 5 minutes to its driver's CPU limit.
        {{- range printf `topk(1, last_over_time(throttlescope_run_advice_cores{application_run=%q, cluster=%q, cause="limit", role="driver"}[10m]))` $labels.application_run (or $labels.cluster "") | query }}
        {{ if .Labels.setting }}Set {{ .Labels.setting }}={{ .Value }}. {{ end }}{{ .Labels.explanation }}{{ end }}
      runbook_url: "docs/runbook.md#throttlescopedriverthrottled"
  - alert: ThrottlescopeStarvedByNeighbours
    expr: |
      max by (cluster, application_run, manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) (application:throttlescope_seconds:increase5m{kind="contention", role="executor"}) >= 30
      > on (cluster, application_run) group_left () (1 - 1 / 1.25) * max by (cluster, application_run) (application:throttlescope_seconds:increase5m{kind="observed"})
      unless on (cluster, application_run) last_over_time(throttlescope_run_alerts_muted[10m])
    for: 0s
    labels: {"severity":"warning"}
    annotations:
      summary: A Spark application waits for CPU on busy nodes.
      description: >-
        {{ with or $labels.exported_namespace $labels.namespace }}{{ . }}/{{ end }}{{ $labels.application_name }} lost {{ printf "%.0f" $value }} s in the last 5 minutes to other work on its nodes.
        {{- range printf `bottomk(1, last_over_time(throttlescope_run_advice_cores{application_run=%q, cluster=%q, cause="neighbours", role="executor"}[10m]))` $labels.application_run (or $labels.cluster "") | query }}
        {{ if .Labels.setting }}Set {{ .Labels.setting }}={{ .Value }}. {{ end }}{{ .Labels.explanation }}{{ end }}
      runbook_url: "docs/runbook.md#throttlescopestarvedbyneighbours"
  - alert: ThrottlescopeExecutorsPending
    expr: |
      time() - min by (cluster, application_run, manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) (throttlescope_application_oldest_pending_timestamp_seconds) > 180
      unless on (cluster, application_run) last_over_time(throttlescope_run_alerts_muted[10m])
    for: 1m
    labels: {"severity":"warning"}
    annotations:
      summary: A Spark application's executors are stuck pending.
      description: >-
        {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.application_name }} has waited {{ printf "%.0f" $value }} s for an executor.
        {{- range printf `sort(max by (reason, queue, advice) (throttlescope_application_pending_executors{application_run=%q, cluster=%q}))` $labels.application_run (or $labels.cluster "") | query }}
        {{ .Value }} pending for {{ .Labels.reason }}{{ with .Labels.queue }} in the queue {{ . }}{{ end }}. {{ .Labels.advice }}
        {{- end }}
      runbook_url: "docs/runbook.md#throttlescopeexecutorspending"
  - alert: ThrottlescopeDriverWithoutExecutors
    expr: |
      time() - min by (cluster, application_run, manager, namespace, exported_namespace, application_id, application_name, job_name, label_team) (
        throttlescope_application_without_executors_since_timestamp_seconds < time() - 1800
        or throttlescope_application_without_executors_since_timestamp_seconds < time() - 120
        unless on (cluster, application_run) throttlescope_application_executors_started_total > 0)
      unless on (cluster, application_run) last_over_time(throttlescope_run_alerts_muted[10m])
    for: 1m
    labels: {"severity":"warning"}
    annotations:
      summary: A Spark driver runs, but no executor pod exists.
      description: >-
        {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.application_name }} has had no executor pod for {{ printf "%.0f" $value }} s.
        A LimitRange or ResourceQuota may be refusing them. Run "throttlescope check --namespace {{ or $labels.exported_namespace $labels.namespace }}"
        on its manifest to see which setting to change.
      runbook_url: "docs/runbook.md#throttlescopedriverwithoutexecutors"
  - alert: ThrottlescopeAgentDown
    expr: |
      max by (cluster, job, instance, node) (up{job=~"throttlescope(-cluster)?"} == 0)
    for: 5m
    labels: {"severity":"warning"}
    annotations:
      summary: A throttlescope target cannot be scraped.
      description: >-
        {{ $labels.job }} on {{ or $labels.node $labels.instance }} does not answer, so time lost there goes unreported.
        Read its pod's log, and the error on Prometheus' targets page.
      runbook_url: "docs/runbook.md#throttlescopeagentdown"
  - alert: ThrottlescopeAgentsAbsent
    expr: |
      group by (cluster) (last_over_time(throttlescope_last_sample_timestamp_seconds{node!=""}[1h]))
      unless on (cluster) throttlescope_last_sample_timestamp_seconds{node!=""} unless on (cluster) (up{job=~"throttlescope(-cluster)?"} == 0)
      or on () absent(throttlescope_last_sample_timestamp_seconds{node!=""}) unless on () (up{job=~"throttlescope(-cluster)?"} == 0)
    for: 15m
    labels: {"severity":"warning"}
    annotations:
      summary: Prometheus scrapes no throttlescope agent.
      description: >-
        No agent is scraped, so no time lost is reported. Check that the DaemonSet has pods and that Prometheus selects
        its PodMonitor or ServiceMonitor.
      runbook_url: "docs/runbook.md#throttlescopeagentsabsent"
  - alert: ThrottlescopeAgentBlind
    expr: |
      group by (cluster, job, instance, node, cause) (
        label_replace(max_over_time(
          (timestamp(throttlescope_last_sample_timestamp_seconds) - throttlescope_last_sample_timestamp_seconds)[10m:30s]
        ) > 60, "cause", "sampling", "", "")
        or label_replace(throttlescope_pod_watch_up == 0, "cause", "pod_watch", "", "")
        or label_replace(increase(throttlescope_errors_total{reason=~"cgroup_.*"}[3m]) > 5, "cause", "cgroups", "", "")
      )
    for: 5m
    labels: {"severity":"warning"}
    annotations:
      summary: A throttlescope target answers but cannot see Spark's containers.
      description: >-
        {{ $labels.job }} on {{ or $labels.node $labels.instance }}
        {{ if eq $labels.cause "sampling" }}has stopped sampling, so its figures stand still. Read its log and restart it.
        {{- else if eq $labels.cause "pod_watch" }}cannot watch pods, so it misses new ones. Check its RBAC and its route to the API server.
        {{- else }}cannot find or read some cgroups, so those containers have no figures. Check its mount of /sys/fs/cgroup.{{ end }}
      runbook_url: "docs/runbook.md#throttlescopeagentblind"
