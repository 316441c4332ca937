import type { TrafficRouting } from "@slipway/resources";
import { type Described, optionals } from "@slipway/resources/schema";
import { z } from "zod";
import type { OneOrMany } from "../shared/settings.ts";

const virtualService = optionals({
  routes: z.array(z.string()),
  tlsRoutes: z.array(optionals({ port: z.int(), sniHosts: z.array(z.string()) })),
  tcpRoutes: z.array(optionals({ port: z.int() })),
}).extend({ name: z.string() });

export const schema = optionals({
  virtualService,
  virtualServices: z.array(virtualService),
  destinationRule: z.object({
    name: z.string(),
    canarySubsetName: z.string(),
    stableSubsetName: z.string(),
    additionalSubsetNames: z.array(z.string()).optional(),
  }),
});

export type IstioRouting = Described<typeof schema>;

export function settingsOf(routing: TrafficRouting = {}): IstioRouting | undefined {
  return routing.istio as IstioRouting | undefined;
}

export function usesIstioSubsets(routing: TrafficRouting | undefined): boolean {
  return settingsOf(routing)?.destinationRule !== undefined;
}

export type Selection = NonNullable<IstioRouting["virtualService"]>;

export function selectionsIn(routing: TrafficRouting | undefined): OneOrMany<Selection> {
  const settings = settingsOf(routing);
  return {
    fields: ["istio.virtualService", "istio.virtualServices"],
    one: settings?.virtualService,
    many: settings?.virtualServices,
  };
}

/** `name`, or `name.namespace`. A namespace has no dot, but a name may. */
export function locate(selection: Selection, ownNamespace: string): { namespace: string; name: string } {
  const parts = selection.name.replace(/(?<=\..+)\.svc(?:\..*)?$|\.cluster\.local$/, "").split(".");
  const namespace = parts.length > 1 ? parts.pop() : undefined;
  return { name: parts.join("."), namespace: namespace || ownNamespace };
}
