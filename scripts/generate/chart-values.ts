// The shape of deploy/chart/values.yaml, which says what each value means.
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
  resources: anyObject,
  podAnnotations: labels.optional(),
  nodeSelector: labels.optional(),
  tolerations: z.array(anyObject).optional(),
  affinity: anyObject.optional(),
  priorityClassName: z.string().optional(),
};

const workload = {
  ...placement,
  env: z.array(anyObject).optional(),
  envFrom: z.array(anyObject).optional(),
  volumes: z.array(anyObject).optional(),
  volumeMounts: z.array(anyObject).optional(),
  serviceAccountAnnotations: labels.optional(),
};

const byCpu = { enabled: z.boolean(), maxReplicas: count(1), cpuPercent: count(0) };
const domain = {
  ...workload,
  enabled: z.boolean(),
  replicas: count(0),
  autoscaling: z.strictObject({ ...byCpu, queueDepth: count(0) }),
};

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
  // Helm adds it when this is a subchart.
  global: anyObject.optional(),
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
    ...workload,
    replicas: count(0),
    autoscaling: z.strictObject(byCpu),
    serviceType: z.enum(["ClusterIP", "NodePort", "LoadBalancer"]),
    connectSubjects: z.array(anyObject),
  }),
  analysis: z.strictObject({ ...domain, shadow: z.boolean() }),
  traffic: z.strictObject({
    ...domain,
    clusterSecretNamespace: nameOrNone.min(1),
    alb: z.strictObject({ verify: z.boolean(), region: nameOrNone, settleSeconds: count(0) }),
  }),
  stages: z.strictObject({
    ...domain,
    webhookBaseUrl: z.string().regex(/^(https?:\/\/.+)?$/),
    workloadIdentity: workloadIdentity.optional(),
  }),
  ibu: z.strictObject({ ...workload, enabled: z.boolean(), host: anyObject }),
  nats: z.strictObject({
    ...placement,
    servers: z.literal([1, 3]),
    image: z.strictObject(image),
    maxMemoryMiB: z.int().min(16),
    passwordSecret: nameOrNone,
    own: z.strictObject({ urlSecret: nameOrNone, caSecret: nameOrNone, replicas: z.literal([1, 3, 5]) }),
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
