import {
  accountOf,
  allow,
  AnalysisRun,
  AnalysisTemplate,
  Application,
  ApplicationHealth,
  ARGO_ROLLOUTS,
  ARGOCD_COMMENTER,
  CertificateSigningRequest,
  CLIENT_CA,
  ClusterAnalysisTemplate,
  ClusterConfig,
  ClusterNode,
  ClusterPromotionTask,
  ConfigMap,
  Deployment,
  Experiment,
  Freight,
  ImageBasedUpgrade,
  Job,
  KARGO_CONTROLLER,
  KubeEvent,
  Lease,
  LIFECYCLE_AGENT,
  Namespace,
  NOTIFICATION_CONFIG_MAP,
  NOTIFICATION_SECRET,
  Pod,
  PodDisruptionBudget,
  PodTemplate,
  Project,
  PROJECT_ROLES,
  ProjectConfig,
  Promotion,
  PromotionTask,
  RBAC,
  type ReplacedTool,
  ReplicaSet,
  Role,
  Rollout,
  type Rule,
  Secret,
  Service,
  SERVICE_NAMES,
  type ServiceName,
  SHIPPER,
  SHIPPER_NAMESPACE,
  Stage,
  TrafficTarget,
  Warehouse,
} from "@slipway/resources";
import { ROUTER_KINDS } from "@slipway/routers";
import { CACHED_KINDS, PUBLISHED_KINDS } from "./kinds.ts";
import type { Manifest } from "./manifest.ts";

const reviewCallers: Rule[] = [
  { apiGroups: ["authentication.k8s.io"], resources: ["tokenreviews"], verbs: ["create"] },
  { apiGroups: ["authorization.k8s.io"], resources: ["subjectaccessreviews"], verbs: ["create"] },
  ...allow(["get"], [ConfigMap]).map((rule) => ({ ...rule, resourceNames: [CLIENT_CA.name] })),
];

const readNotificationSettings = allow(["get"], [ConfigMap, Secret]).map((rule) => ({
  ...rule,
  resourceNames: [NOTIFICATION_CONFIG_MAP, NOTIFICATION_SECRET],
}));

// Only the gateway may watch. The others get and list when their cache is stale, or to confirm a decision.
const clusterRules: Record<ServiceName, readonly Rule[]> = {
  gateway: [...reviewCallers, ...allow(["list", "watch"], PUBLISHED_KINDS)],
  analysis: [
    ...reviewCallers,
    ...detect(ARGO_ROLLOUTS),
    ...allow(["get", "list"], CACHED_KINDS.analysis),
    // To see whether Argo CD would put back what a request changes.
    ...allow(["list"], [Application]),
    ...allow(["get"], [Secret]),
    ...readNotificationSettings,
    ...allow(["patch"], [Rollout, Deployment, PodTemplate, Pod]),
    ...allow(["patch"], [Rollout], "status"),
    // Clusters that enforce owner-reference permissions ask for this to set blockOwnerDeletion.
    ...allow(["update"], [Rollout, Experiment, AnalysisRun], "finalizers"),
    ...allow(["create", "patch", "delete"], [ReplicaSet, AnalysisRun, Experiment]),
    ...allow(["create", "delete"], [Job, Service]),
    ...allow(["create"], [Pod], "eviction"),
    // To name the budget that blocks a restart.
    ...allow(["list"], [PodDisruptionBudget]),
    ...allow(["create"], [KubeEvent]),
  ],
  traffic: [
    ...reviewCallers,
    ...detect(ARGO_ROLLOUTS, SHIPPER),
    ...allow(["get", "list"], CACHED_KINDS.traffic),
    // To see whether Argo CD would put back what a request changes.
    ...allow(["list"], [Application]),
    ...allow(["patch"], [TrafficTarget]),
    ...allow(["patch"], [TrafficTarget], "status"),
    ...allow(["patch"], [Service, Pod]),
    ...ROUTER_KINDS.flatMap(({ kind, writes }) => (writes.length === 0 ? [] : allow(writes, [kind]))),
    ...allow(["update"], [Rollout], "finalizers"),
    ...allow(["create"], [KubeEvent]),
  ],
  stages: [
    ...reviewCallers,
    ...detect(KARGO_CONTROLLER, ARGOCD_COMMENTER),
    ...allow(["get", "list"], [...CACHED_KINDS.stages, Secret]),
    ...allow(["get"], [PromotionTask, ClusterPromotionTask, ConfigMap]),
    // For replicate-to. Admission policies keep the writes to copies, in Projects' namespaces.
    ...allow(["list"], [ConfigMap]),
    ...allow(["create", "patch", "delete"], [Secret, ConfigMap]),
    // To see that an Application's Rollouts have taken up a release.
    ...allow(["list"], [Rollout]),
    ...allow(["get"], [Deployment, ReplicaSet, PodTemplate]),
    ...allow(["patch"], [Project, Warehouse, Stage, Application]),
    ...allow(["create", "patch", "delete"], [Freight, Promotion, Namespace]),
    ...allow(
      ["patch"],
      [Project, ProjectConfig, ClusterConfig, Warehouse, Freight, Stage, Promotion],
      "status",
    ),
    ...allow(["update"], [Project, Stage], "finalizers"),
    ...allow(["promote"], [Stage]),
    ...allow(["create", "patch"], [ApplicationHealth]),
    ...allow(["patch"], [ApplicationHealth], "status"),
    // With `escalate` on these three alone, it can write them without holding what they grant. It can bind nobody.
    ...allow(["get", "create", "patch", "escalate"], [Role]).map((rule) => ({
      ...rule,
      resourceNames: Object.keys(PROJECT_ROLES),
    })),
    ...allow(["create"], [KubeEvent]),
  ],
  ibu: [
    ...reviewCallers,
    ...detect(LIFECYCLE_AGENT),
    ...allow(["get", "list"], CACHED_KINDS.ibu),
    ...allow(["list"], [ClusterNode, CertificateSigningRequest]),
    ...allow(["get"], [ClusterAnalysisTemplate]),
    ...readNotificationSettings,
    ...allow(["create", "patch", "delete"], [ImageBasedUpgrade]),
    ...allow(["patch"], [ImageBasedUpgrade], "status"),
    // The kinds that an extra manifest can have, until somebody grants more.
    ...allow(["get", "create", "update", "patch"], [ConfigMap]),
    {
      apiGroups: ["monitoring.coreos.com"],
      resources: ["servicemonitors", "prometheusrules"],
      verbs: ["get", "create", "update", "patch"],
    },
    ...allow(["create"], [KubeEvent]),
  ],
};

