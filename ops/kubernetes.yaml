# The workers. Set the image and the brokers, and put the client properties in the secret `stoplog-kafka`.
apiVersion: v1
kind: Service
metadata: {name: stoplog-worker}
spec:
  clusterIP: None
  publishNotReadyAddresses: true # so that a worker that is stuck is still scraped
  selector: {app: stoplog-worker}
  ports: [{name: metrics, port: 9464}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: stoplog-worker}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: stoplog-worker}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: stoplog-worker}
spec:
  serviceName: stoplog-worker
  replicas: 3
  podManagementPolicy: Parallel
  minReadySeconds: 30 # standbys catch up before the next worker is replaced
  selector: {matchLabels: {app: stoplog-worker}}
  template:
    metadata:
      labels: {app: stoplog-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a service named stoplog would set STOPLOG_PORT
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: stoplog-worker}}
      containers:
        - name: worker
          image: stoplog:0.1.0
          args: [worker, --json]
          env:
            - {name: STOPLOG_BROKERS, value: "kafka:9093"}
            - {name: STOPLOG_KAFKA_CONFIG, value: /etc/stoplog/client.properties}
            - {name: STOPLOG_METRICS_HOST, value: 0.0.0.0}
            - {name: STOPLOG_METRICS_PORT, value: "9464"}
          ports: [{name: metrics, containerPort: 9464}]
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, initialDelaySeconds: 15, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 5, timeoutSeconds: 5}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /tmp}
            - {name: kafka, mountPath: /etc/stoplog, readOnly: true}
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: kafka, secret: {secretName: stoplog-kafka}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
