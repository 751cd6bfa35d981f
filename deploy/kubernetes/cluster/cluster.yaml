# Generated from the Helm chart by deploy/generate. Do not edit.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: throttlescope-cluster
  namespace: throttlescope
  labels:
    app.kubernetes.io/component: cluster
    app.kubernetes.io/instance: throttlescope
    app.kubernetes.io/name: throttlescope
    app.kubernetes.io/version: 0.2.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: throttlescope-cluster
  labels:
    app.kubernetes.io/component: cluster
    app.kubernetes.io/instance: throttlescope
    app.kubernetes.io/name: throttlescope
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: throttlescope-cluster
  labels:
    app.kubernetes.io/component: cluster
    app.kubernetes.io/instance: throttlescope
    app.kubernetes.io/name: throttlescope
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: throttlescope-cluster
subjects:
  - kind: ServiceAccount
    name: throttlescope-cluster
    namespace: throttlescope
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: throttlescope-cluster
  namespace: throttlescope
  labels:
    app.kubernetes.io/component: cluster
    app.kubernetes.io/instance: throttlescope
    app.kubernetes.io/name: throttlescope
    app.kubernetes.io/version: 0.2.0
spec:
  replicas: 1
  # Two at once would count every pending executor twice.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/component: cluster
      app.kubernetes.io/instance: throttlescope
      app.kubernetes.io/name: throttlescope
  template:
    metadata:
      labels:
        app.kubernetes.io/component: cluster
        app.kubernetes.io/instance: throttlescope
        app.kubernetes.io/name: throttlescope
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: throttlescope-cluster
      # Service links would add THROTTLESCOPE_* variables, which is where settings are read from.
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: cluster
          image: "localhost/throttlescope:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - cluster
            - --web.listen-address=:9763
            - --log.level=info
            - --log.format=text
            - --job-labels=dag_id,task_id,map_index,sparkoperator.k8s.io/scheduled-app-name,workflow-name,task-name
          ports:
            - name: metrics
              containerPort: 9763
          livenessProbe:
            failureThreshold: 12
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
