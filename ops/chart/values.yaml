# docs/guides/kubernetes.md says what each Secret holds. The chart creates none, so no secret passes through Helm.
image:
  repository: stoplog # build it from ops/Dockerfile
  tag: "" # by default, the chart's appVersion
  pullSecrets: []

kafka:
  brokers: kafka:9093
  prefix: stoplog
  secrets: # one for each Kafka user
    worker: stoplog-kafka-worker
    gateway: stoplog-kafka-gateway
    admin: stoplog-kafka-admin
    auditor: stoplog-kafka-auditor

policy: "" # give it with --set-file. If it is empty, you apply policies yourself
storageClass: "" # by default, the cluster's

worker:
  replicas: 3
  storage: 20Gi
  env: {} # further options, such as STOPLOG_PARTITIONS
  envSecret: "" # a Secret of further variables, such as a judge's key
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {memory: 2Gi}

gateway:
  replicas: 2
  storage: 10Gi
  secret: stoplog-gateway
  env: {} # further options, such as STOPLOG_ISSUER
  envSecret: "" # a Secret of further variables, such as STOPLOG_CLIENT_SECRET
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 1Gi}

ingress:
  host: "" # with none, there is no Ingress
  className: ""
  tlsSecret: stoplog-tls
  annotations: {}

archive: # an export, and then a checkpoint
  schedule: "10 0 * * *"
  storage: 100Gi
  checkpointSecret: stoplog-checkpoint # with none, nothing is signed
  timestampUrl: ""

audit: # of the live log, against the heads of the last one
  schedule: "10 2 * * *"
  storage: 5Gi

jobs:
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}

networkPolicy: # each list holds NetworkPolicy peers. Nothing else may connect to any of the pods
  gatewayFrom: [{podSelector: {}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]

monitoring:
  enabled: false # a ServiceMonitor and the alerts, which need the Prometheus operator
  labels: {}
