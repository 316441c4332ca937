# docs/reference/chart-values.md is generated from the comments in this file. That page also describes the values that
# the services have in common: enabled, replicas, resources and autoscaling, which appear below, and env, envFrom,
# volumes, volumeMounts, serviceAccountAnnotations, podAnnotations, nodeSelector, tolerations, affinity and
# priorityClassName, which have no default.

# The image that all five services run. Build it from `deploy/Dockerfile`.
image:
  # The repository that you pushed the image to.
  repository: slipway
  # The image's tag. If it is empty, the chart uses its own `appVersion`.
  tag: ""
  # The image's pull policy.
  pullPolicy: IfNotPresent
# The Secrets with which to pull the Slipway and NATS images, each written as `{ name: NAME }`.
imagePullSecrets: []

# Slipway handles the objects that have this instance id (for Argo Rollouts' kinds) or shard (for Kargo's kinds).
instanceId: slipway
# Whether Slipway also handles objects that have no instance id or shard. With `auto`, it handles them unless the tool
# that it replaces is installed.
unlabelled: auto
# The lowest level of message that the services log.
logLevel: info
# The loopback addresses that manifests may send requests to, such as a sidecar's `localhost:8005`. Slipway refuses
# any other loopback address.
allowLoopback: []

# When to install the CRDs. `ifAbsent` installs the CRDs that the cluster lacks, and later upgrades only those. Use
# `always` or `never` with a tool that renders the chart without access to the cluster, such as Argo CD. Uninstalling
# the chart never removes a CRD.
crds: ifAbsent

# The user and group id of the containers. With 0, the cluster chooses the id, as OpenShift requires. git over SSH
# works only with an id that is in the image's `/etc/passwd`.
runAsUser: 1000

# The `gateway` service watches the cluster for the other services, and serves the API that the CLI calls.
gateway:
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 192Mi }
  autoscaling: { enabled: false, maxReplicas: 6, cpuPercent: 80 }
  # The type of the Service `slipway-gateway`.
  serviceType: ClusterIP
  # The RBAC subjects that may forward ports to pods in Slipway's namespace. By default, the CLI reaches the gateway
  # through a forwarded port.
  connectSubjects: []

# The `analysis` service runs Rollouts, Experiments and AnalysisRuns.
analysis:
  enabled: true
  # Run in shadow mode: one read-only replica works out what Slipway would do, while Argo Rollouts stays in control.
  # `slipway shadow` lists the differences.
  shadow: false
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  autoscaling: { enabled: false, maxReplicas: 6, cpuPercent: 80, queueDepth: 0 }

# The `traffic` service updates the Services and routers of Rollouts, and runs TrafficTargets.
traffic:
  enabled: true
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 192Mi }
  autoscaling: { enabled: false, maxReplicas: 6, cpuPercent: 80, queueDepth: 0 }
  # The namespace of the Secrets with credentials for remote Clusters. It must not be Slipway's own namespace. The
  # chart creates it if it is absent, and never removes it.
  clusterSecretNamespace: shipper-system
  alb:
    # Check with the AWS API that a load balancer has applied a Rollout's weights and targets, and fill in
    # `status.alb`. This needs `traffic.alb.region`, and the IAM role in docs/reference/routers/alb.md.
    verify: false
    # The AWS region of the load balancers.
    region: ""
    # How many seconds to wait for a load balancer to register targets, and again to apply new weights, when this is
    # not checked with the AWS API.
    settleSeconds: 15

# The `stages` service runs pipelines (Projects, Warehouses, Freight, Stages and Promotions), and reports to GitHub.
stages:
  enabled: true
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  autoscaling: { enabled: false, maxReplicas: 6, cpuPercent: 80, queueDepth: 0 }
  # The external URL at which webhook senders reach port 8080 of the Service `slipway-webhooks`. If it is empty,
  # webhooks are disabled.
  webhookBaseUrl: ""
  workloadIdentity:
    aws:
      # Log in to ECR without a Secret, with the IAM role `kargo-project-NAME` of each Project. See
      # docs/reference/stages/workload-identity.md.
      enabled: false
      # The service's own IAM role, for IRSA. Leave it empty with EKS Pod Identity.
      roleArn: ""
      # The Projects that may fall back to the service's own role if their role is denied.
      ownRoleProjects: []
    gcp:
      # Log in to Artifact Registry and gcr.io without a Secret, as the Google service account `kargo-project-NAME` of
      # each Project.
      enabled: false
      # The Google Cloud project that contains the Projects' service accounts. If it is empty, Slipway uses the
      # cluster's project.
      project: ""
      # The Google service account that the `stages` service itself acts as, if you use one.
      serviceAccount: ""
      # The Projects that may fall back to the service's own account if their account is denied.
      ownAccountProjects: []
    azure:
      # Log in to ACR without a Secret. This maps each Project's name to the client id of its managed identity. An
      # empty map disables the feature.
      clientIds: {}
      # The Azure tenant of the managed identities, which the chart sets as an annotation on the ServiceAccount.
      tenantId: ""

