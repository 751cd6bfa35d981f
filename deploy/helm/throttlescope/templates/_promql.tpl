{{/*
The pieces of PromQL that several rules share. Each takes the dict of "throttlescope.rules", with the keys that its
comment names.
*/}}

{{/* What each role of a run lost in one minute. `report` and `recommend` evaluate the same file. */}}
{{- define "throttlescope.minuteDelay" -}}
{{- .Files.Get "files/minute-delay.promql" | trim
  | replace "{$where}" "" | replace ", $where" "" | replace "$run" .run | replace "$part" .part
  | replace "$lookback_seconds" (toString .lookbackSeconds) | replace "$lookback" .lookback -}}
{{- end }}

{{/*
Ends a subquery that is evaluated at a whole minute, when every node shows the minute before. The offset leaves room for
samples that arrive late.
*/}}
{{- define "throttlescope.atWholeMinute" -}}
[1m:1m] offset 30s
{{- end }}

{{/*
1 for each run that was exported lately, with its names and its pods' labels. A name set in the program reaches the
executors but not the driver's pod, so theirs wins. The labels are those of the pod that has most of them.
*/}}
{{- define "throttlescope.runLabels" -}}
topk by ({{ .run }}) (1, group by ({{ .run }}, {{ .names }}) (
  last_over_time(throttlescope_run_pod_labels{role="executor"}[{{ .lookback }}]) or on ({{ .run }}) last_over_time(throttlescope_run_pod_labels[5m])))
* on ({{ .run }}) group_left ({{ .podLabels }}) topk by ({{ .run }}) (1, max by ({{ list .run .podLabels | compact | join ", " }}) (
  last_over_time(throttlescope_run_pod_labels{role="executor"}[5m]) + 0.5 or last_over_time(throttlescope_run_pod_labels{role="driver"}[5m]))) ^ 0
{{- end }}

{{/* Follows a value by run, and gives it those labels as they were recorded. */}}
{{- define "throttlescope.withRunLabels" -}}
* on ({{ .run }}) group_left ({{ .described }}) topk by ({{ .run }}) (1, application:throttlescope_info)
{{- end }}

{{/* The targets that do not answer. A job that reads annotations also scrapes other teams' pods. */}}
{{- define "throttlescope.targetsDown" -}}
{{- if .byAnnotations -}}
(
  up{app_kubernetes_io_name={{ quote .podName }}} == 0
  or up == 0 and on ({{ .kept }}, job, instance) last_over_time(throttlescope_build_info[1h])
)
{{- else -}}
(up{job=~{{ quote .job }}} == 0)
{{- end }}
{{- end }}
