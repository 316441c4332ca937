import type { TrafficRouting } from "@slipway/resources";
import { type Described, optionals } from "@slipway/resources/schema";
import { z } from "zod";
import type { OneOrMany } from "../shared/settings.ts";

const port = z.int().describe("Chooses the routes that match this port.");

const virtualService = optionals({
  routes: z
    .array(z.string())
    .describe(
      "The names of the HTTP routes to weight. You can leave this out if there is only one HTTP route.",
    ),
  tlsRoutes: z
    .array(
      optionals({
        port,
        sniHosts: z.array(z.string()).describe("Chooses the routes that match these SNI hosts."),
      }),
    )
    .describe("The TLS routes to weight. You can leave this out if there is only one TLS route."),
  tcpRoutes: z
    .array(optionals({ port }))
    .describe("The TCP routes to weight. You can leave this out if there is only one TCP route."),
}).extend({
  name: z
    .string()
    .describe("The name of the VirtualService, or `NAME.NAMESPACE` for one in another namespace."),
});

const destinationRule = z.object({
  name: z.string().describe("The name of the DestinationRule. Only one Rollout may use it."),
  canarySubsetName: z.string().describe("The subset that Slipway points at the new revision's pods."),
  stableSubsetName: z.string().describe("The subset that Slipway points at the stable revision's pods."),
  additionalSubsetNames: z
    .array(z.string())
    .optional()
    .describe("Slipway ignores this field, because other subsets keep their weights without being listed."),
});

export const schema = optionals({
  virtualService: virtualService.describe(
    "The VirtualService whose weights Slipway sets. Give exactly one of `virtualService` and `virtualServices`.",
  ),
  virtualServices: z.array(virtualService).describe("Several VirtualServices that all get the same weights."),
  destinationRule: destinationRule.describe(
    "Splits requests between two subsets of one Service, instead of between `stableService` and `canaryService`.",
  ),
}).describe("Splits requests with Istio, through the weights of a VirtualService's routes.");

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
