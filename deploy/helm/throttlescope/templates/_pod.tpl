{{/* A pod template. Takes a list of the root context and one of "throttlescope.components". */}}
{{- define "throttlescope.pod" -}}
{{- $global := (first .).Values }}
{{- $component := last . }}
{{- $own := $component.values }}
{{- $agent := eq $component.command "agent" }}
{{- $web := $global.webConfig }}
{{- $probePort := $web.existingSecret | empty | ternary "metrics" "health" }}
{{- $annotations := deepCopy $own.podAnnotations }}
{{- if $global.scrapeAnnotations.enabled }}
{{- $annotations = merge $annotations (dict
  "prometheus.io/scrape" "true"
  "prometheus.io/port" (toString $global.port)
  "prometheus.io/scheme" $global.scrape.scheme) }}
{{- end }}
{{- $placement := pick $own "affinity" "nodeSelector" "priorityClassName" "tolerations" }}
{{- if and $agent $global.avoidVirtualNodes }}
{{- $_ := set $placement "affinity" (include "throttlescope.affinityForRealNodes" $own.affinity | fromYaml) }}
{{- end }}
{{- if and $agent ($global.priorityClass).create }}
{{- $_ := set $placement "priorityClassName" $component.name }}
{{- end }}
{{- $podSecurity := $global.podSecurityContext }}
{{- if $global.openshift.enabled }}
{{- $podSecurity = omit $podSecurity "runAsUser" "runAsGroup" "fsGroup" }}
{{- end -}}
metadata:
  labels: {{- merge (deepCopy $component.labels) $own.podLabels | toYaml | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ $component.serviceAccount }}
  # Service links would add THROTTLESCOPE_* variables, which is where settings are read from.
  enableServiceLinks: false
  {{- if and $agent $global.hostPID }}
  hostPID: true
  {{- end }}
  securityContext: {{- toYaml $podSecurity | nindent 4 }}
  {{- with $global.imagePullSecrets }}
  imagePullSecrets: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- range $key, $value := $placement }}
  {{- if $value }}
  {{- dict $key $value | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  containers:
    - name: {{ $component.command }}
      image: {{ include "throttlescope.image" (first .) | quote }}
      imagePullPolicy: {{ $global.image.pullPolicy }}
      args:
        - {{ $component.command }}
        - --web.listen-address=:{{ $global.port }}
        - --log.level={{ $global.log.level }}
        - --log.format={{ $global.log.format }}
        {{- if $agent }}
        - --path.cgroupfs=/host/sys/fs/cgroup
        {{- end }}
        {{- if and $agent $global.watchPolicies }}
        - --watch-policies
        {{- end }}
        {{- with $global.podLabelsToExport }}
        - --pod-labels={{ join "," . }}
        {{- end }}
        {{- if kindIs "slice" $global.jobLabels }}
        - --job-labels={{ join "," $global.jobLabels }}
        {{- end }}
        {{- if $web.existingSecret }}
        - --web.config.file=/etc/throttlescope/web/{{ $web.key }}
        - --web.health-address=:{{ $web.healthPort }}
        {{- end }}
        {{- range $own.extraArgs }}
        - {{ quote . }}
        {{- end }}
      {{- if or $agent $own.extraEnv }}
      env:
        {{- if $agent }}
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        {{- end }}
        {{- with $own.extraEnv }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
      ports:
        - name: metrics
          containerPort: {{ $global.port }}
        {{- if $web.existingSecret }}
        - name: health
          containerPort: {{ $web.healthPort }}
        {{- end }}
      {{- range $probe, $path := dict "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
      {{ $probe }}:
        {{- merge (dict "httpGet" (dict "path" $path "port" $probePort)) (get $global $probe | default dict) | toYaml | nindent 8 }}
      {{- end }}
      resources: {{- toYaml $own.resources | nindent 8 }}
      securityContext: {{- toYaml $global.securityContext | nindent 8 }}
      terminationMessagePolicy: FallbackToLogsOnError
      {{- if or $agent $web.existingSecret $own.extraVolumeMounts }}
      volumeMounts:
        {{- if $agent }}
        - name: cgroup
          mountPath: /host/sys/fs/cgroup
          readOnly: true
          {{- /* Cgroup v1 has a mount per controller, which readOnly alone does not reach. */}}
          {{- if semverCompare ">=1.31.0-0" (first .).Capabilities.KubeVersion.Version }}
          recursiveReadOnly: IfPossible
          {{- end }}
        {{- end }}
        {{- if $web.existingSecret }}
        - name: web-config
          mountPath: /etc/throttlescope/web
          readOnly: true
        {{- end }}
        {{- with $own.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
  {{- if or $agent $web.existingSecret $own.extraVolumes }}
  volumes:
    {{- if $agent }}
    - name: cgroup
      hostPath:
        path: {{ quote $global.cgroupPath }}
        type: Directory
    {{- end }}
    {{- if $web.existingSecret }}
    - name: web-config
      secret:
        secretName: {{ quote $web.existingSecret }}
    {{- end }}
    {{- with $own.extraVolumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- end }}
{{- end }}
