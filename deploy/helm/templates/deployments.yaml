{{- range $component := include "hookline.components" . | splitList " " }}
{{- $own := get $.Values $component }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "hookline.name" $ }}-{{ $component }}
  labels:
    {{- include "hookline.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $component }}
spec:
  {{- if hasKey $own "replicas" }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  # Beyond the startup probe's ten minutes.
  progressDeadlineSeconds: 900
  selector:
    matchLabels:
      {{- include "hookline.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
  template:
    metadata:
      labels:
        {{- include "hookline.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $component }}
      {{- with $own.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The 5 s before SIGTERM, and 60 s for open calls and attempts.
      terminationGracePeriodSeconds: 65
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "hookline.selector" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $component }}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with $own.podSpec }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      containers:
        - name: {{ $component }}
          image: {{ printf "%s:%s" $.Values.image.repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          {{- if eq $component "relay" }}
          command: [hookline, relay, --metrics-host, {{ quote $.Values.listenAddress }}, --metrics-port, '9464']
          args: {{ toJson $own.args }}
          {{- else }}
          command: [hookline, serve]
          {{- end }}
          env: {{- include "hookline.env" (list $ $component) | trim | nindent 12 }}
          ports:
            {{- range $name, $port := include "hookline.ports" $component | fromYaml }}
            - { name: {{ $name }}, containerPort: {{ $port }} }
            {{- end }}
          # Nothing listens until the database is migrated.
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: {{ eq $component "gateway" | ternary "http" "metrics" }} }
            periodSeconds: 5
            timeoutSeconds: 3
          {{- if has $component (list "api" "gateway") }}
          # Connections still arrive for a moment after a pod has left its Service.
          lifecycle:
            preStop:
              exec: { command: [sleep, '5'] }
          {{- end }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          {{- with $own.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with $own.volumeMounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
{{- end }}