# The `ibu` service (image-based upgrade) upgrades the operating system of a single-node ostree cluster.
ibu:
  enabled: false
  resources:
    requests: { cpu: 50m, memory: 128Mi }
  # The configuration of the host to upgrade, as described in docs/reference/upgrades/host.md. If it is set, the
  # service's one pod runs privileged.
  host: {}

# NATS carries a copy of the watched objects from the gateway to the other services. While NATS is down, releases do
# not advance, but failing releases are still rolled back.
nats:
  # The number of NATS servers that the chart runs. With 3, Slipway keeps working when one server is lost.
  servers: 1
  image:
    # The repository of the NATS image.
    repository: nats
    # The tag of the NATS image.
    tag: 2.9.25
    # The pull policy of the NATS image.
    pullPolicy: IfNotPresent
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  # The most memory, in MiB, that each server may use for streams. It must be enough for one copy of every watched
  # object.
  maxMemoryMiB: 2048
  # A Secret with the NATS passwords: one key named after each service, and the key `routes`. Each password consists
  # of letters and digits, and starts with a letter. If this is empty, the chart generates the passwords.
  passwordSecret: ""
  own:
    # Set this to use your own NATS servers instead of the chart's. It names a Secret with one key for each service,
    # whose value is URLs such as `tls://USER:PASSWORD@HOST:4222`, separated by commas.
    urlSecret: ""
    # A Secret with the CA of your own NATS servers under the key `ca.crt`. If this is empty, the services trust the
    # system's CAs.
    caSecret: ""
    # How many of your own NATS servers keep a copy of each stream.
    replicas: 1

# TLS for gRPC and for the chart's NATS servers.
tls:
  # Use TLS. Disable it if a service mesh provides TLS.
  enabled: true
  # A Secret with `tls.crt`, `tls.key` and `ca.crt`, valid for `*.NAMESPACE.svc` and `*.slipway-nats.NAMESPACE.svc`. If
  # this is empty, the chart generates a certificate that is valid for ten years.
  secret: ""

# The service mesh that Slipway itself runs in: Istio 1.22 or later with sidecars, or Linkerd 2.16 or later. The chart
# then injects the sidecar, requires mutual TLS, and allows connections to each service only from its callers.
mesh: none
# Settings that apply with `mesh: istio`.
istio:
  # The mesh's trust domain, which the authorisation policies use to identify callers.
  trustDomain: cluster.local

# NetworkPolicies for the connections to Slipway's pods. Outgoing connections are not restricted.
networkPolicy:
  # Create NetworkPolicies that allow connections to each service only from its callers.
  enabled: true
  # The NetworkPolicy peers that may connect to the gateway. If the list is empty, any client may connect.
  gatewayFrom: []
  # The NetworkPolicy peers that may connect to the metrics ports. If the list is empty, only the pods in the
  # namespace `monitoring` may connect.
  metricsFrom: []

# Monitoring of Slipway itself. See docs/reference/operations.md#probes-and-metrics.
monitoring:
  # Create a ServiceMonitor for the Prometheus Operator, with a token that may only read metrics.
  serviceMonitor: false
  # Create a PrometheusRule with Slipway's alerts, for the Prometheus Operator.
  alerts: false
  # Labels to add to the ServiceMonitor and the PrometheusRule, so that your Prometheus selects them.
  labels: {}
  # Create a ConfigMap with a dashboard, labelled for Grafana's sidecar.
  dashboard: false
  # Serve the metrics without a token. The metrics name the Rollouts of every namespace, and any tenant could then
  # read them through a `web` metric.
  anonymous: false

# OpenTelemetry traces of Slipway itself.
tracing:
  # The HTTP address of an OTLP collector, such as `http://collector.observability:4318`. If it is empty, tracing is
  # disabled.
  endpoint: ""
  # The fraction of traces to record, from 0 to 1.
  sampleRatio: 0.1
