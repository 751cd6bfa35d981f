{{/*
A whole Prometheus rule file. Only each rule's `expr` goes through Helm's templating, because the alerts' annotations
are Go templates too.
*/}}
{{- define "throttlescope.rules" -}}
{{- $values := .Values.alerts -}}
{{- $podLabels := list -}}
{{- range .Values.podLabelsToExport -}}
  {{- /* As the agent names them. */ -}}
  {{- $name := regexReplaceAll "([a-z0-9])([A-Z])" (regexReplaceAll "[^a-zA-Z0-9_]" . "_") "${1}_${2}" -}}
  {{- $podLabels = append $podLabels (printf "label_%s" (lower $name)) -}}
{{- end -}}
{{- $own := "^(manager|(exported_)?namespace|application_(id|name|run)|job_name|label_.*|node|role|resource_profile|observation|kind|slot|names|pod|container|job|instance|limit_(source|factor))$" -}}
{{- range $values.keepLabels -}}
  {{- if regexMatch $own . -}}
    {{- fail (printf "remove %s from alerts.keepLabels: the rules already keep it, or it would split a run. Pod labels go in podLabelsToExport" .) -}}
  {{- end -}}
{{- end -}}
{{- $kept := prepend ($values.keepLabels | default list) "cluster" | uniq | join ", " -}}
{{- $lookbackHours := $values.totalsLookbackHours | default 1 -}}
{{- $names := "manager, namespace, exported_namespace, application_id, application_name, job_name" -}}
{{- $context := dict
  "Template" .Template
  "Files" .Files
  "alerts" $values
  "lookback" (printf "%vh" $lookbackHours)
  "lookbackSeconds" (mul $lookbackHours 3600)
  "job" $values.job
  "byAnnotations" .Values.scrapeAnnotations.enabled
  "podName" (include "throttlescope.name" .)
  "kept" $kept
  "run" (printf "%s, application_run" $kept)
  "part" (printf "%s, application_run, role, node, observation" $kept)
  "names" $names
  "podLabelList" $podLabels
  "podLabels" (join ", " $podLabels)
  "described" (prepend $podLabels $names | join ", ") -}}

groups:
{{- range (.Files.Get "files/recording-rules.yaml" | fromYaml).groups }}
  {{- /* Each evaluation records one minute, so this interval is not a setting. */}}
- name: {{ .name }}
  interval: 1m
  rules:
    {{- range .rules }}
  - record: {{ .record }}
        {{- $expr := tpl .expr $context | trim }}
    expr: {{ contains "\n" $expr | ternary (print "|" (nindent 6 $expr)) $expr }}
    {{- end }}
{{- end }}

{{- $hasAlerts := false -}}
{{- range $rule := (.Files.Get "files/alerting-rules.yaml" | fromYaml).rules -}}
  {{- $settings := get $values (trimPrefix "Throttlescope" $rule.alert | untitle) -}}
  {{- if $settings.enabled -}}
    {{- if not $hasAlerts }}{{ $hasAlerts = true }}
- name: throttlescope.alerts
  interval: {{ $values.evaluationInterval }}
  rules:
    {{- end }}
  - alert: {{ $rule.alert }}
    expr: | {{- tpl $rule.expr (merge (dict) $context $settings) | trim | nindent 6 }}
    for: {{ $settings.for }}
    labels: {{ merge (dict "severity" $settings.severity) $values.labels | toJson }}
    annotations:
      summary: {{ $rule.annotations.summary }}
      description: >- {{- $rule.annotations.description | trim | nindent 8 }}
      runbook_url: {{ printf "%s#%s" $values.runbookUrl (lower $rule.alert) | quote }}
  {{- end -}}
{{- end }}
{{ end -}}

{{/* The runs that lost more than the alert's thresholds in the last 5 minutes. `lost` selects the delay. */}}
{{- define "throttlescope.lostTooMuch" -}}
max by ({{ .run }}, {{ .described }}) ({{ .lost }}) >= {{ .lostSeconds }}
> on ({{ .run }}) group_left () (1 - 1 / {{ .slowdown }}) * max by ({{ .run }}) (application:throttlescope_seconds:increase5m{kind="observed"})
{{ include "throttlescope.unlessMuted" . }}
{{- end -}}

{{/*
Follows an alert on `role`'s limit, so that one limit raises one alert: it leaves a LimitRange's limit to the alert on
those, provided that that one is sure to fire.
*/}}
{{- define "throttlescope.unlessLimitRange" -}}
{{- $other := .alerts.slowedByLimitRange -}}
{{- if and $other.enabled (le (float64 $other.slowdown) (float64 .slowdown)) (le (float64 $other.lostSeconds) (float64 .lostSeconds)) -}}
unless on ({{ .run }}) last_over_time(throttlescope_run_containers{role="{{ .role }}", limit_source="limitrange"}[10m])
{{- end -}}
{{- end -}}

{{/* Follows any alert about a run. */}}
{{- define "throttlescope.unlessMuted" -}}
unless on ({{ .run }}) last_over_time(throttlescope_run_alerts_muted[10m])
{{- end -}}
