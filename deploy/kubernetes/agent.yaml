# Generated from the Helm chart by deploy/generate. Do not edit.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: throttlescope
  namespace: throttlescope
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: throttlescope
    app.kubernetes.io/name: throttlescope
    app.kubernetes.io/version: 0.2.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: throttlescope
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: throttlescope
    app.kubernetes.io/name: throttlescope
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups: [""]
    resources: [pods, limitranges, nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: throttlescope
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: throttlescope
    app.kubernetes.io/name: throttlescope
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: throttlescope
subjects:
  - kind: ServiceAccount
    name: throttlescope
    namespace: throttlescope
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: throttlescope
  namespace: throttlescope
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: throttlescope
    app.kubernetes.io/name: throttlescope
    app.kubernetes.io/version: 0.2.0
spec:
  selector:
    matchLabels:
      app.kubernetes.io/component: agent
      app.kubernetes.io/instance: throttlescope
      app.kubernetes.io/name: throttlescope
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app.kubernetes.io/component: agent
        app.kubernetes.io/instance: throttlescope
        app.kubernetes.io/name: throttlescope
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: throttlescope
      # Service links would add THROTTLESCOPE_* variables, which is where settings are read from.
      enableServiceLinks: false
      hostPID: true
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: eks.amazonaws.com/compute-type
                operator: NotIn
                values:
                - fargate
              - key: type
                operator: NotIn
                values:
                - virtual-kubelet
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
      - operator: Exists
      containers:
        - name: agent
          image: "localhost/throttlescope:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - agent
            - --web.listen-address=:9763
            - --log.level=info
            - --log.format=text
            - --path.cgroupfs=/host/sys/fs/cgroup
            - --watch-policies
            - --job-labels=dag_id,task_id,map_index,sparkoperator.k8s.io/scheduled-app-name,workflow-name,task-name
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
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
          volumeMounts:
            - name: cgroup
              mountPath: /host/sys/fs/cgroup
              readOnly: true
      volumes:
        - name: cgroup
          hostPath:
            path: "/sys/fs/cgroup"
            type: Directory
