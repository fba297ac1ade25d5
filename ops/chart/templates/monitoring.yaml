{{- if .Values.monitoring.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{ toJson .Values.monitoring.labels }}
spec:
  jobLabel: stoplog-job
  selector:
    matchLabels: {{- include "stoplog.labels" (dict "root" .) | nindent 6 }}
  endpoints: [{port: metrics, interval: 15s}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{ toJson .Values.monitoring.labels }}
spec: {{- .Files.Get "alerts.yml" | nindent 2 }}
{{- end }}
