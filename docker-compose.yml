# One machine's stoplog, with every port on loopback. docs/guides/operations.md says how to start it.
name: stoplog

x-stoplog: &stoplog
  build: {context: ., dockerfile: ops/Dockerfile}
  restart: unless-stopped
  depends_on:
    kafka: {condition: service_healthy}

x-worker: &worker
  <<: *stoplog
  command: [worker, --json]
  environment:
    STOPLOG_BROKERS: kafka:19092
    STOPLOG_POLICY: /etc/stoplog/policy.yaml
    STOPLOG_METRICS_HOST: 0.0.0.0
    STOPLOG_METRICS_PORT: "9464"
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9464/readyz')"]
    interval: 10s
    start_period: 60s

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 30s
      timeout: 20s
      start_period: 60s

  worker-1:
    <<: *worker
    volumes: ["worker-1:/data", "./streams/stoplog/policy/starters/coding.yaml:/etc/stoplog/policy.yaml:ro"]

  worker-2:
    <<: *worker
    volumes: ["worker-2:/data", "./streams/stoplog/policy/starters/coding.yaml:/etc/stoplog/policy.yaml:ro"]

  gateway:
    <<: *stoplog
    command: [serve, --json]
    ports: ["127.0.0.1:8642:8642"]
    volumes: ["gateway:/data"]
    environment:
      STOPLOG_BROKERS: kafka:19092
      STOPLOG_HOST: 0.0.0.0
      STOPLOG_PORT: "8642"
      STOPLOG_TOKENS: /data/tokens.jsonl
      STOPLOG_INDEX_DIR: /data/index
      STOPLOG_METRICS_HOST: 0.0.0.0
      STOPLOG_GATEWAY_METRICS_PORT: "9464"
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8642/readyz')"]
      interval: 10s
      start_period: 60s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["prometheus:/prometheus", "./ops/prometheus:/etc/prometheus:ro"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      prometheus: {condition: service_healthy}
    volumes: ["grafana:/var/lib/grafana", "./ops/grafana:/etc/grafana/provisioning:ro"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s

volumes:
  kafka:
  worker-1:
  worker-2:
  gateway:
  prometheus:
  grafana:
