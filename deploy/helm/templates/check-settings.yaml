{{- /* The schema could refuse these too, but could not say why. */}}
{{- range $name, $_ := .Values.settings }}
  {{- if regexMatch "^(MONGODB_URI|HOOKLINE_(ADMIN_KEY|ENCRYPTION_KEY|OTHER_ENCRYPTION_KEYS|PROXY_URL|SMTP_URL))$" $name }}
    {{- fail (printf "settings.%s: put this in the Secret %s instead" $name $.Values.secretName) }}
  {{- else if regexMatch "^HOOKLINE_(ROLES|HOST|API_URL|(GRPC|HTTP|METRICS)_PORT|TLS_(CERT|KEY)_FILE)$" $name }}
    {{- fail (printf "settings.%s: the chart decides where and how its pods listen" $name) }}
  {{- end }}
{{- end }}
