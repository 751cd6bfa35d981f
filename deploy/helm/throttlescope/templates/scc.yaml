{{- if .Values.openshift.enabled }}
{{- $agent := (include "throttlescope.components" . | fromYaml).agent -}}
# OpenShift's restricted-v2, plus the host path and, unless turned off, the host's processes.
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata:
  name: {{ $agent.name }}
  labels: {{- toYaml $agent.labels | nindent 4 }}
users:
  - system:serviceaccount:{{ .Release.Namespace }}:{{ $agent.serviceAccount }}
allowHostDirVolumePlugin: true
allowHostPID: {{ .Values.hostPID }}
allowHostIPC: false
allowHostNetwork: false
allowHostPorts: false
allowPrivilegedContainer: false
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
requiredDropCapabilities: [ALL]
seccompProfiles: [runtime/default]
volumes: [configMap, downwardAPI, emptyDir, hostPath, projected, secret]
runAsUser:
  type: MustRunAsRange
seLinuxContext:
  type: MustRunAs
fsGroup:
  type: MustRunAs
supplementalGroups:
  type: RunAsAny
{{- end }}
