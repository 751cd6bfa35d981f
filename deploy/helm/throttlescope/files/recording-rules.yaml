# Not a rule file yet: templates/_rules.tpl expands each `expr` with the pieces in templates/_promql.tpl.
# The result is deploy/prometheus/rules.yaml, and deploy/prometheus/README.md explains the method.
#
# The first rule needs only the agents' series, so one pass backfills it. The others read its results, and are right even
# if the latest have not been written yet.
groups:
  - name: throttlescope.minutes
    rules:
      - record: application:throttlescope_seconds:increase1m
        expr: |
          {{- $until := printf "max by (%s) (last_over_time(throttlescope_run_last_observed_time_seconds[2m]))" .run }}
          {{- $before := replace "[2m]" (printf "[%s] offset 1m" .lookback) $until }}
          # What each role of a run lost in one minute. The agents stop their counters at the whole minute.
          {{- /* "now - before or now" is what a counter gained: a new one counts from zero. */}}
          label_join(last_over_time(((
          {{ include "throttlescope.minuteDelay" . }}
          {{- /* kind="observed" is the time in which the run had a container on any node. */}}
          or label_replace(clamp_min(min by ({{ .run }}) (
            topk by ({{ .run }}) (1,
              sum without (slot) (max by ({{ .run }}, role, slot) (last_over_time(throttlescope_run_slot_busy_seconds[1m])))
              or last_over_time(throttlescope_run_observed_seconds_total[2m]) - last_over_time(throttlescope_run_observed_seconds_total[{{ .lookback }}] offset 1m)
              or last_over_time(throttlescope_run_observed_seconds_total[2m]))
            or {{ $until }}
            - max by ({{ .run }}) (last_over_time(throttlescope_run_last_observed_time_seconds[{{ .lookback }}] offset 1m)
              or clamp_min(min by ({{ .run }}) (last_over_time(throttlescope_run_first_observed_time_seconds[2m])), time() - {{ .lookbackSeconds }}))
          ), 0), "kind", "observed", "", "")
          {{- /* These kinds are summed over executors. Of two replicas, one that catches up is ignored. */}}
          {{- range $kind, $metric := dict "limit" "limit_delay" "contention" "contention_delay" "observed" "observed" }}
          {{- $now := printf `last_over_time(throttlescope_run_%s_container_seconds_total{role="executor"}[1m])` $metric }}
          or label_replace(sum by ({{ $.run }}) (min by ({{ $.run }}, node, observation) (
            {{ $now }} - last_over_time(throttlescope_run_{{ $metric }}_container_seconds_total[{{ $.lookback }}] offset 1m)
            or {{ $now }} and throttlescope_run_first_observed_time_seconds > time() - {{ $.lookbackSeconds }}
          )), "kind", "executors_{{ $kind }}", "", "")
          {{- end }})
          {{- /* This minute stands in for up to three that Prometheus scraped, but stopped before it evaluated. */}}
          * on ({{ .run }}) group_left () (clamp(1 + (
            {{ $before }}
            - max by ({{ .run }}) (max_over_time(application:throttlescope_counted_time_seconds:max[{{ .lookback }}] offset -30s))
          ) / ({{ $until }}
            - {{ $before }} > 0), 1, 4)
            or {{ $until }} ^ 0)
          ){{ include "throttlescope.atWholeMinute" . }})
          * on ({{ .run }}) group_left ({{ .described }}) (
          {{- include "throttlescope.runLabels" . | nindent 2 }}),
          "names", ",", "application_id", "application_name", "job_name"{{ range .podLabelList }}, {{ quote . }}{{ end }})
      # Without a sample in its minute the first rule has counted nothing, so this must not move on either.
      - record: application:throttlescope_counted_time_seconds:max
        expr: |
          last_over_time(max by ({{ .run }}) (last_over_time(throttlescope_run_last_observed_time_seconds[59s])){{ include "throttlescope.atWholeMinute" . }})
      - record: application:throttlescope_info
        expr: |
          {{ include "throttlescope.runLabels" . }}
      - record: application:throttlescope_seconds:increase5m
        expr: |
          {{/* The latest minute may not be written yet, so five or six are scaled down to 300 s. */ -}}
          sum without (names) (max by ({{ .run }}, role, kind, names) (
            sum_over_time(application:throttlescope_seconds:increase1m{kind=~"limit|contention|observed"}[5m30s])))
          / on ({{ .run }}) group_left clamp_min(sum without (names) (max by ({{ .run }}, names) (
            sum_over_time(application:throttlescope_seconds:increase1m{kind="observed"}[5m30s]))) / 300, 1)
          {{ include "throttlescope.withRunLabels" . }}

  - name: throttlescope.totals
    rules:
      - record: application:throttlescope_seconds:total
        expr: |
          {{/* The last hour, added to the total of an hour ago. The latest minute may not be written yet. */ -}}
          sum without (names) (
            max by ({{ .run }}, role, kind, limit_factor, names) (sum_over_time(application:throttlescope_seconds:increase1m[1h] offset 30s))
            or label_replace(max by ({{ .run }}, role, kind, limit_factor) (
              last_over_time(application:throttlescope_seconds:total[{{ .lookback }}] offset 1h)), "names", "earlier", "", ""))
          {{ include "throttlescope.withRunLabels" . }}
      - record: application:throttlescope_limit_delay_wall_seconds:total
        expr: |
          sum without (kind, role) (application:throttlescope_seconds:total{kind="limit"})
      - record: application:throttlescope_contention_delay_wall_seconds:total
        expr: |
          sum without (kind, role) (application:throttlescope_seconds:total{kind="contention"})
          {{- /* The driver's part alone must not pass for the whole. */}}
          unless on ({{ .run }}) (application:throttlescope_seconds:total{kind="limit", role="executor"}
            unless on ({{ .run }}) application:throttlescope_seconds:total{kind="contention", role="executor"})
      - record: application:throttlescope_whatif_delay_wall_seconds:total
        expr: |
          sum without (kind, role) (application:throttlescope_seconds:total{kind="whatif"})
      - record: application:throttlescope_capped_delay_wall_seconds:total
        expr: |
          sum without (kind, role) (application:throttlescope_seconds:total{kind="capped"})
      - record: application:throttlescope_observed_wall_seconds:total
        expr: |
          sum without (kind, role) (application:throttlescope_seconds:total{kind="observed"})
      - record: application:throttlescope_limit_delay_executor_seconds:total
        expr: |
          sum without (kind, role) (application:throttlescope_seconds:total{kind="executors_limit"})
      - record: application:throttlescope_contention_delay_executor_seconds:total
        expr: |
          sum without (kind, role) (application:throttlescope_seconds:total{kind="executors_contention"})
      - record: application:throttlescope_observed_executor_seconds:total
        expr: |
          sum without (kind, role) (application:throttlescope_seconds:total{kind="executors_observed"})
      - record: application:throttlescope_limit_delay_wall_seconds:increase5m
        expr: |
          sum without (kind, role) (application:throttlescope_seconds:increase5m{kind="limit"})
      - record: namespace:throttlescope_limit_delay_wall_seconds:rate5m
        expr: |
          sum by ({{ .kept }}, manager, namespace, exported_namespace) (
            topk by ({{ .run }}, role) (1, application:throttlescope_seconds:increase5m{kind="limit"})) / 300
      - record: namespace:throttlescope_contention_delay_wall_seconds:rate5m
        expr: |
          sum by ({{ .kept }}, manager, namespace, exported_namespace) (
            topk by ({{ .run }}, role) (1, application:throttlescope_seconds:increase5m{kind="contention"})) / 300

      # The rest are for the dashboards, which read one series for each run far sooner than one for each of its nodes.
      - record: application:throttlescope_running_containers:count
        expr: |
          sum without (node, observation) (max by ({{ .part }}, limit_source) (throttlescope_run_containers))
          {{ include "throttlescope.withRunLabels" . }}
      - record: application:throttlescope_executor_limit_cores:max
        expr: |
          (max by ({{ .run }}) (throttlescope_run_limit_cores{role="executor"})
            or max by ({{ .run }}) (throttlescope_run_containers{role="executor", limit_source="none"}) + Inf)
          {{ include "throttlescope.withRunLabels" . }}
      - record: application:throttlescope_executor_start_time_seconds:min
        expr: |
          min by ({{ .run }}) (throttlescope_run_start_time_seconds{role="executor"})
          {{ include "throttlescope.withRunLabels" . }}
