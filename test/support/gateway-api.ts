import { GATEWAY_API_PLUGIN } from "../../packages/routers/src/gateway-api/settings.ts";

export const backend = (name: string, more = {}) => ({ name, port: 80, ...more });

/** A canary between the Services `stable` and `canary`, whose steps may set the routes `qa` and `shadow`. */
export function gatewayCanary(steps, settings: object = { httpRoute: "web" }, more = {}) {
  const trafficRouting = {
    managedRoutes: [{ name: "qa" }, { name: "shadow" }],
    plugins: { [GATEWAY_API_PLUGIN]: settings },
  };
  return { canary: { stableService: "stable", canaryService: "canary", trafficRouting, steps, ...more } };
}

export function headerStep(headerValue: object) {
  return { setHeaderRoute: { name: "qa", match: [{ headerName: "X-Canary", headerValue }] } };
}