/** In Slipway's own namespace alone. */
const homeRules: Partial<Record<ServiceName, readonly Rule[]>> = {
  ibu: [
    ...allow(["create", "patch", "delete"], [Job]),
    ...allow(["list"], [Pod]),
    ...allow(["get"], [Secret, AnalysisTemplate]),
    ...allow(["delete"], [ConfigMap]),
  ],
};

/** The namespaces, and each service's ServiceAccount with the rights that it needs. */
export function accessManifests(namespace: string): Manifest[] {
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
    { apiVersion: "v1", kind: "Namespace", metadata: { name: SHIPPER_NAMESPACE } },
    ...SERVICE_NAMES.flatMap((service) => serviceAccess(service, namespace)),
    ...clusterSecretAccess(namespace, SHIPPER_NAMESPACE),
  ];
}

export function serviceAccess(service: ServiceName, namespace: string): Manifest[] {
  const account = { name: accountOf(service), namespace };
  const shareKeys = allow(["list", "create", "patch", "delete"], [Lease]);
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: account },
    ...grant(account, { name: account.name }, clusterRules[service]),
    ...grant(account, account, [...shareKeys, ...(homeRules[service] ?? [])]),
  ];
}

/** In place of the analysis service's own, in shadow mode. A review stores nothing. */
export function shadowAccess(namespace: string, name = accountOf("analysis")): Manifest[] {
  const account = { name, namespace };
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: account },
    ...grant(account, { name }, [
      ...reviewCallers,
      ...allow(["get", "list"], CACHED_KINDS.analysis),
      ...allow(["list"], [PodDisruptionBudget]),
    ]),
  ];
}

/** For the Secrets that Clusters name, in their namespace alone. */
export function clusterSecretAccess(namespace: string, secretNamespace: string): Manifest[] {
  const read = (service: ServiceName, verbs: readonly string[]): Manifest[] =>
    grant(
      { name: accountOf(service), namespace },
      { name: `${accountOf(service)}-cluster-secrets`, namespace: secretNamespace },
      allow(verbs, [Secret]),
    );
  return [...read("gateway", ["get", "list", "watch"]), ...read("traffic", ["get"])];
}

function grant(
  account: Manifest["metadata"],
  role: Manifest["metadata"],
  rules: readonly Rule[],
): Manifest[] {
  const kind = role.namespace === undefined ? "ClusterRole" : "Role";
  return [
    { apiVersion: `${RBAC}/v1`, kind, metadata: role, rules },
    {
      apiVersion: `${RBAC}/v1`,
      kind: `${kind}Binding`,
      metadata: role,
      subjects: [{ kind: "ServiceAccount", ...account }],
      roleRef: { apiGroup: RBAC, kind, name: role.name },
    },
  ];
}

function detect(...tools: readonly ReplacedTool[]): Rule[] {
  return allow(["list"], [...new Set(tools.flatMap(({ indicators }) => indicators.map(({ kind }) => kind)))]);
}
