import type { TrafficRouting } from "@slipway/resources";

export interface NamedRouter {
  readonly name: string;
  /** Its path under `trafficRouting`. */
  readonly field: string;
  readonly settings: unknown;
}

/** Every router that a Rollout names, supported or not. */
export function routersIn({
  maxTrafficWeight: _most,
  managedRoutes: _routes,
  plugins = {},
  ...builtIn
}: TrafficRouting = {}): NamedRouter[] {
  return [
    ...Object.entries(builtIn).map(([name, settings]) => ({ name, field: name, settings })),
    ...Object.entries(plugins).map(([name, settings]) => ({ name, field: `plugins[${name}]`, settings })),
  ];
}
