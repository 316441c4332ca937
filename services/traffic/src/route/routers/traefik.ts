import { patch } from "@slipway/cluster/writes";
import { sameJson } from "@slipway/kube";
import { TraefikService, type WeightedService } from "@slipway/resources";
import { type Change, type Destination, type Router, type Split, Unroutable } from "../router.ts";

export const traefik: Router = {
  targets: (routing, { namespace }) => [
    { kind: TraefikService, namespace, name: routing.traefik?.weightedTraefikServiceName ?? "" },
  ],

  async plan(split, reader) {
    const name = split.routing.traefik?.weightedTraefikServiceName;
    const found = name ? await reader.get(TraefikService, { namespace: split.namespace, name }) : undefined;
    return { changes: planTraefik(split, found) };
  },
};

export function planTraefik(
  { routing, namespace, stable, canary }: Split,
  found: TraefikService | undefined,
): Change[] {
  const fault = (detail: string): Unroutable =>
    new Unroutable("traefik.weightedTraefikServiceName", routing.traefik?.weightedTraefikServiceName, detail);
  if (found === undefined) throw fault("TraefikService not found");

  const leadsTo = (entry: WeightedService, { serviceName }: Destination): boolean =>
    entry.name === serviceName && (entry.namespace || namespace) === namespace;
  const entries = found.spec.weighted?.services ?? [];
  const missing = [stable, canary].find((side) => !entries.some((entry) => leadsTo(entry, side)));
  if (missing) throw fault(`spec.weighted.services has no entry for Service "${missing.serviceName}"`);

  const services = entries.map((entry) => {
    const side = [stable, canary].find((each) => leadsTo(entry, each));
    return side ? { ...entry, weight: side.weight } : entry;
  });
  return sameJson(entries, services)
    ? []
    : [{ write: patch(TraefikService, found, { spec: { weighted: { services } } }) }];
}
