import type * as k8s from "@kubernetes/client-node";
import type { Kind } from "./kind.ts";
import type { KubeObject, Wire } from "./object.ts";

export type IngressRule = Wire<k8s.V1IngressRule>;
export type IngressPath = Wire<k8s.V1HTTPIngressPath>;

export interface Ingress extends KubeObject {
  readonly spec: Wire<k8s.V1IngressSpec>;
  readonly status?: Wire<k8s.V1IngressStatus>;
}

export const Ingress: Kind<Ingress> = {
  group: "networking.k8s.io",
  version: "v1",
  kind: "Ingress",
  plural: "ingresses",
  namespaced: true,
};
