import type { Kind, KubeObject } from "@slipway/resources";

export interface WeightedService {
  readonly name: string;
  /** `Service`, or `TraefikService`. */
  readonly kind?: string | undefined;
  readonly namespace?: string | undefined;
  readonly weight?: number | undefined;
}

export interface TraefikService extends KubeObject {
  readonly spec: { readonly weighted?: { readonly services?: readonly WeightedService[] } };
}

export const TraefikService: Kind<TraefikService> = {
  group: "traefik.io",
  version: "v1alpha1",
  kind: "TraefikService",
  plural: "traefikservices",
  namespaced: true,
};

/** Traefik 2 reads this group, and from 2.10 both. */
export const ContainousTraefikService: Kind<TraefikService> = {
  ...TraefikService,
  group: "traefik.containo.us",
};
