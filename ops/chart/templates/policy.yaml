{{- if .Values.policy }}
{{- $this := dict "root" . "part" "policy" "user" "admin" "values" .Values.jobs }}
{{- $name := printf "%s-policy-%d" .Release.Name .Release.Revision }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}}
data:
  policy.yaml: {{ toJson .Values.policy }}
---
# It is no hook: `helm --wait` runs those once the workers are ready, and they are not ready without a policy.
apiVersion: batch/v1
kind: Job
metadata: {name: {{ $name }}}
spec:
  template:
    metadata:
      labels: {{- include "stoplog.labels" $this | nindent 8 }}
    spec:
      restartPolicy: Never
      {{- include "stoplog.pod" $this | nindent 6 }}
        - {name: policy, configMap: {name: {{ $name }}}}
      containers:
        - name: apply
          args: [policy, apply, /etc/stoplog/policy/policy.yaml, --message, "Helm revision {{ .Release.Revision }}"]
          {{- include "stoplog.container" $this | nindent 10 }}
            - {name: policy, mountPath: /etc/stoplog/policy, readOnly: true}
{{- end }}
