// Tells a known kind under a wrong apiVersion from another project's kind of the same name.
import { DEFINITIONS } from "@slipway/install";
import {
  apiVersionOf,
  Deployment,
  intendedName,
  type Kind,
  type KubeObject,
  PodTemplate,
  ReplicaSet,
  Service,
} from "@slipway/resources";
import { ROUTER_KINDS } from "@slipway/routers";

const DEFINED = DEFINITIONS.map(({ kind }) => kind);
const KNOWN: readonly Kind[] = [
  ...DEFINED,
  ...ROUTER_KINDS.map(({ kind }) => kind),
  Service,
  Deployment,
  ReplicaSet,
  PodTemplate,
];
const BUILT_IN_GROUPS = [
  "",
  "apps",
  "autoscaling",
  "batch",
  "core",
  "extensions",
  "policy",
  "apiextensions.k8s.io",
  "networking.k8s.io",
  "rbac.authorization.k8s.io",
];
/** No other project defines a kind in Kubernetes' own groups, or in those of the tools that Slipway replaces. */
const CLOSED_GROUPS = new Set([...BUILT_IN_GROUPS, ...DEFINED.map(({ group }) => group)]);

/** The apiVersion that the object was meant to have, if it has another. */
export function intendedApiVersion({ apiVersion, kind }: KubeObject): string | undefined {
  const namesakes = KNOWN.filter((known) => known.kind === kind);
  const group = groupOf(apiVersion);
  const own = namesakes.find((known) => known.group === group);
  // Another project's kind may have versions that Slipway does not know.
  if (own) return isClosed(group) && apiVersion !== apiVersionOf(own) ? apiVersionOf(own) : undefined;
  const versions = namesakes.map(apiVersionOf);
  return isClosed(group) ? versions[0] : intendedName(apiVersion, versions);
}

export function groupOf(apiVersion: string): string {
  return /^v\d\w*$/.test(apiVersion) ? "" : (apiVersion.split("/")[0] ?? "");
}

/** A CRD's name, such as `rollouts.argoproj.io`, is often taken for its group. */
function isClosed(group: string): boolean {
  return CLOSED_GROUPS.has(group) || DEFINED.some((kind) => group === `${kind.plural}.${kind.group}`);
}
