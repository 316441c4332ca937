// The shape of deploy/chart/values.yaml. A value is described by its comment there, unless several components share
// it or it has no default: then it is described here.
import { z } from "zod";

/** Passed to Kubernetes as it is. */
const anyObject = z.looseObject({});
const labels = z.record(z.string(), z.string());
const nameOrNone = z.string().regex(/^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$/);
const count = (least: number): z.ZodInt => z.int().min(least).max(1000);

const image = {
  repository: z.string().min(1),
  // Helm would print a long number with an exponent.
  tag: z.string(),
  pullPolicy: z.enum(["Always", "IfNotPresent", "Never"]),
};

const placement = {
  resources: anyObject.describe("The container's resource requests and limits."),
  podAnnotations: labels.optional().describe("Annotations to add to the pods."),
  nodeSelector: labels.optional().describe("The pods' node selector."),
  tolerations: z.array(anyObject).optional().describe("The pods' tolerations."),
  affinity: anyObject.optional().describe("The pods' affinity rules."),
  priorityClassName: z.string().optional().describe("The pods' PriorityClass."),
};

const workload = {
  ...placement,
  env: z
    .array(anyObject)
    .optional()
    .describe("More environment variables, such as the settings in docs/reference/flags.md."),
  envFrom: z
    .array(anyObject)
    .optional()
    .describe("Secrets and ConfigMaps to read environment variables from."),
  volumes: z.array(anyObject).optional().describe("More volumes for the pods."),
  volumeMounts: z.array(anyObject).optional().describe("More volume mounts for the container."),
  serviceAccountAnnotations: labels
    .optional()
    .describe("Annotations to add to the service's ServiceAccount."),
};

const replicas = count(0).describe("The number of replicas. With autoscaling, this is the minimum.");
const byCpu = {
  enabled: z.boolean().describe("Create a HorizontalPodAutoscaler (HPA) for the service."),
  maxReplicas: count(1).describe("The most replicas that the HPA may run."),
  cpuPercent: count(0).describe(
    "The HPA's target CPU use, as a percentage of the CPU request. With 0, the HPA ignores CPU.",
  ),
};
const queueDepth = count(0).describe(
  "The HPA's target number of queued objects per replica. It needs a metrics adapter that serves " +
    "`slipway_queue_depth` as a pod metric. With 0, the HPA ignores the queue.",
);
const enabled = z.boolean().describe("Run the service, and install its CRDs.");
const domain = { enabled, replicas, autoscaling: z.strictObject({ ...byCpu, queueDepth }) };

const project = z.string().regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/);
const GUID = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
const workloadIdentity = z
  .strictObject({
    aws: z
      .strictObject({
        enabled: z.boolean(),
        roleArn: z.string().regex(/^(arn:aws[-a-z]*:iam::[0-9]{12}:role\/.+)?$/),
        ownRoleProjects: z.array(project),
      })
      .partial(),
    gcp: z
      .strictObject({
        enabled: z.boolean(),
        project: nameOrNone,
        serviceAccount: z.string().regex(/^(.+@.+\.gserviceaccount\.com)?$/),
        ownAccountProjects: z.array(project),
      })
      .partial(),
    azure: z
      .strictObject({
        clientIds: z.record(project, z.string().regex(new RegExp(`^${GUID}$`))),
        tenantId: z.string().regex(new RegExp(`^(${GUID})?$`)),
      })
      .partial(),
  })
  .partial();

export const chartValues = z.strictObject({
  global: anyObject.optional().describe("Not used. Helm adds this value when the chart is a subchart."),
  image: z.strictObject(image),
  imagePullSecrets: z.array(z.strictObject({ name: z.string() })),
  instanceId: z.string().min(1),
  unlabelled: z.enum(["auto", "always", "never"]),
  logLevel: z.enum(["debug", "info", "warn", "error"]),
  // Optional, like any value added after the first release: `helm upgrade --reuse-values` leaves new defaults out.
  allowLoopback: z.array(z.string().min(1)).optional(),
  crds: z.enum(["ifAbsent", "always", "never"]),
  runAsUser: z.int().min(0),
  gateway: z.strictObject({
    replicas,
    autoscaling: z.strictObject(byCpu),
    serviceType: z.enum(["ClusterIP", "NodePort", "LoadBalancer"]),
    connectSubjects: z.array(anyObject),
    ...workload,
  }),
  analysis: z.strictObject({ ...domain, shadow: z.boolean(), ...workload }),
  traffic: z.strictObject({
    ...domain,
    clusterSecretNamespace: nameOrNone.min(1),
    alb: z.strictObject({ verify: z.boolean(), region: nameOrNone, settleSeconds: count(0) }),
    ...workload,
  }),
  stages: z.strictObject({
    ...domain,
    webhookBaseUrl: z.string().regex(/^(https?:\/\/.+)?$/),
    workloadIdentity: workloadIdentity.optional(),
    ...workload,
  }),
  ibu: z.strictObject({ enabled, host: anyObject, ...workload }),
  nats: z.strictObject({
    servers: z.literal([1, 3]),
    image: z.strictObject(image),
    maxMemoryMiB: z.int().min(16),
    passwordSecret: nameOrNone,
    own: z.strictObject({ urlSecret: nameOrNone, caSecret: nameOrNone, replicas: z.literal([1, 3, 5]) }),
    ...placement,
  }),
  tls: z.strictObject({ enabled: z.boolean(), secret: nameOrNone }),
  mesh: z.enum(["none", "istio", "linkerd"]),
  istio: z.strictObject({ trustDomain: z.string().min(1) }),
  networkPolicy: z.strictObject({
    enabled: z.boolean(),
    gatewayFrom: z.array(anyObject),
    metricsFrom: z.array(anyObject),
  }),
  monitoring: z.strictObject({
    anonymous: z.boolean().optional(),
    serviceMonitor: z.boolean(),
    alerts: z.boolean(),
    dashboard: z.boolean(),
    labels,
  }),
  tracing: z.strictObject({
    endpoint: z.string().regex(/^(https?:\/\/.+)?$/),
    sampleRatio: z.number().min(0).max(1),
  }),
});
