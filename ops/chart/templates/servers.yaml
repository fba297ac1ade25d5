{{- $worker := dict "STOPLOG_DATA_DIR" "/data" "STOPLOG_METRICS_HOST" "0.0.0.0" "STOPLOG_METRICS_PORT" "9464" }}
{{- $gateway := dict "STOPLOG_HOST" "0.0.0.0" "STOPLOG_PORT" "8642" "STOPLOG_INDEX_DIR" "/data/index" }}
{{- $_ := merge $gateway (dict "STOPLOG_METRICS_HOST" "0.0.0.0" "STOPLOG_GATEWAY_METRICS_PORT" "9464") }}
{{- $_ := set $gateway "STOPLOG_TOKENS" "/etc/stoplog/gateway/tokens.jsonl" }}
{{- with .Values.ingress.host }}{{ $_ := set $gateway "STOPLOG_PUBLIC_URL" (print "https://" .) }}{{ end }}
{{- range $part, $env := dict "worker" $worker "gateway" $gateway }}
{{- $values := get $.Values $part }}
{{- $this := dict "root" $ "part" $part "user" $part "values" $values "env" $env }}
{{- $name := printf "%s-%s" $.Release.Name $part }}
{{- $isGateway := eq $part "gateway" }}
{{- $probed := ternary "http" "metrics" $isGateway }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-pods
  labels:
    {{- include "stoplog.labels" $this | nindent 4 }}
    stoplog-job: {{ ternary "stoplog-gateway" "stoplog" $isGateway }} # the alerts know the pods by it
spec:
  clusterIP: None
  publishNotReadyAddresses: true # so that a pod that is stuck is still scraped
  selector: {{- include "stoplog.labels" $this | nindent 4 }}
  ports: [{name: metrics, port: 9464}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: {{ $name }}}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "stoplog.labels" $this | nindent 6 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ $name }}}
spec:
  serviceName: {{ $name }}-pods
  replicas: {{ $values.replicas }}
  podManagementPolicy: Parallel
  minReadySeconds: 30 # standbys catch up before the next worker is replaced
  selector:
    matchLabels: {{- include "stoplog.labels" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "stoplog.labels" $this | nindent 8 }}
    spec:
      {{- include "stoplog.pod" $this | nindent 6 }}
        {{- if $isGateway }}
        - {name: gateway, secret: {secretName: {{ quote $values.secret }}}}
        {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "stoplog.labels" $this | nindent 14 }}
      containers:
        - name: {{ $part }}
          args: [{{ ternary "serve" "worker" $isGateway }}, --json]
          ports:
            - {name: metrics, containerPort: 9464}
            {{- if $isGateway }}
            - {name: http, containerPort: 8642}
            {{- end }}
          startupProbe: {httpGet: {path: /healthz, port: {{ $probed }}}, periodSeconds: 5, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: {{ $probed }}}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: {{ $probed }}}, periodSeconds: 5, timeoutSeconds: 5}
          {{- include "stoplog.container" $this | nindent 10 }}
            - {name: data, mountPath: /data}
            {{- if $isGateway }}
            - {name: gateway, mountPath: /etc/stoplog/gateway, readOnly: true}
            {{- end }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {{- include "stoplog.claim" $this | nindent 8 }}
{{- end }}
