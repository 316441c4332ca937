import type { KubeObject, Service, TrafficRouting } from "@slipway/resources";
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
  /** The objects that carry the split, such as "Ingress web". */
  readonly carriers: readonly string[];
  /** What leads to the Service and cannot carry it, with the reason. */
  readonly unweighted: readonly string[];
}

export function titleOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name}`;
}
