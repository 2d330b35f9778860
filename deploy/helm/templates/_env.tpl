{{/* A container's variables. Each component gets only the secrets that it uses. Takes (list $ COMPONENT). */}}
{{- define "hookline.env" -}}
{{- $ := first . -}}
{{- $component := last . -}}
{{- $apiUrl := printf "http://%s-api:50051" (include "hookline.name" $) -}}

{{- $plain := dict -}}
{{- $secretName := $.Values.secretName -}}
{{- $required := list -}}
{{- $optional := list -}}

{{- if eq $component "relay" -}}
  {{- $plain = dict "HOOKLINE_ADDRESS" $apiUrl -}}
  {{- $secretName = $.Values.relay.secretName -}}
  {{- $required = list "HOOKLINE_RELAY_FROM" "HOOKLINE_KEY" -}}
{{- else -}}
  {{- $plain = dict "HOOKLINE_ROLES" $component "HOOKLINE_HOST" $.Values.listenAddress "HOOKLINE_METRICS_PORT" 9464 -}}
  {{- if $.Values.ingress.enabled -}}
    {{- $_ := set $plain "HOOKLINE_PUBLIC_URL" (printf "https://%s" $.Values.ingress.host) -}}
  {{- end -}}
  {{- $plain = mergeOverwrite $plain $.Values.settings -}}
{{- end -}}

{{- if eq $component "gateway" -}}
  {{- $_ := set $plain "HOOKLINE_API_URL" $apiUrl -}}
{{- else if eq $component "api" -}}
  {{- $required = list "MONGODB_URI" "HOOKLINE_ENCRYPTION_KEY" "HOOKLINE_ADMIN_KEY" -}}
  {{- $optional = list "HOOKLINE_OTHER_ENCRYPTION_KEYS" -}}
{{- else if eq $component "worker" -}}
  {{- $required = list "MONGODB_URI" "HOOKLINE_ENCRYPTION_KEY" -}}
  {{- $optional = list "HOOKLINE_OTHER_ENCRYPTION_KEYS" "HOOKLINE_PROXY_URL" "HOOKLINE_SMTP_URL" -}}
{{- end -}}

{{- range $name, $value := $plain }}
- name: {{ $name }}
  {{- /* Kubernetes would expand $(NAME), and turns $$ into $. */}}
  value: {{ toString $value | replace "$" "$$" | quote }}
{{- end }}
{{- range concat $required $optional }}
- name: {{ . }}
  valueFrom:
    secretKeyRef: { name: {{ quote $secretName }}, key: {{ . }}, optional: {{ has . $optional }} }
{{- end }}
{{- with (get $.Values $component).env }}
{{ toYaml . }}
{{- end }}
{{- end }}
