{{/* Short enough to leave room for a component's name in a Service's 63 characters. */}}
{{- define "hookline.name" -}}
{{- $name := contains "hookline" .Release.Name | ternary .Release.Name (printf "%s-hookline" .Release.Name) -}}
{{- $name | trunc 55 | trimSuffix "-" -}}
{{- end }}

{{- define "hookline.components" -}}
api worker gateway {{- if .Values.relay.enabled }} relay {{- end }}
{{- end }}

{{- define "hookline.selector" -}}
app.kubernetes.io/name: hookline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "hookline.labels" -}}
{{ include "hookline.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The ports of a component, by name. */}}
{{- define "hookline.ports" -}}
metrics: 9464
{{- if eq . "api" }}
grpc: 50051
{{- else if eq . "gateway" }}
http: 8080
{{- end }}
{{- end }}
