import { Application } from "./argo-cd/application.ts";
import { ApplicationHealth } from "./commenter/kinds.ts";
import type { Kind } from "./kind.ts";

export const SERVICE_NAMES = ["gateway", "analysis", "traffic", "stages", "ibu"] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];

export const DEFAULT_NAMESPACE = "slipway-system";

/** The audience of the tokens with which services call each other. The API server refuses such a token. */
export const SERVICE_AUDIENCE = "slipway";

/** The ConfigMap in which the API server publishes the CA of its users' certificates. */
export const CLIENT_CA = {
  namespace: "kube-system",
  name: "extension-apiserver-authentication",
  key: "client-ca-file",
};

/** The ConfigMap that tells clients where the gateway is. Only an administrator can write in its namespace. */
export const SIGNPOST = { namespace: "kube-public", name: "slipway" };

/** The name of a service's ServiceAccount and roles, and the start of its Leases' names. */
export function accountOf(service: ServiceName): string {
  return `slipway-${service}`;
}

/** The kinds that are in the cluster with Argo CD, which need not be the one with the Stages. */
export const ARGO_CD_KINDS: readonly Kind[] = [Application, ApplicationHealth];
