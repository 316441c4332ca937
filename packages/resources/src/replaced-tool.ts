import type { Kind } from "./kind.ts";

/**
 * Finds objects that suggest that a tool is installed. Only an administrator can make a cluster-scoped one, so that
 * is proof. Anybody can make a Deployment or a Lease, so the ServiceAccount behind it must have the tool's rights.
 */
export interface Indicator {
  readonly kind: Kind;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  /**
   * For a Lease whose holder is not a pod of its namespace: the ServiceAccount that the tool's manifests create there.
   */
  readonly account?: string;
}

/** A controller whose objects Slipway can take over, and must not fight for. */
export interface ReplacedTool {
  readonly name: string;
  /** The label that assigns an object to one controller. */
  readonly label: string;
  /** What the tool calls that label's value, such as "shard". */
  readonly labelNoun: string;
  readonly indicators: readonly Indicator[];
  /** The tool can act only where it may write this kind's status. */
  readonly reconciles: Kind;
  /** The indicators are in the cluster that has this kind. */
  readonly runsBeside?: Kind;
}

export const ValidatingWebhookConfiguration: Kind = {
  group: "admissionregistration.k8s.io",
  version: "v1",
  kind: "ValidatingWebhookConfiguration",
  plural: "validatingwebhookconfigurations",
  namespaced: false,
};
