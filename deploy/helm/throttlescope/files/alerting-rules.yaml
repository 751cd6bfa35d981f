# Not a rule file yet: templates/_rules.tpl expands each `expr` with the alert's values and the pieces in
# templates/_promql.tpl, and adds `for`, labels and the runbook link. The result is deploy/prometheus/rules.yaml.
#
# The annotations are Prometheus's own templates. They print the advice that the agent and `cluster` export: of a run's
# nodes, the highest limit that one needs, and the request that the fullest has room for. Where labels are not
# honoured, the Spark pod's namespace is in `exported_namespace`.
rules:
  - alert: ThrottlescopeSlowedByLimitRange
    expr: |
      {{- $limited := printf `and on (%s, role) last_over_time(throttlescope_run_containers{limit_source="limitrange"}[10m])` .run }}
      {{- $lost := printf "sum without (role) (\n  application:throttlescope_seconds:increase5m{kind=\"limit\"}\n  %s)" $limited }}
      {{ include "throttlescope.lostTooMuch" (merge (dict "lost" $lost) .) }}
    annotations:
      summary: A LimitRange gave a Spark application a CPU limit that slows it.
      description: |
        {{ with or $labels.exported_namespace $labels.namespace }}{{ . }}/{{ end }}{{ $labels.application_name }} lost {{ if printf `last_over_time(throttlescope_run_limit_delay_is_upper_bound{application_run=%q, cluster=%q}[10m]) > 0` $labels.application_run (or $labels.cluster "") | query }}up to {{ end }}{{ printf "%.0f" $value }} s in the last 5 minutes to a CPU limit that it did not ask for.
        {{- range printf `topk by (role) (1, last_over_time(throttlescope_run_advice_cores{application_run=%q, cluster=%q, cause="limit", limit_source="limitrange"}[10m]))` $labels.application_run (or $labels.cluster "") | query }}
        {{ if .Labels.setting }}Set {{ .Labels.setting }}={{ .Value }}. {{ end }}{{ .Labels.explanation }}{{ end }}

  - alert: ThrottlescopeSlowedByLimit
    expr: |
      {{ include "throttlescope.lostTooMuch" (merge (dict "lost" `application:throttlescope_seconds:increase5m{kind="limit", role="executor"}`) .) }}
      {{ include "throttlescope.unlessLimitRange" (merge (dict "role" "executor") .) }}
    annotations:
      summary: A Spark application is slowed by its executors' CPU limit.
      description: |
        {{ with or $labels.exported_namespace $labels.namespace }}{{ . }}/{{ end }}{{ $labels.application_name }} lost {{ if printf `last_over_time(throttlescope_run_limit_delay_is_upper_bound{application_run=%q, cluster=%q}[10m]) > 0` $labels.application_run (or $labels.cluster "") | query }}up to {{ end }}{{ printf "%.0f" $value }} s in the last 5 minutes to its executors' CPU limit.
        {{- range printf `topk(1, last_over_time(throttlescope_run_advice_cores{application_run=%q, cluster=%q, cause="limit", role="executor"}[10m]))` $labels.application_run (or $labels.cluster "") | query }}
        {{ if .Labels.setting }}Set {{ .Labels.setting }}={{ .Value }}. {{ end }}{{ .Labels.explanation }}{{ end }}

  - alert: ThrottlescopeDriverThrottled
    expr: |
      {{ include "throttlescope.lostTooMuch" (merge (dict "lost" `application:throttlescope_seconds:increase5m{kind="limit", role="driver"}`) .) }}
      {{ include "throttlescope.unlessLimitRange" (merge (dict "role" "driver") .) }}
    annotations:
      summary: A Spark driver is slowed by its CPU limit.
      description: |
        {{ with or $labels.exported_namespace $labels.namespace }}{{ . }}/{{ end }}{{ $labels.application_name }} lost {{ if printf `last_over_time(throttlescope_run_limit_delay_is_upper_bound{application_run=%q, cluster=%q}[10m]) > 0` $labels.application_run (or $labels.cluster "") | query }}up to {{ end }}{{ printf "%.0f" $value }} s in the last 5 minutes to its driver's CPU limit.
        {{- range printf `topk(1, last_over_time(throttlescope_run_advice_cores{application_run=%q, cluster=%q, cause="limit", role="driver"}[10m]))` $labels.application_run (or $labels.cluster "") | query }}
        {{ if .Labels.setting }}Set {{ .Labels.setting }}={{ .Value }}. {{ end }}{{ .Labels.explanation }}{{ end }}

  - alert: ThrottlescopeStarvedByNeighbours
    expr: |
      {{ include "throttlescope.lostTooMuch" (merge (dict "lost" `application:throttlescope_seconds:increase5m{kind="contention", role="executor"}`) .) }}
    annotations:
      summary: A Spark application waits for CPU on busy nodes.
      description: |
        {{ with or $labels.exported_namespace $labels.namespace }}{{ . }}/{{ end }}{{ $labels.application_name }} lost {{ printf "%.0f" $value }} s in the last 5 minutes to other work on its nodes.
        {{- range printf `bottomk(1, last_over_time(throttlescope_run_advice_cores{application_run=%q, cluster=%q, cause="neighbours", role="executor"}[10m]))` $labels.application_run (or $labels.cluster "") | query }}
        {{ if .Labels.setting }}Set {{ .Labels.setting }}={{ .Value }}. {{ end }}{{ .Labels.explanation }}{{ end }}

  - alert: ThrottlescopeExecutorsPending
    expr: |
      {{- $by := printf "%s, %s" .run .described -}}
      time() - min by ({{ $by }}) (throttlescope_application_oldest_pending_timestamp_seconds) > {{ .pendingSeconds }}
      {{ include "throttlescope.unlessMuted" . }}
    annotations:
      summary: A Spark application's executors are stuck pending.
      description: |
        {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.application_name }} has waited {{ printf "%.0f" $value }} s for an executor.
        {{- range printf `sort(max by (reason, queue, advice) (throttlescope_application_pending_executors{application_run=%q, cluster=%q}))` $labels.application_run (or $labels.cluster "") | query }}
        {{ .Value }} pending for {{ .Labels.reason }}{{ with .Labels.queue }} in the queue {{ . }}{{ end }}. {{ .Labels.advice }}
        {{- end }}

  - alert: ThrottlescopeDriverWithoutExecutors
    expr: |
      {{- $by := printf "%s, %s" .run .described -}}
      {{- $since := "throttlescope_application_without_executors_since_timestamp_seconds" -}}
      time() - min by ({{ $by }}) (
        {{ $since }} < time() - {{ .idleSeconds }}
        or {{ $since }} < time() - {{ .waitSeconds }}
        unless on ({{ .run }}) throttlescope_application_executors_started_total > 0)
      {{ include "throttlescope.unlessMuted" . }}
    annotations:
      summary: A Spark driver runs, but no executor pod exists.
      description: |
        {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.application_name }} has had no executor pod for {{ printf "%.0f" $value }} s.
        A LimitRange or ResourceQuota may be refusing them. Run "throttlescope check --namespace {{ or $labels.exported_namespace $labels.namespace }}"
        on its manifest to see which setting to change.

  - alert: ThrottlescopeAgentDown
    expr: |
      max by ({{ .kept }}, job, instance, node) {{ include "throttlescope.targetsDown" . }}
    annotations:
      summary: A throttlescope target cannot be scraped.
      description: |
        {{ $labels.job }} on {{ or $labels.node $labels.instance }} does not answer, so time lost there goes unreported.
        Read its pod's log, and the error on Prometheus' targets page.

  # `cluster` exports this metric too, but with no node. The first half finds one cluster of several that has gone quiet.
  - alert: ThrottlescopeAgentsAbsent
    expr: |
      {{- $down := .alerts.agentDown.enabled | ternary (include "throttlescope.targetsDown" .) "" -}}
      group by ({{ .kept }}) (last_over_time(throttlescope_last_sample_timestamp_seconds{node!=""}[1h]))
      unless on ({{ .kept }}) throttlescope_last_sample_timestamp_seconds{node!=""}
      {{- with $down }} unless on ({{ $.kept }}) {{ . }}{{ end }}
      or on () absent(throttlescope_last_sample_timestamp_seconds{node!=""})
      {{- with $down }} unless on () {{ . }}{{ end }}
    annotations:
      summary: Prometheus scrapes no throttlescope agent.
      description: |
        No agent is scraped, so no time lost is reported. Check that the DaemonSet has pods and that Prometheus selects
        its PodMonitor or ServiceMonitor.

  # A stall is remembered for a while, because the liveness probe ends it before `for` has passed.
  # A container that vanishes mid-read may cost one error; a cgroup that cannot be read costs one at every sample.
  - alert: ThrottlescopeAgentBlind
    expr: |
      group by ({{ .kept }}, job, instance, node, cause) (
        label_replace(max_over_time(
          (timestamp(throttlescope_last_sample_timestamp_seconds) - throttlescope_last_sample_timestamp_seconds)[10m:30s]
        ) > {{ .staleSeconds }}, "cause", "sampling", "", "")
        or label_replace(throttlescope_pod_watch_up == 0, "cause", "pod_watch", "", "")
        or label_replace(increase(throttlescope_errors_total{reason=~"cgroup_.*"}[3m]) > 5, "cause", "cgroups", "", "")
      )
    annotations:
      summary: A throttlescope target answers but cannot see Spark's containers.
      description: |
        {{ $labels.job }} on {{ or $labels.node $labels.instance }}
        {{ if eq $labels.cause "sampling" }}has stopped sampling, so its figures stand still. Read its log and restart it.
        {{- else if eq $labels.cause "pod_watch" }}cannot watch pods, so it misses new ones. Check its RBAC and its route to the API server.
        {{- else }}cannot find or read some cgroups, so those containers have no figures. Check its mount of /sys/fs/cgroup.{{ end }}
