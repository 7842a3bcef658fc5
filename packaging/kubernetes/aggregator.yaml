# Reads what the agents sent to Kafka, parses it and indexes it. Run at most as many replicas as the topic has partitions.
apiVersion: v1
kind: ConfigMap
metadata:
  name: wasmpipe-aggregator
  namespace: wasmpipe
data:
  aggregator.hcl: |
    pipeline "aggregator" {
      input "kafka" {
        id                = "kafka"
        bootstrap_servers = ["kafka.kafka.svc:9092"]
        topics            = ["pod-logs"]
        group_id          = "wasmpipe-aggregator"
        codec             = "json_lines"
      }

      filter "json" {
        id                   = "parse"
        when                 = startswith(event.message, "{")
        source               = "message"
        target               = "app"
        skip_on_invalid_json = true
      }

      # Elasticsearch reads a dot as nesting, so the labels "app" and "app.kubernetes.io/name" would clash.
      filter "compute" {
        id   = "labels"
        when = event.kubernetes.labels != null
        set = {
          "[kubernetes][labels]" = { for key, value in event.kubernetes.labels : replace(key, ".", "_") => value }
        }
      }

      output "elasticsearch" {
        id    = "search"
        hosts = ["http://search.search.svc:9200"]
        index = "pods-%{+yyyy.MM.dd}"
        buffer {}
      }
    }

    test "parses JSON, and keeps the labels apart" {
      input = [
        { message = "{\"level\":\"info\"}", kubernetes = { labels = { app = "shop", "app.kubernetes.io/name" = "shop" } } },
        { message = "plain", kubernetes = { pod = "shop-1" } },
      ]
      expect = [
        { message = "{\"level\":\"info\"}", app = { level = "info" }, kubernetes = { labels = { app = "shop", "app_kubernetes_io/name" = "shop" } } },
        { message = "plain", kubernetes = { pod = "shop-1" } },
      ]
    }
---
apiVersion: v1
kind: Service
metadata:
  name: wasmpipe-aggregator
  namespace: wasmpipe
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: wasmpipe-aggregator
  ports:
    - { name: api, port: 9600 }
---
# A StatefulSet, so that each replica keeps its dead letters.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: wasmpipe-aggregator
  namespace: wasmpipe
spec:
  serviceName: wasmpipe-aggregator
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: wasmpipe-aggregator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: wasmpipe-aggregator
    spec:
      automountServiceAccountToken: false
      # Longer than --drain-timeout.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: wasmpipe
          image: wasmpipe
          args: [run, /etc/wasmpipe, --watch, --log-format=json, "--api=:9600", --api-token-file=/etc/wasmpipe-api/token]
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
            requests: { cpu: 500m, memory: 400Mi }
            limits: { memory: 1Gi }
          securityContext:
            capabilities: { drop: [ALL] }
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: state, mountPath: /var/lib/wasmpipe }
            - { name: cache, mountPath: /var/cache/wasmpipe }
            - { name: pipelines, mountPath: /etc/wasmpipe, readOnly: true }
            - { name: api-token, mountPath: /etc/wasmpipe-api, readOnly: true }
      volumes:
        - name: cache
          emptyDir: {}
        - name: pipelines
          configMap: { name: wasmpipe-aggregator }
        - name: api-token
          secret: { secretName: wasmpipe-api }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 2Gi }
