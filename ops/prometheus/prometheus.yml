global:
  scrape_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: stoplog
    static_configs:
      - targets: ["worker-1:9464", "worker-2:9464"]
  - job_name: stoplog-gateway
    static_configs:
      - targets: ["gateway:9464"]
