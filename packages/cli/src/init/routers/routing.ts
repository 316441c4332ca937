import type { KubeObject, Service, TrafficRouting } from "@slipway/resources";
import { CliError } from "../../cli-error.ts";
import type { Document } from "../document.ts";

/** A Service whose requests are to be split. */
export interface Split {
  readonly stable: Service;
  readonly canary: string;
  readonly neighbours: readonly KubeObject[];
}

/** What one kind of router contributes. */
export interface Routing {
  /** Absent if none of its objects can carry the split. */
  readonly settings?: TrafficRouting | undefined;
  readonly documents: readonly Document[];
  /** It sends requests to the nodes, and not to the pods. */
  readonly needsNodePort?: boolean;
  /** The objects that carry the split, such as "Ingress web". */
  readonly carriers: readonly string[];
  /** What leads to the Service and cannot carry it, with the reason. */
  readonly unweighted: readonly string[];
}

/** Whether a reference to the Service's name in this namespace is to the Service, which in a file may name none. */
export function isOwnNamespace(namespace: string | undefined, { stable: { metadata } }: Split): boolean {
  if (namespace === undefined || namespace === (metadata.namespace ?? "default")) return true;
  if (metadata.namespace !== undefined) return false;
  throw new CliError(
    `a route leads to the Service "${metadata.name}" in the namespace "${namespace}", and these files name no namespace; give --namespace`,
  );
}

export function titleOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name}`;
}
