// What Prep and the preflight both ask of the cluster.
import type { KubeClient } from "@slipway/kube";
import type { ClusterNode } from "@slipway/resources";
import { discover } from "../manifests/cluster.ts";

export function nodeCountProblem({ length }: readonly ClusterNode[]): string | undefined {
  return length > 1 ? `only a cluster of one node can be upgraded, and this one has ${length}` : undefined;
}

export async function isOpenShift(client: KubeClient): Promise<boolean> {
  return (await discover(client, "config.openshift.io/v1", "ClusterVersion")) !== undefined;
}
