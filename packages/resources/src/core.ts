import type * as k8s from "@kubernetes/client-node";
import type { Kind } from "./kind.ts";
import type { KubeObject, Wire } from "./object.ts";

export interface Service extends KubeObject {
  readonly spec: Wire<k8s.V1ServiceSpec>;
}

export interface EndpointSlice extends KubeObject {
  readonly endpoints?: readonly Wire<k8s.V1Endpoint>[] | null;
}

export interface Secret extends KubeObject {
  /** Values are base64. */
  readonly data?: Readonly<Record<string, string>>;
}

export interface ConfigMap extends KubeObject {
  readonly data?: Readonly<Record<string, string>>;
}

export interface Lease extends KubeObject {
  readonly spec: Wire<k8s.V1LeaseSpec>;
}

export type KubeEvent = KubeObject & Omit<Wire<k8s.CoreV1Event>, keyof KubeObject>;

const core = { group: "", version: "v1", namespaced: true };
export const Service: Kind<Service> = { ...core, kind: "Service", plural: "services" };
export const Secret: Kind<Secret> = { ...core, kind: "Secret", plural: "secrets" };
export const ConfigMap: Kind<ConfigMap> = { ...core, kind: "ConfigMap", plural: "configmaps" };
export const Namespace: Kind = { ...core, kind: "Namespace", plural: "namespaces", namespaced: false };
export const KubeEvent: Kind<KubeEvent> = { ...core, kind: "Event", plural: "events" };
export const EndpointSlice: Kind<EndpointSlice> = {
  group: "discovery.k8s.io",
  version: "v1",
  kind: "EndpointSlice",
  plural: "endpointslices",
  namespaced: true,
};

export const Lease: Kind<Lease> = {
  group: "coordination.k8s.io",
  version: "v1",
  kind: "Lease",
  plural: "leases",
  namespaced: true,
};
