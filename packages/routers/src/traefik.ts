import { patch } from "@slipway/cluster/writes";
import { sameJson } from "@slipway/kube";
import type { Kind, KubeObject, TrafficRouting } from "@slipway/resources";
import { z } from "zod";
import { type Change, type Destination, type Router, RouterConfigError, type Split } from "./router.ts";

interface WeightedService {
  readonly name: string;
  readonly namespace?: string;
  readonly weight?: number;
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

const schema = z.object({ weightedTraefikServiceName: z.string() });

export const traefik: Router = {
  name: "traefik",
  schema,
  features: [],
  kinds: [{ kind: TraefikService, writes: ["patch"] }],

  targets: (routing, { namespace }) => [{ kind: TraefikService, namespace, name: nameIn(routing) ?? "" }],

  async plan(split, reader) {
    const name = nameIn(split.routing);
    const found = name ? await reader.get(TraefikService, { namespace: split.namespace, name }) : undefined;
    return { changes: planTraefik(split, found) };
  },
};

export function planTraefik(
  { routing, namespace, stable, canary }: Split,
  found: TraefikService | undefined,
): Change[] {
  const configError = (detail: string): RouterConfigError =>
    new RouterConfigError("traefik.weightedTraefikServiceName", nameIn(routing), detail);
  if (found === undefined) throw configError("TraefikService not found");

  const leadsTo = (entry: WeightedService, { serviceName }: Destination): boolean =>
    entry.name === serviceName && (entry.namespace || namespace) === namespace;
  const entries = found.spec.weighted?.services ?? [];
  const missing = [stable, canary].find((side) => !entries.some((entry) => leadsTo(entry, side)));
  if (missing) throw configError(`spec.weighted.services has no entry for Service "${missing.serviceName}"`);

  const services = entries.map((entry) => {
    const side = [stable, canary].find((each) => leadsTo(entry, each));
    return side ? { ...entry, weight: side.weight } : entry;
  });
  return sameJson(entries, services)
    ? []
    : [{ write: patch(TraefikService, found, { spec: { weighted: { services } } }) }];
}

function nameIn(routing: TrafficRouting): string | undefined {
  return (routing.traefik as z.infer<typeof schema> | undefined)?.weightedTraefikServiceName;
}
