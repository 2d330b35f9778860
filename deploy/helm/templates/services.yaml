{{- /* Workers and relays have a Service only to be scraped. Prometheus names a job after its Service. */}}
{{- range $component := include "hookline.components" . | splitList " " }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "hookline.name" $ }}-{{ $component }}
  labels:
    {{- include "hookline.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $component }}
spec:
  selector:
    {{- include "hookline.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $component }}
  ports:
    {{- range $name, $port := include "hookline.ports" $component | fromYaml }}
    - { name: {{ $name }}, port: {{ $port }}, targetPort: {{ $name }} }
    {{- end }}
{{- end }}
