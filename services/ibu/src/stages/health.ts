import { CertificateSigningRequest, ClusterNode } from "@slipway/resources";
import { type Report, REQUEUE, waiting } from "../upgrades/report.ts";
import type { StagePorts } from "./handler.ts";

export function clusterErrors(
  nodes: readonly ClusterNode[],
  requests: readonly CertificateSigningRequest[],
): string[] {
  const holds = ({ status }: ClusterNode, type: string): boolean =>
    status?.conditions?.some((each) => each.type === type && each.status === "True") ?? false;
  const named = (objects: readonly ClusterNode[], say: (name: string) => string): string[] =>
    objects.map(({ metadata }) => say(metadata.name));
  return [
    ...(nodes.length === 0 ? ["no node has registered"] : []),
    ...named(
      nodes.filter((node) => !holds(node, "Ready")),
      (name) => `node ${name} is not ready`,
    ),
    ...named(
      nodes.filter((node) => holds(node, "NetworkUnavailable")),
      (name) => `node ${name} has no network`,
    ),
    ...named(
      requests.filter((each) => !holds(each, "Approved")),
      (name) => `CSR ${name} is not approved`,
    ),
  ];
}

/** Returns undefined if the node is healthy, and otherwise a report that names the failing checks. */
export async function waitForHealth(
  { client, host }: StagePorts,
  awaited: string,
  parts: { readonly cluster: boolean } = { cluster: true },
): Promise<Report | undefined> {
  const errors = [
    ...(parts.cluster
      ? clusterErrors(await client.list(ClusterNode), await client.list(CertificateSigningRequest))
      : []),
    ...(await host.healthErrors()),
  ];
  if (errors.length === 0) return undefined;
  return waiting(
    `Waiting for system to ${awaited}: one or more health checks failed: ${errors.join("; ")}`,
    REQUEUE.health,
  );
}
