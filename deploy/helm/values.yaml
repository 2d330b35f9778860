# docs/kubernetes.md explains these.

image:
  # Required: where you pushed the image of the repository's Dockerfile.
  repository: ''
  # By default the chart's appVersion.
  tag: ''
  pullSecrets: []

# A Secret of yours with MONGODB_URI, HOOKLINE_ENCRYPTION_KEY and HOOKLINE_ADMIN_KEY.
# It may also have HOOKLINE_OTHER_ENCRYPTION_KEYS, HOOKLINE_PROXY_URL and HOOKLINE_SMTP_URL.
secretName: hookline

# Variables of docs/settings.md for all three roles, such as `HOOKLINE_RETENTION: 30d`.
settings: {}

# '::' in a cluster with IPv6.
listenAddress: 0.0.0.0

# Each of the next four also takes env, volumeMounts, podAnnotations, and podSpec for volumes, placement and the like.
api:
  replicas: 2
  resources:
    requests: { cpu: 500m, memory: 512Mi }
worker:
  replicas: 2
  resources:
    requests: { cpu: 500m, memory: 512Mi }
gateway:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 256Mi }
relay:
  enabled: false
  # A Secret of yours with HOOKLINE_RELAY_FROM and HOOKLINE_KEY.
  secretName: hookline-relay
  # Further flags of `hookline relay`.
  args: []
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 256Mi }

# REST, the portal and the console.
ingress:
  enabled: false
  host: ''
  className: ''
  annotations: {}
  tlsSecretName: ''

# These two need the Prometheus Operator. The labels are those by which your Prometheus selects them.
serviceMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}

# Lets workers reach only public addresses, the cluster's DNS, and what alsoAllow names.
networkPolicy:
  enabled: false
  # Egress rules, for a MongoDB, proxy, mail server or collector at a private address.
  alsoAllow: []
