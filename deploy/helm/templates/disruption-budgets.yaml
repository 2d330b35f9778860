{{- range $component := include "hookline.components" . | splitList " " }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "hookline.name" $ }}-{{ $component }}
  labels: {{- include "hookline.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  # No pod is ready while MongoDB is down, which must not block the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "hookline.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
{{- end }}
