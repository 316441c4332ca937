import { type Router, RouterConfigError, ROUTING_FIELD } from "../router.ts";
import { cleanupOf } from "./cleanup.ts";
import { Gateway, GatewayClass, GRPCRoute, HTTPRoute, TCPRoute, TLSRoute } from "./kinds.ts";
import { observe } from "./observe.ts";
import { planGateway } from "./plan.ts";
import { GATEWAY_API_PLUGIN, settingsOf } from "./settings.ts";

const ROUTES = [HTTPRoute, GRPCRoute, TCPRoute, TLSRoute];
const MAX_WEIGHT = 1_000_000;

export const gatewayApi: Router = {
  name: GATEWAY_API_PLUGIN,
  features: ["setHeaderRoute", "setMirrorRoute", "experiment weights", "pingPong", "maxTrafficWeight"],
  prefersPingPong: true,
  kinds: [
    ...ROUTES.map((kind) => ({ kind, writes: ["patch"] as const })),
    ...[Gateway, GatewayClass].map((kind) => ({ kind, writes: [] })),
  ],
  cleanup: ROUTES.map(cleanupOf),

  *validate(_rollout, { trafficRouting: { maxTrafficWeight: value = 100 } = {} }) {
    if (value > MAX_WEIGHT)
      yield {
        field: `${ROUTING_FIELD}.maxTrafficWeight`,
        value,
        detail: `must be at most ${MAX_WEIGHT}, the highest weight in Gateway API`,
      };
  },

  targets(routing, rollout) {
    try {
      const { namespace, selections } = settingsOf(routing, rollout.namespace);
      const mayAddRules = (routing.managedRoutes ?? []).length > 0;
      return [
        ...selections.map((selection) => ({
          kind: selection.kind,
          namespace,
          // An added rule must make way for the rules of other routes.
          ...("name" in selection && !mayAddRules && { name: selection.name }),
        })),
        ...(mayAddRules
          ? [
              { kind: Gateway, namespace },
              { kind: GatewayClass, namespace: "" },
            ]
          : []),
      ];
    } catch (error) {
      if (error instanceof RouterConfigError) return [];
      throw error;
    }
  },

  plan: async (split, reader) => planGateway(split, await observe(split, reader)),
};
