import { type CallOptions, type KubeClient, unlessNotFound } from "@slipway/kube";
import {
  Deployment,
  type Indicator,
  keyOf,
  type Kind,
  type KubeObject,
  Lease,
  namespaceOf,
  type ReplacedTool,
} from "@slipway/resources";

/** Where a tool can act. Each value names the object that shows it, such as "Deployment argo/argo-rollouts". */
export interface ToolPresence {
  readonly everywhere?: string;
  /** Empty when it acts everywhere. */
  readonly namespaces: ReadonlyMap<string, string>;
}

/** A controller that may be the tool. */
interface Candidate {
  readonly indicator: KubeObject;
  /** A ServiceAccount in the indicator's namespace. */
  readonly account: string;
  /** The namespace that it would watch if it watched only one. */
  readonly watches: string;
}

interface Right {
  readonly verb: string;
  readonly subresource?: string;
  /** Empty for the whole cluster. */
  readonly namespace: string;
}

/** Checking a candidate costs a few requests, and a tenant can create any number of them. */
const MAX_CANDIDATES_PER_NAMESPACE = 10;

/**
 * Finds where a replaced tool is installed. An object that a tenant creates counts only in that tenant's namespaces.
 */
export async function findTool(
  client: KubeClient,
  { indicators, reconciles }: ReplacedTool,
  options: CallOptions = {},
): Promise<ToolPresence> {
  const candidates: Candidate[] = [];
  for (const indicator of indicators) {
    const { kind, account: _, ...selectors } = indicator;
    for (const object of await client.list(kind, { ...selectors, ...options })) {
      if (!kind.namespaced) return { everywhere: titleOf(object), namespaces: new Map() };
      candidates.push(...(await candidatesBehind(object, indicator, client, options)));
    }
  }

  const may = (candidate: Candidate, right: Right): Promise<boolean> =>
    isAllowed(candidate, reconciles, right, client, options);
  async function mayActIn(candidate: Candidate, namespace: string): Promise<boolean> {
    const reviews = ["patch", "update"].map((verb) =>
      may(candidate, { verb, subresource: "status", namespace }),
    );
    return (await Promise.all(reviews)).includes(true);
  }

  const namespaces = new Map<string, string>();
  for (const candidate of limitCandidates(candidates)) {
    const { indicator, watches } = candidate;
    if (await mayActIn(candidate, "")) return { everywhere: titleOf(indicator), namespaces: new Map() };
    // A RoleBinding would pass the review for a cluster-scoped kind too, though it grants nothing there.
    if (reconciles.namespaced && !namespaces.has(watches) && (await mayActIn(candidate, watches)))
      namespaces.set(watches, titleOf(indicator));
  }

  // A controller can watch the whole cluster, and write only where it has RoleBindings. Finding those takes access
  // reviews in each namespace, so only one leader is checked, and not a dashboard that has the tool's label.
  for (const leader of limitCandidates(candidates.filter(({ indicator }) => indicator.kind === Lease.kind))) {
    if (!(await may(leader, { verb: "watch", namespace: "" }))) continue;
    const objects = (await client.list(reconciles, options).catch(unlessNotFound)) ?? [];
    for (const namespace of new Set(objects.map(namespaceOf)))
      if (!namespaces.has(namespace) && (await mayActIn(leader, namespace)))
        namespaces.set(namespace, titleOf(leader.indicator));
    break;
  }
  return { namespaces };
}

async function candidatesBehind(
  indicator: KubeObject,
  { kind, account }: Indicator,
  client: KubeClient,
  options: CallOptions,
): Promise<Candidate[]> {
  if (kind !== Lease) return [{ indicator, ...controllerIn(indicator as Deployment) }];

  const namespace = namespaceOf(indicator);
  // A holder's name begins with that of its pod, and so of its Deployment.
  const holder = (indicator as Lease).spec?.holderIdentity ?? "";
  const deployments = holder === "" ? [] : await client.list(Deployment, { namespace, ...options });
  return [
    ...deployments.filter(({ metadata }) => holder.startsWith(`${metadata.name}-`)).map(controllerIn),
    ...(account === undefined ? [] : [{ account, watches: namespace }]),
  ].map((controller) => ({ indicator, ...controller }));
}

function controllerIn(deployment: Deployment): Omit<Candidate, "indicator"> {
  const { serviceAccountName, containers = [] } = deployment.spec.template.spec ?? {};
  const words = containers.flatMap(({ command = [], args = [] }) => [...command, ...args]).join(" ");
  const [, named] = /(?:^| )(?:--?namespace|-n)[= ]([a-z0-9-]{1,63})(?: |$)/.exec(words) ?? [];
  return { account: serviceAccountName || "default", watches: named ?? namespaceOf(deployment) };
}

/** Drops duplicates, and caps each namespace so that it cannot displace the candidates of another. */
function limitCandidates(candidates: readonly Candidate[]): Candidate[] {
  const byNamespace = new Map<string, Map<string, Candidate>>();
  for (const candidate of candidates) {
    const [namespace, key] = [namespaceOf(candidate.indicator), `${candidate.account}/${candidate.watches}`];
    const kept = byNamespace.get(namespace) ?? new Map<string, Candidate>();
    if (kept.size < MAX_CANDIDATES_PER_NAMESPACE && !kept.has(key))
      byNamespace.set(namespace, kept.set(key, candidate));
  }
  return [...byNamespace.values()].flatMap((kept) => [...kept.values()]);
}

async function isAllowed(
  { indicator, account }: Candidate,
  { group, plural }: Kind,
  right: Right,
  client: KubeClient,
  options: CallOptions,
): Promise<boolean> {
  const home = namespaceOf(indicator);
  const spec = {
    user: `system:serviceaccount:${home}:${account}`,
    groups: ["system:serviceaccounts", `system:serviceaccounts:${home}`, "system:authenticated"],
    resourceAttributes: { ...right, group, resource: plural },
  };
  const { status } = await client.call<{ status: { allowed: boolean } }>({
    method: "POST",
    path: "/apis/authorization.k8s.io/v1/subjectaccessreviews",
    body: { spec },
    ...options,
  });
  return status.allowed;
}

function titleOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.namespace ? keyOf(metadata) : metadata.name}`;
}
