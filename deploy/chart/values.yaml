# Built from deploy/Dockerfile. The tag is the chart's appVersion unless you give one.
image: { repository: slipway, tag: "", pullPolicy: IfNotPresent }
imagePullSecrets: []

# Objects with this instance id or shard are Slipway's.
instanceId: slipway
# So are those with none: always, never, or auto, which means unless the tool that Slipway replaces is installed.
unlabelled: auto
logLevel: info
# The loopback addresses that manifests may name, such as a sidecar's localhost:8005. Any other is refused.
allowLoopback: []

# ifAbsent installs the CRDs that the cluster lacks, and later upgrades those alone. Uninstalling never removes one.
# always and never are for tools that render the chart without asking the cluster, such as Argo CD.
crds: ifAbsent

# 0 leaves the user to the cluster, as OpenShift requires. git over SSH needs one that the image's /etc/passwd has.
runAsUser: 1000

# Every service also takes env, envFrom, volumes, volumeMounts, serviceAccountAnnotations, podAnnotations, nodeSelector,
# tolerations, affinity and priorityClassName. Any flag of `slipway serve` can be given as its SLIPWAY_ variable.
#
# With autoscaling, replicas is the minimum. cpuPercent is of the request. queueDepth is of waiting keys for each replica,
# and needs an adapter that serves slipway_queue_depth as a pod metric. 0 leaves either out.
gateway:
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 192Mi }
  autoscaling: { enabled: false, maxReplicas: 6, cpuPercent: 80 }
  serviceType: ClusterIP
  # RBAC subjects that may port-forward in this namespace, which is how the CLI reaches the gateway by default.
  connectSubjects: []

# Rollouts, Experiments and AnalysisRuns.
analysis:
  enabled: true
  # Plan beside Argo Rollouts with read-only rights, in one replica, and change nothing. See `slipway shadow`.
  shadow: false
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  autoscaling: { enabled: false, maxReplicas: 6, cpuPercent: 80, queueDepth: 0 }

# TrafficTargets, and the Services and routers of Rollouts.
traffic:
  enabled: true
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 192Mi }
  autoscaling: { enabled: false, maxReplicas: 6, cpuPercent: 80, queueDepth: 0 }
  # Where the Secrets of Clusters are. It is created if it is absent, and never removed.
  clusterSecretNamespace: shipper-system
  alb:
    # Ask AWS whether a load balancer has a Rollout's weights and targets, and fill status.alb. It needs a region, and the
    # IAM role in docs/reference/routers/alb.md.
    verify: false
    region: ""
    # Where AWS is not asked: how long a load balancer is given to register targets, and again to follow new weights.
    settleSeconds: 15

# Projects, Warehouses, Freight, Stages and Promotions, and reports to GitHub.
stages:
  enabled: true
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  autoscaling: { enabled: false, maxReplicas: 6, cpuPercent: 80, queueDepth: 0 }
  # The address at which senders reach port 8080 of the Service slipway-webhooks. Empty switches webhooks off.
  webhookBaseUrl: ""
  # Log in to a cloud's registries without a Secret, as each Project's own identity. See docs/reference/stages/workload-identity.md.
  workloadIdentity:
    # ECR, as the role kargo-project-NAME. roleArn is the service's own role for IRSA; EKS Pod Identity needs none here.
    # The listed Projects use the service's own role if theirs is denied.
    aws: { enabled: false, roleArn: "", ownRoleProjects: [] }
    # Artifact Registry and gcr.io, as the service account kargo-project-NAME in `project`, which is the cluster's by default.
    # serviceAccount is a Google service account for the service itself to act as, if you use one.
    gcp: { enabled: false, project: "", serviceAccount: "", ownAccountProjects: [] }
    # ACR. clientIds maps each Project to its managed identity, and an empty map switches this off.
    azure: { clientIds: {}, tenantId: "" }

# Upgrades the node of a single-node ostree cluster. With a host, its one pod is privileged.
ibu:
  enabled: false
  resources:
    requests: { cpu: 50m, memory: 128Mi }
  # As in docs/reference/upgrades/host.md.
  host: {}

nats:
  # 1 or 3. NATS holds only a copy: while it is down releases wait, and failing ones are still rolled back.
  servers: 1
  image: { repository: nats, tag: 2.9.25, pullPolicy: IfNotPresent }
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  # For one copy of every watched object.
  maxMemoryMiB: 2048
  # A Secret with a password under each service's name, and under `routes`: letters and digits, a letter first.
  # By default they are generated.
  passwordSecret: ""
  # To use your own NATS instead.
  own:
    # A Secret with, under each service's name, URLs such as tls://USER:PASSWORD@HOST:4222, separated by commas.
    urlSecret: ""
    # A Secret with the CA of those servers under ca.crt. By default, the system's.
    caSecret: ""
    # How many of them hold each stream.
    replicas: 1

# For gRPC and the bundled NATS. Switch it off where a mesh provides TLS.
tls:
  enabled: true
  # A Secret with tls.crt, tls.key and ca.crt, for *.NAMESPACE.svc and *.slipway-nats.NAMESPACE.svc.
  # By default one is generated, good for ten years.
  secret: ""

# none, istio (1.22 or later, with sidecars) or linkerd (2.16 or later).
# It injects the sidecar, requires mutual TLS, and lets in only each service's callers.
mesh: none
istio: { trustDomain: cluster.local }

# Lets in only each service's callers. The two lists are of NetworkPolicy peers.
networkPolicy:
  enabled: true
  # Who may reach the gateway. If it is empty, anyone may.
  gatewayFrom: []
  # Who may reach the metrics ports. If it is empty, the pods of the namespace `monitoring` may.
  metricsFrom: []

monitoring:
  # These two are for the Prometheus Operator, and get the labels. The ServiceMonitor comes with a token of its own.
  serviceMonitor: false
  alerts: false
  labels: {}
  # For Grafana's sidecar.
  dashboard: false
  # Serve the metrics, which name every namespace's Rollouts, without a token. Any tenant's web metric can then read them.
  anonymous: false

# An OTLP collector's HTTP address, such as http://collector.observability:4318.
tracing: { endpoint: "", sampleRatio: 0.1 }
