// The lists of Kubernetes' own kinds that a strategic merge patch merges, and what identifies their items.

const BUILT_IN =
  /^v1$|^(apps|autoscaling|batch|policy|(admissionregistration|apiextensions|networking|rbac\.authorization|scheduling|storage)\.k8s\.io)\//;

const IN_CONTAINER = {
  env: ["name"],
  ports: ["containerPort", "protocol"],
  volumeDevices: ["devicePath"],
  volumeMounts: ["mountPath"],
};

/** By the field that holds the list, and then by the list's own. */
const KEYS: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>> = {
  "": { secrets: ["name"], webhooks: ["name"] },
  metadata: { finalizers: [], ownerReferences: ["uid"] },
  spec: {
    containers: ["name"],
    ephemeralContainers: ["name"],
    hostAliases: ["ip"],
    imagePullSecrets: ["name"],
    initContainers: ["name"],
    ports: ["port", "protocol"],
    topologySpreadConstraints: ["topologyKey", "whenUnsatisfiable"],
    volumes: ["name"],
  },
  containers: IN_CONTAINER,
  ephemeralContainers: IN_CONTAINER,
  initContainers: IN_CONTAINER,
};

const BY_PATH = new Map(
  Object.entries(KEYS).flatMap(([parent, lists]) =>
    Object.entries(lists).map(([field, keys]) => [`${parent}/${field}`, keys] as const),
  ),
);

/** Undefined for a list that is replaced whole. Empty for one of scalars, which identify themselves. */
export function mergeKeysOf(
  apiVersion: string,
  parent: string,
  field: string,
): readonly string[] | undefined {
  return BUILT_IN.test(apiVersion) ? BY_PATH.get(`${parent}/${field}`) : undefined;
}
