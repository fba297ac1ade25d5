apiVersion: 1
providers:
  - {name: stoplog, type: file, options: {path: /etc/grafana/provisioning/dashboards}}
