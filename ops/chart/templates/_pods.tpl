{{/* Each of these takes a dict: `root` is the chart's context, and `part` names the component. */}}

{{- define "stoplog.labels" -}}
app.kubernetes.io/name: stoplog
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .part }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{/* The start of a pod's spec, up to its volumes. `user` says whose Kafka credentials it gets. */}}
{{- define "stoplog.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false # a service named stoplog would set STOPLOG_PORT
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
volumes:
  - {name: scratch, emptyDir: {}}
  - {name: kafka, secret: {secretName: {{ get .root.Values.kafka.secrets .user | quote }}}}
{{- end }}

{{/* A container, up to its mounts. `values` has its resources and the operator's variables, and `env` the chart's. */}}
{{- define "stoplog.container" -}}
{{- $image := .root.Values.image }}
{{- $kafka := .root.Values.kafka }}
{{- $env := dict "STOPLOG_BROKERS" $kafka.brokers "STOPLOG_PREFIX" $kafka.prefix "TMPDIR" "/tmp" }}
{{- $_ := set $env "STOPLOG_KAFKA_CONFIG" "/etc/stoplog/kafka/client.properties" -}}
image: "{{ $image.repository }}:{{ $image.tag | default .root.Chart.AppVersion }}"
securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
resources: {{ toJson .values.resources }}
{{- with .values.envSecret }}
envFrom: [{secretRef: {name: {{ quote . }}}}]
{{- end }}
env:
  {{- range $name, $value := merge (dict) (.values.env | default dict) (.env | default dict) $env }}
  - {name: {{ quote $name }}, value: {{ quote $value }}}
  {{- end }}
  {{- if eq .part "gateway" }}
  - {name: STOPLOG_MASK_KEY, valueFrom: {secretKeyRef: {name: {{ quote .values.secret }}, key: mask-key}}}
  {{- end }}
volumeMounts:
  - {name: scratch, mountPath: /tmp}
  - {name: kafka, mountPath: /etc/stoplog/kafka, readOnly: true}
{{- end }}

{{- define "stoplog.claim" -}}
accessModes: [ReadWriteOnce]
resources: {requests: {storage: {{ .values.storage }}}}
{{- with .root.Values.storageClass }}
storageClassName: {{ quote . }}
{{- end }}
{{- end }}
