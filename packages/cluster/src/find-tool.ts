import { type CallOptions, type KubeClient, unlessNotFound } from "@slipway/kube";
import {
  Deployment,
  keyOf,
  type Kind,
  type KubeObject,
  Lease,
  namespaceOf,
  type ReplacedTool,
  type Sign,
} from "@slipway/resources";

/** Where a tool can act. Each value names the object that shows it, such as "Deployment argo/argo-rollouts". */
export interface ToolPresence {
  readonly everywhere?: string;
  /** Empty when it acts everywhere. */
  readonly namespaces: ReadonlyMap<string, string>;
}

/** A controller that may be the tool. */
interface Candidate {
  readonly sign: KubeObject;
  /** A ServiceAccount in the sign's namespace. */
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

/** Each costs a few requests, and a tenant can make any number. */
const MAX_CANDIDATES_PER_NAMESPACE = 10;

/** Looks for a tool that Slipway replaces. Nothing that a tenant makes counts outside the namespaces open to them. */
export async function findTool(
  client: KubeClient,
  { signs, reconciles }: ReplacedTool,
  options: CallOptions = {},
): Promise<ToolPresence> {
  const candidates: Candidate[] = [];
  for (const sign of signs) {
    const { kind, account: _, ...selectors } = sign;
    for (const object of await client.list(kind, { ...selectors, ...options })) {
      if (!kind.namespaced) return { everywhere: titleOf(object), namespaces: new Map() };
      candidates.push(...(await candidatesBehind(object, sign, client, options)));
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
  for (const candidate of fewOf(candidates)) {
    const { sign, watches } = candidate;
    if (await mayActIn(candidate, "")) return { everywhere: titleOf(sign), namespaces: new Map() };
    // A RoleBinding would pass the review for a cluster-scoped kind too, though it grants nothing there.
    if (reconciles.namespaced && !namespaces.has(watches) && (await mayActIn(candidate, watches)))
      namespaces.set(watches, titleOf(sign));
  }

  // A controller can watch the whole cluster, and write only where it is bound. That takes reviews for each namespace,
  // so it is asked of one leader alone, and not of a dashboard that has the tool's label.
  for (const leader of fewOf(candidates.filter(({ sign }) => sign.kind === Lease.kind))) {
    if (!(await may(leader, { verb: "watch", namespace: "" }))) continue;
    const objects = (await client.list(reconciles, options).catch(unlessNotFound)) ?? [];
    for (const namespace of new Set(objects.map(namespaceOf)))
      if (!namespaces.has(namespace) && (await mayActIn(leader, namespace)))
        namespaces.set(namespace, titleOf(leader.sign));
    break;
  }
  return { namespaces };
}

async function candidatesBehind(
  sign: KubeObject,
  { kind, account }: Sign,
  client: KubeClient,
  options: CallOptions,
): Promise<Candidate[]> {
  if (kind !== Lease) return [{ sign, ...controllerIn(sign as Deployment) }];

  const namespace = namespaceOf(sign);
  // A holder's name begins with that of its pod, and so of its Deployment.
  const holder = (sign as Lease).spec?.holderIdentity ?? "";
  const deployments = holder === "" ? [] : await client.list(Deployment, { namespace, ...options });
  return [
    ...deployments.filter(({ metadata }) => holder.startsWith(`${metadata.name}-`)).map(controllerIn),
    ...(account === undefined ? [] : [{ account, watches: namespace }]),
  ].map((controller) => ({ sign, ...controller }));
}

function controllerIn(deployment: Deployment): Omit<Candidate, "sign"> {
  const { serviceAccountName, containers = [] } = deployment.spec.template.spec ?? {};
  const words = containers.flatMap(({ command = [], args = [] }) => [...command, ...args]).join(" ");
  const [, named] = /(?:^| )(?:--?namespace|-n)[= ]([a-z0-9-]{1,63})(?: |$)/.exec(words) ?? [];
  return { account: serviceAccountName || "default", watches: named ?? namespaceOf(deployment) };
}

/** Without repeats, and so that no namespace's signs crowd out another's. */
function fewOf(candidates: readonly Candidate[]): Candidate[] {
  const byNamespace = new Map<string, Map<string, Candidate>>();
  for (const candidate of candidates) {
    const [namespace, key] = [namespaceOf(candidate.sign), `${candidate.account}/${candidate.watches}`];
    const kept = byNamespace.get(namespace) ?? new Map<string, Candidate>();
    if (kept.size < MAX_CANDIDATES_PER_NAMESPACE && !kept.has(key))
      byNamespace.set(namespace, kept.set(key, candidate));
  }
  return [...byNamespace.values()].flatMap((kept) => [...kept.values()]);
}

async function isAllowed(
  { sign, account }: Candidate,
  { group, plural }: Kind,
  right: Right,
  client: KubeClient,
  options: CallOptions,
): Promise<boolean> {
  const home = namespaceOf(sign);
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
