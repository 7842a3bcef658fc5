# Reads each node's pod logs and sends them to Kafka. docs/kubernetes.md says how to install it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wasmpipe-agent
  namespace: wasmpipe
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wasmpipe-agent
rules:
  # Only namespace_selector needs more: add "namespaces" for it.
  - apiGroups: [""]
    resources: ["pods"]
    verbs: ["list", "watch"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wasmpipe-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wasmpipe-agent
subjects:
  - kind: ServiceAccount
    name: wasmpipe-agent
    namespace: wasmpipe
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: wasmpipe-agent
  namespace: wasmpipe
data:
  agent.hcl: |
    pipeline "agent" {
      input "kubernetes" {
        id = "pods"
      }

      output "kafka" {
        id                = "kafka"
        bootstrap_servers = ["kafka.kafka.svc:9092"]
        topic_id          = "pod-logs"
        compression_type  = "zstd"
      }
    }

    test "passes a container's line on" {
      input   = ["2026-01-02T03:04:05Z stdout F ready"]
      partial = true
      expect  = [{ message = "ready", stream = "stdout" }]
    }
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: wasmpipe-agent
  namespace: wasmpipe
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: wasmpipe-agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: wasmpipe-agent
    spec:
      serviceAccountName: wasmpipe-agent
      # Longer than --drain-timeout.
      terminationGracePeriodSeconds: 35
      tolerations:
        - operator: Exists
      containers:
        - name: wasmpipe
          image: wasmpipe
          args: [run, /etc/wasmpipe, --watch, --log-format=json, "--api=:9600", --api-token-file=/etc/wasmpipe-api/token]
          env:
            - name: NODE_NAME
              valueFrom: { fieldRef: { fieldPath: spec.nodeName } }
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: POD_NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
          ports:
            - { name: api, containerPort: 9600 }
          readinessProbe:
            httpGet: { path: /readyz, port: api }
          startupProbe:
            httpGet: { path: /healthz, port: api }
            failureThreshold: 12
          livenessProbe:
            httpGet: { path: /healthz, port: api }
          resources:
            requests: { cpu: 100m, memory: 100Mi }
            # The first start compiles the plugins, which takes more than running them.
            limits: { memory: 400Mi }
          securityContext:
            # The logs belong to root. Their owner can read them without any capability.
            runAsUser: 0
            capabilities: { drop: [ALL] }
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: logs, mountPath: /var/log/pods, readOnly: true }
            - { name: state, mountPath: /var/lib/wasmpipe }
            - { name: cache, mountPath: /var/cache/wasmpipe }
            - { name: pipelines, mountPath: /etc/wasmpipe, readOnly: true }
            - { name: api-token, mountPath: /etc/wasmpipe-api, readOnly: true }
      volumes:
        - name: logs
          hostPath: { path: /var/log/pods, type: Directory }
        # Offsets and dead letters must outlast the pod.
        - name: state
          hostPath: { path: /var/lib/wasmpipe-agent, type: DirectoryOrCreate }
        - name: cache
          emptyDir: {}
        - name: pipelines
          configMap: { name: wasmpipe-agent }
        - name: api-token
          secret: { secretName: wasmpipe-api }
