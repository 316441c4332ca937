// An annotation records the routes in which a Rollout's canary gets requests, so that they can be given back to stable
// once the Rollout no longer names them.
import { z } from "zod";
import { Records } from "../shared/records.ts";
import type { Split } from "../router.ts";
import type { RouteContext } from "./backends.ts";
import type { IstioHttpRoute, IstioStreamRoute } from "./kinds.ts";
import { settingsOf } from "./settings.ts";

const record = z.object({
  routes: z.array(z.string()),
  stable: z.string(),
  canary: z.string(),
  destinationRule: z
    .object({ name: z.string(), stableSubsetName: z.string(), canarySubsetName: z.string() })
    .optional(),
  host: z.string().optional(),
});

export type WeightedRoutes = z.infer<typeof record>;

export const WEIGHTED_ROUTES = new Records("slipway/weighted-routes", record);

export const ROUTE_KINDS = ["http", "tls", "tcp"] as const;
export type RouteKind = (typeof ROUTE_KINDS)[number];

/** As a Rollout picks them: an HTTP route by its name, and the others by what they match. */
export function idOf(kind: RouteKind, route: IstioHttpRoute | IstioStreamRoute): string {
  if (kind === "http") return `http/${"name" in route ? route.name : ""}`;
  return `${kind}/${JSON.stringify(route.match ?? [])}`;
}

/** Undefined while stable gets every request. */
export function recordOf(routes: string[], { split, rule }: RouteContext): WeightedRoutes | undefined {
  const { stable, canary, additional, managedRoutes, routing } = split;
  if (canary.weight + additional.length + managedRoutes.length === 0) return undefined;
  const subsets = settingsOf(routing)?.destinationRule;
  return {
    routes,
    stable: stable.serviceName,
    canary: canary.serviceName,
    ...(subsets && {
      destinationRule: {
        name: subsets.name,
        stableSubsetName: subsets.stableSubsetName,
        canarySubsetName: subsets.canarySubsetName,
      },
      host: rule?.spec?.host ?? "",
    }),
  };
}

export function toStable(split: Split): Split {
  return {
    ...split,
    stable: { ...split.stable, weight: split.maxWeight },
    canary: { ...split.canary, weight: 0 },
    additional: [],
    managedRoutes: [],
  };
}
