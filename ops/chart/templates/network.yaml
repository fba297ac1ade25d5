{{- $all := dict "root" . }}
{{- $gateway := dict "root" . "part" "gateway" }}
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}-gateway}
spec:
  selector: {{- include "stoplog.labels" $gateway | nindent 4 }}
  ports: [{name: http, port: 8642}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: {{ .Release.Name | quote }}}
spec:
  podSelector:
    matchLabels: {{- include "stoplog.labels" $all | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - {ports: [{port: 8642}], from: {{ toJson .Values.networkPolicy.gatewayFrom }}}
    - {ports: [{port: 9464}], from: {{ toJson .Values.networkPolicy.metricsFrom }}}
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $.Release.Name }}-gateway
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls: [{hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}]
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: {{ $.Release.Name }}-gateway, port: {name: http}}}
{{- end }}
{{- end }}
