{{- $folder := printf "/data/%s" .Values.kafka.prefix }}
{{- range $part := list "archive" "audit" }}
{{- $values := get $.Values $part }}
{{- $this := dict "root" $ "part" $part "user" "auditor" "values" $.Values.jobs }}
{{- $name := printf "%s-%s" $.Release.Name $part }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  annotations: {helm.sh/resource-policy: keep}
spec: {{- include "stoplog.claim" (dict "root" $ "values" $values) | nindent 2 }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: {{ $name }}}
spec:
  schedule: {{ quote $values.schedule }}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0 # a second export would succeed, and hide that the first one found a gap
      template:
        metadata:
          labels: {{- include "stoplog.labels" $this | nindent 12 }}
        spec:
          restartPolicy: Never
          {{- include "stoplog.pod" $this | nindent 10 }}
            - {name: data, persistentVolumeClaim: {claimName: {{ $name }}}}
            {{- with $values.checkpointSecret }}
            - {name: key, secret: {secretName: {{ quote . }}}}
            {{- end }}
          {{ if $values.checkpointSecret }}initContainers{{ else }}containers{{ end }}:
            {{- if eq $part "archive" }}
            - name: export
              args: [export, {{ quote $folder }}, --jobs, "2"]
            {{- else }}
            - name: audit
              args: [audit, --heads, /data/heads.jsonl, --jobs, "2"]
            {{- end }}
              {{- include "stoplog.container" $this | nindent 14 }}
                - {name: data, mountPath: /data}
          {{- if $values.checkpointSecret }}
          containers:
            - name: checkpoint
              args:
                - checkpoint
                - {{ quote $folder }}
                - --key=/etc/stoplog/checkpoint/checkpoint.key
                - --jobs=2
                {{- with $values.timestampUrl }}
                - {{ print "--timestamp-url=" . | quote }}
                {{- end }}
              {{- include "stoplog.container" $this | nindent 14 }}
                - {name: data, mountPath: /data}
                - {name: key, mountPath: /etc/stoplog/checkpoint, readOnly: true}
          {{- end }}
{{- end }}
