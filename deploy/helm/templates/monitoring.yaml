{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "hookline.name" . | quote }}
  labels: {{- merge (include "hookline.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "hookline.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
{{- if .Values.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "hookline.name" . | quote }}
  labels: {{- merge (include "hookline.labels" . | fromYaml) .Values.alerts.labels | toYaml | nindent 4 }}
spec:
  groups:
    {{- $rules := .Files.Get "alerts.yml" | fromYaml }}
    {{- required "alerts.yml must be docs/monitoring/alerts.yml, or a link to it" $rules.groups | toYaml | nindent 4 }}
{{- end }}
